"""A folder, a file or a zip archive, read where it lies and never changed."""

import contextlib
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import ijson

from lorewell.importers.past_sessions import PastSessions
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.sync.index import Progress
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, decode
from lorewell_indexer.wiki.paths import is_ignored

Json = dict[str, Any]
_BOM = b"\xef\xbb\xbf"
_MAX_LINE_BYTES = 30_000_000
_ESCAPING = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


class WrongFormat(Invalid):
    """The source lacks what its format must have, which the message names."""


class Source:
    """The files of a store. `memory` is the wiki that it is being read for."""

    def __init__(self, path: Path, memory: Memory, progress: Progress | None = None) -> None:
        self.path, self.memory = Path(os.path.realpath(path.expanduser())), memory
        if not (self.path.is_dir() or self.path.is_file()):
            raise NotFound(f"There is no file or folder {path}. Check the path.")
        self.root = self.path if self.path.is_dir() else self.path.parent
        self.current = self.path.name  # the file being read, for messages
        self._progress, self._done, self._total = progress, 0, 0
        self.past = PastSessions()  # of a store that holds transcripts
        self._archive: zipfile.ZipFile | None = None
        self._sizes = self._listed()

    @property
    def is_one_file(self) -> bool:
        return self._archive is None and self.path.is_file()

    def close(self) -> None:
        if self._archive:
            self._archive.close()

    def find(self, pattern: str, extension: str = "") -> list[str]:
        """The files whose path ends like the pattern. One named outright needs only `extension`."""
        ending = re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)
        base = "" if self._archive else f"{self.root.as_posix()}/"
        names = [name for name in self._sizes if ending.search(base + name)]
        if extension and self.is_one_file and self.path.suffix.lower() == extension:
            names = list(self._sizes)
        self._total += sum(self._sizes[name] for name in names)
        return sorted(names)

    def names(self) -> list[str]:
        return sorted(self._sizes)

    def modified(self, name: str) -> float | None:
        return None if self._archive else (self.root / name).stat().st_mtime

    def data(self, name: str, most: int = MAX_PAGE_BYTES) -> bytes:
        """A file's bytes, cut just past the limit."""
        with self.open(name) as stream:
            return stream.read(min(most, self._sizes[name] + 4096) + 1)

    def text(self, name: str) -> str:
        return plain_text(self.data(name))

    def items(self, name: str, under: str = "") -> Iterator[dict[str, Any]]:
        """Streams the objects of a JSON list, which is the whole file or its key `under`."""
        with self.open(name, skips_bom=True) as stream:
            if stream.peek(4096).lstrip()[:1] != (b"{" if under else b"["):
                raise WrongFormat(f"{name} is not a JSON {'object' if under else 'list'} in UTF-8")
            try:
                for item in ijson.items(stream, f"{under}.item".lstrip("."), use_float=True):
                    if not isinstance(item, dict):
                        raise WrongFormat(f"{name} lists something other than objects")
                    yield item
            except (ijson.JSONError, UnicodeDecodeError) as error:
                raise _damaged(name, error) from None

    def value(self, name: str, key: str) -> Any:
        """One top-level value of a JSON object, read no further than that."""
        with self.open(name, skips_bom=True) as stream, contextlib.suppress(ijson.JSONError):
            return next(ijson.items(stream, key), None)
        return None

    def lines(self, name: str) -> Iterator[dict[str, Any]]:
        """Streams JSON Lines. A host may be in the middle of the last, so bad ones are passed."""
        with self.open(name, skips_bom=True) as stream:
            while line := stream.readline(_MAX_LINE_BYTES):
                try:
                    item = json.loads(line)
                except (ValueError, RecursionError):
                    continue
                if isinstance(item, dict):
                    yield item

    @contextlib.contextmanager
    def open(self, name: str, skips_bom: bool = False) -> Iterator["io.BufferedReader[_Counted]"]:
        self.current = name
        try:
            with self._raw(name) as raw:
                stream = io.BufferedReader(_Counted(raw, self), 1 << 16)
                if skips_bom and stream.peek(3).startswith(_BOM):
                    stream.read(3)
                yield stream
        except _DAMAGE as error:
            raise _damaged(name, error) from None

    def advance(self, size: int) -> None:
        self._done += size
        if self._progress:
            self._progress(min(self._done, self._total), self._total)

    def _raw(self, name: str) -> IO[bytes]:
        try:
            return self._archive.open(name) if self._archive else (self.root / name).open("rb")
        except (RuntimeError, NotImplementedError):
            raise Invalid(f"{name} is encrypted or oddly packed. Unpack it yourself.") from None

    def _listed(self) -> dict[str, int]:
        if self.path.is_dir():
            return dict(files_under(self.root))
        if self.path.suffix.lower() not in (".zip", ".dms"):
            return {self.path.name: self.path.stat().st_size}
        try:
            self._archive = zipfile.ZipFile(self.path)
        except _DAMAGE as error:
            raise _damaged(self.path.name, error) from None
        entries = self._archive.infolist()
        if escaping := next((e.filename for e in entries if _ESCAPING.search(e.filename)), None):
            self.close()
            raise Invalid(
                f"{escaping} in {self.path.name} leads out of the archive, so nothing was "
                "imported. Download the export again."
            )
        kept = (e for e in entries if not (e.is_dir() or any(map(_hidden, e.filename.split("/")))))
        return {entry.filename: entry.file_size for entry in kept}


def plain_text(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode(data).removeprefix("\ufeff"))


def files_under(root: Path) -> Iterator[tuple[str, int]]:
    """Each regular file and its size. A link that leads out of the folder is not followed."""
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _hidden(name)]
        for file in (Path(folder, name) for name in names if not _hidden(name)):
            if file.is_file() and (not file.is_symlink() or file.resolve().is_relative_to(root)):
                yield file.relative_to(root).as_posix(), file.stat().st_size


def _hidden(name: str) -> bool:
    return name == "__MACOSX" or (is_ignored(name) and name not in (".", ".aide", ".project_root"))


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], source: Source) -> None:
        self._stream, self._source = stream, source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._source.advance(len(data))
        return len(data)


def _damaged(name: str, error: Exception) -> Invalid:
    cause = str(error).strip().partition("\n")[0][:100]
    return Invalid(
        f"{name} is cut short or damaged ({cause}), so nothing was imported. Export it again."
    )
