"""Reads the Markdown files that most stores are made of."""

import contextlib
import json
import re
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lorewell.importers.records import Found, Record, Skip, moment
from lorewell.importers.sources import Source
from lorewell_indexer.wiki.header import BrokenHeader, Node, read_header
from lorewell_indexer.wiki.page import parse_page

_UNQUOTED = re.compile(r"^([\w-]{1,80}): ++([^\s\"'\[{|>].*+)$", re.MULTILINE)
_IN_WORDS = string.ascii_letters + string.digits + string.punctuation
# The four kinds that Claude Code brought in, and that other tools took up.
KINDS = {"user": "preference", "project": "fact"}


@dataclass
class Note:
    path: str
    title: str  # from its header, else its opening heading, else its file name
    header: dict[str, Any]  # by lower-case key, without the title
    body: str

    def take(self, key: str) -> str:
        """Pop a header key as text, so that only the keys that Lorewell does not use are left."""
        value = self.header.pop(key, "")
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()

    def table(self, key: str) -> dict[str, Any]:
        """Pop a header key that holds a table of other keys."""
        return self.header.pop(key) if isinstance(self.header.get(key), dict) else {}

    def items(self, key: str) -> list[Any]:
        value = self.header.pop(key, None) or []
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else [*value]


def each_note(
    source: Source, names: Iterable[str], convert: Callable[[Note], Record | Skip]
) -> Found:
    for name in names:
        with source.left.guard(name):
            if isinstance(found := convert(read_note(source, name)), Record):
                found.modified = moment(source.modified(name))
            yield found


def read_note(source: Source, name: str) -> Note:
    return parse_note(name, source.text(name))


def parse_note(path: str, text: str) -> Note:
    try:
        header = read_header(text)
    except BrokenHeader:
        header = read_header(text := _requoted(text))
    fields = {str(key.value).lower(): _plain(value) for key, value in header.pairs}
    title = parse_page(path, text.encode()).title
    fields.pop("title", None)
    return Note(path, title, fields, text[header.body_start :].strip("\n"))


def first_line(text: str, most: int = 100) -> str:
    """A title for text that has none. It cuts no word, as half a secret would not be redacted."""
    line = text.strip().partition("\n")[0].lstrip("#-* ").rstrip(". ")
    return line if len(line) <= most else line[:most].rstrip(_IN_WORDS).rstrip() + " …"


def _requoted(text: str) -> str:
    """Quote values such as `description: Fix: it`, which agents write and their tools read."""
    head, fence, body = text.partition("\n---")
    return _UNQUOTED.sub(_quoted, head) + fence + body


def _quoted(pair: re.Match[str]) -> str:
    with contextlib.suppress(BrokenHeader):
        read_header(f"---\n{pair[0]}\n---\n")
        return pair[0]
    return f"{pair[1]}: {json.dumps(pair[2].strip(), ensure_ascii=False)}"


def _plain(node: Node) -> Any:
    if node.style == "{" and not str(node.value).startswith("{{"):
        pairs = zip(node.items[::2], node.items[1::2], strict=True)
        return {str(key.value): _plain(value) for key, value in pairs}
    return [_plain(item) for item in node.items] if isinstance(node.value, list) else node.value
