"""Short extracts that show why a page matched."""

import re
from collections.abc import Iterator, Set

from lorewell_indexer.search.analysis import is_unspaced, tokens

SNIPPET_CHARS = 220
_LEAD_CHARS = 60
_WORD = re.compile(r"\w+(?:\+\+|#)?")


def matches(text: str, wanted: Set[str]) -> list[tuple[int, int]]:
    """Where the query's tokens stand in a short text."""
    return list(_matches(text, wanted))


def _matches(text: str, wanted: Set[str]) -> Iterator[tuple[int, int]]:
    for word in _WORD.finditer(text):
        if is_unspaced(word[0][-1]):
            yield from [(n, n + 1) for n in range(*word.span()) if text[n] in wanted]
        elif not wanted.isdisjoint(tokens(word[0])):
            yield word.span()


def snippet(passage: str, wanted: Set[str]) -> str:
    """One line from the passage, starting shortly before its first match."""
    text = " ".join(passage.split())
    if len(text) <= SNIPPET_CHARS:
        return text
    first = next(_matches(text, wanted), (0, 0))[0]
    start = max(0, min(first - _LEAD_CHARS, len(text) - SNIPPET_CHARS))
    start = max(start, text.find(" ", start, first) + 1) if start else 0
    end = start + SNIPPET_CHARS
    return ("…" if start else "") + text[start:end].rstrip() + ("…" if end < len(text) else "")
