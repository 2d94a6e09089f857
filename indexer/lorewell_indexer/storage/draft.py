"""A change to several files, put together in memory before any of it reaches the disk."""

from dataclasses import dataclass, field
from pathlib import Path

from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.mounts import Mounts, is_mounted
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, Page, decode, parse_page
from lorewell_indexer.wiki.paths import is_canvas, is_evicted, is_page, writable
from lorewell_indexer.wiki_history.note import Note

MAX_MOVED_BYTES = 100_000_000


@dataclass
class Outcome:
    """What became of a draft. It is filled in on saving, so a receipt can be made before that."""

    change: str = ""  # the id to give `undo`; empty if nothing changed
    proposal: str = ""  # the path of the proposal that it became, if it waits for review


@dataclass
class Draft:
    """The pending writes of one change. Reads see earlier writes. None stands for no file."""

    root: Path
    note: Note
    recorded: bool = True
    before: dict[str, bytes | None] = field(default_factory=dict)
    after: dict[str, bytes | None] = field(default_factory=dict)
    outcome: Outcome = field(default_factory=Outcome)
    mounts: Mounts | None = None  # Without them, no mounted path can be read or written.

    def describe(self, summary: str) -> None:
        """Give the change its summary, unless the operation that began it has given one."""
        self.note.summary = self.note.summary or summary

    def read(self, path: str) -> bytes | None:
        if path in self.after:
            return self.after[path]
        if path not in self.before:
            file = self._writable(path)
            if is_evicted(self.root, path):
                raise Invalid(f"{path} is in iCloud, and not on this disk. Download it first.")
            if file.is_dir():
                raise Invalid(f"{path} is a folder. Name a file.")
            if file.is_file() and file.stat().st_size > MAX_MOVED_BYTES:
                raise Invalid(f"{path} is over {MAX_MOVED_BYTES // 10**6} MB. Move it by hand.")
            self.before[path] = file.read_bytes() if file.is_file() else None
        return self.before[path]

    def exists(self, path: str) -> bool:
        if path in self.after:
            return self.after[path] is not None
        return self._file(path).exists() or is_evicted(self.root, path)

    def text(self, path: str) -> str:
        data = self.read(path)
        if data is None:
            raise NotFound(f"{path} no longer exists. Search for it again.")
        try:
            return decode(data)
        except Invalid as error:
            raise Invalid(f"{path} cannot be changed: {error}.") from None

    def page(self, path: str) -> Page:
        return parse_page(path, self.text(path).encode(), self.note.time, self.root)

    def put(self, path: str, data: bytes | None) -> None:
        self.read(path)
        self.after[path] = data

    def write(self, path: str, text: str) -> None:
        try:
            data = text.encode()
        except UnicodeEncodeError:
            raise Invalid("The text is not valid Unicode. Send it as UTF-8.") from None
        if is_page(path) and len(data) > MAX_PAGE_BYTES:
            raise Invalid(f"A page can hold {MAX_PAGE_BYTES // 10**6} MB at most. Split it.")
        if is_canvas(path) and parse_page(path, data).problem:
            raise Invalid(f"{path} is a canvas, which has no header or body. Edit it in Obsidian.")
        if b"\0" in data:
            raise Invalid("A page cannot hold NUL bytes. Send text.")
        self.put(path, data)

    def move(self, moves: dict[str, str]) -> None:
        contents = {old: self.read(old) for old in moves}
        for old in moves:
            self.put(old, None)
        for old, new in moves.items():
            self.expect_respelling(old, new)
            self.put(new, contents[old])
        self.note.moves |= moves

    def changes(self) -> dict[str, tuple[bytes | None, bytes | None]]:
        pairs = ((path, (self.before[path], data)) for path, data in self.after.items())
        return {path: pair for path, pair in pairs if pair[0] != pair[1]}

    def expect_respelling(self, old: str, new: str) -> None:
        """Take the new name as free, though a disk that ignores letter case says it exists."""
        source = self._file(old)
        target = self._file(new)
        if old != new and source.exists() and target.exists() and source.samefile(target):
            self.before[new] = None

    def _file(self, path: str) -> Path:
        return self.mounts.file(path) if self.mounts else self.root / path

    def _writable(self, path: str) -> Path:
        if self.mounts and is_mounted(path):
            return self.mounts.writable(path)
        return writable(self.root, path)
