"""Runs work that can wait on a thread of its own, in the gaps between requests."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator

from lorewell_indexer.locks import Busy

log = logging.getLogger(__name__)
_RETRY_SECONDS = 2.0


class Activity:
    """Counts work that is under way, so that less urgent work can wait for it."""

    def __init__(self) -> None:
        self.count = 0
        self._quiet = threading.Condition()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with self._quiet:
            self.count += 1
        try:
            yield
        finally:
            with self._quiet:
                self.count -= 1
                self._quiet.notify_all()

    def wait_for_quiet(self, seconds: float | None = None) -> None:
        with self._quiet:
            self._quiet.wait_for(lambda: not self.count, seconds)


class Background:
    """A thread that, once woken, repeats `step` for as long as that finds work.

    `is_idle` gives it the lowest priority. That suits only work that releases the GIL: a thread
    that the system starves would keep the GIL from requests."""

    def __init__(self, name: str, step: Callable[[], object], is_idle: bool = False) -> None:
        self.busy = False
        self._step = step
        self._is_idle = is_idle
        self._wanted = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(timeout=5)

    def _run(self) -> None:
        if self._is_idle and sys.platform == "linux":  # Elsewhere a priority is the process's.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        retry = None
        while not self._stopped:
            self._wanted.wait(retry)
            self._wanted.clear()
            self.busy = True
            retry = None
            try:
                while not self._stopped and self._step():
                    pass
            except Busy:
                retry = _RETRY_SECONDS
            except Exception:
                log.exception("The %s stopped", self._thread.name)
            self.busy = False
