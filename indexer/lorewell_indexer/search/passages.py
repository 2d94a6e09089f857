"""Cuts a page into the passages that are searched and embedded one by one."""

import hashlib
import re
from collections.abc import Iterator

from lorewell_indexer.search.word_tables import read_table
from lorewell_indexer.wiki.fields import LINK_KEYS
from lorewell_indexer.wiki.page import Page

MAX_PASSAGE_CHARS = 400
KEY_BYTES = 8
Span = tuple[int, int]

_BOOKKEEPING = frozenset(LINK_KEYS).union(*read_table("bookkeeping_keys.txt"))
_LINE = re.compile(r"\S[^\n]*")
_BREAKS = ((". ", "? ", "! ", "。", "；"), (", ", "; ", "，"), (" ",))
# Ending a passage at a paragraph or a heading keeps the later ones the same after an edit.
_FULL_ENOUGH = {"paragraph": 250, "heading": 120}


def header_text(page: Page) -> str:
    """The header values that a search should see, as lines to put before the body."""
    values = (page.fields.text(key) for key in page.fields if key not in _BOOKKEEPING)
    return "".join(f"{value}\n" for value in values if value)


def passage_spans(text: str) -> list[Span]:
    """Pack whole lines into passages. Even an empty page has one passage, for its title."""
    spans: list[Span] = []
    for start, end in _pieces(text):
        if spans:
            first, last = spans[-1]
            gap = "heading" if text[start] == "#" else "paragraph"
            at_break = text.count("\n", last, start) > 1 and last - first >= _FULL_ENOUGH[gap]
            if end - first <= MAX_PASSAGE_CHARS and not at_break:
                spans[-1] = (first, end)
                continue
        spans.append((start, end))
    return spans or [(0, 0)]


def titled(title: str, passage: str) -> str:
    """The text that is embedded for a passage: the page's title, then the passage."""
    return f"{title}\n{passage}"


def passage_key(title: str, passage: str) -> bytes:
    text = titled(title, passage).encode(errors="replace")
    return hashlib.blake2b(text, digest_size=KEY_BYTES).digest()


def _pieces(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        start, end = line.span()
        while end - start > MAX_PASSAGE_CHARS:
            cut = _cut(text, start)
            yield start, cut
            start = cut
        yield start, end


def _cut(text: str, start: int) -> int:
    """Where to cut a long line: after a sentence in the second half, else a clause or a word."""
    low = start + MAX_PASSAGE_CHARS // 2
    high = start + MAX_PASSAGE_CHARS
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, low, high)) >= 0]
        if ends:
            return max(ends)
    return high
