"""What agents pass to each other, and the events of their hosts."""

import json
import secrets
from dataclasses import dataclass
from typing import Any, Literal

from lorewell.hooks.handling import Request, handle
from lorewell.hosts.dialects import dialect_of, read_event
from lorewell.mcp.arguments import Lines
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.mail.messages import Message
from lorewell.web.api.endpoint import Call, Endpoint, Limit, Offset, Project, paged


@dataclass(frozen=True)
class Handoffs:
    handoffs: list[Handoff]
    next: int | None


@dataclass(frozen=True)
class Messages:
    messages: list[Message]
    next: int | None = None


@dataclass(frozen=True)
class Popped:
    message: Message | None


@dataclass(frozen=True)
class HookAnswer:
    output: str  # what the hook prints for its host


def list_handoffs(
    call: Call, project: Project = "", closed: bool = False, limit: Limit = 50, offset: Offset = 0
) -> Handoffs:
    """The token's own handoffs and the shared ones, newest first. An admin sees all."""
    memory = call.memory
    found = handoffs.list_handoffs(memory, not memory.caller.is_placed, closed)
    return Handoffs(*paged(found[offset:], limit, offset))


def leave_handoff(
    call: Call,
    summary: str,
    project: Project = "",
    next_steps: Lines | None = None,
    open_questions: Lines | None = None,
    shared: bool = False,
) -> Handoff:
    """Leave a handoff in the named project. Only a `shared` one is open to other tokens."""
    return handoffs.begin(call.memory, summary, next_steps or (), open_questions or (), shared)


def accept_handoff(call: Call, id: str) -> Handoff:
    """Claim a handoff. Only the first caller gets it."""
    return handoffs.accept(call.memory, id)


def cancel_handoff(call: Call, id: str) -> Handoff:
    """Withdraw a handoff."""
    return handoffs.cancel(call.memory, id)


def list_messages(
    call: Call,
    project: Project = "",
    box: Literal["inbox", "outbox"] = "inbox",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Messages:
    """The named project's messages, oldest first. Looking claims nothing."""
    found = (messages.inbox if box == "inbox" else messages.outbox)(call.memory)
    return Messages(*paged(found[offset:], limit, offset))


def send_message(
    call: Call, to: str, body: str, project: Project = "", subject: str = ""
) -> Message:
    """Send a message from the named project to another."""
    return messages.send(call.memory, to, body, subject)


def pop_message(call: Call, project: Project = "", id: str = "") -> Popped:
    """Claim the named project's oldest message, or the one with this id."""
    return Popped(messages.pop(call.memory, id))


def cancel_message(call: Call, id: str, project: Project = "") -> Messages:
    """Take back a message that the named project sent."""
    return Messages(messages.cancel(call.memory, id))


def hook_event(
    call: Call,
    host: str,
    payload: dict[str, Any],
    project: Project = "",
    event: str = "",
    key: str = "",
    capture: bool = True,
    late: bool = False,
) -> HookAnswer:
    """Handle one event of an agent host. One `key` is stored once. Nobody hears a `late` answer."""
    request = Request(host, event, key or secrets.token_hex(8), json.dumps(payload).encode())
    if read_event(dialect_of(host), request.payload, event).moment == "start":
        call.hosted.runtime.finish_hooks()
    memory = call.memory
    if not capture:
        memory = memory.acting(read_only=True)
    answer = handle(memory, request)
    if late and answer.unheard:
        answer.unheard()
    if answer.afterwards:
        call.hosted.runtime.after_hook(answer.afterwards)
    return HookAnswer(answer.output.decode())


ENDPOINTS = (
    Endpoint("GET", "/handoffs", list_handoffs),
    Endpoint("POST", "/handoffs", leave_handoff, 201),
    Endpoint("POST", "/handoffs/{id}/accept", accept_handoff),
    Endpoint("POST", "/handoffs/{id}/cancel", cancel_handoff),
    Endpoint("GET", "/messages", list_messages),
    Endpoint("POST", "/messages", send_message, 201),
    Endpoint("POST", "/messages/pop", pop_message),
    Endpoint("DELETE", "/messages/{id}", cancel_message),
    Endpoint("POST", "/hooks/{host}", hook_event),
)
