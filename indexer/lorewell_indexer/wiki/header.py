"""Finds and reads a page's YAML header, keeping the place of every value for exact edits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Fields, Value

MAX_HEADER_CHARS = 64_000
_MAX_DEPTH = 20
# The handler's own boundary swallows the blank lines after a fence, which edits must keep.
_FENCE = re.compile(r"^-{3,}[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_HANDLER = YAMLHandler(fm_boundary=_FENCE)
_LEAD = re.compile(r"\ufeff?(?:[ \t]*\r?\n){0,8}")
_KEY_LINE = re.compile(r"^[\w-]{1,80}:(?:\s|$)", re.MULTILINE)
_NULLS = frozenset(("~", "null", "Null", "NULL"))


class BrokenHeader(Invalid):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"the header cannot be read at line {line}: {cause}")


@dataclass(frozen=True, slots=True)
class Node:
    """A value and its span in the whole text."""

    value: Value
    start: int
    end: int
    style: str = ""  # a scalar's quote or block mark; "[" or "-" for a list; "{" for a mapping
    items: tuple["Node", ...] = ()


@dataclass(frozen=True, slots=True)
class Header:
    """The header's keys and values. With no header, every offset is the start of the body."""

    pairs: tuple[tuple[Node, Node], ...]
    start: int
    end: int
    body_start: int

    @property
    def present(self) -> bool:
        return self.body_start > self.end

    def fields(self) -> Fields:
        """The values by lower-case key. Of two spellings of a key, the lower-case one wins."""
        fields = Fields()
        for key, node in self.pairs:
            name = str(key.value)
            if name == name.lower() or name.lower() not in fields:
                fields[name.lower()] = node.value
        return fields

    def find(self, name: str) -> tuple[Node, Node] | None:
        alike = [pair for pair in self.pairs if str(pair[0].value).lower() == name.lower()]
        return next((pair for pair in alike if pair[0].value == name), alike[0] if alike else None)


def no_header(text: str) -> Header:
    start = int(text.startswith("\ufeff"))
    return Header((), start, start, start)


def read_header(text: str) -> Header:
    """Parse the text's header. Raises `BrokenHeader` if it has one that is not valid."""
    lead = _LEAD.match(text)
    offset = lead.end() if lead else 0
    rest = text[offset:]
    if rest.startswith("---\r") and not rest.startswith("---\r\n"):
        raise BrokenHeader(1, "its lines end in CR alone; save it with LF or CRLF")
    if not _HANDLER.detect(rest):
        return no_header(text)
    start = offset + rest.find("\n") + 1
    try:
        source, body = _HANDLER.split(rest)
    except ValueError:
        if _KEY_LINE.match(text, start):
            raise BrokenHeader(_line(text, start) - 1, "no closing ---") from None
        return no_header(text)
    try:
        if len(source) > MAX_HEADER_CHARS:
            raise BrokenHeader(_line(text, start), f"it is over {MAX_HEADER_CHARS:,} characters")
        pairs = _Reader(text, source, start).pairs()
    except BrokenHeader:
        if _KEY_LINE.search(source, 0, MAX_HEADER_CHARS):
            raise
        pairs = None
    if pairs is None:  # Prose between two horizontal rules.
        return no_header(text)
    return Header(pairs, start, start + len(source), len(text) - len(body))


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


class _Reader:
    """Builds nodes from parser events, so that scalars stay text and aliases cannot multiply."""

    def __init__(self, text: str, source: str, offset: int) -> None:
        self.text = text
        self.offset = offset
        self.events: Iterator[Any] = yaml.parse(source, Loader=yaml.CBaseLoader)

    def pairs(self) -> tuple[tuple[Node, Node], ...] | None:
        try:
            next(self.events)
            if isinstance(next(self.events), yaml.StreamEndEvent):
                return ()
            opening = next(self.events)
            nodes = self._children(1)[0] if isinstance(opening, yaml.MappingStartEvent) else None
            for _ in self.events:
                pass
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            if "simple key" in (error.context or "") or "end of stream" in (error.problem or ""):
                mark = error.context_mark or mark
            raise self._broken(mark.index if mark else 0, error.problem or "not YAML") from None
        except yaml.YAMLError:
            raise self._broken(0, "it holds a control character") from None
        if nodes is None:
            return None
        seen = set()
        for key in nodes[::2]:
            if str(key.value) in seen:
                raise self._broken(key.start - self.offset, f"{key.value!r} appears twice")
            seen.add(str(key.value))
        return tuple(zip(nodes[::2], nodes[1::2], strict=True))

    def _children(self, depth: int) -> tuple[list[Node], int]:
        nodes = []
        for event in self.events:
            end = self.offset + event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                break
            nodes.append(self._node(event, depth))
        return nodes, end

    def _node(self, event: Any, depth: int) -> Node:
        index = event.start_mark.index
        start = self.offset + index
        end = self.offset + event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            style = event.style or ""
            if style in ("|", ">"):
                end = start + len(self.text[start:end].rstrip())
            return Node(
                "" if not style and event.value in _NULLS else event.value, start, end, style
            )
        if isinstance(event, yaml.AliasEvent):
            raise self._broken(index, "a value that starts with * needs quotes")
        if depth > _MAX_DEPTH:
            raise self._broken(index, "it is nested too deeply")
        items, end = self._children(depth + 1)
        if not event.flow_style:
            end = items[-1].end
        written = self.text[start:end]
        if isinstance(event, yaml.MappingStartEvent):  # Also a template's {{date}}.
            return Node(written, start, end, "{", tuple(items))
        if written.startswith("[[") and len(items) == 1:  # A wikilink without quotes.
            return Node(written, start, end)
        values = [
            self.text[i.start : i.end] if isinstance(i.value, list) else i.value for i in items
        ]
        return Node(values, start, end, "[" if event.flow_style else "-", tuple(items))

    def _broken(self, index: int, cause: str) -> BrokenHeader:
        return BrokenHeader(_line(self.text, self.offset + index), cause)
