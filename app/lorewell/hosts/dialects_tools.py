"""Reads the hosts' file and shell tools, under the many names that they go by."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lorewell.hosts.questions import replies
from lorewell.memory.sessions.capture import Observation, ToolUse
from lorewell.memory.sessions.prompts import plan_heading
from lorewell.memory.text.data_files import table_beside

_KINDS = {name: kind for kind, names in table_beside(__file__).items() for name in names}
_PATH_KEYS = (
    *("file_path", "path", "absolute_path", "notebook_path", "target_file"),
    *("paths", "files", "replacements", "include"),
)
_OUTPUT_KEYS = (
    *("llm_content", "text_result_for_llm", "output_for_prompt", "output", "stdout", "stderr"),
    *("text", "result", "message", "error", "content"),
)
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_TASK_KEYS = ("background_task_id", "backgroundTaskId")
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_EXIT_LINE = re.compile(
    r"^(?:Exit [Cc]ode:?|(?:Process|Command) exited with code|<.{0,60} with exit code)"
    r" (\d{1,3})>?$",
    re.MULTILINE,
)
# What Gemini CLI and Grok put around a command's output.
_FRAME = re.compile(
    r"^(?:</?untrusted_context>|Process Group PGID: \d+)$|^Output: (?:\(empty\)$)?|\Aexit: \d+\n",
    re.MULTILINE,
)
# Copilot CLI's last line, which is dropped once its status is read.
_CLOSING = re.compile(r"\n?<(?:shellId: .{1,40} completed|exited) with exit code \d+>\Z")
# A host's own words when the user turns a call down, up to where the user's begin.
_REJECTION = re.compile(
    r"The user doesn't want to proceed(?:.*?the user said:|.*)|Plan rejected\. User feedback:", re.S
)
_AFTER_REASON = re.compile(r"\n\n(?:The plan is stored at|Note: The user's next message)")
_BACKGROUND_ID = re.compile(r"\ACommand running in background with ID: (\w+)")
_MAX_PATH_CHARS = 4096
_MAX_PATHS = 200
_MAX_DEPTH = 4


def tool_use(payload: Mapping[str, Any], failed: bool, reports_failure: bool) -> ToolUse | None:
    """What a tool call did, or None for a tool that is not recorded, such as our own."""
    call = _table(payload.get("tool_call"))
    name = str(payload.get("tool_name") or call.get("name"))
    kind = _KINDS.get(name.lower().replace("_", ""))
    raw = payload.get("tool_input") or call.get("args")
    given = _table(raw) or {"command": raw}
    response = _response(payload)
    result = _table(response)
    error = first_text(payload, "error", "error_message")
    failed = failed or bool(error or result.get("error")) or result.get("success") is False
    if (failed or kind == "approval") and (rejection := _REJECTION.match(_text(response))):
        reason = _AFTER_REASON.split(rejection.string[rejection.end() :])[0]
        return _rejected(name, given, reason)
    if payload.get("failure_type") == "permission_denied":
        return None
    if kind == "edited" and _PATCHED.search(_command(given)):  # Copilot CLI calls a patch an edit.
        kind = "patch"
    match kind:
        case "read" | "wrote" | "edited":
            kind = "edited" if result.get("type") == "update" else kind
            files: dict[str, Any] = {kind: _named_paths(given)}
            return ToolUse(**files, failed=failed)
        case "plan":
            return ToolUse(planned=json.dumps(raw, ensure_ascii=False))
        case "search":
            folders = _paths([given.get("path"), given.get("dir_path")])
            return ToolUse(searched=first_text(given, "pattern", "query"), named=folders)
        case "question" if not failed:
            return ToolUse(said=tuple(replies(given, result, _text(response))))
        case "approval" if response and not failed:
            plan = first_text(result, "plan") or first_text(given, "plan")
            return ToolUse(said=(Observation("plan", plan),))
        case "subagent" if response and not (failed or _is_in_background(given, result)):
            return ToolUse(said=(Observation("report", _text(response)),))
        case "patch" | "shell":
            use = _ran(kind, given, response, error, failed, reports_failure)
            use = replace(use, folder="".join(_paths(first_text(given, *_FOLDER_KEYS))))
            # The user stopped it, so it did not fail.
            return replace(use, output="", failed=False) if payload.get("is_interrupt") else use
    return None


def _response(payload: Mapping[str, Any]) -> object:
    keys = ("tool_response", "tool_output", "tool_result")
    response = next((payload[key] for key in keys if key in payload), None)
    if "conversation_id" in payload and isinstance(response, str):  # Cursor's is JSON in a string.
        with contextlib.suppress(ValueError, RecursionError):
            response = json.loads(response)
    return response


def _rejected(name: str, given: Mapping[str, Any], reason: str) -> ToolUse:
    """Describe a call that the user rejected, keeping only their reason and what it was about."""
    paths = _named_paths(given)
    what = _command(given) or ", ".join(paths) or plan_heading(first_text(given, "plan"))
    return ToolUse(
        said=(Observation("refusal", reason, f"{name}: {what}".strip(": ")),), named=paths
    )


def _ran(
    kind: str,
    given: Mapping[str, Any],
    response: object,
    error: str,
    failed: bool,
    reports_failure: bool,
) -> ToolUse:
    command = _command(given)
    result = _table(response)
    if kind == "patch" or command.lstrip().startswith("apply_patch"):
        found = _PATCHED.findall(command)
        wrote = _paths([path for verb, path in found if verb == "Add File"])
        edited = _paths([path for verb, path in found if verb != "Add File"])
        return ToolUse(edited=edited, wrote=wrote, failed=failed)
    output = _FRAME.sub("", error or _text(response))
    if not failed and _is_in_background(given, result):
        named = _BACKGROUND_ID.match(output)
        task = first_text(result, *_TASK_KEYS) or (named[1] if named else "unnamed")
        return ToolUse(command=command, task=task)
    status = _exit_status(result, output)
    is_known = failed or reports_failure or status is not None
    output = _CLOSING.sub("", output)
    return ToolUse(
        command=command, output=output, failed=(failed or bool(status)) if is_known else None
    )


def _is_in_background(given: Mapping[str, Any], result: Mapping[str, Any]) -> bool:
    """Whether the call returned at once, with its work still to come."""
    was_asked = given.get("run_in_background") is True or given.get("is_background") is True
    is_launched = result.get("status") == "async_launched" or first_text(result, *_TASK_KEYS)
    return was_asked or bool(is_launched)


def _named_paths(given: Mapping[str, Any]) -> tuple[str, ...]:
    return _paths(next((given[key] for key in _PATH_KEYS if given.get(key)), None))


def first_text(fields: Mapping[str, Any], *keys: str) -> str:
    return next(filter(None, (_text(fields.get(key)) for key in keys)), "")


def _text(value: object, depth: int = 0) -> str:
    """The text of a string, of a list of parts, or of a result's fields."""
    if isinstance(value, dict):
        value = [value.get(key) for key in _OUTPUT_KEYS]
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return "\n".join(filter(None, (_text(part, depth + 1) for part in value)))
    return value if isinstance(value, str) else ""


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _command(given: Mapping[str, Any]) -> str:
    words = given.get("command")
    if isinstance(words, list):
        is_wrapped = words[1:2] in (["-c"], ["-lc"])
        return " ".join(map(str, words[2:] if is_wrapped else words))
    return first_text(given, "command", "cmd", "command_line", "patch_text", "patch", "input")


def _paths(value: object) -> tuple[str, ...]:
    items = value[:_MAX_PATHS] if isinstance(value, list) else [value]
    items = [item.get("file_path") if isinstance(item, dict) else item for item in items]
    paths = dict.fromkeys(item.strip() for item in items if isinstance(item, str))
    return tuple(path for path in paths if 0 < len(path) <= _MAX_PATH_CHARS and path.isprintable())


def _exit_status(result: Mapping[str, Any], output: str) -> int | None:
    for key in ("exit_code", "exitCode", "exit", "exit_status"):
        if isinstance(status := result.get(key), int):
            return status
    if "stdout" in result:  # There, such a line would be the command's own.
        return None
    found = _EXIT_LINE.search(output[-200:]) or _EXIT_LINE.search(output[:200])
    return int(found[1]) if found else None
