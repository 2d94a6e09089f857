"""Gathers evidence for the relevance gate: shared words, similar meaning and ties to the work."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import TypeVar

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.parallel import in_parallel
from lorewell.memory.recall.focus import PART_CHARS, Focus
from lorewell.memory.recall.records import Kind, Source
from lorewell.memory.recall.relevance import MAX_RECALLED, RECORDS_CHANCE, Judged, Signs
from lorewell.memory.recall.ties import Busy, Ties
from lorewell.memory.recall.withheld import pushable
from lorewell.memory.search.queries import Hit, hit_of
from lorewell.memory.sessions.prompts import is_commonplace, topic_words, without_commonplace
from lorewell_indexer.index.finder import Match, Matches
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.analysis import split, stems, tokens
from lorewell_indexer.search.query import Query, Term
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry

T = TypeVar("T")
_MAX_PARTS = 5
_READ_CHARS = 10_000
_CANDIDATES = 8
_RECORD_CANDIDATES = 12
_TELLING_RARITY = 2.5  # A text with less, such as "review the changes", was typed before.
_ASKED_COST = 0.5
_MANY_RECORDS = 60
_FEW_RECORDS_SHARE = 0.6
_CROWD_BM25 = 0.5
_TITLE_WORTH = 1.5
# Past some fifty pages, the best unrelated one gets better with the logarithm of their number.
_CHANCE_GROWTH = 0.028
_SMALL_WIKI_IDF = 3.6
_USUAL_COSINE = 0.12  # stands in for the lower hits of a wiki too small to have any
_FOLLOW_UP_COST = 1.3  # What came before has had its own chance.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def relevant_pages(
    memory: Memory, text: str, before: str = "", named: Collection[str] = ()
) -> list[Judged]:
    """Return the few pages that earn a body or a pointer for a prompt or an error, best first.

    `named` holds the pages whose `files` the text names.
    """
    found = [
        replace(each, signs=replace(each.signs, files=1)) if each.hit.entry.path in named else each
        for each in candidates(memory, text, before)
    ]
    best: dict[str, Judged] = {}
    for judged in sorted(found, key=lambda each: -each.strength):
        best.setdefault(judged.hit.entry.path, judged)
    earning = [judged for judged in best.values() if judged.earns_pointer()]
    return with_own_place(earning, lambda judged: judged.hit.entry.path)


def judged_records(
    memory: Memory, sources: Sequence[Source], focus: Focus, after: Entry | None = None
) -> list[Judged]:
    """The sessions and commits with any evidence, strongest first: all, or the later ones."""

    def busy(file: str) -> bool:
        return any(source.files.is_busy(file) for source in sources)

    found = chain(*in_parallel(*(partial(_records, memory, s, focus, busy) for s in sources)))
    wanted = (judged for judged in found if not after or _time(judged.hit.entry) > _time(after))
    return sorted(wanted, key=lambda judged: (-judged.strength, -judged.hit.entry.updated))


def by_text(memory: Memory, source: Source, focus: Focus) -> list[Judged]:
    """Search for the records most like the focus's text. Cached, as every file read asks again."""
    if not topic_words(text := focus.text):
        return []
    encoder = memory.encoder(wait=not memory.wiki.background.is_running)

    def search() -> list[Judged]:
        query = Query(without_commonplace(text), exact=True, literal=True, meant=text, hurried=True)
        matches = source.index.search(
            query, source.within, _RECORD_CANDIDATES, encoder, now=memory.now()
        )
        rarity = sum(term.rarity for term in matches.terms)
        vagueness = max(1, _TELLING_RARITY / max(rarity, 0.1))
        cost = _ASKED_COST if focus.is_asked else vagueness * _chance_among(source)
        parts = len(parts_of(text))
        return [_judged(source.kind, m, matches, query.text, parts, cost) for m in matches.found]

    return source.remembered((text, focus.is_asked, encoder is None), search)


def _chance_among(source: Source) -> float:
    """Return the factor that discounts chance matches, which is lower with few records."""
    many = min(1, math.log(max(1, source.files.records)) / math.log(_MANY_RECORDS))
    return RECORDS_CHANCE[source.kind] * (_FEW_RECORDS_SHARE + (1 - _FEW_RECORDS_SHARE) * many)


def _records(memory: Memory, source: Source, focus: Focus, busy: Busy) -> list[Judged]:
    """Judge the records that the focus's text finds, and those tied to the current work."""
    found = {judged.hit.entry.path: judged for judged in by_text(memory, source, focus)}
    ties = Ties(memory, source, focus, busy)
    bodies = source.index.lookup.bodies(ties.paths() - source.within.hidden - found.keys())
    for entry in source.index.lookup.entries(bodies):
        found[entry.path] = Judged(source.kind, Hit(entry, 0, bodies[entry.path], "", {}), Signs())
    return [ties.added_to(each) for each in found.values() if each.hit.entry.type == source.kind]


def _time(entry: Entry) -> tuple[float, float]:
    return entry.updated, entry.modified


def with_own_place(ranked: list[T], path_of: Callable[[T], str]) -> list[T]:
    """Take the best few, keeping a place for one of the user's pages among a team's."""
    best = ranked[:MAX_RECALLED]
    own = [item for item in ranked if not is_mounted(path_of(item))][:1]
    return best[:-1] + own if own and own[0] not in best else best


def candidates(memory: Memory, text: str, before: str = "") -> list[Judged]:
    """Find and judge the best pages for each part of a text.

    A follow-up is also searched for together with what came `before` it.
    """
    within = pushable(memory)
    if not within.folders or not text.strip():
        return []
    parts = [part for part in parts_of(text[:_READ_CHARS]) if topic_words(part)]
    readings = [(part, 1.0) for part in _promising(memory, within, parts)]
    readings += [(f"{before}\n{text}", _FOLLOW_UP_COST)] if before else []
    encoder = memory.encoder(wait=not memory.wiki.background.is_running)

    def judge(part: str, cost: float) -> list[Judged]:
        query = Query(without_commonplace(part), exact=True, literal=True, meant=part)
        matches = memory.wiki.index.search(query, within, _CANDIDATES, encoder, now=memory.now())
        return [_judged("page", m, matches, query.text, len(parts), cost) for m in matches.found]

    return list(chain(*in_parallel(*(partial(judge, *reading) for reading in readings))))


def parts_of(text: str) -> list[str]:
    """Split a long text by paragraphs, and long paragraphs by sentences. Keep a short one whole."""
    if len(text) <= PART_CHARS:
        return [text]
    parts: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        parts.append("")
        for sentence in _SENTENCE_END.split(paragraph):
            if len(parts[-1]) + len(sentence) > PART_CHARS:
                parts.append("")
            parts[-1] = f"{parts[-1]} {sentence}".strip()[:PART_CHARS]
    return list(dict.fromkeys(filter(None, parts)))


def _promising(memory: Memory, within: Filter, parts: list[str]) -> Sequence[str]:
    """Choose which parts of a long text to search for.

    They are the first and last, where people type, and those most like the whole text's best pages.
    """
    if len(parts) <= _MAX_PARTS:
        return parts
    query = Query("\n".join(parts)[:_READ_CHARS], exact=True, literal=True, hurried=True)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, None, now=memory.now())
    rarity = {token: term.rarity**2 for term in matches.terms for token in term.options}
    pages = [set(match.opening.split()) & rarity.keys() for match in matches.found]

    def promise(part: str) -> float:
        held = set(tokens(part))
        return max((sum(rarity[token] for token in page & held) for page in pages), default=0)

    return [parts[0], parts[-1], *sorted(parts[1:-1], key=promise, reverse=True)[: _MAX_PARTS - 2]]


def _judged(
    kind: Kind, match: Match, matches: Matches, text: str, parts: int, cost: float
) -> Judged:
    title = set(" ".join(match.opening.split("\n")[:2]).split())
    held = set(match.opening.split())
    if match.evidence.passage:
        held.update(tokens(match.about + match.passage))
    shared = [term for term in matches.terms if not held.isdisjoint(term.options)]
    bm25 = match.evidence.page_bm25
    if kind == "session":  # A long one holds every word somewhere.
        bm25 = min(bm25, match.evidence.passage_bm25)
    bm25 -= _CROWD_BM25 * matches.baseline.page_bm25
    words = (bm25 / matches.rarest_idf + sum(term.rarity**2 for term in shared)) / 2
    # A short prompt has few words to match, so it counts how much of it the page covers.
    if any(not title.isdisjoint(term.options) for term in shared):
        words += _TITLE_WORTH * len(shared) / max(2, len(matches.terms))
    crowd = _USUAL_COSINE if matches.baseline.cosine is None else matches.baseline.cosine
    chance = cost * (1 + _CHANCE_GROWTH * max(0.0, matches.rarest_idf - _SMALL_WIKI_IDF))
    evidence = match.evidence
    signs = Signs(words, evidence.cosine, crowd, evidence.pending, chance, max(1, parts))
    return Judged(
        kind, hit_of(match, matches), signs, tuple(_as_typed(shared, text)), matches.terms
    )


def _as_typed(terms: list[Term], text: str) -> list[str]:
    """Return the text's own spelling of these terms, rarest first, without commonplace words."""
    spelling = _spellings(text)
    rarest = sorted(terms, key=lambda term: -term.rarity)
    named = (spelling[token] for term in rarest for token in term.options if token in spelling)
    return list(dict.fromkeys(named))


@lru_cache(maxsize=8)  # Every match of a search asks about the same text.
def _spellings(text: str) -> dict[str, str]:
    typed = [word for word in split(text)[0] if not is_commonplace(word)]
    return dict(zip(stems(typed), typed, strict=False))
