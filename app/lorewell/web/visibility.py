"""What of history and of the review inbox a token may see, in the API and the web wiki alike."""

from lorewell.memory.changes import history, inbox
from lorewell.memory.changes.history import FileChange
from lorewell.memory.changes.inbox import Proposal
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS, PROPOSALS
from lorewell_indexer.errors import NotFound, Refused


def may_read(memory: Memory, path: str) -> bool:
    """A handoff is its creator's, and a proposal may quote another project."""
    is_private = memory.scopes.place(path).special in (HANDOFFS, PROPOSALS)
    return memory.can_see(path) and (memory.caller.admin or not is_private)


def check_history_of(memory: Memory, ref: str) -> None:
    if not may_read(memory, history.page_path(memory, ref)):
        raise NotFound(f"No page goes or went by {ref!r}. Give its path.")


def files_changed(memory: Memory, change_id: str) -> list[FileChange]:
    files = history.files_changed(memory, change_id)
    return [file for file in files if may_read(memory, file.path)]


def proposals(memory: Memory) -> list[Proposal]:
    return [
        proposal
        for proposal in inbox.list_proposals(memory)
        if all(memory.can_see(p) for step in proposal.steps for p in (step.path, step.to) if p)
    ]


def reviewer(memory: Memory) -> Memory:
    if not memory.caller.admin:
        raise Refused("Deciding a proposal takes an admin token.")
    return memory.acting(kind="person")
