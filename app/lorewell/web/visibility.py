"""What of history and of the review inbox a token may see, in the API and the web wiki alike."""

from lorewell.memory.changes import history
from lorewell.memory.changes.history import FileChange
from lorewell.memory.core import proposal_format
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import HANDOFFS, PROPOSALS
from lorewell_indexer.errors import Invalid, NotFound, Refused


def may_read(memory: Memory, path: str) -> bool:
    """A handoff is its creator's, and a proposal may quote another project."""
    is_private = memory.scopes.place(path).special in (HANDOFFS, PROPOSALS)
    return memory.can_see(path) and (memory.caller.admin or not is_private)


def check_history_of(memory: Memory, ref: str) -> None:
    if not may_read(memory, history.page_path(memory, ref)):
        raise NotFound(f"No page goes or went by {ref!r}. Give its path.")


def files_changed(memory: Memory, change_id: str) -> list[FileChange]:
    files = history.files_changed(memory, change_id)
    readable = [file for file in files if may_read(memory, file.path)]
    return readable or [shown for file in files for shown in _proposed_in(memory, file)]


def _proposed_in(memory: Memory, file: FileChange) -> list[FileChange]:
    """What a proposal that was filed or discarded would have done, if the token may see it all."""
    try:
        is_proposal = memory.scopes.place(file.path).special == PROPOSALS
        steps = proposal_format.parse(file.after or file.before or "") if is_proposal else []
    except Invalid:
        return []
    if not all(may_read(memory, path) for step in steps for path in (step.path, step.to) if path):
        return []
    return [history.proposed_change(memory, step) for step in steps]


def reviewer(memory: Memory) -> Memory:
    if not memory.caller.admin:
        raise Refused("Deciding a proposal takes an admin token.")
    return memory.acting(kind="person")
