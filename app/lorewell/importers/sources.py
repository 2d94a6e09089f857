"""Reads an import's folders, files and zip archives in place, never changing them."""

import contextlib
import io
import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import ijson

from lorewell.importers.listing import DAMAGE, File, Listing, is_archive
from lorewell.importers.omissions import Damaged, Omissions
from lorewell.importers.past_sessions import PastSessions
from lorewell.importers.records import Grouping, Review
from lorewell.importers.surrogates import WholeCharacters
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.index.index import Progress
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, decode

Json = dict[str, Any]
_BOM = b"\xef\xbb\xbf"
_MAX_LINE_BYTES = 30_000_000


class WrongFormat(Invalid):
    """The source lacks what its format must have, which the message names."""


class Source:
    """The files of a store. `memory` is the wiki that it is being read for.

    `left` takes whatever cannot be used. A file that no reader opens is named there at the end.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        memory: Memory,
        progress: Progress | None = None,
        unpacks: bool = False,
    ) -> None:
        self.paths = list(dict.fromkeys(map(_checked, paths)))
        self.memory = memory
        self.path, is_alone = self.paths[0], len(self.paths) == 1
        self.root = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in self.paths]))
        self._is_one_archive = is_alone and self.path.is_file() and is_archive(self.path.name)
        self.is_one_file = is_alone and self.path.is_file() and not self._is_one_archive
        self.left = Omissions(is_strict=self.is_one_file)
        self.past = PastSessions()  # of a store that holds transcripts
        self.review: Review = list
        self.groups: list[Grouping] = []
        self._progress = progress
        self._done = 0
        self._total = 0
        self._opened: set[str] = set()
        self._listing = Listing(self.left, unpacks)
        self._files = self._listing.files
        try:
            for path in self.paths:
                self._list(path)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._listing.close()

    def find(self, pattern: str, *extensions: str) -> list[str]:
        """The files whose path ends like the pattern. One named outright needs only its ending."""
        ending = re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)
        base = "" if self._is_one_archive else f"{self.root.as_posix()}/"
        names = [
            name
            for name in self._files
            if ending.search(base + name)
            or (name.lower().endswith(extensions) and self.file(name) in self.paths)
        ]
        self._total += sum(self._files[name].size for name in names)
        return sorted(names)

    def names(self) -> list[str]:
        return sorted(self._files)

    def has(self, name: str) -> bool:
        return name in self._files

    def file(self, name: str) -> Path:
        """Where a file lies, with an archive taken as a folder."""
        return (self.path if self._is_one_archive else self.root) / name

    def modified(self, name: str) -> float | None:
        return self._files[name].modified

    def pass_over(self, names: Sequence[str], reason: str) -> None:
        self._opened.update(names)
        for name in names:
            self.left.add(name, reason)

    def account_for_unread(self, reasons: Mapping[str, str]) -> None:
        """Name each file that was never opened, by the first pattern that its path ends like."""
        rules = [(re.compile(rf"(?:^|/)(?:{p})$", re.IGNORECASE), r) for p, r in reasons.items()]
        unread = {
            name: next(reason for ending, reason in rules if ending.search(str(self.file(name))))
            for name in self.names()
            if name not in self._opened
        }
        self.left.add_files(unread, self._files)

    def data(self, name: str, most: int = MAX_PAGE_BYTES) -> bytes:
        """A file's bytes, cut just past the limit."""
        with self.open(name) as stream:
            return stream.read(min(most, self._files[name].size + 4096) + 1)

    def text(self, name: str) -> str:
        return plain_text(self.data(name))

    def items(self, name: str, under: str = "") -> Iterator[Any]:
        """Streams the entries of a JSON list, which is the whole file or its key `under`.

        A file of one object, or of one on each line, counts as a list of those.
        """
        with self.open(name, skips_bom=True) as stream:
            opening = stream.peek(4096).lstrip()[:1]
            if opening not in (b"{", b"["):
                raise Invalid("it is not JSON in UTF-8")
            whole = io.BufferedReader(WholeCharacters(stream))
            prefix = f"{under}.item" if under else "item" if opening == b"[" else ""
            try:
                yield from ijson.items(whole, prefix, use_float=True, multiple_values=True)
            except (ijson.JSONError, UnicodeDecodeError) as error:
                raise Damaged(name, error) from None

    def value(self, name: str, key: str) -> Any:
        """One top-level value of a JSON object, read no further than that."""
        with self.open(name, skips_bom=True) as stream, contextlib.suppress(ijson.JSONError):
            return next(ijson.items(io.BufferedReader(WholeCharacters(stream)), key), None)
        return None

    def lines(self, name: str, peeks: bool = False) -> Iterator[tuple[str, Json]]:
        """Streams JSON Lines, each with its place for a message. A bad one is named and passed.

        With `peeks`, the file does not count as read.
        """
        with self.open(name, skips_bom=True) as stream:
            if peeks:
                self._opened.discard(name)
            for number, line in enumerate(iter(partial(stream.readline, _MAX_LINE_BYTES), b""), 1):
                place = f"{name}, line {number}"
                is_long = len(line) == _MAX_LINE_BYTES
                while len(line) == _MAX_LINE_BYTES and not line.endswith(b"\n"):
                    line = stream.readline(_MAX_LINE_BYTES)
                if is_long:
                    self.left.add_fault(place, f"it is over {_MAX_LINE_BYTES // 10**6} MB")
                elif (item := _object(line)) is not None:
                    yield place, item
                elif line.strip():
                    self.left.add_fault(place, "it is not a whole JSON object in UTF-8")

    @contextlib.contextmanager
    def database(self, name: str) -> Iterator[sqlite3.Connection]:
        """Open a copy of an SQLite file, as even reading one in place writes beside it.

        While its owner runs, the latest rows are only in the write-ahead log.
        """
        with tempfile.TemporaryDirectory(dir=self.memory.wiki.home) as folder:
            self._opened.add(f"{name}-shm")
            for end in ("", "-wal"):
                if not self.has(name + end) and (log := self.file(name + end)).is_file():
                    self._listing.add_file(name + end, log)
                if self.has(name + end):
                    with self.open(name + end) as stream, open(f"{folder}/db{end}", "wb") as copy:
                        shutil.copyfileobj(stream, copy)
            try:
                with contextlib.closing(sqlite3.connect(f"{folder}/db")) as connection:
                    connection.row_factory = sqlite3.Row
                    connection.text_factory = partial(bytes.decode, errors="replace")
                    yield connection
            except sqlite3.DatabaseError as error:
                raise Damaged(name, error) from None

    @contextlib.contextmanager
    def open(self, name: str, skips_bom: bool = False) -> Iterator["io.BufferedReader[_Counted]"]:
        self._opened.add(name)
        try:
            with _decompressed(name, self._files[name]) as raw:
                stream = io.BufferedReader(_Counted(raw, self), 1 << 16)
                if skips_bom and stream.peek(3).startswith(_BOM):
                    stream.read(3)
                yield stream
        except DAMAGE as error:
            raise Damaged(name, error) from None

    def advance(self, size: int) -> None:
        self._done += size
        self.report_progress(min(self._done, self._total), self._total)

    def report_progress(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(done, total)

    def _list(self, path: Path) -> None:
        name = path.relative_to(self.root).as_posix()
        prefix = "" if path == self.root or self._is_one_archive else f"{name}/"
        if path.is_dir():
            self._listing.add_folder(prefix, path)
        elif is_archive(name):
            self._listing.add_archive(prefix, name, path.open("rb"), is_outer=True)
        else:
            self._listing.add_file(name, path)


def plain_text(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode(data).removeprefix("\ufeff"))


def _checked(path: Path) -> Path:
    real = Path(os.path.realpath(path.expanduser()))
    if not (real.is_dir() or real.is_file()):
        raise NotFound(f"There is no file or folder {path}. Check the path.")
    if real.name.lower().endswith((".tar", ".tar.gz", ".tgz")):
        raise Invalid(f"{path} is a tar archive. Unpack it with `tar xf`, and import the folder.")
    return real


def _object(line: bytes) -> Json | None:
    with contextlib.suppress(ValueError, RecursionError):
        return item if isinstance(item := json.loads(line.decode()), dict) else None
    return None


@contextlib.contextmanager
def _decompressed(name: str, file: File) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if it is `.jsonl.zst`, as Codex's older transcripts are."""
    with file.open() as raw:
        if not name.endswith(".jsonl.zst"):
            yield raw
            return
        import zstandard

        try:
            yield zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
        except zstandard.ZstdError as error:
            raise Damaged(name, error) from None


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], source: Source) -> None:
        self._stream = stream
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._source.advance(len(data))
        return len(data)
