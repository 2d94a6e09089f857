"""Applies a draft whole or not at all, whatever happens to the process or the disk.

A change passes through three names in the journal folder: `staging` while its new files are
written beside their targets, `applying` while they are renamed into place, and `<time>.done`
until git has it. The next holder of the lock discards the first and finishes the others.
"""

import contextlib
import fcntl
import logging
import marshal
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from lorewell_indexer.errors import Conflict, LorewellError
from lorewell_indexer.locks import Turns, locked
from lorewell_indexer.storage.attributes import copy_attributes
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.mounts import Mounts, mount_of
from lorewell_indexer.wiki.paths import respell_folders
from lorewell_indexer.wiki_history.git import GitError
from lorewell_indexer.wiki_history.history import Changes, History
from lorewell_indexer.wiki_history.note import Note

log = logging.getLogger(__name__)
_REMEMBERED_IDS = 500
# Flushing each file of a bulk change would take minutes; one flush of everything does the same.
_BULK = 200
_GROUP = 64  # changes that may wait to be committed together
_SEAL = b"crc32:"
_LOST_NOTE = "%s is damaged. History will show the pages that it changed as edited outside."


class Store:
    def __init__(
        self, root: Path, journal: Path, history: History, mounts: Mounts | None = None
    ) -> None:
        self.root = root
        self._file = (mounts or Mounts(root)).file
        self.journal = journal
        self.history = history
        self._locked_folder: int | None = None  # its descriptor, while the lock is held
        self._turns = Turns()
        self._put_off = 0

    @contextlib.contextmanager
    def lock(self, wait: float = 120) -> Iterator[bool]:
        """Hold the wiki's write lock, which is taken on the folder itself so that it adds no file.

        Yields whether its last holder died with work unfinished."""
        with (
            self._turns.taken(self.root, wait),
            locked(self.root, wait) as descriptor,
            self.history.git.sharing(descriptor),
        ):
            self.journal.mkdir(parents=True, exist_ok=True)
            # A folder that takes the wiki's place has a lock of its own, but the same journal.
            with locked(self.journal, wait):
                self._locked_folder = descriptor
                try:
                    self._check_same_folder()
                    unfinished = self.interrupted() or len(self.queued()) > self._put_off
                    self._recover()
                    yield unfinished
                finally:
                    if self._put_off and not self.waiting_writers and self.is_same_folder():
                        self.record()
                    self._locked_folder = None

    @property
    def waiting_writers(self) -> int:
        """How many of this process's threads wait for the lock."""
        return len(self._turns.waiting)

    @property
    def is_locked_here(self) -> bool:
        """Whether the thread that asks holds the lock."""
        return self._turns.is_mine

    def put_off_recording(self) -> bool:
        """Leave this change's commit to the last thread that waits for the lock. False if none.

        It is also False once `_GROUP` commits have been put off."""
        if not self.waiting_writers or self._put_off >= _GROUP:
            return False
        self._put_off += 1
        return True

    def interrupted(self) -> bool:
        return (self.journal / "staging").exists() or (self.journal / "applying").exists()

    def queued(self) -> list[Path]:
        """The changes that git does not have yet."""
        return sorted(self.journal.glob("*.done"))

    def leftovers(self) -> list[Path]:
        """Staged files that no journal entry accounts for. Call it under the lock."""
        return [] if self.interrupted() else sorted(self.root.rglob(".lorewell-*-*.tmp"))

    def has_applied(self, change_id: str) -> bool:
        return change_id in self._recent_ids()

    def apply(self, draft: Draft) -> list[str]:
        """Write the draft, under the lock, and return the paths that changed."""
        changes = draft.changes()
        note = draft.note
        if not changes:
            return []
        staging = self.journal / "staging"
        applying = self.journal / "applying"
        self._check_same_folder()
        try:
            _write(staging, _sealed(marshal.dumps((asdict(note), changes, draft.recorded), 4)))
            self._stage(note, changes)
            _empty_drive_caches(self.journal, self.root)
            self._check_unchanged(changes)
            self._check_same_folder()
            staging.replace(applying)
        except BaseException as error:
            self._discard(note, changes, staging)
            if isinstance(error, OSError):
                raise _unsaved(error) from None
            raise
        try:
            self._install(note, changes)
        except OSError as error:
            if not self.is_same_folder():
                raise LorewellError(
                    f"{self.root} went away during the save, which is finished once it is back."
                ) from None
            self._roll_back(note, changes)
            raise _unsaved(error) from None
        try:
            self._finish(note, draft.recorded)
        except OSError as error:  # The pages are saved. The lock's next holder does the rest.
            log.warning("The journal is behind: %s", error)
        return list(changes)

    def record(self) -> bool:
        """Commit the queued changes to git, under the lock. A failure leaves them queued."""
        self._put_off = 0
        try:
            while entries := self.queued()[: 2 * _GROUP]:
                found = {entry: _read(entry) for entry in entries}
                if queue := [change[:2] for change in found.values() if change]:
                    self.history.record(queue)
                for entry, change in found.items():
                    if not change:
                        log.warning(_LOST_NOTE, entry)
                    entry.unlink()
        except (GitError, OSError) as error:
            log.warning("History is behind: %s", error)
            return False
        return True

    def is_same_folder(self) -> bool:
        """Whether the wiki's path still leads to the folder that was locked."""
        try:
            held = self._locked_folder
            return held is None or os.path.samestat(os.fstat(held), self.root.stat())
        except OSError:
            return False

    def _check_same_folder(self) -> None:
        if not self.is_same_folder():
            raise Conflict(f"Nothing was saved: {self.root} has just been replaced. Try again.")

    def _stage(self, note: Note, changes: Changes) -> None:
        origins = {new: old for old, new in note.moves.items()}
        for number, (path, (before, after)) in enumerate(changes.items()):
            file = self._file(path)
            if before is not None and not os.access(file.parent, os.W_OK):
                raise PermissionError(13, "The folder is read-only", str(file.parent))
            if after is None:
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            staged = self._staged(note, number, path)
            _write(staged, after, flush=len(changes) <= _BULK)
            if (origin := self._file(origins.get(path, path))).exists():
                copy_attributes(origin, staged, with_times=path in origins)
        if len(changes) > _BULK:
            os.sync()

    def _check_unchanged(self, changes: Changes) -> None:
        """Raise `Conflict` if a file changed since the draft read it: editors ignore our lock."""
        removed = {path.casefold() for path, (_, after) in changes.items() if after is None}
        for path, (before, _) in changes.items():
            respelled = before is None and path.casefold() in removed
            if self._content(path) != before and not respelled:
                raise Conflict(f"{path} changed while it was being saved. Try again.")

    def _install(self, note: Note, changes: Changes, resumed: bool = False) -> None:
        # Removals go first, for the sake of a rename that only changes letter case.
        for path, (before, after) in changes.items():
            if after is None and self._content(path) == before:
                self._file(path).unlink()
        for number, (path, (before, after)) in enumerate(changes.items()):
            staged = self._staged(note, number, path)
            if after is None or (resumed and not staged.exists()):
                continue
            if resumed and self._content(path) not in (before, after):
                # Edited since the crash: that version stays, and history has ours.
                staged.unlink()
            else:
                staged.replace(self._file(path))
        self._prune(path for path, (_, after) in changes.items() if after is None)
        respell_folders(self.root, note.moves)

    def _roll_back(self, note: Note, changes: Changes) -> None:
        for number, (path, (before, after)) in enumerate(changes.items()):
            if self._content(path) != after:
                continue
            if before is None:
                self._file(path).unlink()
            else:
                staged = self._staged(note, number, path)
                _write(staged, before)
                if after is not None:
                    copy_attributes(self._file(path), staged)
                staged.replace(self._file(path))
        self._discard(note, changes, self.journal / "applying")

    def _discard(self, note: Note, changes: Changes, entry: Path) -> None:
        for number, path in enumerate(changes):
            with contextlib.suppress(OSError):
                self._staged(note, number, path).unlink()
        self._prune(path for path, (before, _) in changes.items() if before is None)
        entry.unlink(missing_ok=True)

    def _finish(self, note: Note, recorded: bool) -> None:
        applying = self.journal / "applying"
        if not recorded:
            applying.unlink()
            return
        with contextlib.suppress(OSError):
            ids = [*self._recent_ids()[-_REMEMBERED_IDS:], note.id]
            _write(self.journal / "ids.new", "\n".join(ids).encode(), flush=False)
            (self.journal / "ids.new").replace(self.journal / "ids")
        applying.replace(self.journal / f"{time.time_ns():020}.done")

    def _recover(self) -> None:
        staging = self.journal / "staging"
        applying = self.journal / "applying"
        if staging.exists():
            if found := _read(staging):
                self._discard(*found[:2], staging)
            else:  # Cut short, so nothing was staged yet.
                staging.unlink()
        if applying.exists():
            if (found := _read(applying)) is None:
                log.warning(_LOST_NOTE, applying)
                applying.unlink()
            elif self._began_here(*found[:2]):
                self._install(*found[:2], resumed=True)
                self._finish(found[0], found[2])

    def _began_here(self, note: Note, changes: Changes) -> bool:
        """Whether an interrupted change was staged in this folder.

        False in a folder that only stands in the wiki's place, as when its drive is away."""
        written = [(n, path) for n, path in enumerate(changes) if changes[path][1] is not None]
        files = (f for n, path in written for f in (self._staged(note, n, path), self._file(path)))
        return not written or any(map(Path.exists, files))

    def _recent_ids(self) -> list[str]:
        file = self.journal / "ids"
        return file.read_text(errors="replace").split() if file.exists() else []

    def _staged(self, note: Note, number: int, path: str) -> Path:
        return self._file(path).with_name(f".lorewell-{note.id}-{number}.tmp")

    def _content(self, path: str) -> bytes | None:
        file = self._file(path)
        return file.read_bytes() if file.is_file() else None

    def _prune(self, paths: Iterator[str]) -> None:
        """Remove the folders that these files leave empty."""
        for folder in {Path(path).parent for path in paths}:
            with contextlib.suppress(OSError):
                for empty in (folder, *folder.parents)[:-1]:
                    if (name := empty.as_posix()) == mount_of(name):
                        break
                    self._file(name).rmdir()


def _write(file: Path, data: bytes, flush: bool = True) -> None:
    with file.open("wb") as stream:
        stream.write(data)
        stream.flush()
        if flush:
            os.fsync(stream.fileno())


def _empty_drive_caches(*folders: Path) -> None:
    """Flush the drives' caches on macOS, where `fsync` does not. Slow, but it covers all files."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", 0):
        for folder in {folder.stat().st_dev: folder for folder in folders}.values():
            descriptor = os.open(folder, os.O_RDONLY)
            with contextlib.suppress(OSError):  # A network share has no such cache.
                fcntl.fcntl(descriptor, full_sync)
            os.close(descriptor)


def _sealed(content: bytes) -> bytes:
    """Append a checksum. Release 0.1.0, which writes none, ignores what follows the content."""
    return content + _SEAL + b"%08x" % zlib.crc32(content)


def _read(entry: Path) -> tuple[Note, Changes, bool] | None:
    """Read a journal entry. None for one that is empty, cut short or garbled."""
    data = entry.read_bytes()
    content, seal, _ = data.rpartition(_SEAL)
    if seal and len(data) - len(content) == len(_sealed(b"")) and _sealed(content) != data:
        return None
    try:
        note, changes, recorded = marshal.loads(data)
        return Note(**note), {path: (old, new) for path, (old, new) in changes.items()}, recorded
    except (EOFError, ValueError, TypeError, AttributeError):
        return None


def _unsaved(error: OSError) -> LorewellError:
    where = f" ({os.path.dirname(error.filename)})" if error.filename else ""
    return LorewellError(f"Nothing was saved: {error.strerror}{where}. Fix that and try again.")
