"""Reads English text as clauses: what each is about, and whether it affirms or denies that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.search.analysis import analysed, stems
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.paths import fold

_TABLE = table_beside(__file__)
_WORDS = {name: frozenset(text.split()) for name, text in _TABLE["words"].items()}
DENYING = _WORDS["negating"] | _WORDS["rejecting"]
_FILLER = STOP_WORDS.union(
    DENYING, *(_WORDS[name] for name in ("generic", "auxiliary", "joining", "explaining"))
)
_AFTER_AN_ANSWER = STOP_WORDS | DENYING | _WORDS["answering"]
_SPELLED = {word: str(n) for n, word in enumerate(_TABLE["numbers"]["in_order"].split())}
_OPPOSITES = [pair.split() for pair in _TABLE["opposites"]["pairs"].split(",")]
_POLES = frozenset(word for pair in _OPPOSITES for word in pair)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?=\s*(?:[-*+>#|\n]|\d+\.|[A-Z]))")
_BREAK = re.compile(r"[,;:.!?](?=\s|$)|[()\u2014|]| - ")
# A hyphen binds, or the flag `--no-verify` would deny something.
_WORD = re.compile(r"#?[^\W_]++(?>(?:[-._][^\W_]++)*)")
_UNREAD = re.compile(r"['\u2019]|(?<=\d),(?=\d{3})")
_AMOUNT = re.compile(r"v?(\d+(?:\.\d+)*)[a-z]{0,3}")

FILLER = frozenset(stems(list(_FILLER)))
PLACES = frozenset(stems(list(_WORDS["places"])))


@dataclass(frozen=True, slots=True)
class Job:
    """Tools that stand in for each other, and the stems that only describe what they do."""

    name: str
    tools: frozenset[str]
    words: frozenset[str]


JOBS = [
    Job(name, frozenset(job["tools"].split()), frozenset(stems(job["words"].split())))
    for name, job in _TABLE["jobs"].items()
]
TOOLS = frozenset(tool for job in JOBS for tool in job.tools)


@dataclass(frozen=True, slots=True)
class Claim:
    words: frozenset[str]  # the stems of its subject
    denies: bool
    target: str  # the stem that a denial bears on most
    is_aside: bool  # it gives a reason or describes a thing, and lays nothing down
    numbers: frozenset[str]
    poles: frozenset[str]  # the words that have an opposite
    tools: frozenset[str]
    choice: str  # what it says to use, be that a known tool or not


def sentences(text: str) -> list[str]:
    return [said for part in _SENTENCE_END.split(text) if (said := " ".join(part.split()))]


def claims_in(sentence: str) -> list[Claim]:
    return [_claim(clause) for clause in _clauses(sentence)]


def stems_in(sentence: str) -> frozenset[str]:
    """The sentence's stems: a quick superset of the words that its claims may have."""
    return frozenset(stems_of(_UNREAD.sub("", fold(sentence)))) - STOP_WORDS


def stems_of(*words: str) -> list[str]:
    return analysed(" ".join(words))[0].split()


def opposite_words(one: Claim, other: Claim) -> tuple[str, str] | None:
    ours = one.poles - other.poles
    theirs = other.poles - one.poles
    if not (ours and theirs):
        return None
    pairs = ((a, b) for pair in _OPPOSITES for a, b in (pair, pair[::-1]))
    return next(((a, b) for a, b in pairs if a in ours and b in theirs), None)


def changed_number(one: Claim, other: Claim) -> tuple[str, str] | None:
    """A number from each that the other lacks. 3.11 and 3.11.7 agree."""

    def own(claim: Claim, rival: Claim) -> str:
        lacked = (
            n
            for n in claim.numbers
            if not any(f"{n}.".startswith(f"{m}.") or m.startswith(f"{n}.") for m in rival.numbers)
        )
        return min(lacked, default="")

    ours = own(one, other)
    theirs = own(other, one)
    return (ours, theirs) if ours and theirs else None


def _claim(clause: list[str]) -> Claim:
    numbers: set[str] = set()
    subject: list[tuple[int, str]] = []
    for at, word in enumerate(clause):
        before = clause[at - 1] if at else ""
        if (number := _number(word)) and not _is_label(clause, at):
            numbers.add(number)
        elif word[0] == "#" or word[0].isdigit():  # A date or a label, which is one word.
            subject.append((at, word))
        elif not (
            word in _FILLER or word in _POLES or (word in _WORDS["units"] and _number(before))
        ):
            subject += [(at, stem) for stem in _subject_stems(word)]
    denies = _WORDS["negating"].isdisjoint(clause) != _WORDS["rejecting"].isdisjoint(clause)
    denial = next((at for at, word in enumerate(clause) if word in DENYING), 0)
    target = next((stem for at, stem in subject if at > denial), subject[-1][1] if subject else "")
    return Claim(
        frozenset(stem for _, stem in subject),
        denies,
        target if denies else "",
        clause[0] in _WORDS["explaining"] or clause[0] == "without" or "that" in clause[1:denial],
        frozenset(numbers),
        _POLES.intersection(clause),
        TOOLS.intersection(clause),
        _choice(clause),
    )


@lru_cache(maxsize=4096)
def _subject_stems(word: str) -> tuple[str, ...]:
    return tuple(stem for stem in stems_of(word) if stem not in STOP_WORDS)


def _is_label(clause: list[str], at: int) -> bool:
    """Whether a number here would name a thing, as in "sprint 12" or a bare "Lunch 2"."""
    before = clause[at - 1] if at else ""
    is_bare = at == 1 and len(clause) == 2 and clause[at].isdigit()
    is_version = before in TOOLS or before in _WORDS["versioned"] or before in _FILLER
    return before in _WORDS["labels"] or (is_bare and not is_version)


def _number(word: str) -> str:
    return amount[1] if (amount := _AMOUNT.fullmatch(word)) else _SPELLED.get(word, "")


def _choice(clause: list[str]) -> str:
    for at, word in enumerate(clause[1:], 1):
        is_chosen = clause[at - 1] in _WORDS["choosing"] or (
            at > 1 and clause[at - 2 : at] in (["switched", "to"], ["moved", "to"])
        )
        ends = at + 1 == len(clause) or clause[at + 1] in _WORDS["purposes"]
        if is_chosen and ends and word not in _FILLER and not _number(word):
            return word
    return ""


def _clauses(text: str) -> Iterator[list[str]]:
    for part in _BREAK.split(_UNREAD.sub("", fold(text))):
        clause: list[str] = []
        for word in _WORD.findall(part):
            if clause[-1:] == ["no"] and word in _AFTER_AN_ANSWER:
                clause.pop()  # "No use pnpm" is an answer, typed without its comma.
            if clause and _begins_clause(word, clause):
                yield clause
                clause = []
            clause.append(word)
        if clause:
            yield clause


def _begins_clause(word: str, before: list[str]) -> bool:
    if word == "not":
        return before[-1] not in _WORDS["auxiliary"]
    if word in ("by", "with"):  # What follows is the replacement.
        return any(earlier.startswith("replace") for earlier in before)
    return word in _WORDS["joining"] or word in _WORDS["explaining"]
