"""Places in a document that is laid out as rows: where to open it, and where some text stands."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from textual.content import Content

from lorewell.tui.text import MATCH, source_line

MAX_FOUND = 5000
_BETWEEN_WORDS = r"[\s┃│]+"  # A phrase may wrap, within a quotation too.
_ROWS_ABOVE_A_MATCH = 3


class Piece(NamedTuple):
    row: int
    start: int
    end: int


class Place(NamedTuple):
    """A position by the page's own lines, so that it holds at any width."""

    line: int
    offset: int = 0  # the rows from that line's first to the top of the view
    exact: bool = (
        False  # The line has a row, which may come after later lines, as a footnote's does.
    )
    is_match: bool = False  # It need only be in sight.


def place_of(rows: Sequence[Content], top: int) -> Place | None:
    """Return the place of the row `top`. None at the very top, or in a document with no source."""
    for row in range(top, len(rows)) if top else ():
        if (line := source_line(rows[row])) is not None:
            while row and source_line(rows[row - 1]) == line:
                row -= 1
            return Place(line, top - row, exact=True)
    return None


def seek(rest: Iterator[Content], place: Place, height: int) -> tuple[list[Content], int]:
    """Lay out as far as a place. Returns the rows so far, and the one to have at the top."""
    rows: list[Content] = []
    found: int | None = None
    for row in rest:
        rows.append(row)
        line = source_line(row)
        if line is not None and line >= place.line and (found is None or line == place.line):
            found = len(rows) - 1
            if line == place.line or not place.exact:
                break
    if found is None:
        return rows, 0
    if not place.is_match:
        return rows, max(0, found + place.offset)
    for row in rest:
        rows.append(row)
        if source_line(row) != place.line:
            break
    own = [n for n in range(found, len(rows)) if source_line(rows[n]) == place.line] or [found]
    best = max(own, key=lambda n: sum(span.style == MATCH for span in rows[n].spans))
    return rows, 0 if best < height - 1 else best - _ROWS_ABOVE_A_MATCH


def occurrences(rows: Sequence[Content], sought: str) -> list[list[Piece]]:
    """Each place where the text stands, in any letter case, as its part of each row."""
    if not (words := sought.split()):
        return []
    texts = [row.plain for row in rows]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    pattern = re.compile(_BETWEEN_WORDS.join(map(re.escape, words)), re.IGNORECASE)
    return [
        [
            Piece(n, max(0, start - starts[n]), min(len(texts[n]), end - starts[n]))
            for n in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
        ]
        for found in islice(pattern.finditer("\n".join(texts)), MAX_FOUND)
        for start, end in [found.span()]
    ]
