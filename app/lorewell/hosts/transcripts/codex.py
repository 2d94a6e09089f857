"""Parses Codex's transcripts, in the three forms that it has written."""

import contextlib
import json
import re
from typing import Any

from lorewell.hosts.transcripts.conversation import Conversation, Json

_CWD = re.compile(r"<environment_context>\s*+(?:<cwd>|Current working directory: )([^<\n]+)")
_FAILED = re.compile(r"^(?:Exit code:|Process exited with code) [1-9]", re.MULTILINE)
_PREAMBLE = re.compile(r"(?:Chunk ID|Wall time|Exit code).*?^Output:\n", re.DOTALL | re.MULTILINE)
_QUESTION_TOOL = "request_user_input"


class Codex(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self.meta: Json = {}
        self._is_bare = False  # the first form: the model's items, with no envelope and no times
        self._calls: dict[str, tuple[str, Any]] = {}

    def take(self, record: Json) -> None:
        if not self.id and record.keys() >= {"id", "timestamp", "instructions"}:
            self._is_bare = True
            self._begin(record)
        if self._is_bare:
            self._take_model_item(self.meta["timestamp"], record)
            return
        time = record.get("timestamp", "")
        payload = record.get("payload") or {}
        item = payload.get("item") or {}
        match record.get("type"), item.get("type") or payload.get("type"):
            case "session_meta", _ if not self.id:
                self._begin(payload)
            case "turn_context", _:
                self.fields["model"] = payload.get("model")
            case "compacted", _:
                self.say(time, payload.get("message"), "summary")
            case "event_msg", "UserMessage" | "user_message":
                self.hear(time, item.get("content") or payload.get("message"))
            case "event_msg", "AgentMessage" | "agent_message":
                self.say(time, item.get("content") or payload.get("message"))
            case "event_msg", "CommandExecution":
                self._calls.pop(item.get("id", ""), None)
                failed = bool(item.get("exit_code"))
                given = {"command": item["command"]}
                self.use(time, "shell", given, item.get("aggregated_output"), failed)
            case "event_msg", "FileChange":
                self._calls.pop(item.get("id", ""), None)
                self.use(time, "edit", {"paths": list(item.get("changes") or ())}, "", False)
            case "response_item", "message" | "agent_message":
                if payload.get("role", "user") == "user":  # A subagent's report comes only here.
                    self.hear(time, payload.get("content"), is_typed=False)
            case "response_item", _:
                self._take_model_item(time, payload)

    @staticmethod
    def context_share(record: Json) -> float | None:
        info = record["payload"]["info"]
        return float(
            info["last_token_usage"]["total_tokens"] / max(1, info["model_context_window"])
        )

    def _begin(self, meta: Json) -> None:
        self.meta = meta
        self.id = str(meta["id"])
        self.folder = str(meta.get("cwd") or "")
        self.is_subagent = isinstance(meta.get("source"), dict) and "subagent" in meta["source"]
        self.is_scripted = meta.get("originator") == "codex_exec"
        git = meta.get("git") or {}
        self.fields |= {"remote": git.get("repository_url"), "branch": git.get("branch")}
        self.commits |= {str(git["commit_hash"])} if git.get("commit_hash") else set()

    def _take_model_item(self, time: str, item: Json) -> None:
        """Read an item that went to or from the model.

        That is all that older versions keep of a tool call.
        """
        has_events = self.meta.get("history_mode") == "paginated"
        match item.get("type"):
            case "message" if item["role"] == "user":
                texts = (part.get("text") or "" for part in item["content"])
                folders = (found[1] for found in map(_CWD.match, texts) if found)
                self.folder = self.folder or next(folders, "")
                self.hear(time, item["content"])
            case "message" if item["role"] == "assistant":
                self.say(time, item["content"])
            case "function_call" if item["name"] == _QUESTION_TOOL or not has_events:
                self._calls[item["call_id"]] = item["name"], _decoded(item["arguments"])
            case "local_shell_call" if not has_events:
                self._calls[item["call_id"]] = "shell", item["action"]
            case "custom_tool_call" if item["name"] == "apply_patch" and not has_events:
                self._calls[item["call_id"]] = item["name"], item["input"]
            case "function_call_output" | "custom_tool_call_output":
                if call := self._calls.pop(item["call_id"], None):
                    self.use(time, *call, *_outcome(item["output"]))


def _outcome(output: Any) -> tuple[Any, bool]:
    """What a call printed, and whether it failed."""
    if isinstance(output, dict):
        output = output.get("content")
    if isinstance(result := _decoded(output), dict) and "metadata" in result:
        return result.get("output"), bool(result["metadata"].get("exit_code"))
    if isinstance(output, str) and (preamble := _PREAMBLE.match(output)):
        return output[preamble.end() :], bool(_FAILED.search(preamble[0]))
    return output, False


def _decoded(text: Any) -> Any:
    with contextlib.suppress(ValueError, TypeError):
        return json.loads(text)
    return text
