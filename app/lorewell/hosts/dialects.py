"""How each host speaks: its payload as one common event, and our text as its exact output."""

import json
import re
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Literal

from lorewell.hosts.dialects_tools import first_text, tool_use
from lorewell.memory.sessions.capture import ToolUse
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.errors import Invalid

Moment = Literal["start", "subagent", "prompt", "before_tool", "tool", "compact", "answer", "end"]
_MOMENTS: dict[str, Moment] = table_beside(__file__)
_MAX_NAME_CHARS = 200
_MAX_PATH_CHARS = 4096


@dataclass(frozen=True)
class Event:
    name: str  # the host's own
    moment: Moment | None  # None for an event that means nothing to us
    session: str
    cwd: str
    model: str
    subagent: str
    source: str  # why a session starts: startup, resume, clear or compact
    id: str  # the host's own for this prompt or tool call, where it has one
    text: str  # the prompt, or the final answer
    tool: ToolUse | None


@dataclass(frozen=True)
class Reply:
    text: str = ""  # for the model
    line: str = ""  # for the person
    holds: bool = False  # the command is refused, with the text as the reason


Output = dict[str, object]


def _hook_specific(event: str, text: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _permission_denied(event: str, reason: str) -> Output:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


@dataclass(frozen=True)
class Dialect:
    agent: str  # the name that pages are stamped with
    hears: Set[Moment]  # where its model gets our text. Elsewhere any output is an error
    shape: Callable[[str, str], Output | str] = _hook_specific
    refusal: Callable[[str, str], Output] | None = None  # where a command can be held
    shows_lines: bool = False  # whether the person sees a `systemMessage`
    reports_failure: bool = True  # whether a failed command can be told from the payload
    reports_end: bool = True
    clients: tuple[str, ...] = ()  # what it calls itself over MCP

    def output(self, event: Event, reply: Reply) -> bytes:
        shaped: Output | str = {}
        if reply.holds and self.refusal:
            shaped = self.refusal(event.name, reply.text)
        elif reply.text and event.moment in self.hears:
            shaped = self.shape(event.name, reply.text)
        if isinstance(shaped, str):
            return shaped.encode()
        if reply.line and self.shows_lines:
            shaped["systemMessage"] = reply.line
        return json.dumps(shaped, ensure_ascii=False).encode() if shaped else b""


_ALL: Set[Moment] = {"start", "subagent", "prompt", "before_tool", "tool"}
_MAIN: Set[Moment] = {"start", "prompt", "tool"}
DIALECTS = {
    "claude": Dialect("claude-code", _ALL, refusal=_permission_denied, shows_lines=True),
    "codex": Dialect(
        "codex",
        _ALL,
        refusal=_permission_denied,
        shows_lines=True,
        reports_failure=False,
        clients=("codex-mcp-client",),
    ),
    "gemini": Dialect(
        "gemini-cli",
        _MAIN,
        refusal=lambda _, reason: {"decision": "deny", "reason": reason},
        shows_lines=True,
        clients=("gemini-cli-mcp-client",),
    ),
    "opencode": Dialect(
        "opencode", _ALL - {"before_tool"}, refusal=_permission_denied, shows_lines=True
    ),
    # The rest follow their documentation, and are untested.
    "cursor": Dialect(
        "cursor",
        _MAIN,
        lambda _, text: {"additional_context": text},
        reports_failure=False,
        clients=("cursor-vscode",),
    ),
    "kiro": Dialect(
        "kiro",
        {"start", "prompt"},
        lambda _, text: text,
        reports_failure=False,
        reports_end=False,
    ),
    "kimi": Dialect("kimi-code", {"prompt"}, lambda _, text: {"message": text}),
    "devin": Dialect("devin", _MAIN, reports_failure=False),
    "grok": Dialect("grok", _MAIN, reports_failure=False),
    "antigravity": Dialect(
        "antigravity",
        {"prompt"},
        lambda _, text: {"injectSteps": [{"ephemeralMessage": text}]},
        reports_failure=False,
        reports_end=False,
    ),
    "command-code": Dialect(
        "command-code", {"start", "tool"}, reports_failure=False, reports_end=False
    ),
}


def dialect_of(host: str) -> Dialect:
    if host not in DIALECTS:
        raise Invalid(f"{host!r} is not a host. Name one of {', '.join(DIALECTS)}.")
    return DIALECTS[host]


def agent_name(client: str) -> str:
    """The name that a host's hooks go by, from the one that it gives over MCP."""
    return next((d.agent for d in DIALECTS.values() if client in d.clients), client)


def read_event(dialect: Dialect, payload: bytes, name: str = "") -> Event:
    """Parse a hook's payload. `name` is the event's, for hosts whose payloads do not say."""
    try:
        loaded = json.loads(payload.decode("utf-8-sig", "replace"), object_hook=_snake_case)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON ({error})" if payload.strip() else "empty"
        raise Invalid(f"The event is {cause}.") from None
    if not isinstance(loaded, dict) or not (name := name or _word(loaded, "hook_event_name")):
        raise Invalid("The event is not a JSON object with a hook_event_name.")
    key = name.lower().replace("_", "")
    moment = _MOMENTS.get(key)
    text, tool = "", None
    if moment == "prompt":
        text = first_text(loaded, "prompt", "user_prompt")
    elif moment == "answer":
        keys = ("last_assistant_message", "prompt_response", "assistant_response", "text")
        text = first_text(loaded, *keys)
    elif moment in ("tool", "before_tool"):
        tool = tool_use(loaded, key == "posttoolusefailure", dialect.reports_failure)
    ids = ("tool_use_id", "tool_call_id") if tool else ("prompt_id", "turn_id", "generation_id")
    return Event(
        name,
        moment,
        _word(loaded, "session_id", "conversation_id"),
        _folder(loaded),
        _word(loaded, "model"),
        _word(loaded, "agent_id"),
        _word(loaded, "source"),
        _word(loaded, *ids, "timestamp"),
        text,
        tool,
    )


def _snake_case(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        key if key.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower(): value
        for key, value in fields.items()
    }


def _word(fields: Mapping[str, Any], *keys: str) -> str:
    found = (fields.get(key) for key in keys)
    word = next((value for value in found if value and isinstance(value, str)), "")
    return "".join(filter(str.isprintable, word[:_MAX_NAME_CHARS]))


def _folder(fields: Mapping[str, Any]) -> str:
    for key in ("cwd", "workspace_roots", "workspace_paths", "workspace_root"):
        value = fields.get(key)
        path = value[0] if isinstance(value, list) and value else value
        if isinstance(path, str) and path.startswith("/") and len(path) <= _MAX_PATH_CHARS:
            return path if path.isprintable() else ""
    return ""
