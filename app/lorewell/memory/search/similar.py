"""Pages that resemble one page: by meaning where there are vectors, else by keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.search import refs, word_overlap
from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.queries import embed_a_few
from lorewell.memory.search.reach import Reach, filter_for
from lorewell_indexer.errors import Invalid
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

MAX_SIMILAR = 100
_QUERY_WORDS = 12
_CANDIDATES = 20
_MIN_COSINE = 0.2


@dataclass(frozen=True)
class Similar:
    entry: Entry
    score: float  # from 0 to 1
    by: str  # meaning or keywords
    duplicate: bool
    clash: str  # how it seems to contradict the page, if it does

    def as_json(self) -> dict[str, object]:
        found = {"path": self.entry.path, "title": self.entry.title}
        return {**found, "score": round(self.score, 4), "by": self.by, "duplicate": self.duplicate}


def similar(memory: Memory, ref: str, limit: int = 10, reach: Reach | None = None) -> list[Similar]:
    """Nearest first. By default among the pages that a search from the page's project covers."""
    if not 1 <= limit <= MAX_SIMILAR:
        raise Invalid(f"Ask for from 1 to {MAX_SIMILAR} similar pages.")
    return _nearest(memory, refs.resolve(memory, ref), reach, limit, wait=True)[:limit]


def rivals(memory: Memory, path: str, wait: bool = False) -> list[Similar]:
    """The near duplicates and likely contradictions among the pages that are read with it."""
    scopes = memory.scopes
    if (scope := scopes.place(path).scope) is None:
        return []
    reach = replace(_beside(memory, path), unfiled=False)
    return [
        found
        for found in _nearest(memory, path, reach, _CANDIDATES, wait)
        if (found.duplicate or found.clash) and found.entry.type != "session"
        if are_read_together(scope, scopes.place(found.entry.path).scope)
    ]


def are_read_together(one: Scope | None, other: Scope | None) -> bool:
    """Whether some agent gets the pages of both scopes."""
    if one is None or other is None:
        return one is other
    pairs = ((one.project, other.project), (one.persona, other.persona))
    return all(not ours or not theirs or fold(ours) == fold(theirs) for ours, theirs in pairs)


def _beside(memory: Memory, path: str) -> Reach:
    scope = memory.scopes.place(path).scope
    project = memory.scopes.project(scope.project) if scope and scope.project else None
    return Reach(project=project.project) if project and memory.can_see(project.file) else Reach()


def _nearest(
    memory: Memory, path: str, reach: Reach | None, limit: int, wait: bool
) -> list[Similar]:
    return sorted(_compared(memory, path, reach, limit, wait), key=lambda found: -found.score)


def _compared(
    memory: Memory, path: str, reach: Reach | None, limit: int, wait: bool
) -> Iterator[Similar]:
    index, entry = memory.wiki.index, memory.lookup.entry(path)
    if entry is None:
        return
    body = memory.lookup.bodies([path]).get(path, "")
    words = keywords_in(memory, entry.title, body, _QUERY_WORDS)
    query = Query(" ".join(words) or entry.title, exact=True, literal=True)
    encoder = memory.encoder(wait=wait or not memory.wiki.watched)
    if encoder:
        embed_a_few(memory, encoder)
    vector = index.page_vector(encoder, path) if encoder else None
    encoder = None if vector is None else encoder
    within = filter_for(memory, reach or _beside(memory, path))
    matches = index.search(query, within, limit + _CANDIDATES, encoder, vector=vector)
    own = word_overlap.wording_of(entry.title, body)
    for match in matches.found:
        if match.entry.path == path:
            continue
        theirs = word_overlap.wording_of(match.entry.title, match.body)
        other = index.page_vector(encoder, match.entry.path) if encoder else None
        cosine, by = 0.0, "keywords"
        if encoder and vector is not None and other is not None:
            cosine = min(1, (float(vector @ other) - encoder.floor) / (1 - encoder.floor))
            if cosine < _MIN_COSINE:
                continue
            by = "meaning"
        yield Similar(
            match.entry,
            cosine or word_overlap.overlap(own, theirs),
            by,
            word_overlap.is_duplicate(own, theirs, cosine),
            word_overlap.clash(own, theirs),
        )
