"""Finds a body's links, tags and headings. The parser is loaded only for text that needs it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from lorewell_indexer.wiki.markdown.syntax import (
    MAY_BE_LINK,
    MAY_BE_TAG,
    TAG,
    WIKILINK,
    Target,
    address_target,
    is_too_dense,
    wiki_target,
    without_wikilinks,
)

if TYPE_CHECKING:
    from lorewell_indexer.wiki.markdown.document import Document

# Between these, a block's text is as it stands in the body.
_VERBATIM = re.compile(r"[^\s|][^\n|]*+")
_LABEL = re.compile(r"\[(?>(?:[^\\\]]|\\.)*)\]:(?:[ \t]*+[\r\n]++[ \t>]*+)?", re.S)
_ADDRESS = re.compile(r"\](?:\(|: *+)(<)?((?(1)[^<>\n]{1,999}+|[^\s()\[\]]{1,999}+))")
_MAX_KEPT_CHARS = 100_000


class Section(NamedTuple):
    """A heading as it was written, with the offsets of its lines."""

    level: int
    title: str
    start: int
    end: int


def headings(body: str) -> list[Section]:
    document = _parsed(body, "")
    starts = document.line_starts
    return [
        Section(block.number, block.text, starts[block.line], starts[block.end])
        for block in document.blocks
        if block.kind == "heading"
    ]


def targets_in(body: str, dialect: str = "") -> list[Target]:
    """The links to other files, in order, each with the span of its name in the body."""
    if not MAY_BE_LINK.search(body):
        return []
    if without_wikilinks(body) is not None:
        return _wikilinks(body, dialect)
    return parsed_targets(_parsed(body, dialect))


def rough_targets(body: str, dialect: str) -> list[Target]:
    """Whatever looks like a link, found without the parser. Some may be in code."""
    addresses = (address_target(found[2], found.span(2)) for found in _ADDRESS.finditer(body))
    return _wikilinks(body, dialect) + [target for target in addresses if target.name]


def targets_in_value(text: str, dialect: str = "") -> list[Target]:
    """The links to other files in a header's value, which has no blocks."""
    if "](" not in text:
        return _wikilinks(text, dialect)
    return list(_inline_targets(_parsed("", dialect), text))


def tags_in(body: str, dialect: str = "") -> list[str]:
    if not MAY_BE_TAG.search(body):
        return []
    if (rest := without_wikilinks(body)) is not None:
        return TAG.findall(rest)
    return TAG.findall(body) if is_too_dense(body) else parsed_tags(_parsed(body, dialect))


def parsed_tags(document: "Document") -> list[str]:
    from lorewell_indexer.wiki.markdown.blocks import walk

    texts = (block.text for block in walk(document.blocks) if block.has_markdown)
    pieces = (tokens for text in texts for _, tokens in document.pieces(text, MAY_BE_TAG))
    return [token.content for tokens in pieces for token in tokens if token.type == "tag"]


def parsed_targets(document: "Document") -> list[Target]:
    from lorewell_indexer.wiki.markdown.blocks import walk
    from lorewell_indexer.wiki.markdown.inline_rules import destination

    body = document.body
    starts = document.line_starts
    found: list[Target] = []
    line = -1
    cursor = 0
    for block in walk(document.blocks):
        if block.kind == "definition":
            if label := _LABEL.search(body, starts[block.line], starts[block.end]):
                found.append(destination(body, label.end()))
        elif block.has_markdown and MAY_BE_LINK.search(block.text):
            if block.line != line:  # The cells of a row follow one another on one line.
                line = block.line
                cursor = starts[block.line]
            offsets = []
            shifts = []
            for run in _VERBATIM.finditer(block.text):
                cursor = body.index(run[0], cursor)
                offsets.append(run.start())
                shifts.append(cursor - run.start())
                cursor += len(run[0])
            for target in _inline_targets(document, block.text):
                start, end = target.span or (0, 0)
                first, last = (shifts[bisect_right(offsets, at) - 1] for at in (start, end - 1))
                found.append(target._replace(span=(start + first, end + last)))
    return sorted((t for t in found if t.name), key=lambda target: target.span or (0, 0))


def _inline_targets(document: "Document", text: str) -> Iterator[Target]:
    for offset, tokens in document.pieces(text, MAY_BE_LINK):
        for token in tokens:
            target: Target | None = token.meta.get("target")
            if target and target.name and target.span:
                yield target._replace(span=(offset + target.span[0], offset + target.span[1]))


def _wikilinks(text: str, dialect: str) -> list[Target]:
    targets = (wiki_target(found, dialect) for found in WIKILINK.finditer(text))
    return [target for target in targets if target.name]


def _parsed(body: str, dialect: str) -> "Document":
    """Parse a body. The last is cached, as indexing asks for its links and then for its tags."""
    return (_last if len(body) < _MAX_KEPT_CHARS else _last.__wrapped__)(body, dialect)


@lru_cache(maxsize=1)
def _last(body: str, dialect: str) -> "Document":
    from lorewell_indexer.wiki.markdown.document import Document

    return Document(body, dialect)
