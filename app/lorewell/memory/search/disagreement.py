"""Tells from their wording whether one page reverses another.

Two clauses disagree when they have one subject and differ in a denial, a number or a tool. When
each has a word that the other lacks, as "staging port" and "production port" do, they have two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lorewell.memory.text import claims
from lorewell.memory.text.claims import Claim
from lorewell_indexer.search.analysis import tokens

READ_CHARS = 1500
_GIST_CHARS = 200
_MAX_CLAUSES = 40
_SHORT_TITLE_WORDS = 3
_ALIKE = 0.6
_CODE_BLOCK = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_JOB_KEYS = {
    stem: [job.name for job in claims.JOBS if tool in job.tools]
    for tool in claims.TOOLS
    for stem in claims.stems_of(tool)[:1]
}
_JOB_NAMES = frozenset(job.name for job in claims.JOBS)
_PAUSE = re.compile(r"[,;:(]| because ")
Words = frozenset[str]


@dataclass(frozen=True)
class Disagreement:
    kind: Literal["negation", "number", "tool", "declared"]
    sides: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.sides:
            return "one says {} and the other {}".format(*sorted(s[:30] for s in self.sides))
        return "a link says so" if self.kind == "declared" else "one denies what the other says"


@dataclass(frozen=True, slots=True)
class _Clause:
    claim: Claim
    sentence: str
    leads: bool  # it is in the title or the first sentence
    setting: Words  # the title, and what came before it in its sentence
    context: Words  # the title and its whole sentence


class Statement:
    """What a page says. Its clauses are read only once another page comes close."""

    def __init__(self, title: str, body: str) -> None:
        self._title, self._body = title, body[:READ_CHARS]

    @cached_property
    def gist(self) -> Words:
        """The stems of its opening, and the jobs of the tools named there."""
        return _gist(f"{self._title} {self._body[:_GIST_CHARS]}")

    def comes_close(self, other: "Statement") -> bool:
        """Whether both open with one phrase, or the other's opening has half of a longer one."""
        return not self._phrases.isdisjoint(other._phrases) or any(
            len(phrase & other.gist) >= max(2, len(phrase) / 2) for phrase in self._phrases
        )

    @cached_property
    def _phrases(self) -> set[Words]:
        """The parts of its title and first sentence. A tool's job and a short title's words too."""
        first = "".join(claims.sentences(self._body[:_GIST_CHARS])[:1])
        phrases = [_gist(part) for text in (self._title, first) for part in _PAUSE.split(text)]
        alone = _JOB_NAMES.intersection(frozenset().union(*phrases))
        alone |= title if len(title := _gist(self._title)) <= _SHORT_TITLE_WORDS else frozenset()
        return {*phrases, *(frozenset([word]) for word in alone), self.gist} - {frozenset()}

    @cached_property
    def heading(self) -> Words:
        return _subject(claims.claims_in(self._title))

    @cached_property
    def clauses(self) -> list[_Clause]:
        return list(self._read())[:_MAX_CLAUSES]

    @cached_property
    def words(self) -> Words:
        return _subject([clause.claim for clause in self.clauses])

    @cached_property
    def sentences(self) -> Words:
        return frozenset(clause.sentence for clause in self.clauses)

    def takes(self, claim: Claim, subject: Words) -> bool:
        """Whether it says that too, somewhere."""
        return any(
            subject <= own.words and own.denies == claim.denies and own.numbers >= claim.numbers
            for own in (clause.claim for clause in self.clauses)
            if not own.is_aside and own.poles >= claim.poles
        )

    def _read(self) -> Iterator[_Clause]:
        said = claims.sentences(_CODE_BLOCK.sub("", self._body))
        said = [s for s in said if not s.startswith(("#", "|")) and not s.endswith("?")]
        for number, sentence in enumerate([self._title, *said]):
            found = claims.claims_in(sentence)
            setting = self.heading if number else frozenset()
            context, key = self.heading | _subject(found), sentence.rstrip(".").casefold()
            for claim in found:
                yield _Clause(claim, key, number < 2, setting, context)
                setting |= claim.words


def disagreement(one: Statement, other: Statement) -> Disagreement | None:
    """One of the two clauses must open its page, unless the pages are much alike."""
    if not (one.comes_close(other) or other.comes_close(one)) or _are_siblings(one, other):
        return None
    are_alike = len(one.words & other.words) >= _ALIKE * len(one.words | other.words)
    ours, theirs = _own_clauses(one, other), _own_clauses(other, one)
    leading = theirs if are_alike else [b for b in theirs if b.leads]
    pairs = ((own, its) for own in ours for its in (theirs if own.leads else leading))
    for a, b in pairs:
        if a.claim.words.isdisjoint(b.claim.words) and not (a.claim.tools and b.claim.tools):
            continue
        if found := _swapped_tool(a, b, one, other) or _other_stance(a, b, one, other):
            return found
    return None


def _gist(text: str) -> Words:
    found = set(tokens(text)) - claims.FILLER
    jobs = (job for stem in found for job in _JOB_KEYS.get(stem, ()))
    return frozenset(stem for stem in found if not stem[0].isdigit()).union(jobs)


def _own_clauses(page: Statement, other: Statement) -> list[_Clause]:
    return [c for c in page.clauses if c.sentence not in other.sentences and not c.claim.is_aside]


def _are_siblings(one: Statement, other: Statement) -> bool:
    """Whether the titles set them apart, as "Stripe timeout" and "DHL timeout" do."""
    ours, theirs = one.heading - other.words, other.heading - one.words
    if ours & claims.PLACES and theirs & claims.PLACES:
        return True
    chosen = (
        w for page in (one, other) for c in page.clauses for w in (c.claim.choice, *c.claim.tools)
    )
    if len(ours) == len(theirs) == 1 and one.heading & other.heading:
        return not (ours | theirs) <= set(claims.stems_of(*chosen))
    return False


def _other_stance(a: _Clause, b: _Clause, one: Statement, other: Statement) -> Disagreement | None:
    if not (shared := a.claim.words & b.claim.words):
        return None
    opposites = claims.opposite_words(a.claim, b.claim)
    # "Not public" agrees with "private".
    if bool(opposites) != (a.claim.denies != b.claim.denies):
        found = Disagreement("negation", opposites or ())
    elif not opposites and (numbers := claims.changed_number(a.claim, b.claim)):
        if a.claim.denies:  # Two things can both be ruled out.
            return None
        found = Disagreement("number", numbers)
    else:
        return None
    jobs = [job for job in claims.JOBS if job.tools & a.claim.tools & b.claim.tools]
    idle = frozenset(w for job in jobs for w in (*job.words, *claims.stems_of(*job.tools)))
    if not _have_one_subject(a, b, idle - shared):
        return None
    return None if one.takes(b.claim, shared) or other.takes(a.claim, shared) else found


def _swapped_tool(a: _Clause, b: _Clause, one: Statement, other: Statement) -> Disagreement | None:
    if a.claim.denies or b.claim.denies:
        return None
    swaps = [
        (min(ours), min(theirs), job.words)
        for job in (claims.JOBS if a.claim.tools and b.claim.tools else ())
        if (ours := a.claim.tools & job.tools) and (theirs := b.claim.tools & job.tools)
    ]
    if a.claim.choice and b.claim.choice and a.claim.words & b.claim.words:
        swaps.append((a.claim.choice, b.claim.choice, frozenset()))
    for first, second, job_words in swaps:
        names = frozenset(claims.stems_of(first)), frozenset(claims.stems_of(second))
        if first.startswith(second) or second.startswith(first):
            continue
        if _have_one_subject(a, b, job_words.union(*names)) and not (
            other.takes(a.claim, names[0]) or one.takes(b.claim, names[1])
        ):
            return Disagreement("tool", (first, second))
    return None


def _have_one_subject(a: _Clause, b: _Clause, idle: Words) -> bool:
    """One may say a little more than the other. A bare clause takes its subject from around it."""
    ours, theirs = a.claim.words - idle, b.claim.words - idle
    if len(ours & theirs) < 2:
        if not (a.leads and b.leads):
            return False
        ours, theirs = ours | (a.setting - idle), theirs | (b.setting - idle)
    more, other_more = ours - b.context, theirs - a.context
    return not (more and other_more) and len(more | other_more) <= len(ours & theirs) // 2


def _subject(found: list[Claim]) -> Words:
    return frozenset(word for claim in found for word in claim.words)
