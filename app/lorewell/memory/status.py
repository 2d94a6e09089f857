"""The state of a wiki and its indexes, and bringing them up to date."""

from dataclasses import dataclass

from lorewell.memory import review
from lorewell.memory.core import Memory
from lorewell.memory.finding import count_pages
from lorewell.memory.retiring import EVERYTHING
from lorewell.memory.switches import is_on
from lorewell.memory.syncing.remote import SyncState, sync_state
from lorewell_indexer.sync.embedder import embed_batch
from lorewell_indexer.sync.index import Progress


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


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


def status(memory: Memory) -> Status:
    wiki, project, newer = memory.wiki, memory.project, memory.scopes.newer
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
        review.count(memory),
        sync_state(wiki),
    )


def search_mode(memory: Memory) -> tuple[str, str]:
    """The mode and its cause, without loading the model."""
    if memory.keyword_only:
        return "keyword", "as asked"
    if not (model := memory.model).present():
        return "keyword", "no model; `lorewell model fetch` adds search by meaning"
    if damaged := model.damaged():
        return "keyword", f"{damaged[0]} is damaged; run `lorewell model fetch`"
    return "hybrid", model.spec.name


def file_problems(memory: Memory) -> list[Problem]:
    found = memory.lookup.problems()
    for path in memory.wiki.index.misnamed:
        found[path.encode(errors="replace").decode()] = "its name is not UTF-8; rename it"
    return [Problem(path, found[path]) for path in sorted(found) if memory.can_see(path)]


def embed_all(memory: Memory, progress: Progress | None = None) -> bool:
    """Give every passage a vector. False if there is no model to do it with."""
    index, encoder = memory.wiki.index, memory.encoder()
    if encoder is None:
        return False
    while embed_batch(index, encoder, wait=600):
        if progress:
            progress(*index.embedded(encoder))
    return True
