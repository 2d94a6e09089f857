"""Runs one search: gathers each signal's evidence, ranks it, and loads the winners."""

import time
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from lorewell_indexer.index.cache import Cache
from lorewell_indexer.index.lookup import ENTRY_COLUMNS, IN_LIST, Filter, as_list, entry_of
from lorewell_indexer.index.records import parts_of_passage
from lorewell_indexer.index.selection import select
from lorewell_indexer.search.keywords import KeywordIndex
from lorewell_indexer.search.passages import KEY_BYTES
from lorewell_indexer.search.periods import closeness, named_periods
from lorewell_indexer.search.query import Query, Term, Terms, parse
from lorewell_indexer.search.ranking import Evidence, baseline, best_stretch, lift_linked, rank
from lorewell_indexer.search.vocabulary import Vocabulary
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

if TYPE_CHECKING:
    from lorewell_indexer.index.meaning import Meaning
    from lorewell_indexer.search.encoder import Vector

_MIN_CANDIDATES = 60
_PASSAGES_PER_CANDIDATE = 3
_OPENING_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    body: str
    passage: str  # the body's part of the best passage
    about: str  # the header values that it opens with, if it is one of the first
    evidence: Evidence
    signature: int
    opening: str  # the tokens of the title, a line of other names, then the first passages


@dataclass(frozen=True)
class Matches:
    """The best matches, with what is needed to judge how good they are."""

    found: list[Match] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    baseline: Evidence = field(default_factory=Evidence)  # the fifth best by each signal
    rarest_idf: float = 1.0  # of a word that one page holds
    loosened: bool = False  # no page has the quoted phrases, so they were taken as words

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(token for term in self.terms for token in term.options)


def find(
    cache: Cache,
    query: Query,
    within: Filter,
    limit: int,
    meaning: "Meaning | None" = None,
    vector: "Vector | None" = None,
    now: float | None = None,
) -> Matches:
    cache.load()
    selection = select(cache, cache.catalog.mark(), within)
    scan = None
    if meaning is not None and (vector is not None or (query.meant or query.text).strip()):
        scan = meaning.scan(query if vector is None else vector, selection)
    terms, vocabulary = weighed_terms(query, cache.keywords, selection.apart)
    count = limit if query.hurried else max(_MIN_CANDIDATES, 2 * limit)
    pages = cache.keywords.pages(terms, selection.clauses, count)
    if loosened := terms.may_loosen and not pages:
        terms = replace(terms, phrases=[])
        pages = cache.keywords.pages(terms, selection.clauses, count)
    candidates = {page: Evidence(page_bm25=score) for page, _, score in pages}
    for page in _named(cache, query.text, within):
        candidates.setdefault(page, Evidence()).named = True
    if meaning is not None and scan is not None:
        more = 0 if terms.all_words or terms.phrases else count // 2
        meaning.weigh(scan.result(), candidates, more)
    candidates = _measured(cache, candidates)
    _weigh_passages(cache, terms, candidates)
    _weigh_dates(cache, query.text, candidates, now or time.time())
    order = rank(candidates, len(terms.terms))
    order = lift_linked(order, candidates, _linked(cache, order))
    found = _load(cache, order[: limit + 2], candidates)
    return Matches(found[:limit], terms.terms, baseline(candidates), vocabulary.idf(1), loosened)


def _named(cache: Cache, text: str, within: Filter) -> list[int]:
    """The pages that go by exactly this name."""
    name = fold(" ".join(text.split()))
    sql = (
        f"SELECT page FROM facts WHERE key IN ('name', 'alias', 'title', 'id') AND value {IN_LIST}"
    )
    found = cache.catalog.rows(sql, [as_list({name, name.removesuffix(".md")})])
    if not found:
        return []
    tests, values = within.sql()
    sql = f"SELECT id FROM pages WHERE id {IN_LIST} AND {tests} LIMIT 100"
    return [page for (page,) in cache.catalog.rows(sql, [as_list(p for (p,) in found), *values])]


def _measured(cache: Cache, candidates: dict[int, Evidence]) -> dict[int, Evidence]:
    """Give each candidate its passage count, and sort by path so that ties ignore index order."""
    sql = f"SELECT id, length(keys) / {KEY_BYTES} FROM pages WHERE id {IN_LIST} ORDER BY path"
    lengths = dict(cache.catalog.rows(sql, [as_list(candidates)]))
    for page, passages in lengths.items():
        candidates[page].passages = passages
    return {page: candidates[page] for page in lengths}


def _linked(cache: Cache, order: list[int]) -> set[int]:
    """The other matches whose file name one of the best three links to."""
    sql = f"""SELECT name.page FROM facts AS link INDEXED BY facts_by_page
              CROSS JOIN facts AS name ON name.key = 'name' AND name.value = link.value
              WHERE link.page {IN_LIST} AND link.key = 'link' AND name.page != link.page"""
    return {page for (page,) in cache.catalog.rows(sql, [as_list(order[:3])])} & set(order[1:])


def _weigh_passages(cache: Cache, terms: Terms, candidates: dict[int, Evidence]) -> None:
    if not candidates:
        return
    count = _PASSAGES_PER_CANDIDATE * max(_MIN_CANDIDATES, len(candidates))
    scores: dict[int, dict[int, float]] = {}
    for page, number, score in cache.keywords.passages(terms, candidates, count):
        scores.setdefault(page, {})[number] = score
    for page, by_number in scores.items():
        evidence = candidates[page]
        evidence.word_passage = next(iter(by_number))
        evidence.passage_bm25 = best_stretch(by_number, is_whole=evidence.passages == 1)


def _weigh_dates(cache: Cache, text: str, candidates: dict[int, Evidence], now: float) -> None:
    if periods := named_periods(text, now):
        sql = f"SELECT id, created FROM pages WHERE id {IN_LIST}"
        for page, created in cache.catalog.rows(sql, [as_list(candidates)]):
            candidates[page].date = closeness(periods, created)


def _load(cache: Cache, pages: list[int], candidates: dict[int, Evidence]) -> list[Match]:
    sql = f"""SELECT {ENTRY_COLUMNS}, id, signature, about, body, spans,
              substr(tokens, 1, {_OPENING_CHARS})
              FROM pages JOIN texts USING (id) WHERE id {IN_LIST}"""
    found = []
    for row in cache.catalog.rows(sql, [as_list(pages)]):
        *columns, page, signature, about, body, spans, opening = row
        evidence = candidates[page]
        about, passage = parts_of_passage(about, body, spans, evidence.passage)
        found.append(Match(entry_of(columns), body, passage, about, evidence, signature, opening))
    return sorted(found, key=lambda match: (-match.evidence.score, match.entry.path))


def weighed_terms(
    query: Query, keywords: KeywordIndex, apart: frozenset[str]
) -> tuple[Terms, Vocabulary]:
    """The query's terms and the vocabulary, as they would be without the folders `apart`."""
    whole = keywords.vocabulary()
    if not apart:
        return parse(query, whole), whole

    @cache
    def frequency(token: str) -> int:
        return keywords.count_outside(apart, token) if whole.frequency(token) else 0

    near = replace(whole, frequency=frequency, pages=keywords.count_outside(apart))

    def corrected(options: dict[str, float]) -> dict[str, float]:
        """Reweigh tokens by their IDF in the searched folders. Tantivy uses the whole index's."""
        return {
            token: worth * near.idf(max(1, frequency(token))) / whole.idf(whole.frequency(token))
            for token, worth in options.items()
        }

    terms = parse(query, near)
    weighed = [replace(term, options=corrected(term.options)) for term in terms.terms]
    return replace(terms, terms=weighed), near
