"""Reads the hosts' file and shell tools, under the many names that they go by."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any

from lorewell.memory.sessions.capture import ToolUse
from lorewell.memory.text.data_files import table_beside

_KINDS = {name: kind for kind, names in table_beside(__file__).items() for name in names}
_PATH_KEYS = (
    *("file_path", "path", "absolute_path", "notebook_path", "target_file"),
    *("paths", "files", "replacements"),
)
_OUTPUT_KEYS = (
    *("llm_content", "text_result_for_llm", "output_for_prompt", "output", "stdout", "stderr"),
    *("text", "result", "message", "error"),
)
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
_MAX_PATH_CHARS = 4096
_MAX_PATHS = 200
_MAX_DEPTH = 4


def tool_use(payload: Mapping[str, Any], failed: bool, reports_failure: bool) -> ToolUse | None:
    """What a tool call did, or None for a tool that is not recorded, such as our own."""
    call = _table(payload.get("tool_call"))
    name = str(payload.get("tool_name") or call.get("name")).lower().replace("_", "")
    if (kind := _KINDS.get(name)) is None or payload.get("failure_type") == "permission_denied":
        return None
    raw = payload.get("tool_input") or call.get("args")
    given = _table(raw) or {"command": raw}
    response = next(
        (payload[key] for key in ("tool_response", "tool_output", "tool_result") if key in payload),
        None,
    )
    if "conversation_id" in payload and isinstance(response, str):  # Cursor's is JSON in a string.
        with contextlib.suppress(ValueError, RecursionError):
            response = json.loads(response)
    result, error = _table(response), first_text(payload, "error", "error_message")
    failed = failed or bool(error or result.get("error")) or result.get("success") is False
    if kind == "edited" and _PATCHED.search(_command(given)):  # Copilot CLI calls a patch an edit.
        kind = "patch"
    if kind in ("read", "wrote", "edited"):
        paths = _paths(next((given[key] for key in _PATH_KEYS if given.get(key)), None))
        kind = "edited" if result.get("type") == "update" else kind
        files: dict[str, Any] = {kind: paths}
        return ToolUse(**files, failed=failed)
    if kind == "plan":
        return ToolUse(planned=json.dumps(raw, ensure_ascii=False))
    if kind == "search":
        return ToolUse(searched=first_text(given, "pattern", "query"))
    command = _command(given)
    if kind == "patch" or command.lstrip().startswith("apply_patch"):
        found = _PATCHED.findall(command)
        wrote = _paths([path for verb, path in found if verb == "Add File"])
        edited = _paths([path for verb, path in found if verb != "Add File"])
        return ToolUse(edited=edited, wrote=wrote, failed=failed)
    if payload.get("is_interrupt"):  # The user stopped it, so it did not fail.
        return ToolUse(command=command)
    output = _FRAME.sub("", error or _text(response))
    status = _exit_status(result, output)
    is_known = failed or reports_failure or status is not None
    output = _CLOSING.sub("", output)
    return ToolUse(
        command=command, output=output, failed=(failed or bool(status)) if is_known else None
    )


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
