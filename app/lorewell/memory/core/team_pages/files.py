"""Lists and opens a checkout's pages. A clone may hold anything, so no link is followed."""

import os
import stat
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from lorewell.memory.core.team_pages.layout import Layout
from lorewell_indexer.wiki.paths import is_direct, is_ignored

MAX_PAGES = 2000
MAX_PAGE_BYTES = 256_000
MAX_TOTAL_BYTES = 8_000_000
MAX_ENTRIES = 10_000  # files and folders of any kind that one request looks at
_SUFFIXES = (".md", ".mdc")
_MAX_PATH_CHARS = 300


@dataclass
class Listing:
    """A checkout's pages and the files left out, by paths relative to the marker's folder."""

    pages: dict[str, os.stat_result] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # each with the cause


def list_pages(layout: Layout) -> Listing:
    walk = _Walk(layout.top)
    for place in layout.places:
        try:
            walk.add(place)
        except _Full as full:
            walk.listing.left_out[place] = f"it is not read in full, as the limit is {full}"
            break
    return walk.listing


def read_file(top: Path, path: str) -> tuple[bytes, float]:
    """The content, cut just past the size limit, and the time of its last change."""
    if not is_direct(top, path):
        raise FileNotFoundError(path)
    with open(os.open(top / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        if not stat.S_ISREG((seen := os.fstat(stream.fileno())).st_mode):
            raise FileNotFoundError(path)
        return stream.read(min(seen.st_size, MAX_PAGE_BYTES) + 1), seen.st_mtime


class _Full(Exception):
    pass


class _Walk:
    """Collects pages up to the limits, by name, so that every machine leaves out the same files."""

    def __init__(self, top: Path) -> None:
        self.listing = Listing()
        self._top = str(top)
        self._entries = self._bytes = 0

    def add(self, place: str) -> None:
        waiting = [place]
        while waiting:
            path = waiting.pop()
            try:
                seen = os.lstat(f"{self._top}/{path}")
                if len(path) > _MAX_PATH_CHARS or not path.isprintable():
                    self.listing.left_out[ascii(path[:80])] = "its name is too long or not text"
                elif stat.S_ISDIR(seen.st_mode):
                    waiting += self._inside(path)
                elif stat.S_ISLNK(seen.st_mode):
                    self.listing.left_out[path] = "it is a symbolic link, which is never followed"
                elif stat.S_ISREG(seen.st_mode) and path.lower().endswith(_SUFFIXES):
                    self._add_page(path, seen)
            except (FileNotFoundError, NotADirectoryError):  # A checkout may be under way.
                continue
            except OSError as error:
                self.listing.left_out[path] = f"it cannot be read: {error.strerror}"

    def _inside(self, folder: str) -> list[str]:
        with os.scandir(f"{self._top}/{folder}") as found:
            entries = list(islice(found, MAX_ENTRIES - self._entries + 1))
        self._entries += len(entries)
        if self._entries > MAX_ENTRIES:
            raise _Full(f"{MAX_ENTRIES:,} files and folders")
        names = (
            entry.name
            for entry in entries
            if entry.name.lower().endswith(_SUFFIXES) or not entry.is_file(follow_symlinks=False)
        )
        return [f"{folder}/{name}" for name in sorted(names, reverse=True) if not is_ignored(name)]

    def _add_page(self, path: str, seen: os.stat_result) -> None:
        pages = self.listing.pages
        if seen.st_size > MAX_PAGE_BYTES:
            self.listing.left_out[path] = f"it is over {MAX_PAGE_BYTES // 1000} KB; split it"
        elif path not in pages:
            self._bytes += seen.st_size
            if len(pages) >= MAX_PAGES or self._bytes > MAX_TOTAL_BYTES:
                raise _Full(f"{MAX_PAGES:,} pages and {MAX_TOTAL_BYTES // 10**6} MB")
            pages[path] = seen
