"""Changes that were made, and those that wait for review."""

from dataclasses import dataclass

from lorewell.memory.changes import history, inbox
from lorewell.memory.changes.history import Change, FileChange
from lorewell.memory.changes.inbox import Proposal
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS, PROPOSALS
from lorewell.web.api.endpoint import Call, Endpoint, Limit, Offset, paged
from lorewell_indexer.errors import NotFound, Refused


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
    if ref and not _may_read(call, history.page_path(call.memory, ref)):
        raise NotFound(f"No page goes or went by {ref!r}. Give its path.")
    return Changes(*paged(history.history(call.memory, ref, limit + 1, offset), limit, offset))


def read_change(call: Call, id: str) -> ChangedFiles:
    """Each file before and after one change."""
    change = history.described(history.find_change(call.memory, id))
    files = history.files_changed(call.memory, id)
    return ChangedFiles(change, [file for file in files if _may_read(call, file.path)])


def list_proposals(call: Call, limit: Limit = 50, offset: Offset = 0) -> Proposals:
    """The review inbox: agents' proposals and sync conflicts, oldest first."""
    memory = call.memory
    found = [
        proposal
        for proposal in inbox.list_proposals(memory)
        if all(memory.can_see(p) for step in proposal.steps for p in (step.path, step.to) if p)
    ]
    return Proposals(*paged(found[offset:], limit, offset))


def keep_proposal(call: Call, id: str, force: bool = False) -> Proposal:
    """Put a proposal in force. For admins."""
    return inbox.keep(_reviewer(call), id, force)


def discard_proposal(call: Call, id: str) -> Proposal:
    """Drop a proposal. For admins."""
    return inbox.discard(_reviewer(call), id)


def _reviewer(call: Call) -> Memory:
    if not call.memory.caller.admin:
        raise Refused("Deciding a proposal takes an admin token.")
    return call.memory.acting(kind="person")


def _may_read(call: Call, path: str) -> bool:
    """A handoff is its creator's, and a proposal may quote another project."""
    is_private = call.memory.scopes.place(path).special in (HANDOFFS, PROPOSALS)
    return call.memory.can_see(path) and (call.memory.caller.admin or not is_private)


ENDPOINTS = (
    Endpoint("GET", "/history", list_changes),
    Endpoint("GET", "/history/{id}", read_change),
    Endpoint("GET", "/inbox", list_proposals),
    Endpoint("POST", "/inbox/{id:path}/keep", keep_proposal),
    Endpoint("POST", "/inbox/{id:path}/discard", discard_proposal),
)
