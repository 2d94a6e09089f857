"""Parses a Markdown file into a page."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.paths import fold, is_canvas, stem

MAX_PAGE_BYTES = 5_000_000
MAX_TITLE_CHARS = 300
_MAX_BODY_TAGS = 200
_LINK_MARKS = re.compile(r"\[\[(?:[^\[\]|]*+\|)?|\]\]")
_OPENING_HEADING = re.compile(r"\s*+#[ \t]++([^\r\n]+)")


@dataclass(frozen=True, slots=True)
class Entry:
    """What is known of a page without its body."""

    path: str
    title: str
    fields: Fields
    revision: str
    modified: float
    problem: str
    body_tags: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def type(self) -> str:
        """The header's `type`, or "note". In a vault it may be one or more links, read as text."""
        written = self.fields.word("type")
        return (_LINK_MARKS.sub("", written) if "[[" in written else written) or "note"

    @property
    def tags(self) -> list[str]:
        """The header's tags, and then those written as `#tag` in the body."""
        tags = self.fields.tags
        return _with_others(tags, self.body_tags) if self.body_tags else tags

    @property
    def pinned(self) -> bool:
        return self.fields.flag("pinned")

    @property
    def created(self) -> float:
        moment = self.fields.time("created") or self.fields.time("date")
        return moment.timestamp() if moment else self.modified

    @property
    def updated(self) -> float:
        """The header's `updated`, or else `created`, since a clone or a copy resets file times."""
        moment = self.fields.time("updated")
        return moment.timestamp() if moment else self.created


@dataclass(frozen=True, slots=True)
class Page(Entry):
    body: str
    text: str
    dialect: str = ""  # see `dialects`

    @property
    def tags(self) -> list[str]:
        # A session page quotes prompts, whose `#words` were not meant for the wiki.
        if "#" not in self.body or self.type == "session":
            return self.fields.tags
        from lorewell_indexer.wiki.markdown.finding import tags_in

        return _with_others(self.fields.tags, tags_in(self.body, self.dialect))


def _with_others(tags: list[str], others: Iterable[str]) -> list[str]:
    spellings = {fold(tag): "" for tag in tags}
    for tag in others:
        if len(spellings) < len(tags) + _MAX_BODY_TAGS:
            spellings.setdefault(fold(tag), tag)
    return [*tags, *filter(None, spellings.values())]


def revision_of(data: bytes) -> str:
    """The start of the git blob hash of these bytes, so history can be compared without a read."""
    return blob_name(data)[:16]


def blob_name(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def read_bytes(file: Path) -> bytes:
    """The file's content, cut just past the size limit."""
    with file.open("rb") as stream:
        return stream.read(min(os.fstat(stream.fileno()).st_size + 4096, MAX_PAGE_BYTES + 1))


def decode(data: bytes) -> str:
    """Decode a page as UTF-8, keeping BOM and line ends. Raises if it is too big or not text."""
    if len(data) > MAX_PAGE_BYTES:
        raise Invalid(f"it is over the {MAX_PAGE_BYTES // 1_000_000} MB limit; split it")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"it is not UTF-8 (line {line}); save it as UTF-8") from None
    if "\0" in text:
        raise Invalid("it holds NUL bytes, so it is not UTF-8 text; save it as UTF-8")
    return text


def plain_lines(text: str) -> str:
    """The text with no BOM, and LF for each of Markdown's three line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def unreadable(path: str, cause: str, revision: str = "", modified: float = 0) -> Page:
    return Page(path, stem(path), Fields(), revision, modified, cause, "", "")


def parse_page(path: str, data: bytes, modified: float = 0, root: Path | None = None) -> Page:
    """Parse a file's bytes into a page. It never fails: what is wrong is in the page's `problem`.

    Given the wiki's root, it reads a page of Dendron's or Logseq's as they do."""
    # Loading YAML would be a third of a run that finds nothing changed.
    from lorewell_indexer.wiki.dialects import dialect_of, logseq_fields
    from lorewell_indexer.wiki.header import BrokenHeader, no_header, read_header

    try:
        text = decode(data)
        if is_canvas(path):
            return _canvas_page(path, text, revision_of(data), modified)
    except Invalid as error:
        return unreadable(path, str(error), revision_of(data), modified)
    problem = ""
    try:
        header = read_header(text)
    except BrokenHeader as error:
        header = no_header(text)
        problem = str(error)
    fields = header.fields()
    body = plain_lines(text[header.body_start :])
    if (dialect := dialect_of(root, path) if root else "") == "logseq":
        fields = Fields(logseq_fields(path, body) | fields)
    heading = _OPENING_HEADING.match(body)
    title = fields.text("title") or (_heading_text(heading[1]) if heading else "") or stem(path)
    title = " ".join(title[:MAX_TITLE_CHARS].split())
    return Page(path, title, fields, revision_of(data), modified, problem, body, text, dialect)


def _canvas_page(path: str, text: str, revision: str, modified: float) -> Page:
    from lorewell_indexer.wiki.canvas import canvas_body

    title = stem(path).rpartition(".")[0]
    body = plain_lines(canvas_body(text))
    return Page(path, title, Fields(type="canvas"), revision, modified, "", body, text)


def _heading_text(line: str) -> str:
    bare = line.rstrip().rstrip("#")
    return (bare if bare.endswith(" ") else line).strip()
