"""The relevance gate: decides whether a page, a session or a commit is worth recalling unasked.

A ranking always has a winner, so the gate looks at raw evidence, less what the lower hits have for
the same text: a crowded subject needs more to stand out. `benchmarks/gate.py` derives the bars for
pages.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.recall.records import Kind
from lorewell.memory.search.queries import Hit
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Term

MAX_RECALLED = 3
# What each tie to the work in hand adds at most.
_FILES_WORTH = 0.6
_NAMES_WORTH = 0.15
_BRANCH_WORTH = 0.25
# A project's records all share its words, so those prove less, and the less the longer they are.
RECORDS_CHANCE = {"commit": 2.0, "session": 2.4}
# What a record's text must show by itself: to be given whole, and for a line.
_TEXT_FOR_WHOLE = 0.7
_TEXT_FOR_LINE = 0.8
_TEXT_BESIDE_NAME = 0.45  # A large file defines many names, of which few bear on the request.
# In a page's measure, of one record against another.
_TEXT_TO_CONTINUE = {"session": 1.6, "commit": 2.2}
_FILES_TO_CONTINUE = 0.6
# Where the text is not enough for either, it still helps to tell which work is nearest.
_TEXT_IN_NEARNESS = 0.4
_NEAR = 0.15
# The words that a thread must share with the request: in rare words, or as a share of all.
_SHOWN_WORDS = 2.5
_SHOWN_SHARE = 0.45
_LEAST_SHOWN_SHARE = 0.18


@dataclass(frozen=True)
class Signs:
    """The evidence that one page or record is relevant. The scores for ties run from 0 to 1."""

    words: float = 0.0  # in units of one word that no other page holds
    cosine: float | None = None
    crowd: float = 0.0  # the cosine of the lower hits
    pending: bool = False  # some of it has no vector yet
    chance: float = 1.0  # from 1 up: with the number of pages, for a follow-up, for a record
    parts: int = 1  # how many the text has, each of which is another chance
    files: float = 0.0  # how like its files are to those that were read or named
    names: float = 0.0  # the rarity of an identifier that both hold
    branch: float = 0.0
    owns_file: bool = False  # one in view has hardly any other history
    owns_name: bool = False  # hardly any other record speaks of some code in a file in view


@dataclass(frozen=True)
class Bars:
    """The thresholds for one search mode. Strength 1 earns a page its body, `pointer` a line."""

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


BY_WORDS = Bars(needed=2.288, pointer=0.79, part_cost=0.25)
BY_BOTH = Bars(needed=0.354, pointer=0.79, part_cost=0.3, words_worth=0.07, crowd_cost=0.4)


@dataclass(frozen=True)
class Judged:
    kind: Kind
    hit: Hit
    signs: Signs
    shared: tuple[str, ...] = ()  # its files, identifiers and words that are in view, best first
    terms: Sequence[Term] = ()  # all the words of the text that it was judged against

    @property
    def by_text(self) -> float:
        strength = BY_WORDS.strength(self.signs)
        if self.signs.cosine is not None:
            strength = max(BY_BOTH.strength(self.signs), strength if self.signs.pending else 0)
        return max(0, strength)

    @property
    def by_ties(self) -> float:
        signs = self.signs
        return (
            _FILES_WORTH * signs.files + _NAMES_WORTH * signs.names + _BRANCH_WORTH * signs.branch
        )

    @property
    def strength(self) -> float:
        return self.by_text + self.by_ties

    @property
    def nearness(self) -> float:
        """How likely a record is to be of the same files as the work in hand."""
        return self.by_ties + _TEXT_IN_NEARNESS * min(1, self.by_text)

    @property
    def is_only_source(self) -> bool:
        return self.signs.owns_file or self.signs.owns_name

    @property
    def is_near(self) -> bool:
        return self.nearness > _NEAR

    def earns_body(self, cost: float = 0) -> bool:
        """Whether the evidence is strong enough to recall it whole. `cost` raises the bar.

        Shared files alone do not show that it is about the request.
        """
        needed = _TEXT_BESIDE_NAME if self.signs.owns_name else _TEXT_FOR_WHOLE
        is_about_it = self.signs.owns_file or self.by_text > needed + cost
        return self.strength > 1 + cost and is_about_it

    def earns_pointer(self, cost: float = 0) -> bool:
        if self.kind != "page":
            return self.signs.owns_file or self.by_text > _TEXT_FOR_LINE + cost
        return self.strength > (BY_WORDS if self.signs.cosine is None else BY_BOTH).pointer

    @property
    def continues(self) -> bool:
        """Whether it is on the subject of the record that it was judged against."""
        # Commits on one part of the code are alike whether or not one amends another.
        is_amendment = self.kind == "session" or self.signs.files > _FILES_TO_CONTINUE
        return is_amendment and self.by_text * self.signs.chance > _TEXT_TO_CONTINUE[self.kind]

    def is_shown_by(self, text: str, for_sure: bool = False) -> bool:
        """Whether the excerpt to be recalled itself holds enough of the matching words."""
        held = set(tokens(text))
        shown = sum(term.rarity for term in self.terms if not held.isdisjoint(term.options))
        whole = sum(term.rarity for term in self.terms)
        needed = max(min(_SHOWN_WORDS, _SHOWN_SHARE * whole), _LEAST_SHOWN_SHARE * whole)
        return shown >= needed or (self.is_only_source and not for_sure)

    def reason(self, of: str) -> str:
        if self.shared:
            return f"it shares {', '.join(self.shared[:4])} with the {of}"
        return f"it is near the {of} in meaning"
