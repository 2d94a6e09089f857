"""Compares what two pages say by their words alone."""

import sys
from dataclasses import dataclass

from lorewell_indexer.search.analysis import stems, tokens
from lorewell_indexer.search.stopwords import STOP_WORDS

_READ_CHARS = 5000
_MIN_WORDS = 3
_SAME = 0.7
_SAME_SUBJECT = 0.6
# With the model's word that two pages mean the same, far fewer words need to be shared.
_SAME_MEANING, _SOME_WORDS = 0.85, 0.25
_MAX_OTHER_WORDS = 2
_NEGATION_WORDS = "not no never dont doesnt cannot cant mustnt shouldnt isnt arent wont avoid"
_NEGATIONS = frozenset(stems(_NEGATION_WORDS.split()))
_OPPOSITE_WORDS = """enabled disabled, true false, allowed forbidden, allow deny, required optional,
before after, on off, include exclude, sync async, tabs spaces, public private, safe unsafe,
supported unsupported, accept reject"""
_OPPOSITES = [stems(pair.split()) for pair in _OPPOSITE_WORDS.split(",")]
_IGNORED = frozenset(stems(list(STOP_WORDS))) | _NEGATIONS | set(stems(["always"]))


@dataclass(frozen=True, slots=True)
class Wording:
    words: frozenset[str]  # the stems that carry the subject
    numbers: frozenset[str]
    negates: bool
    poles: frozenset[str]  # the words that have an opposite


def wording_of(title: str, body: str) -> Wording:
    """The title counts only where the body says too little: twins are often titled apart."""
    found = set(map(sys.intern, tokens(body[:_READ_CHARS])))
    if len(found - _IGNORED) < _MIN_WORDS:
        found |= set(tokens(title))
    numbers = frozenset(token for token in found if token[0].isdigit())
    poles = frozenset(word for pair in _OPPOSITES for word in pair if word in found)
    return Wording(frozenset(found - _IGNORED - numbers), numbers, bool(found & _NEGATIONS), poles)


def overlap(one: Wording, other: Wording) -> float:
    """The share of their words that both have."""
    shared = len(one.words & other.words)
    return shared / ((len(one.words) + len(other.words) - shared) or 1)


def is_duplicate(one: Wording, other: Wording, cosine: float = 0) -> bool:
    needed = _SOME_WORDS if cosine >= _SAME_MEANING else _SAME
    return _can_tell(one, other) and overlap(one, other) >= needed and not clash(one, other)


def clash(one: Wording, other: Wording) -> str:
    """How two pages that say nearly the same thing seem to disagree, if they do."""
    if not _can_tell(one, other) or overlap(one, other) < _SAME_SUBJECT:
        return ""
    ours, theirs = one.poles - other.poles, other.poles - one.poles
    opposed = any((a in ours and b in theirs) or (b in ours and a in theirs) for a, b in _OPPOSITES)
    if opposed != (one.negates != other.negates):  # "Not enabled" agrees with "disabled".
        return "they use opposite words" if opposed else "one denies what the other says"
    ours, theirs = one.numbers - other.numbers, other.numbers - one.numbers
    if ours and theirs and len(one.words ^ other.words) <= _MAX_OTHER_WORDS:
        return f"one says {max(ours, key=_size)} and the other {max(theirs, key=_size)}"
    return ""


def _size(number: str) -> tuple[int, str]:
    return len(number), number


def _can_tell(one: Wording, other: Wording) -> bool:
    return min(len(one.words), len(other.words)) >= _MIN_WORDS
