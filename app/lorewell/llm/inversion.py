"""Notices a claim that says the opposite of the words that it cites. It reads English only.

A false alarm costs a look in the inbox and a miss plants a false rule, so it leans to the alarm.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lorewell.memory.search.word_overlap import clash, wording_of
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.search.analysis import stems
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.wiki.paths import fold

_WORDS = {name: frozenset(text.split()) for name, text in table_beside(__file__).items()}
_DENYING = _WORDS["denying"]
_FILLER = STOP_WORDS.union(*_WORDS.values())
_BREAK = re.compile(r"[,;:.!?](?=\s|$)|[\n()\u2014]| - ")
# A hyphen binds, or the flag `--no-verify` would deny something.
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


@dataclass
class _Stance:
    """Stems, by how a text speaks of them."""

    targets: set[str] = field(default_factory=set)  # what each denial is about
    denied: set[str] = field(default_factory=set)  # all in a clause that denies
    affirmed: set[str] = field(default_factory=set)


def inverts(claim: str, cited: str) -> bool:
    """Whether one turns down what the other only affirms, or they use opposite words."""
    ours, theirs = _stance(claim), _stance(cited)
    for one, other in ((ours, theirs), (theirs, ours)):
        if (one.targets - one.affirmed) & (other.affirmed - other.denied):
            return True
    if ours.denied or theirs.denied:
        return False
    return bool(clash(wording_of("", claim), wording_of("", cited)))


def _stance(text: str) -> _Stance:
    stance = _Stance()
    for clause in _clauses(text):
        denial = next((at for at, word in enumerate(clause) if word in _DENYING), None)
        if denial is not None:
            before, after = _telling(clause[:denial]), _telling(clause[denial:])
            stance.targets.update(after[:1] or before[-1:])
            stance.denied.update(before + after)
        elif clause[0] not in _WORDS["explaining"]:
            stance.affirmed.update(_telling(clause))
    return stance


def _clauses(text: str) -> Iterator[list[str]]:
    for part in _BREAK.split(re.sub("['\u2019]", "", fold(text))):
        clause: list[str] = []
        for word in _WORD.findall(part):
            if clause[-1:] == ["no"] and word in _FILLER and word not in ("longer", "need"):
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


def _telling(words: list[str]) -> list[str]:
    return stems([word for word in words if word not in _FILLER])
