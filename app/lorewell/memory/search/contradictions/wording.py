"""Tells from their wording whether one page contradicts another.

Two clauses disagree when they have one subject and differ in a denial, a number or a tool. When
each has a word that the other lacks, as "staging port" and "production port" do, they have two."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Literal

from lorewell.memory.text import claims
from lorewell.memory.text.claims import Claim
from lorewell_indexer.search.analysis import tokens

READ_CHARS = 1500
_GIST_CHARS = 200
_MAX_SENTENCES = 30
_MAX_CLAUSES = 40
_MAX_PAIRS = 1600
_SHORT_TITLE_WORDS = 3
_ALIKE = 0.6
_LOOKS_ALIKE = 0.4
_CODE_BLOCK = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_JOB_KEYS = {
    stem: [job.name for job in claims.JOBS if tool in job.tools]
    for tool in claims.TOOLS
    for stem in claims.stems_of(tool)[:1]
}
_JOB_NAMES = frozenset(job.name for job in claims.JOBS)
_JOB_STEMS = {name: [s for s in _JOB_KEYS if name in _JOB_KEYS[s]] for name in _JOB_NAMES}
_PAUSE = re.compile(r"[,;:(]| because ")
Words = frozenset[str]


@dataclass(frozen=True)
class Disagreement:
    kind: Literal["negation", "number", "tool", "declared"]
    sides: tuple[str, ...] = ()

    @classmethod
    def loaded(cls, text: str) -> "Disagreement":
        kind, *sides = json.loads(text)
        return cls(kind, tuple(sides))

    def dumped(self) -> str:
        return json.dumps([self.kind, *self.sides])

    def __str__(self) -> str:
        if self.sides:
            return "one says {} and the other {}".format(*sorted(s[:30] for s in self.sides))
        return "a link says so" if self.kind == "declared" else "one denies what the other says"


@dataclass(frozen=True, slots=True)
class _Clause:
    claim: Claim
    leads: bool  # it is in the title or the first sentence
    setting: Words  # the title, and what came before it in its sentence
    context: Words  # the title and its whole sentence


class _Sentence:
    """One sentence of a page. Parsing its clauses is slow, so its `stems` are checked first."""

    def __init__(self, text: str, number: int, heading: Words) -> None:
        self._text = text
        self._is_title = not number
        self._heading = heading
        self.leads = number < 2
        self.key = text.rstrip(".").casefold()
        self.stems = claims.stems_in(text)

    @cached_property
    def clauses(self) -> list[_Clause]:
        found = claims.claims_in(self._text)[:_MAX_CLAUSES]
        read = []
        setting = frozenset() if self._is_title else self._heading
        context = self._heading | _subject(found)
        for claim in found:
            read.append(_Clause(claim, self.leads, setting, context))
            setting |= claim.words
        return read

    def may_answer(self, other: "_Sentence") -> bool:
        """Whether it has the words that it takes to share a subject with a clause of the other."""
        if len(self.stems & other.stems) < 2:
            return False
        return any(
            claim.tools
            or claim.choice
            or len(claim.words - self.stems - self._heading) <= len(claim.words & self.stems) // 2
            for claim in (clause.claim for clause in other.clauses)
        )


class Statement:
    """What a page says. Its sentences are read only once another page comes close."""

    def __init__(self, title: str, body: str) -> None:
        self._title = title
        self._body = body[:READ_CHARS]

    @cached_property
    def gist(self) -> Words:
        """The stems of its opening, and the jobs of the tools named there."""
        return _gist(f"{self._title} {self._body[:_GIST_CHARS]}")

    @property
    def asked(self) -> list[list[str]]:
        """The gist as words to search for. A page that swaps a tool may share no other."""
        return [_JOB_STEMS.get(word, [word]) for word in self.gist]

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
    def sentences(self) -> list[_Sentence]:
        said = claims.sentences(_CODE_BLOCK.sub("", self._body))
        said = [s for s in said if not s.startswith(("#", "|")) and not s.endswith("?")]
        texts = [self._title, *said][:_MAX_SENTENCES]
        return [_Sentence(text, number, self.heading) for number, text in enumerate(texts)]

    @cached_property
    def stems(self) -> Words:
        return frozenset().union(*(sentence.stems for sentence in self.sentences))

    @cached_property
    def clauses(self) -> list[_Clause]:
        return list(islice((c for said in self.sentences for c in said.clauses), _MAX_CLAUSES))

    @cached_property
    def words(self) -> Words:
        return _subject([clause.claim for clause in self.clauses])

    def takes(self, claim: Claim, subject: Words) -> bool:
        """Whether the page also makes this claim about the subject, somewhere."""
        return any(
            subject <= own.words and own.denies == claim.denies and own.numbers >= claim.numbers
            for own in (clause.claim for clause in self.clauses)
            if not own.is_aside and own.poles >= claim.poles
        )


def disagreement(one: Statement, other: Statement) -> Disagreement | None:
    if not (one.comes_close(other) or other.comes_close(one)):
        return None
    for a, b in islice(_pairs(one, other), _MAX_PAIRS):
        if a.claim.is_aside or b.claim.is_aside:
            continue
        if a.claim.words.isdisjoint(b.claim.words) and not (a.claim.tools and b.claim.tools):
            continue
        if found := _swapped_tool(a, b, one, other) or _other_stance(a, b, one, other):
            return None if _are_siblings(one, other) else found
    return None


def _pairs(one: Statement, other: Statement) -> Iterator[tuple[_Clause, _Clause]]:
    """The pairs of clauses to compare. One must open its page, unless the pages are much alike."""
    are_alike = (
        _overlap(one.stems, other.stems) >= _LOOKS_ALIKE
        and _overlap(one.words, other.words) >= _ALIKE
    )
    for ours, theirs in product(_own_sentences(one, other), _own_sentences(other, one)):
        first, second = (ours, theirs) if ours.leads else (theirs, ours)
        if second.leads or ((first.leads or are_alike) and second.may_answer(first)):
            yield from product(ours.clauses, theirs.clauses)


def _overlap(one: Words, other: Words) -> float:
    return len(one & other) / len(one | other) if one or other else 1


def _gist(text: str) -> Words:
    found = set(tokens(text)) - claims.FILLER
    jobs = (job for stem in found for job in _JOB_KEYS.get(stem, ()))
    return frozenset(stem for stem in found if not stem[0].isdigit()).union(jobs)


def _own_sentences(page: Statement, other: Statement) -> list[_Sentence]:
    shared = {sentence.key for sentence in other.sentences}
    return [sentence for sentence in page.sentences if sentence.key not in shared]


def _are_siblings(one: Statement, other: Statement) -> bool:
    """Whether the titles set them apart, as "Stripe timeout" and "DHL timeout" do."""
    ours = one.heading - other.words
    theirs = other.heading - one.words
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
    """Whether two clauses are about the same thing.

    One may say a little more than the other. A bare clause takes its subject from around it."""
    ours = a.claim.words - idle
    theirs = b.claim.words - idle
    if len(ours & theirs) < 2:
        if not (a.leads and b.leads):
            return False
        ours = ours | (a.setting - idle)
        theirs = theirs | (b.setting - idle)
    more = ours - b.context
    other_more = theirs - a.context
    return not (more and other_more) and len(more | other_more) <= len(ours & theirs) // 2


def _subject(found: list[Claim]) -> Words:
    return frozenset(word for claim in found for word in claim.words)
