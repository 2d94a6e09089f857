"""Checks that what a model says comes from what it was shown."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Sequence

from lorewell.memory.search.word_overlap import wording_of
from lorewell_indexer.search.analysis import is_unspaced
from lorewell_indexer.wiki.paths import fold

_MIN_KEPT = 0.5
# Code, and numbers but for those of a list.
_EXACT = re.compile(r"^[ \t]*+\d++[.)] |(`[^`\n]++`|\d++)", re.MULTILINE)
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile("['\u2019]")
_ELLIPSIS = re.compile(r"\.{3,}|\u2026")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def quotes(source: str, quotation: str) -> bool:
    """Whether the source has this quotation, however short, ignoring punctuation and case.

    Markup is ignored too.
    """
    return bool(sentences_with(source, quotation))


def sentences_with(source: str, quotation: str) -> str:
    """The whole sentences that a quotation was cut from, which may leave words out with "..."."""
    sentences = _SENTENCE_END.split(source)
    runs = [_run(sentence) for sentence in sentences]
    text = "".join(runs) + " "
    starts = list(itertools.accumulate(map(len, runs), initial=0))
    found: set[int] = set()
    position = 0
    for piece in filter(None, map(_run, _ELLIPSIS.split(quotation))):
        # Some scripts put no spaces between words.
        left = piece.lstrip() if is_unspaced(piece[1]) else piece
        at = text.find(left if is_unspaced(piece[-1]) else f"{left} ", position)
        if at < 0:
            return ""
        position = at + len(left)
        found.update(range(bisect_right(starts, at) - 1, bisect_right(starts, position - 1)))
    return "\n".join(sentences[number] for number in sorted(found))


def has_new_number(text: str, source: str) -> bool:
    return not set(_NUMBER.findall(text)) <= set(_NUMBER.findall(source))


def share(text: str, source: str) -> float:
    """Return the share of a text's significant words that the source has, from 0 to 1."""
    own = _telling(text)
    return len(own & _telling(source)) / len(own) if own else 0


def keeps(summary: str, texts: Sequence[str]) -> bool:
    """Whether a summary keeps each text's code and numbers, and most of its distinctive words."""
    kept = _telling(summary)
    words = [_telling(text) for text in texts]
    for at, text in enumerate(texts):
        own = words[at].difference(*words[:at], *words[at + 1 :])
        if any(len(each & kept) < _MIN_KEPT * len(each) for each in (own, words[at])):
            return False
        if any(exact not in summary for exact in _EXACT.findall(text)):
            return False
    return True


def _run(text: str) -> str:
    """Normalise a text to its folded words, each after a space."""
    return "".join(f" {word}" for word in _WORD.findall(_APOSTROPHE.sub("", fold(text))))


def _telling(text: str) -> set[str]:
    return {word for line in text.splitlines() for word in wording_of("", line).words}
