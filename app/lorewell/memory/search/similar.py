"""Pages that resemble one page: by meaning where there are vectors, else by keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import refs, word_overlap
from lorewell.memory.search.contradictions.comparing import are_read_together
from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.queries import embed_a_few
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.text.claims import JOBS
from lorewell_indexer.errors import Invalid
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.page import Entry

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

    def as_json(self) -> dict[str, object]:
        found = {"path": self.entry.path, "title": self.entry.title}
        return {**found, "score": round(self.score, 4), "by": self.by, "duplicate": self.duplicate}


def similar(memory: Memory, ref: str, limit: int = 10, reach: Reach | None = None) -> list[Similar]:
    """The pages most like one, nearest first. By default, among those its project searches."""
    if not 1 <= limit <= MAX_SIMILAR:
        raise Invalid(f"Ask for from 1 to {MAX_SIMILAR} similar pages.")
    return _nearest(memory, refs.resolve(memory, ref), reach, limit, wait=True)[:limit]


def neighbours(memory: Memory, path: str, wait: bool = False) -> list[Similar]:
    """The live pages most like this one, among those that are read with it, without sessions."""
    scopes = memory.scopes
    if (scope := scopes.place(path).scope) is None:
        return []
    reach = replace(_beside(memory, path), unfiled=False, sessions=False)
    return [
        found
        for found in _nearest(memory, path, reach, _CANDIDATES, wait)
        if found.entry.type != "session"
        if are_read_together(scope, scopes.place(found.entry.path).scope)
    ]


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
    index = memory.wiki.index
    entry = memory.lookup.entry(path)
    if entry is None:
        return
    body = memory.lookup.bodies([path]).get(path, "")
    words = keywords_in(memory, entry.title, body, _QUERY_WORDS)
    # A page that swaps a tool may share no word with the one that chose the last.
    words += sorted({t for job in JOBS if job.tools & {*words} for t in job.tools} - {*words})
    query = Query(" ".join(words) or entry.title, exact=True, literal=True)
    encoder = memory.encoder(wait=wait or not memory.wiki.background.is_running)
    if encoder:
        embed_a_few(memory, encoder)
    vector = index.page_vector(encoder, path) if encoder else None
    encoder = None if vector is None else encoder
    within = filter_for(memory, reach or _beside(memory, path))
    matches = index.search(query, within, limit + _CANDIDATES, encoder, vector=vector)
    others = [match for match in matches.found if match.entry.path != path]
    own, *wordings = word_overlap.wordings_of(
        [(entry.title, body), *((match.entry.title, match.body) for match in others)]
    )
    for match, theirs in zip(others, wordings, strict=True):
        other = index.page_vector(encoder, match.entry.path) if encoder else None
        cosine = 0.0
        by = "keywords"
        if encoder and vector is not None and other is not None:
            cosine = min(1, (float(vector @ other) - encoder.floor) / (1 - encoder.floor))
            if cosine < _MIN_COSINE:
                continue
            by = "meaning"
        is_same = word_overlap.is_duplicate(own, theirs, cosine) and not disagreement(
            Statement(entry.title, body), Statement(match.entry.title, match.body)
        )
        yield Similar(match.entry, cosine or word_overlap.overlap(own, theirs), by, is_same)
