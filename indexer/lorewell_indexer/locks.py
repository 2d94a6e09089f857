"""Locks between processes and threads, which the system frees when their holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lorewell_indexer.errors import LorewellError


class Busy(LorewellError):
    """Another holder kept the lock for longer than the caller would wait."""


@contextmanager
def locked(path: Path, wait: float = 120) -> Iterator[int]:
    """Hold an exclusive lock on a folder or a lock file, and yield its descriptor."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + wait
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Busy(f"Another process is working on {path}. Try again.") from None
                time.sleep(0.003)
        yield descriptor
    finally:
        os.close(descriptor)
