"""Answers one hook event, in the service or in a process of its own."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass

from lorewell.client.hook import MAX_EVENT_BYTES
from lorewell.memory.briefing import briefing
from lorewell.memory.core import Memory
from lorewell.memory.presenting import entry_text, wrapped
from lorewell.memory.relevance import relevant
from lorewell_indexer.errors import Invalid

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    host: str
    event: str  # given on the command line, for hosts whose payloads do not name it
    key: str  # the same for every delivery of one event
    payload: bytes


@dataclass(frozen=True)
class Answer:
    output: bytes = b""
    afterwards: Callable[[], None] | None = None  # work that the agent need not wait for


def handle(memory: Memory, request: Request) -> Answer:
    """Never raises: a failure is logged, and the agent is told nothing."""
    try:
        return _answer(memory, request)
    except Exception as error:
        log.warning("The %s hook failed: %s", request.host, error)
        return Answer()


def _answer(memory: Memory, request: Request) -> Answer:
    if len(request.payload) > MAX_EVENT_BYTES:
        raise Invalid(f"the event is over {MAX_EVENT_BYTES // 10**6} MB")
    payload = json.loads(request.payload)
    event = request.event or payload["hook_event_name"]
    memory = memory.acting(cwd=payload.get("cwd") or memory.caller.cwd, kind="agent")
    text = ""
    if event == "SessionStart":
        text = briefing(memory)
    elif event == "UserPromptSubmit" and (hits := relevant(memory, payload["prompt"])):
        text = wrapped("\n\n".join(entry_text(hit.entry, hit.body, hit.passage) for hit in hits))
    output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    return Answer(json.dumps(output).encode() if text else b"")
