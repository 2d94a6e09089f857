"""Requests from one project to another. Each waits as a file until it is popped or cancelled."""

import re
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import MESSAGES, Place, Scope
from lorewell.memory.pages.headers import new_id
from lorewell.memory.pages.placement import own_project
from lorewell.memory.search.reach import known_project
from lorewell.memory.text.agent_text import wrapped
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid, NotFound, Refused
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.page import parse_page, read_bytes
from lorewell_indexer.wiki.paths import is_direct, is_ignored, is_page, stem

MAX_PENDING = 256
MAX_BODY_CHARS = 8000
MAX_SUBJECT_CHARS = 200


@dataclass(frozen=True)
class Message:
    id: str
    path: str
    sender: str  # a project; empty for a person outside any
    to: str
    subject: str
    body: str
    agent: str
    persona: str
    created: str


def send(memory: Memory, to: str, body: str, subject: str = "") -> Message:
    body = body.strip()
    subject = " ".join(subject.split())
    if not body:
        raise Invalid("The message is empty. Say what you are asking for.")
    for part, text, most in (
        ("body", body, MAX_BODY_CHARS),
        ("subject", subject, MAX_SUBJECT_CHARS),
    ):
        if len(text) > most:
            raise Invalid(
                f"A message's {part} can have {most:,} characters, and this has {len(text):,}. "
                "Shorten it."
            )
    _check_placed(memory)
    with memory.change(f"Send a message to {to}", reviewed=False) as draft:
        recipient = known_project(memory, to)
        pending = _pending(memory, recipient)
        redact = memory.writing_to(recipient).redact
        if len(pending) >= MAX_PENDING:
            raise Refused(
                f"{recipient.project} already has {MAX_PENDING} messages waiting, which is the "
                "limit. Cancel some, or wait until they are popped."
            )
        sender = own_project(memory, draft)
        name = new_id(memory.now())
        number = max(map(_number, pending), default=0) + 1
        path = f"{recipient.folder}/{MESSAGES}/{number:04}-{name}.md"
        fields = {"id": name, "type": "message", "subject": redact(subject)}
        fields |= {"from": sender.project if sender else "", "agent": memory.actor}
        fields |= {"persona": memory.persona, "created": stamp_of(memory.now())}
        draft.write(path, new_page(fields, redact(body)))
        return _message(recipient, path, draft.read(path) or b"")


def waiting(memory: Memory) -> int:
    """Count the messages that wait for the caller's project, without reading a file."""
    project = memory.project
    return len(_pending(memory, project)) if project and memory.may_see(Place(project)) else 0


def inbox(memory: Memory) -> list[Message]:
    """List the messages that wait for the caller's project, oldest first, without claiming them."""
    project = _own(memory)
    return _messages(memory, project) if project else []


def outbox(memory: Memory) -> list[Message]:
    """What the caller's project has sent, under this persona, and nobody has popped."""
    own = _own(memory)
    scopes = memory.scopes
    return [
        message
        for project in scopes.projects
        if memory.may_see(Place(project))
        for message in _messages(memory, project)
        if message.persona == memory.persona
        and (own and scopes.project(message.sender) == own if message.sender else own is None)
    ]


def pop(memory: Memory, message_id: str = "") -> Message | None:
    """Claim the oldest message, or the one named. The wiki's lock lets only one caller have it."""
    with memory.change("Pop a message", reviewed=False) as draft:
        found = _chosen(inbox(memory), message_id, "waiting here")
        if not found:
            return None
        draft.put(found[0].path, None)
        draft.note.summary = f"Pop message {found[0].id}"
        return found[0]


def cancel(memory: Memory, message_id: str = "") -> list[Message]:
    """Take back one message that the caller sent, or with no id all of them."""
    with memory.change(f"Cancel message {message_id or 'queue'}", reviewed=False) as draft:
        found = _chosen(outbox(memory), message_id, "waiting in your outbox")
        for message in found:
            draft.put(message.path, None)
        return found


def presented(message: Message) -> str:
    """Format a message for an agent, wrapped so that it is not taken for the user's words."""
    head = f"Message {message.id} from {message.sender or message.agent}, {message.created}"
    return wrapped("\n".join(filter(None, (head, message.subject, message.body))))


def _chosen(messages: list[Message], message_id: str, where: str) -> list[Message]:
    name = message_id.strip().lower()
    found = [message for message in messages if name in ("", message.id.lower())]
    if name and not found:
        raise NotFound(f"No message {message_id!r} is {where}. List them.")
    return found


def _check_placed(memory: Memory) -> None:
    if memory.caller.project:
        known_project(memory, memory.caller.project)
    elif not memory.caller.is_local:
        raise Invalid("Say which project you act for, with `project`.")


def _own(memory: Memory) -> Scope | None:
    _check_placed(memory)
    project = memory.project
    return project if project and memory.may_see(Place(project)) else None


def _pending(memory: Memory, project: Scope) -> list[str]:
    """List the paths of a project's waiting messages.

    They come from the disk, as the index may not yet know what another process has done.
    """
    folder = f"{project.folder}/{MESSAGES}"
    root = memory.wiki.root
    names = (file.name for file in (root / folder).glob("*") if file.is_file())
    paths = (f"{folder}/{name}" for name in names if is_page(name) and not is_ignored(name))
    return sorted((p for p in paths if is_direct(root, p)), key=lambda p: (_number(p), p))


def _number(path: str) -> int:
    found = re.match(r"(\d{1,9})-", stem(path))
    return int(found[1]) if found else 0


def _messages(memory: Memory, project: Scope) -> list[Message]:
    found = []
    for path in _pending(memory, project):
        try:
            found.append(_message(project, path, read_bytes(memory.wiki.root / path)))
        except FileNotFoundError:  # Popped while we looked.
            continue
    return found


def _message(project: Scope, path: str, data: bytes) -> Message:
    page = parse_page(path, data)
    text = page.fields.text
    body = page.body.strip() if page.text else f"(This message cannot be read: {page.problem}.)"
    return Message(
        id=text("id") or stem(path),
        path=path,
        sender=text("from"),
        to=project.project,
        subject=text("subject"),
        body=body,
        agent=text("agent"),
        persona=text("persona"),
        created=text("created"),
    )
