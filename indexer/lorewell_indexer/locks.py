"""Locks between processes and threads, which the system frees when their holder dies."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lorewell_indexer.errors import LorewellError


class Busy(LorewellError):
    """Another holder kept the lock for longer than the caller would wait."""


@contextmanager
def locked(path: Path, wait: float = 120) -> Iterator[int]:
    """Hold an exclusive lock on a folder or a `.lock` file, and yield its descriptor.

    Only a lock file is made: no file may take the place of a folder that has gone.
    """
    is_file = path.suffix == ".lock" and not path.is_dir()
    flags = os.O_RDWR | os.O_CREAT if is_file else os.O_RDONLY | os.O_DIRECTORY
    descriptor = os.open(path, flags, 0o600)
    deadline = time.monotonic() + wait
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise _busy(path) from None
                time.sleep(0.003)
        yield descriptor
    finally:
        os.close(descriptor)


class Turns:
    """Queues one process's threads for a lock, so that they need not poll and can be counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None
        self.waiting: set[int] = set()

    @property
    def is_mine(self) -> bool:
        """Whether the thread that asks has the turn."""
        return self._holder == threading.get_ident()

    @contextmanager
    def taken(self, path: Path, wait: float) -> Iterator[None]:
        if self.is_mine:
            raise RuntimeError(f"This thread has the lock on {path} already, for another request.")
        self.waiting.add(thread := threading.get_ident())
        try:
            if not self._lock.acquire(timeout=wait):
                raise _busy(path)
        finally:
            self.waiting.remove(thread)
        self._holder = thread
        try:
            yield
        finally:
            self._holder = None
            self._lock.release()


def _busy(path: Path) -> Busy:
    return Busy(f"Another process is working on {path}. Try again.")
