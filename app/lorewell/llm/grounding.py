"""Checks that what a model says comes from what it was shown."""

import re
from collections.abc import Sequence

from lorewell.memory.search.word_overlap import wording_of
from lorewell_indexer.wiki.paths import fold

_MIN_QUOTED_WORDS = 3
_MIN_QUOTED_CHARS = 12
_MIN_KEPT = 0.5
# Code, and numbers but for those of a list.
_EXACT = re.compile(r"^[ \t]*+\d++[.)] |(`[^`\n]++`|\d++)", re.MULTILINE)
_WORD = re.compile(r"\w+")


def quotes(source: str, quotation: str) -> bool:
    """Word for word, whatever the punctuation, case and markup."""
    words = _WORD.findall(fold(quotation))
    # Some scripts put no spaces between words.
    is_telling = len(words) >= _MIN_QUOTED_WORDS or not quotation.isascii()
    run = " ".join(words)
    if not is_telling or len(run.encode()) < _MIN_QUOTED_CHARS:
        return False
    return run in " ".join(_WORD.findall(fold(source)))


def share(text: str, source: str) -> float:
    """How many of the text's telling words the source has, from 0 to 1."""
    own = _telling(text)
    return len(own & _telling(source)) / len(own) if own else 0


def keeps(summary: str, texts: Sequence[str]) -> bool:
    """Whether it has the code and numbers of each text, and most words that set each apart."""
    kept, words = _telling(summary), [_telling(text) for text in texts]
    for at, text in enumerate(texts):
        own = words[at].difference(*words[:at], *words[at + 1 :])
        if any(len(each & kept) < _MIN_KEPT * len(each) for each in (own, words[at])):
            return False
        if any(exact not in summary for exact in _EXACT.findall(text)):
            return False
    return True


def _telling(text: str) -> set[str]:
    return {word for line in text.splitlines() for word in wording_of("", line).words}
