"""Reads any host's payload as one common event."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lorewell.hosts.dialects_tools import first_text, tool_use
from lorewell.memory.sessions.capture import SPOKEN_KINDS, Observation, ToolUse
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.errors import Invalid

Moment = Literal["start", "subagent", "prompt", "before_tool", "tool", "compact", "answer", "end"]
_MOMENTS: dict[str, Moment] = table_beside(__file__)
ANSWER_KEYS = ("last_assistant_message", "prompt_response", "assistant_response", "text")
# What a client adds for a server, which cannot find it out.
RELAYED = "lorewell_said"
SCRIPTED_KEY = "lorewell_scripted"
_MAX_RELAYED = 200
_MAX_NAME_CHARS = 200
_MAX_PATH_CHARS = 4096


@dataclass(frozen=True)
class Event:
    name: str  # the host's own
    moment: Moment | None  # None for an event that means nothing to us
    session: str
    cwd: str
    model: str
    subagent: str  # the same as `session` where the host does not name the parent
    source: str  # why a session starts: startup, resume, fork, clear or compact
    id: str  # the host's own for this prompt or tool call, where it has one
    text: str  # the prompt, or the final answer
    tool: ToolUse | None
    idle: float | None  # at a fork, the seconds since the conversation's last answer
    # What a server is sent of the transcript, which only the host's own machine can read.
    relayed: tuple[Observation, ...] = ()
    scheduled: tuple[str, ...] = ()  # the prompts that the agent has set to come later
    is_scripted: bool = False  # a script gave the prompt, and no person typed it
    transcript: str = ""  # its file, if that is on this machine


def parsed(payload: bytes) -> dict[str, Any]:
    """A payload's fields, with every key in snake case."""
    try:
        loaded = json.loads(payload.decode("utf-8-sig", "replace"), object_hook=snake_case)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON ({error})" if payload.strip() else "empty"
        raise Invalid(f"The event is {cause}.") from None
    if not isinstance(loaded, dict):
        raise Invalid("The event is not a JSON object.")
    return loaded


def event_from(fields: Mapping[str, Any], name: str, reports_failure: bool) -> Event:
    """Build an `Event` from a payload. `name` is the event's, for hosts that do not send it."""
    # Copilot CLI names every event but this one.
    unnamed = "SubagentStart" if "parent_agent_id" in fields else ""
    if not (name := name or word(fields, "hook_event_name") or unnamed):
        raise Invalid("The event has no hook_event_name.")
    key = name.lower().replace("_", "")
    moment = _MOMENTS.get(key)
    session, subagent = _speaker(fields, moment)
    text = ""
    tool = None
    if subagent and moment in ("answer", "end"):  # The session itself goes on.
        moment = None
    elif moment == "prompt":
        text = first_text(fields, "prompt", "user_prompt", "last_user_input")
    elif moment == "answer":
        text = first_text(fields, *ANSWER_KEYS)
    elif moment in ("tool", "before_tool"):
        tool = tool_use(fields, key == "posttoolusefailure", reports_failure)
    ids = ("tool_use_id", "tool_call_id") if tool else ("prompt_id", "turn_id", "generation_id")
    idle = fields.get("seconds_since_last_response")
    return Event(
        name,
        moment,
        session,
        _folder(fields),
        word(fields, "model"),
        subagent,
        word(fields, "source"),
        word(fields, *ids, "timestamp"),
        text,
        tool,
        idle if isinstance(idle, int | float) else None,
        _relayed(fields.get(RELAYED)),
        _scheduled(fields.get("session_crons")),
        fields.get(SCRIPTED_KEY) is True,
    )


def word(fields: Mapping[str, Any], *keys: str) -> str:
    found = (fields.get(key) for key in keys)
    text = next((value for value in found if value and isinstance(value, str)), "")
    return "".join(filter(str.isprintable, text[:_MAX_NAME_CHARS]))


def _relayed(items: object) -> tuple[Observation, ...]:
    found = []
    for item in items[-_MAX_RELAYED:] if isinstance(items, list) else ():
        match item:
            case [kind, str(text), str(detail)] if kind in SPOKEN_KINDS:
                found.append(Observation(kind, text, detail))
    return tuple(found)


def _scheduled(crons: object) -> tuple[str, ...]:
    items = crons[:_MAX_RELAYED] if isinstance(crons, list) else ()
    return tuple(first_text(item, "prompt") for item in items if isinstance(item, dict))


def _speaker(fields: Mapping[str, Any], moment: Moment | None) -> tuple[str, str]:
    """The session and its subagent. Copilot CLI and Grok give a subagent a session of its own."""
    session = word(fields, "session_id", "conversation_id")
    subagent = word(fields, "agent_id")
    if subagent == session:
        return word(fields, "parent_agent_id") or session, subagent
    is_inside = moment != "subagent" and word(fields, "subagent_type")
    return session, subagent or (session if is_inside else "")


def snake_case(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert a payload's keys to snake case.

    Grok sends some keys in both spellings, and the plain one holds the usual value.
    """
    plain = {key: value for key, value in fields.items() if key.islower()}
    others = (key for key in fields if key not in plain)
    return {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower(): fields[key] for key in others} | plain


def _folder(fields: Mapping[str, Any]) -> str:
    for key in ("cwd", "workspace_roots", "workspace_paths", "workspace_root"):
        value = fields.get(key)
        path = value[0] if isinstance(value, list) and value else value
        if isinstance(path, str) and path.startswith("/") and len(path) <= _MAX_PATH_CHARS:
            return path if path.isprintable() else ""
    return ""
