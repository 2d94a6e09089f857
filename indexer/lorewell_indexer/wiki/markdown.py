"""Where the code and the headings are in a body."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Span = tuple[int, int]
_MAY_HOLD_CODE_BLOCK = re.compile(r"```|~~~|    |\t")
_LINE_END = re.compile(r"\r\n?|\n")
_TICKS_OR_BREAK = re.compile(r"(\\?)(`+)|\n(?=[ \t]*(?:\r?\n|[-*+#] |\d+\. ))")


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    title: str
    start: int
    end: int


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to load, and most pages never need it.

    return MarkdownIt("commonmark").disable("inline")


def _line_starts(body: str) -> list[int]:
    return [0, *(end.end() for end in _LINE_END.finditer(body)), len(body)]


def headings(body: str) -> list[Heading]:
    starts, tokens = _line_starts(body), _block_parser().parse(body)
    return [
        Heading(
            int(token.tag[1]), tokens[n + 1].content, starts[token.map[0]], starts[token.map[1]]
        )
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and token.level == 0
    ]


def without_code(body: str) -> str:
    """The body with code blanked out, so that offsets still hold."""
    if _MAY_HOLD_CODE_BLOCK.search(body):
        starts = _line_starts(body)
        blocks = (t.map for t in _block_parser().parse(body) if t.type in ("fence", "code_block"))
        body = _blank(
            body, [(starts[lines[0]], starts[lines[1]]) for lines in blocks if lines], "\n"
        )
    return _blank(body, _code_spans(body), "\0") if "`" in body else body


def _code_spans(body: str) -> list[Span]:
    """Pair each run of backticks with the next of its length in the same paragraph."""
    runs: list[tuple[int, int, bool, int]] = []
    closers: dict[tuple[int, int], list[int]] = defaultdict(list)
    paragraph = 0
    for found in _TICKS_OR_BREAK.finditer(body):
        if not found[2]:
            paragraph += 1
            continue
        runs.append((*found.span(2), bool(found[1]), paragraph))
        closers[paragraph, len(found[2])].append(found.start(2))
    spans: list[Span] = []
    for start, end, escaped, paragraph in runs:
        if escaped or (spans and start < spans[-1][1]):
            continue
        alike = closers[paragraph, end - start]
        if (following := bisect_right(alike, start)) < len(alike):
            spans.append((start, alike[following] + end - start))
    return spans


def _blank(body: str, spans: list[Span], filler: str) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [body[done:start], filler * (end - start)]
        done = end
    return "".join(pieces) + body[done:]
