"""Watches a folder and keeps its index up to date. File events only say where to look."""

import contextlib
import logging
import os
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path

from lorewell_indexer.errors import LorewellError
from lorewell_indexer.index.background import Activity
from lorewell_indexer.index.index import Index
from lorewell_indexer.wiki.paths import fold, is_ignored

log = logging.getLogger(__name__)
_STEP_MS = 60  # watchfiles wakes this often even when idle, and a save waits one or two steps
_DEBOUNCE_MS = 200
_TICK_MS = 1000
# Rescans catch what sends no event, such as a link's outside target. Each is followed by a
# rest this many times as long as it took.
_WATCHED_REST = 1000
_SHARED_REST = 100
_POLLED_REST = 20
_MIN_WATCHED_SECONDS = 30.0
_MIN_SHARED_SECONDS = 3.0
_MIN_POLLED_SECONDS = 0.5
_MOUNTS = Path("/proc/self/mounts")
# Disks that another system writes to, which sends no event here. WSL's /mnt/c is 9p or drvfs.
_SHARED_DISK = re.compile(r"9p|drvfs|virtiofs|vboxsf|cifs|smb3|nfs4?|fuse\..+")


class Watcher:
    """A thread that refreshes the index when files change, and then calls `on_change`."""

    def __init__(
        self, index: Index, on_change: Callable[[], None], scans: Activity | None = None
    ) -> None:
        self.index = index
        self.state = "starting"
        self._scans = scans or Activity()
        self.ready = threading.Event()
        self._on_change = on_change
        self._stop = threading.Event()
        self._version: object = None
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(timeout=5)

    def _run(self) -> None:
        self._refresh(None)
        self.ready.set()
        while not self._stop.is_set():
            try:
                if self.index.root.is_dir():
                    self._watch()
            except (OSError, RuntimeError) as error:
                if self.index.root.is_dir():
                    self.state = f"polling, as the folder cannot be watched: {error}"
                    log.warning("Now %s", self.state)
                    self._poll()
            self._stop.wait(0.2)

    def _watch(self) -> None:
        """Refresh on file events. Return if the folder is replaced, as no more would then come."""
        import watchfiles

        root = self.index.root
        inode = root.stat().st_ino
        rescan_at = 0.0
        folders: set[str] = set()
        state = "watching"
        least = _MIN_WATCHED_SECONDS
        rest = _WATCHED_REST
        if _SHARED_DISK.fullmatch(disk := _disk_type(root)):
            state = f"watching, and polling for changes from beyond this {disk} mount"
            least = _MIN_SHARED_SECONDS
            rest = _SHARED_REST
        for events in watchfiles.watch(
            root,
            watch_filter=None,
            step=_STEP_MS,
            debounce=_DEBOUNCE_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            raise_interrupt=False,
            ignore_permission_denied=True,
            force_polling=False,  # Left to itself, it polls every disk under WSL.
        ):
            self.state = state
            paths = {_inside(root, path) for _, path in events}
            if "." in paths or root.stat().st_ino != inode:
                self._refresh(None)
                return
            paths = {path for path in paths if not any(map(is_ignored, path.split("/")))}
            if time.monotonic() >= rescan_at:
                self._refresh(None)
                rescan_at = time.monotonic() + max(least, rest * self.index.scan_seconds)
            elif paths or folders:
                self._refresh(paths | folders)
            # Files can land in a new folder before it is watched, so it gets a second look.
            folders = {path for path in paths if (root / path).is_dir()}

    def _poll(self) -> None:
        while not self._stop.wait(max(_MIN_POLLED_SECONDS, _POLLED_REST * self.index.scan_seconds)):
            self._refresh(None)

    def _refresh(self, paths: set[str] | None) -> None:
        try:
            with self._scans.running():
                self.index.refresh(paths)
            # Another process may have indexed the change first.
            if (version := self.index.version()) != self._version:
                self._version = version
                self._on_change()
        except LorewellError as error:
            log.warning("The index is behind: %s", error)
        except Exception:
            log.exception("The index could not follow a change")


def _disk_type(folder: Path) -> str:
    """The type of the file system that holds a folder, or "" if Linux does not list it."""
    types = {}
    with contextlib.suppress(OSError):
        for line in os.fsdecode(_MOUNTS.read_bytes()).splitlines():
            _, point, kind, *_ = line.split(" ")
            types[Path(point.replace("\\040", " "))] = kind
    real = folder.resolve()
    return next((types[point] for point in (real, *real.parents) if point in types), "")


def _inside(root: Path, path: str) -> str:
    """An event's path relative to the root, ignoring the root's letter case.

    A Mac reports a path as its disk spells it, in whatever case the wiki's was typed."""
    parts = Path(path).parts
    depth = len(root.parts)
    if fold(str(Path(*parts[:depth]))) == fold(str(root)):
        return "/".join(parts[depth:]) or "."
    return os.path.relpath(path, root)
