"""Stops writing, history and sync when the wiki's folder was swapped or has lost many pages.

An unmounted drive looks just like an owner who deleted everything, and only a person can tell.
"""

import contextlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from lorewell.memory.core.scopes import is_bookkeeping, is_scope_file
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Refused
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.store import Store
from lorewell_indexer.wiki.page import blob_name
from lorewell_indexer.wiki.paths import is_evicted, is_page
from lorewell_indexer.wiki_history.git import GitError
from lorewell_indexer.wiki_history.history import Changes
from lorewell_indexer.wiki_history.renames import find_moves

ADVICE = (
    "If its drive is away, mount it. Otherwise `lorewell missing` lists the pages, "
    "and restores them or accepts the loss."
)
# In local state: why the remote's changes wait for a person, while they do.
HELD_SYNC = "sync:held"
_WITNESSES = 16


class Held(Refused):
    """Nothing is written, recorded or synced until the pages are back or a person has decided."""

    def __init__(self, cause: str, pages: list[str]) -> None:
        super().__init__(f"{cause} {ADVICE}")
        self.cause = cause
        self.pages = pages


def is_large_loss(lost: Iterable[str], out_of: Iterable[str]) -> bool:
    """Whether the loss is 100 pages, ten that make a third of the wiki, or all of three up."""
    count = len(notes_among(lost))
    total = len(notes_among(out_of))
    return count >= 100 or (count >= 10 and 3 * count >= total) or count >= max(total, 3)


def notes_among(paths: Iterable[str]) -> list[str]:
    """The files whose loss a person would notice."""
    return [p for p in paths if is_page(p) and not is_scope_file(p) and not is_bookkeeping(p)]


@dataclass(frozen=True)
class _Seen:
    """The folder when it was last in order, and why it has been held since, if it has."""

    inode: int = 0
    had_repository: bool = False
    witnesses: list[str] = field(default_factory=list)  # a few of its pages, or of those lost
    cause: str = ""
    held_inode: int = 0


class MissingPages:
    """Checks the wiki's folder for a swap or a large loss. Use it under the wiki's lock.

    `file` keeps what lets most checks do without git."""

    def __init__(
        self, file: Path, store: Store, index: Index, unrecorded: Callable[[], Changes]
    ) -> None:
        self._file = file
        self._store = store
        self._index = index
        self._unrecorded = unrecorded
        self._root = store.root
        self._history = store.history

    def check(self) -> None:
        """Raise `Held` after a swap or a large loss.

        It looks at a few files, and at all of them only if those are amiss."""
        seen = self._seen()
        inode = self._root.stat().st_ino
        missing = self._missing_witnesses(seen)
        if seen.cause and seen.held_inode == inode and missing and missing == seen.witnesses:
            raise Held(seen.cause, missing)
        is_same = (seen.inode, seen.had_repository) == (inode, self._history.checkout.is_shared)
        if seen.cause or not is_same or 4 * len(missing) >= len(seen.witnesses):
            self.examine()

    def was_held(self) -> bool:
        """Whether the last check raised `Held`. It needs no lock."""
        return bool(self._seen().cause)

    def examine(self) -> None:
        """Compare the whole folder with history, and raise `Held` if need be."""
        changes: Changes = {}
        with contextlib.suppress(GitError):  # A failure of git's never fails a save.
            if self._history.git.head() and self._store.record():
                self._history.prepare()
                changes = self._unrecorded()
        self.judge(changes, find_moves(changes))

    def judge(self, changes: Changes, moves: Mapping[str, str]) -> None:
        """Raise `Held` unless these outside edits may be recorded without asking."""
        seen = self._seen()
        git = self._history.git
        lost = [path for path, (_, now) in changes.items() if now is None and path not in moves]
        lost += [path for path, (old, now) in changes.items() if old and now == b""]
        if self._is_swapped(seen):
            missing = self._missing_witnesses(seen)
            lost += self._reverted(changes)
            if not lost and missing == seen.witnesses and moves.keys().isdisjoint(missing):
                lost = missing  # History left with the folder, or had not begun.
            if lost:
                self._hold(seen, f"{self._root} is not the folder that it was", lost)
        if lost and is_large_loss(lost, git.tree()):
            self._hold(seen, f"{counted(len(lost), 'page')} vanished from {self._root}", lost)
        self.accept()

    def accept(self) -> None:
        """Take the folder as it is now to be the wiki."""
        if not self._index.is_complete():
            self._index.refresh()
        pages = self._index.lookup.revisions(Filter())
        witnesses = [path for path in _sample(pages) if self._is_there(path)]
        inode = self._root.stat().st_ino
        has_repository = self._history.checkout.is_shared
        self._save(_Seen(inode, has_repository, witnesses))

    def _is_swapped(self, seen: _Seen) -> bool:
        """Whether another folder took the wiki's place. One with its own history is harmless."""
        if not seen.inode or self._history.checkout.is_shared:
            return False
        return seen.had_repository or seen.inode != self._root.stat().st_ino

    def _reverted(self, changes: Changes) -> list[str]:
        """The pages that are back at a version which history has, as in an old backup."""
        blobs = {path: blob_name(now) for path, (old, now) in changes.items() if old and now}
        unknown = self._history.git.missing(set(blobs.values())) if blobs else set()
        return [path for path, blob in blobs.items() if blob not in unknown]

    def _hold(self, seen: _Seen, what: str, lost: list[str]) -> None:
        cause = f"{what}, so nothing is written, recorded or synced."
        inode = self._root.stat().st_ino
        self._save(replace(seen, witnesses=_sample(lost), cause=cause, held_inode=inode))
        raise Held(cause, sorted(lost))

    def _missing_witnesses(self, seen: _Seen) -> list[str]:
        return [path for path in seen.witnesses if not self._is_there(path)]

    def _is_there(self, path: str) -> bool:
        """Whether the file exists and is not empty, as a sync tool that fails leaves it."""
        with contextlib.suppress(OSError):
            return os.lstat(self._root / path).st_size > 0
        return is_evicted(self._root, path)

    def _seen(self) -> _Seen:
        try:
            return _Seen(**json.loads(self._file.read_text()))
        except (OSError, ValueError, TypeError):
            return _Seen()

    def _save(self, seen: _Seen) -> None:
        # What was seen after a swap in mid-check is not the wiki, and must not become it.
        if seen != self._seen() and self._store.is_same_folder():
            with contextlib.suppress(OSError):  # Each check is then a whole one.
                (draft := self._file.with_suffix(".new")).write_text(json.dumps(asdict(seen)))
                draft.replace(self._file)


def _sample(paths: Collection[str]) -> list[str]:
    return sorted(paths)[:: len(paths) // _WITNESSES + 1]
