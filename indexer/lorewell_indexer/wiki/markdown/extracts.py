"""A stretch of a body as plain text, for snippets."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lorewell_indexer.wiki.markdown.blocks import Block
    from lorewell_indexer.wiki.markdown.document import Document

_MAY_BE_MARKED = re.compile(r"[`*\[<|\\^]|~~|==|%%|&#?\w+;|\b_|^\s*+(?:[-+#>]|\d++[.)] )", re.M)
_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
_OPENER = re.compile(rf"{_FENCE}|^[ \t>]*+(?P<mark>%%|<!--|\$\$)", re.M)
_LINK = re.compile(r"!?\[\[[^\[\]\n]*+\]\]|!?\[[^\[\]\n]*+\]\([^()\s]*+\)")
_DEFINITION = re.compile(r"^\[[^\[\]\n]++\]:", re.M)
_MARGIN_CHARS = _OPENING_CHARS = 300


def plain_passage(body: str, passage: str) -> str:
    """A passage of this body as plain text, even if it starts within code, a comment or a link.

    Only the passage is parsed, as a list of hits cannot wait for each whole page."""
    if (start := body.find(passage)) < 0 or not passage:
        return plain(passage)
    end = start + len(passage)
    for link in _LINK.finditer(body, max(0, start - _MARGIN_CHARS), end + _MARGIN_CHARS):
        if link.start() < end and link.end() > start:
            start = min(start, link.start())
            end = max(end, link.end())
    text = f"{_enclosure(body, start)[0]}\n{body[start:end]}\n{_enclosure(body, end)[1]}"
    if "[" in passage and "]:" in body:
        used = (label for label in _DEFINITION.findall(body) if label[:-1] in passage)
        text += "".join(f"\n\n{label} <>" if label[1] != "^" else f"\n\n{label}" for label in used)
    return plain(text)


def opening(body: str, title: str) -> str:
    """The start of a body as plain text, less a heading that repeats the title."""
    start = body[: 2 * _OPENING_CHARS].lstrip().removeprefix(f"# {title}\n")
    return plain_passage(body[: 4 * _OPENING_CHARS], start[:_OPENING_CHARS])


@lru_cache(maxsize=512)  # The same hits come back as a query is typed.
def plain(text: str) -> str:
    """A short piece of Markdown as one line of plain text."""
    if _MAY_BE_MARKED.search(text):
        from lorewell_indexer.wiki.markdown.document import Document

        # Cut off from their list or from their table's head, lines would be misread.
        lines = [line.lstrip() for line in text.strip().split("\n")]
        if lines[0].startswith("|"):
            columns = max(line.count("|") for line in lines)
            lines[:0] = ["|" * (columns + 1), "|" + "-|" * columns]
        document = Document("\n".join(lines))
        parts = list(filter(None, map(str.strip, _texts(document, document.blocks))))
        ended = (part if part[-1] in ".:;,!?。" else f"{part} ·" for part in parts[:-1])
        text = " ".join([*ended, *parts[-1:]])
    return " ".join(text.split())


def _texts(document: "Document", blocks: list["Block"]) -> Iterator[str]:
    for block in blocks:
        if block.kind == "row":
            cells = (document.plain(cell.text) for cell in block.children)
            if row := " · ".join(cell for cell in cells if cell.strip(":- ")):
                yield f"{row};"
            continue
        if block.has_markdown:
            yield document.plain(block.text)
        elif block.kind != "comment":
            yield block.text
        yield from _texts(document, block.children)


def _enclosure(body: str, offset: int) -> tuple[str, str]:
    """The marks that open and close the code, comment or maths around an offset."""
    done = 0
    if any(mark in body for mark in ("```", "~~~", "%%", "<!--", "$$")):
        while found := _OPENER.search(body, done, offset):
            opener = found["fence"] or found["mark"]
            closer = "-->" if opener == "<!--" else opener
            if (end := body.find(closer, found.end())) < 0:
                return (opener, closer) if found["fence"] else ("", "")
            if (done := end + len(closer)) > offset:
                return opener, closer
    return "", ""
