"""Lists the files in folders and zip archives, and names those that are passed over."""

import contextlib
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from lorewell.importers.omissions import Damaged, Omissions
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.paths import is_ignored

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)
_ESCAPING = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
_LITTER = re.compile(r"__MACOSX|\.DS_Store|\._.*|\.git(ignore|keep|attributes)?")
_HIDDEN = "it is hidden; give its own path to import it"


@dataclass(frozen=True)
class File:
    size: int
    open: Callable[[], IO[bytes]]
    modified: float | None = None  # unknown in an archive


class Listing:
    """Files by name. With `unpacks`, a zip in a folder, or in a zip, counts as a folder."""

    def __init__(self, left: Omissions, unpacks: bool) -> None:
        self.files: dict[str, File] = {}
        self._left = left
        self._unpacks = unpacks
        self._archives = contextlib.ExitStack()

    def close(self) -> None:
        self._archives.close()

    def add_file(self, name: str, path: Path) -> None:
        status = path.stat()
        self._add(name, File(status.st_size, lambda: path.open("rb"), status.st_mtime), True)

    def add_folder(self, prefix: str, top: Path) -> None:
        """List a folder's files, without following a link that leads out of it."""

        def named(path: str | Path) -> str:
            return prefix + Path(path).relative_to(top).as_posix()

        def unreadable(error: OSError) -> None:
            self._left.add_fault(named(error.filename), f"it cannot be read ({error.strerror})")

        for folder, folders, names in os.walk(top, onerror=unreadable):
            folders[:] = [n for n in sorted(folders) if self._is_shown(named(Path(folder, n)))]
            for path in (Path(folder, name) for name in (*folders, *sorted(names))):
                if not self._is_shown(name := named(path)):
                    continue
                if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(top):
                    self._left.add(name, "it is a link that leads out; import what it leads to")
                elif not path.is_dir():
                    with self._left.guard(name):
                        if not path.is_file():
                            raise Invalid("it is not a regular file")
                        self.add_file(name, path)

    def add_archive(self, prefix: str, name: str, stream: IO[bytes], is_outer: bool) -> None:
        self._archives.enter_context(stream)
        try:
            archive = self._archives.enter_context(zipfile.ZipFile(stream))
        except DAMAGE as error:
            raise Damaged(name, error) from None
        entries = archive.infolist()
        if escaping := next((e.filename for e in entries if _ESCAPING.search(e.filename)), None):
            raise Invalid(
                f"{escaping} in {name} leads out of the archive, so nothing in it was imported. "
                "Download the export again."
            )
        for entry in entries:
            parts = entry.filename.split("/")
            folders = (prefix + "/".join(parts[:end]) for end in range(1, len(parts) + 1))
            if not entry.is_dir() and all(map(self._is_shown, folders)):
                file = File(entry.file_size, partial(_member, archive, entry))
                self._add(prefix + entry.filename, file, False, is_outer)

    def _add(self, name: str, file: File, is_outer: bool, may_unpack: bool = True) -> None:
        if self._unpacks and may_unpack and is_archive(name):
            with self._left.guard(name):
                self.add_archive(f"{name}/", name, file.open(), is_outer)
        else:
            self.files[name] = file

    def _is_shown(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if _LITTER.fullmatch(name):
            return False
        if is_hidden := is_ignored(name) and name not in (".", ".aide", ".project_root"):
            self._left.add(path, _HIDDEN)
        return not is_hidden


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".dms"))


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except (RuntimeError, NotImplementedError):
        raise Invalid("it is encrypted or oddly packed. Unpack it yourself") from None
