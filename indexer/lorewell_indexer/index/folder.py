"""The wiki's own folder as a source of pages, and the walk that lists its files."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from lorewell_indexer.wiki.ignoring import IgnoreRules, listed_rules
from lorewell_indexer.wiki.page import Page, parse_page, read_bytes
from lorewell_indexer.wiki.paths import ignores_case, is_ignored, is_indexed
from lorewell_indexer.wiki.signatures import settled_signature, signature


class Folder:
    """Lists and reads the wiki's own pages. `ignored` gives `.gitignore` patterns to leave out."""

    def __init__(self, root: Path, ignored: Callable[[], list[str]] = list) -> None:
        self.root = root
        self.closed: list[str] = []  # folders that may not be read, as of the last whole scan
        self.misnamed: list[str] = []  # files whose names are not UTF-8, likewise
        self._ignored = ignored

    def scan(self, place: str) -> dict[str, int]:
        patterns = self._ignored()
        rules = listed_rules(patterns, ignores_case(self.root)) if patterns else None
        closed: set[str] = set()
        pages = walk(self.root, place, pages_only=True, ignored=rules, closed=closed)
        found = {path: signature(seen) for path, seen in pages}
        misnamed = [path for path in found if not is_text(path)]
        for path in misnamed:
            del found[path]
        if not place:
            self.closed = sorted(closed)
            self.misnamed = misnamed
        return found

    def signature(self, path: str, settled: bool = False) -> int:
        return (settled_signature if settled else signature)((self.root / path).stat())

    def read(self, path: str) -> Page:
        file = self.root / path
        return parse_page(path, read_bytes(file), file.stat().st_mtime, self.root)


def is_text(path: str) -> bool:
    """Whether a name was UTF-8 on the disk."""
    return path.isascii() or not any("\ud800" <= c <= "\udfff" for c in path)


def walk(
    root: Path,
    path: str = "",
    *,
    pages_only: bool,
    ignored: IgnoreRules | None = None,
    closed: set[str] | None = None,
) -> Iterator[tuple[str, os.stat_result]]:
    """Every file at or under a path. `closed` gains the folders that may not be read.

    Links that lead out of the wiki are followed. Those within it would only repeat files.
    """
    start = os.path.join(root, path)
    closed = set() if closed is None else closed
    if not _is_reachable(root, path):
        return
    if os.path.isfile(start):
        if (is_indexed(path) or not pages_only) and not (ignored and ignored.matches(path)):
            yield path, os.stat(start)
        return
    folders: list[tuple[str, tuple[str, ...]]]
    folders = [(path + "/" if path else "", (str(root), os.path.realpath(start)))]
    while folders:
        prefix, visited = folders.pop()
        if ignored and prefix and ignored.matches(prefix):
            continue
        for entry in _entries(root, prefix, closed):
            if is_ignored(entry.name):
                continue
            try:
                seen_here = visited
                if entry.is_symlink():
                    if _repeats(target := os.path.realpath(entry.path), visited):
                        continue
                    seen_here = (*visited, target)
                if entry.is_dir():
                    folders.append((f"{prefix}{entry.name}/", seen_here))
                elif ignored and ignored.matches(prefix + entry.name):
                    continue
                elif (is_indexed(entry.name) or not pages_only) and stat.S_ISREG(
                    (seen := entry.stat()).st_mode
                ):
                    yield prefix + entry.name, seen
            except PermissionError:  # The folder can be listed, but not entered.
                closed.add(prefix)
            except OSError:  # Gone since it was listed, or a dangling link.
                continue


def _entries(root: Path, folder: str, closed: set[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(os.path.join(root, folder)) as entries:
            return list(entries)
    except PermissionError:
        closed.add(folder)
        return []
    except OSError:
        return []


def _is_reachable(root: Path, path: str) -> bool:
    """Whether a walk from the root would come to this path, spelled this way."""
    place = str(root)
    for name in filter(None, path.split("/")):
        place = os.path.join(place, name)
        if is_ignored(name):
            return False
        if os.path.islink(place) and _repeats(os.path.realpath(place), (str(root),)):
            return False
    # After a rename that only changed letter case, some disks still answer to the old name.
    folder, name = os.path.split(place)
    has_twin = name != name.swapcase() and os.path.exists(os.path.join(folder, name.swapcase()))
    return not path or not has_twin or name in os.listdir(folder)


def _repeats(target: str, visited: tuple[str, ...]) -> bool:
    return any(os.path.commonpath((target, seen)) in (target, seen) for seen in visited)
