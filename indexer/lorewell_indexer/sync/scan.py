"""Lists the files of a wiki as they are on the disk now."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from lorewell_indexer.wiki.ignoring import IgnoreRules
from lorewell_indexer.wiki.paths import is_ignored, is_indexed
from lorewell_indexer.wiki.signatures import signature


def scan(
    root: Path, path: str = "", ignored: IgnoreRules | None = None, closed: set[str] | None = None
) -> dict[str, int]:
    """The signature of every page at or under a path."""
    pages = walk(root, path, pages_only=True, ignored=ignored, closed=closed)
    return {found: signature(seen) for found, seen in pages}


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
    start, closed = os.path.join(root, path), set() if closed is None else closed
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
    ignores_case = name != name.swapcase() and os.path.exists(os.path.join(folder, name.swapcase()))
    return not path or not ignores_case or name in os.listdir(folder)


def _repeats(target: str, visited: tuple[str, ...]) -> bool:
    return any(os.path.commonpath((target, seen)) in (target, seen) for seen in visited)
