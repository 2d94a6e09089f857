"""Decides whether any page is worth putting before an agent unasked.

A ranking always has a winner, so the gate looks at raw evidence, less what this wiki's lower hits
have for the same text: a crowded subject needs more to stand out. `tests/benchmarks/gate.py`
derives the constants.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

from lorewell.memory.context.withheld import pushable
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.together import together
from lorewell.memory.search.queries import Hit, hit_of
from lorewell.memory.sessions.prompts import is_commonplace, topic_words, without_commonplace
from lorewell_indexer.search.analysis import split, stems, tokens
from lorewell_indexer.search.query import Query, Term
from lorewell_indexer.sync.finder import Match, Matches
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted

T = TypeVar("T")
MAX_RECALLED = 3
PART_CHARS = 400
_MAX_PARTS = 5
_READ_CHARS = 10_000
_CANDIDATES = 8
_CROWD_BM25 = 0.5
_TITLE_WORTH = 1.5
# Past some fifty pages, the best unrelated one gets better with the logarithm of their number.
_CHANCE_GROWTH, _SMALL_WIKI_IDF = 0.028, 3.6
_USUAL_COSINE = 0.12  # stands in for the lower hits of a wiki too small to have any
_FOLLOW_UP_COST = 1.3  # What came before has had its own chance.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


@dataclass(frozen=True)
class Signs:
    """The evidence that one part of a text gives for one page."""

    words: float  # in units of one word that no other page holds
    cosine: float | None
    crowd: float  # the cosine of the lower hits
    pending: bool  # some of the page has no vector yet
    chance: float  # from 1 up, with the size of the wiki, and for a follow-up
    parts: int  # how many the text has, each of which is another chance


@dataclass(frozen=True)
class Gate:
    """Strength 1 earns a page its body, and `pointer` a line."""

    needed: float
    pointer: float
    part_cost: float
    words_worth: float = 1.0  # beside a cosine
    crowd_cost: float = 0.0

    def strength(self, signs: Signs) -> float:
        evidence = self.words_worth * signs.words
        if self.crowd_cost and signs.cosine is not None:
            evidence += signs.cosine - self.crowd_cost * signs.crowd
        return evidence / self.needed / signs.chance / (1 + self.part_cost * math.log(signs.parts))


BY_WORDS = Gate(needed=2.288, pointer=0.79, part_cost=0.25)
BY_BOTH = Gate(needed=0.354, pointer=0.79, part_cost=0.3, words_worth=0.07, crowd_cost=0.4)


@dataclass(frozen=True)
class Judged:
    hit: Hit
    signs: Signs
    text: str  # the part that was judged
    shared: list[Term]  # its words that the page has

    @property
    def strength(self) -> float:
        by_words = BY_WORDS.strength(self.signs)
        if self.signs.cosine is None:
            return by_words
        return max(BY_BOTH.strength(self.signs), by_words if self.signs.pending else 0)

    @property
    def earns_body(self) -> bool:
        return self.strength > 1

    @property
    def earns_pointer(self) -> bool:
        return self.strength > (BY_WORDS if self.signs.cosine is None else BY_BOTH).pointer

    def reason(self, of: str) -> str:
        if words := _as_typed(self.shared, self.text):
            return f"it shares {', '.join(words[:4])} with the {of}"
        return f"it is near the {of} in meaning"


def relevant(memory: Memory, text: str, before: str = "") -> list[Judged]:
    """The few pages that earn a body or a pointer for a prompt or an error, best first."""
    best: dict[str, Judged] = {}
    for judged in sorted(candidates(memory, text, before), key=lambda each: -each.strength):
        best.setdefault(judged.hit.entry.path, judged)
    earning = [judged for judged in best.values() if judged.earns_pointer]
    return with_own_place(earning, lambda judged: judged.hit.entry.path)


def with_own_place(ranked: list[T], path_of: Callable[[T], str]) -> list[T]:
    """The best few. A team's pages never take every place from a page of the user's."""
    best = ranked[:MAX_RECALLED]
    own = [item for item in ranked if not is_mounted(path_of(item))][:1]
    return best[:-1] + own if own and own[0] not in best else best


def candidates(memory: Memory, text: str, before: str = "") -> list[Judged]:
    """Each part's best pages. A follow-up is also read together with what came `before` it."""
    within = pushable(memory)
    if not within.folders or not text.strip():
        return []
    parts = [part for part in parts_of(text[:_READ_CHARS]) if topic_words(part)]
    readings = [(part, 1.0) for part in _promising(memory, within, parts)]
    readings += [(f"{before}\n{text}", _FOLLOW_UP_COST)] if before else []
    encoder = memory.encoder(wait=not memory.wiki.watched)

    def judge(part: str, cost: float) -> list[Judged]:
        query = Query(without_commonplace(part), exact=True, literal=True, meant=part)
        matches = memory.wiki.index.search(query, within, _CANDIDATES, encoder, now=memory.now())
        return [_judged(m, matches, query.text, max(1, len(parts)), cost) for m in matches.found]

    return list(chain(*together(*(partial(judge, *reading) for reading in readings))))


def parts_of(text: str) -> list[str]:
    """A short text whole, and a long one by paragraphs, or by sentences where those are long."""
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
    """The first and last, where people type, and those most like the whole text's best pages."""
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


def _judged(match: Match, matches: Matches, text: str, parts: int, cost: float) -> Judged:
    title = set(" ".join(match.opening.split("\n")[:2]).split())
    held = set(match.opening.split())
    if match.evidence.passage:
        held.update(tokens(match.about + match.passage))
    shared = [term for term in matches.terms if not held.isdisjoint(term.options)]
    bm25 = match.evidence.page_bm25 - _CROWD_BM25 * matches.also_ran.page_bm25
    words = (bm25 / matches.rarest_idf + sum(term.rarity**2 for term in shared)) / 2
    # A short prompt has few words to match, so it counts how much of it the page covers.
    if any(not title.isdisjoint(term.options) for term in shared):
        words += _TITLE_WORTH * len(shared) / max(2, len(matches.terms))
    crowd = _USUAL_COSINE if matches.also_ran.cosine is None else matches.also_ran.cosine
    chance = cost * (1 + _CHANCE_GROWTH * max(0.0, matches.rarest_idf - _SMALL_WIKI_IDF))
    evidence = match.evidence
    signs = Signs(words, evidence.cosine, crowd, evidence.pending, chance, parts)
    return Judged(hit_of(match, matches), signs, text, shared)


def _as_typed(terms: list[Term], text: str) -> list[str]:
    """The telling words of a text that these terms stand for, the rarest first."""
    typed = [word for word in split(text)[0] if not is_commonplace(word)]
    spelling = dict(zip(stems(typed), typed, strict=False))
    rarest = sorted(terms, key=lambda term: -term.rarity)
    named = (spelling[token] for term in rarest for token in term.options if token in spelling)
    return list(dict.fromkeys(named))
