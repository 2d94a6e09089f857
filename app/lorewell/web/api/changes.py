"""Changes that were made, and those that wait for review."""

from dataclasses import dataclass

from lorewell.memory.changes import history, inbox
from lorewell.memory.changes.history import Change, FileChange
from lorewell.memory.changes.inbox import Proposal
from lorewell.web import visibility
from lorewell.web.api.endpoint import Call, Endpoint, Limit, Offset, paged


@dataclass(frozen=True)
class Changes:
    changes: list[Change]
    next: int | None


@dataclass(frozen=True)
class ChangedFiles:
    change: Change
    files: list[FileChange]


@dataclass(frozen=True)
class Proposals:
    proposals: list[Proposal]
    next: int | None


def list_changes(call: Call, ref: str = "", limit: Limit = 50, offset: Offset = 0) -> Changes:
    """List changes, latest first. With `ref`, those of one page, through its moves."""
    if ref:
        visibility.check_history_of(call.memory, ref)
    return Changes(*paged(history.history(call.memory, ref, limit + 1, offset), limit, offset))


def read_change(call: Call, id: str) -> ChangedFiles:
    """Each file before and after one change."""
    change = history.read_change(call.memory, id)
    return ChangedFiles(change, visibility.files_changed(call.memory, id))


def list_proposals(call: Call, limit: Limit = 50, offset: Offset = 0) -> Proposals:
    """The review inbox: agents' proposals and sync conflicts, oldest first."""
    found = inbox.list_visible(call.memory)
    return Proposals(*paged(found[offset:], limit, offset))


def keep_proposal(call: Call, id: str, force: bool = False) -> Proposal:
    """Put a proposal in force. For admins."""
    return inbox.keep(visibility.reviewer(call.memory), id, force)


def discard_proposal(call: Call, id: str) -> Proposal:
    """Drop a proposal. For admins."""
    return inbox.discard(visibility.reviewer(call.memory), id)


ENDPOINTS = (
    Endpoint("GET", "/history", list_changes),
    Endpoint("GET", "/history/{id}", read_change),
    Endpoint("GET", "/inbox", list_proposals),
    Endpoint("POST", "/inbox/{id:path}/keep", keep_proposal),
    Endpoint("POST", "/inbox/{id:path}/discard", discard_proposal),
)
