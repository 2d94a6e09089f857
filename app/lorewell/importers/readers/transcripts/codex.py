"""Codex's transcripts, in the three forms that it has written."""

import contextlib
import json
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from lorewell.importers.readers.transcripts.sessions import Session, read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Json, Source

_CWD = re.compile(r"<environment_context>\s*+(?:<cwd>|Current working directory: )([^<\n]+)")
_FAILED = re.compile(r"^(?:Exit code:|Process exited with code) [1-9]", re.MULTILINE)
_PREAMBLE = re.compile(r"(?:Chunk ID|Wall time|Exit code).*?^Output:\n", re.DOTALL | re.MULTILINE)


@dataclass
class _Rollout:
    session: Session = field(default_factory=Session)
    meta: Json = field(default_factory=dict)
    is_bare: bool = False  # the first form: the model's items, with no envelope and no times
    calls: dict[str, tuple[str, Any]] = field(default_factory=dict)


def read(source: Source) -> Found:
    names = source.find(r"rollout-[^/]+\.jsonl(\.zst)?", ".jsonl")
    names.sort(key=lambda name: source.file(name).name)  # By date, so a fork follows its parent.
    return read_each(source, names, "codex", partial(_session, source, {}))


def _session(source: Source, earlier: dict[str, list[int]], name: str) -> Session:
    rollout = _Rollout()
    for place, line in source.lines(name):
        with source.left.guard(place):
            _take(rollout, line)
    session, meta = rollout.session, rollout.meta
    steps = earlier[session.id] = [hash(repr(step[1:])) for step in session.steps]
    # Before `history_base`, a fork's file began with a copy of its parent's.
    inherited = [] if "history_base" in meta else earlier.get(meta.get("forked_from_id", ""), [])
    for own, parents in zip(steps, inherited, strict=False):
        if own != parents:
            break
        session.is_copy = True
        del session.steps[0]
    return session


def _take(rollout: _Rollout, line: Json) -> None:
    session, payload = rollout.session, line.get("payload") or {}
    if not session.id and line.keys() >= {"id", "timestamp", "instructions"}:
        rollout.is_bare = True
        _begin(rollout, line)
    if rollout.is_bare:
        _take_model_item(rollout, rollout.meta["timestamp"], line)
        return
    time, item = line.get("timestamp", ""), payload.get("item") or {}
    has_items = rollout.meta.get("history_mode") == "paginated"
    match line.get("type"), item.get("type") or payload.get("type"):
        case "session_meta", _ if not session.id:
            _begin(rollout, payload)
        case "turn_context", _:
            session.fields["model"] = payload.get("model")
        case "event_msg", "UserMessage" | "user_message":
            session.say(time, "prompt", item.get("content") or payload.get("message"))
        case "event_msg", "AgentMessage" | "agent_message":
            session.say(time, "answer", item.get("content") or payload.get("message"))
        case "event_msg", "CommandExecution":
            rollout.calls.pop(item.get("id", ""), None)
            output, failed = item.get("aggregated_output"), bool(item.get("exit_code"))
            session.use(time, "shell", {"command": item["command"]}, output, failed)
        case "event_msg", "FileChange":
            rollout.calls.pop(item.get("id", ""), None)
            session.use(time, "edit", {"paths": list(item.get("changes") or ())}, "", False)
        case "response_item", kind if kind != "message" and not has_items:
            _take_model_item(rollout, time, payload)


def _begin(rollout: _Rollout, meta: Json) -> None:
    session, git, rollout.meta = rollout.session, meta.get("git") or {}, meta
    session.id, session.folder = str(meta["id"]), str(meta.get("cwd") or "")
    session.is_subagent = isinstance(meta.get("source"), dict) and "subagent" in meta["source"]
    session.fields |= {"remote": git.get("repository_url"), "branch": git.get("branch")}


def _take_model_item(rollout: _Rollout, time: str, item: Json) -> None:
    """What went to and from the model, which is all that older versions keep of a tool call."""
    session = rollout.session
    match item.get("type"):
        case "message" if item["role"] in ("user", "assistant"):
            texts = (part.get("text") or "" for part in item["content"])
            if not session.folder and (folder := next(filter(None, map(_CWD.match, texts)), None)):
                session.folder = folder[1]
            session.say(time, "prompt" if item["role"] == "user" else "answer", item["content"])
        case "function_call":
            rollout.calls[item["call_id"]] = item["name"], _decoded(item["arguments"])
        case "local_shell_call":
            rollout.calls[item["call_id"]] = "shell", item["action"]
        case "custom_tool_call" if item["name"] == "apply_patch":
            rollout.calls[item["call_id"]] = item["name"], item["input"]
        case "function_call_output" | "custom_tool_call_output":
            if call := rollout.calls.pop(item["call_id"], None):
                session.use(time, *call, *_outcome(item["output"]))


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
