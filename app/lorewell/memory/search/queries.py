"""Ranks, lists and counts pages. Front ends search through `retrieval`."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import operators
from lorewell.memory.search.authority import authority
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.validity.usage import uses
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.finder import Match, Matches
from lorewell_indexer.index.index import EMBEDDING_BATCH
from lorewell_indexer.locks import Busy
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.snippets import snippet
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder

MAX_HITS = 1000
_SPARE_HITS = 5  # so that authority can lift one from just below the cut
# A good hit has this share of the best score. By words alone, scores fall off faster.
_GOOD_SHARE = {"hybrid": 0.6, "keyword": 0.3}
_MIN_GOOD_HITS = 3
_OPENING_CHARS = 400


@dataclass(frozen=True)
class Hit:
    entry: Entry
    score: float
    body: str
    passage: str
    parts: dict[str, float]  # they add up to the score
    tokens: frozenset[str] = frozenset()  # the query's
    about: str = ""  # the header values that were searched with the passage
    cautions: Sequence[str] = ()

    @property
    def extract(self) -> str:
        """Where the page matched, as plain text. Of the header, a description reads best."""
        from lorewell_indexer.wiki.markdown.extracts import opening, plain, plain_passage

        description = self.entry.fields.text("description") if self.about else ""
        prose = (plain(description), plain_passage(self.body, self.passage))
        return (
            " · ".join(filter(None, prose))
            or plain(self.about.strip().replace("\n", " · "))
            or opening(self.body, self.entry.title)  # It matched in a comment or a link's address.
        )

    @property
    def snippet(self) -> str:
        return snippet(self.extract, self.tokens)

    def as_json(self, explain: bool = False) -> dict[str, Any]:
        entry = self.entry
        found = {"path": entry.path, "title": entry.title, "score": round(self.score, 4)}
        found |= {"snippet": self.snippet, "type": entry.type, "cautions": list(self.cautions)}
        found["team"] = is_mounted(entry.path)
        parts = {name: round(part, 4) for name, part in self.parts.items()}
        return found | ({"explain": parts, "entities": self.entities} if explain else {})

    @property
    def entities(self) -> list[str]:
        """Those of the page's `entities` that the query names."""
        listed = self.entry.fields.each("entities")
        return [name for name in listed if (own := set(tokens(name))) and own <= self.tokens]


@dataclass(frozen=True)
class Results:
    mode: str  # hybrid or keyword
    hits: list[Hit]
    tokens: frozenset[str]  # for `snippets.matches`
    loosened: bool = False
    advised: bool = False
    has_more: bool = False
    asked: operators.Narrowed | None = None  # the query, once its operators were read

    @property
    def excluded(self) -> tuple[str, ...]:
        return self.asked.excluded if self.asked else ()

    @property
    def good_hits(self) -> list[Hit]:
        """The hits less those far behind the best. All stay if an advisor set the order."""
        if self.advised or not self.hits:
            return self.hits
        least = _GOOD_SHARE.get(self.mode, 0) * self.hits[0].score
        return self.hits[: max(_MIN_GOOD_HITS, sum(hit.score >= least for hit in self.hits))]

    @property
    def how(self) -> str:
        how = f"{self.mode} search"
        if self.loosened:
            how += ", ignoring quotes that no page matches"
        if self.excluded:
            how += f", without pages that say {' or '.join(self.excluded)}"
        return f"{how}, with the advisor" if self.advised else how

    def as_json(self, explain: bool = False) -> dict[str, Any]:
        hits = [hit.as_json(explain) for hit in self.hits]
        found = {"mode": self.mode, "hits": hits, "loosened": self.loosened}
        return found | ({"excluded": list(self.excluded)} if self.excluded else {})


def search(
    memory: Memory,
    query: str | Query,
    reach: Reach | None = None,
    limit: int = 10,
    offset: int = 0,
    *,
    hurried: bool = False,
) -> Results:
    """Rank pages. A hurried search waits neither for the model nor for a new page's vectors."""
    check_range(limit, offset)
    query = Query(query) if isinstance(query, str) else query
    asked = operators.Narrowed(query.text, reach or Reach())
    asked = asked if query.literal else operators.read(memory, query.text, asked.reach)
    encoder = memory.encoder(wait=not hurried)
    results = Results("hybrid" if encoder else "keyword", [], frozenset(), asked=asked)
    if query.text.strip() and not asked.text.strip():
        return replace(results, hits=_newest(memory, asked.reach, limit, offset))
    query = replace(query, text=asked.text)
    within = filter_for(memory, asked.reach, guidance=True)
    if encoder and not hurried:
        embed_a_few(memory, encoder)
    wanted = limit + offset + _SPARE_HITS
    matches = memory.wiki.index.search(query, within, wanted, encoder, now=memory.now())
    weighed = _weighed(memory, matches)[offset : offset + limit]
    hits = [hit_of(match, matches, factor) for match, factor in weighed]
    return replace(results, hits=hits, tokens=matches.tokens, loosened=matches.loosened)


def _newest(memory: Memory, reach: Reach, limit: int, offset: int) -> list[Hit]:
    """The newest pages as hits, for a query that has only operators."""
    entries = list_pages(memory, reach, limit, offset)
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        Hit(e, 0, bodies[e.path], bodies[e.path][:_OPENING_CHARS], {})
        for e in entries
        if e.path in bodies
    ]


def check_range(limit: int, offset: int) -> None:
    if limit < 1 or offset < 0 or limit + offset > MAX_HITS:
        raise Invalid(f"A search gives from 1 to {MAX_HITS:,} hits. Change the limit.")


def list_pages(
    memory: Memory,
    reach: Reach | None = None,
    limit: int = -1,
    offset: int = 0,
    order: str = "recent",
) -> list[Entry]:
    """List pages. `order` is recent, created or path. A limit of -1 lists all."""
    within = filter_for(memory, reach or Reach())
    entries = memory.lookup.listing(within, order, limit, offset)
    if memory.wiki.background.is_running and limit >= 0:
        gone = [entry.path for entry in entries if not memory.wiki.file(entry.path).exists()]
        if gone and memory.wiki.index.refresh(gone):
            return memory.lookup.listing(within, order, limit, offset)
    return entries


def count_pages(memory: Memory, reach: Reach | None = None) -> int:
    within = filter_for(memory, reach or Reach())
    if within.is_narrow:
        return memory.lookup.count(within)
    return memory.wiki.derived(("count", within), lambda: memory.lookup.count(within))


def values_in_use(memory: Memory, key: str) -> list[str]:
    """The types or the tags of the pages that the caller may see, commonest first."""
    within = filter_for(memory, Reach(all=True))
    counts = memory.wiki.derived((key, within), lambda: memory.lookup.value_counts(key, within))
    return list(counts)


def hit_of(match: Match, matches: Matches, factor: float = 1.0) -> Hit:
    score = match.evidence.score
    parts = dict(match.evidence.parts)
    if factor != 1:
        parts["authority"] = score * (factor - 1)
    return Hit(
        match.entry, score * factor, match.body, match.passage, parts, matches.tokens, match.about
    )


def embed_a_few(memory: Memory, encoder: "Encoder") -> None:
    """Embed a batch, so that a new page is found by meaning. A backlog is the embedder's job."""
    if memory.wiki.background.is_overloaded:
        return
    index = memory.wiki.index
    done, total = index.embedded(encoder)
    if done < total and (total - done <= EMBEDDING_BATCH or not memory.wiki.background.is_running):
        with contextlib.suppress(Busy):
            index.embed(encoder, wait=2)


def _weighed(memory: Memory, matches: Matches) -> list[tuple[Match, float]]:
    scopes = memory.scopes
    used = uses(memory, (match.entry for match in matches.found))
    weighed = [
        (match, authority(match.entry, scopes.place(match.entry.path), used[match.entry.path]))
        for match in matches.found
    ]
    return sorted(weighed, key=lambda pair: -pair[0].evidence.score * pair[1])
