"""The state of a wiki and its indexes."""

from dataclasses import dataclass

from lorewell.memory.admin.switches import is_on
from lorewell.memory.changes import health, inbox
from lorewell.memory.core.index_jobs import Problem, file_problems, search_mode
from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import count_pages
from lorewell.memory.search.reach import EVERYTHING
from lorewell.memory.sync.remote import SyncState, sync_state


@dataclass(frozen=True)
class Status:
    wiki: str
    pages: int  # live pages, scope files aside
    mode: str  # hybrid or keyword
    mode_reason: str
    project: str
    persona: str
    problems: list[Problem]
    unrecorded_changes: int
    read_only: str  # the cause, if the wiki is
    enabled: bool  # whether agents here get and leave memories
    proposals: int
    sync: SyncState | None
    held: str  # what waits for a person, and how to go on


def status(memory: Memory) -> Status:
    wiki = memory.wiki
    project = memory.project
    newer = memory.scopes.newer
    mode, reason = search_mode(memory)
    return Status(
        str(wiki.root),
        count_pages(memory, EVERYTHING),
        mode,
        reason,
        project.project if project else "",
        memory.persona,
        file_problems(memory),
        len(wiki.store.queued()),
        f"{newer[0]} is in a newer format; upgrade Lorewell" if newer else "",
        is_on(memory),
        inbox.count(memory),
        sync_state(wiki),
        health.held(wiki),
    )
