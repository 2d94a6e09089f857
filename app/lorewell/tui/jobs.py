"""Keeps all reading and writing off the thread that draws."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Container
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from textual.dom import DOMNode
from textual.worker import Worker

from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import LorewellError

T = TypeVar("T")
READS = "reads"
WRITES = "writes"
DRAFTS = "drafts"
TREE = "tree"
SEARCH = "search"
LIST = "list"
PAGE = "page"
log = logging.getLogger(__name__)


class _Lane:
    """A thread that does jobs in order. Unlike a pool's, it does not hold up quitting."""

    def __init__(self, name: str) -> None:
        self.queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self.thread = threading.Thread(target=self._work, name=name, daemon=True)
        self.thread.start()

    def _work(self) -> None:
        while task := self.queue.get():
            future, job = task
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)


class Jobs:
    """Runs jobs in threads, each with a fresh `Memory`. A failure is shown and ends that job."""

    def __init__(self, memory: Callable[[], Memory], complain: Callable[[str], None]) -> None:
        self.faults: list[Exception] = []
        self.progress = 0  # goes up when steps are started, or go on after a job
        self._memory = memory
        self._complain = complain
        self._lanes: dict[str, _Lane] = {}
        self._running: dict[asyncio.Future[Any], tuple[str, float]] = {}  # its lane and start
        self._loads: list[Worker[Any]] = []

    @property
    def busy(self) -> bool:
        return bool(self._running or self._unfinished())

    def submit(self, job: Callable[[Memory], T], lane: str) -> asyncio.Future[T]:
        if lane not in self._lanes:
            self._lanes[lane] = _Lane(lane)
        future: Future[T] = Future()
        self._lanes[lane].queue.put((future, lambda: job(self._memory())))
        return asyncio.wrap_future(future)

    async def run(self, job: Callable[[Memory], T], lane: str = READS) -> T:
        future = self.submit(job, lane)
        self._running[future] = (lane, time.monotonic())
        try:
            return await future
        finally:
            del self._running[future]
            self.progress += 1

    def begun_within(self, seconds: float, lanes: Container[str]) -> list[asyncio.Future[Any]]:
        """Return the unfinished jobs in these lanes that began within the last `seconds`."""
        since = time.monotonic() - seconds
        return [f for f, (lane, start) in self._running.items() if lane in lanes and start > since]

    def load(
        self,
        owner: DOMNode,
        job: Callable[[Memory], T],
        show: Callable[[T], object],
        lane: str,
        delay: float = 0,
    ) -> None:
        """Run a job and show its result, unless the owner asks for a newer one in this lane."""

        async def steps() -> None:
            await asyncio.sleep(delay)
            result = await self.run(job, lane)
            if owner.is_attached:
                show(result)

        worker = owner.run_worker(self._guarded(steps), group=lane, exclusive=True)
        self._loads = [*self._unfinished(), worker]

    def start(self, owner: DOMNode, steps: Callable[[], Awaitable[object]]) -> None:
        """Run steps that wait for jobs and for answers to dialogs."""
        self.progress += 1
        owner.run_worker(self._guarded(steps))

    def close(self) -> None:
        """Stop taking jobs. A change that has begun is finished."""
        for lane in self._lanes.values():
            lane.queue.put(None)
        if WRITES in self._lanes:
            self._lanes[WRITES].thread.join()

    def _unfinished(self) -> list[Worker[Any]]:
        return [load for load in self._loads if not (load.is_finished or load.is_cancelled)]

    def _guarded(self, steps: Callable[[], Awaitable[object]]) -> Callable[[], Awaitable[None]]:
        async def guarded() -> None:
            try:
                await steps()
            except (LorewellError, OSError) as error:
                self._complain(str(error))
            except Exception as error:
                log.exception("A job in the app failed")
                self.faults.append(error)
                self._complain(f"Lorewell hit a fault: {error!r}. Please report it, with the log.")

        return guarded
