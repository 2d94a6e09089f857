"""Finds what other programs have changed in the wiki since git last saw it."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.git_rules import GitRules
from lorewell_indexer.index.index import Index, Version
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import read_bytes
from lorewell_indexer.wiki.paths import is_direct, is_ignored, is_missing, is_page
from lorewell_indexer.wiki_history.git import Git, GitError
from lorewell_indexer.wiki_history.history import Changes

_FEW_PATHS = 1000  # for one command line


@dataclass(frozen=True)
class _Comparison:
    """Where the catalog and git disagree, with git's name for each file's content, if any."""

    version: Version
    head: str
    shares_sessions: bool
    gone: dict[str, str]
    differing: dict[str, str]


class OutsideEdits:
    """Compares the wiki with git. After the first time, only where the catalog or git changed."""

    def __init__(self, index: Index, git: Git, git_rules: Callable[[], GitRules]) -> None:
        self._index = index
        self._git = git
        self._git_rules = git_rules
        self._last: _Comparison | None = None

    def __call__(self, scans: bool = True) -> Changes:
        """Each page that may enter git and differs from it, as git has it and as the disk does.

        Unless it `scans`, it relies on a watcher for the list of pages.
        """
        if scans:
            self._index.refresh()
        root = self._index.root
        git_rules = self._git_rules()
        self._last = compared = self._compared(git_rules)
        files: dict[str, bytes | None] = {
            path: None
            for path in sorted(compared.gone)
            if is_missing(root, path) and not git_rules.ignores(path)
        }
        if files and not scans:  # They may have gone to where the watcher has yet to look.
            return self()
        for path in sorted(compared.differing):
            data = None if git_rules.ignores(path) else _content(root, path)
            if data is not None and not git_rules.is_local(path, data):
                files[path] = data
        committed = compared.gone | compared.differing
        known = [path for path in files if committed[path]]
        before = dict(zip(known, self._git.objects([committed[p] for p in known]), strict=True))
        return {p: (before.get(p), data) for p, data in files.items() if before.get(p) != data}

    def _compared(self, git_rules: GitRules) -> _Comparison:
        self._index.renew_snapshot()
        last = self._last
        version = self._index.version()
        head = self._git.head()
        is_same_rule = last and last.shares_sessions == git_rules.shares_sessions
        paths, committed = self._committed(head, last if is_same_rule else None)
        present = self._index.lookup.revisions(Filter(only=paths))
        gone = {
            path: committed[path]
            for path in committed.keys() - present.keys()
            if is_page(path) and not any(map(is_ignored, path.split("/")))
        }
        unlike = [path for path, now in present.items() if committed.get(path, "")[:16] != now]
        differing = {
            entry.path: committed.get(entry.path, "")
            for entry in self._index.lookup.entries(unlike)
            # This settles most local pages, such as thousands of sessions, until they change.
            if not git_rules.is_local_by_header(entry.path, entry.fields)
        }
        if last and paths is not None:
            gone |= {path: name for path, name in last.gone.items() if path not in paths}
            differing |= {path: name for path, name in last.differing.items() if path not in paths}
        return _Comparison(version, head, git_rules.shares_sessions, gone, differing)

    def _committed(
        self, head: str, last: _Comparison | None
    ) -> tuple[frozenset[str] | None, dict[str, str]]:
        """The paths that have changed since `last`, or None for all, and what git has there."""
        if last and head and (paths := self._index.changed_since(last.version)) is not None:
            # History may have been rewritten, and a remote may bring paths that git refuses.
            with contextlib.suppress(GitError):
                paths.update(self._git.paths_between(last.head, head) if head != last.head else ())
                if len(paths) <= _FEW_PATHS:
                    return frozenset(paths), self._git.tree(head, paths)
        return None, self._git.tree(head) if head else {}


def _content(root: Path, path: str) -> bytes | None:
    with contextlib.suppress(OSError):
        return read_bytes(root / path) if is_direct(root, path) else None
    return None
