"""Owns the background work of a wiki. `docs/architecture.md` lists its threads and locks."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from lorewell import tuning
from lorewell.background.schedule import Job, Schedule
from lorewell.memory.core.background_work import BackgroundWork
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.models import encoder_for
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search.contradictions.comparing import compare_a_batch
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.index.background import Activity, Background
from lorewell_indexer.index.watcher import Watcher

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder, Vector

log = logging.getLogger(__name__)
_OVERLOAD = 4  # requests at once
_LONGEST_PAUSE_SECONDS = 0.25
_SETTLE_SECONDS = 0.5


class Runtime(BackgroundWork):
    """Starts and stops the background threads of one wiki.

    `on_change` is called, from any thread, once an index has followed a change. With `chores` it
    also looks for contradictions and runs the timed jobs. The app goes without, as they would slow
    its drawing.
    """

    def __init__(
        self, wiki: Wiki, chores: bool = True, on_change: Callable[[], None] = lambda: None
    ) -> None:
        self.is_running = True
        self.finds_contradictions = chores
        self._wiki = wiki
        self._on_change = on_change
        self._model_owner: Caller | None = None
        self._requests = Activity()
        self._scans = Activity()  # of the watcher, and of the timed jobs
        self.watcher = Watcher(wiki.index, self.note_change, self._scans)
        self.embedder = Background("embedder", self._embed, is_idle=True)
        self.comparer = Background("comparer", self._compare)
        self._schedule = Schedule(wiki, self._scans)
        self._after_hooks = ThreadPoolExecutor(1, "after hooks")
        self._last_queued: Future[None] = self._after_hooks.submit(lambda: None)

    def start(self) -> None:
        self._wiki.background = self
        self.watcher.start()
        self.embedder.start()
        if self.finds_contradictions:
            tuning.limit_heaps(2)
            self._schedule.start(_all_jobs)
            self.comparer.start()

    def stop(self) -> None:
        self._wiki.background = BackgroundWork()
        self._after_hooks.shutdown()
        self._schedule.stop()
        for thread in (self.comparer, self.embedder, self.watcher):
            thread.stop()

    @property
    def is_overloaded(self) -> bool:
        return self._requests.count >= _OVERLOAD

    @property
    def has_work(self) -> bool:
        is_queued = not self._last_queued.done()
        return is_queued or self.embedder.busy or self.comparer.busy or self._schedule.busy

    def serving(self) -> contextlib.AbstractContextManager[None]:
        """Mark a request as running, so that embedding and comparing give way to it."""
        return self._requests.running()

    def note_change(self) -> None:
        self.embedder.wake()
        self.comparer.wake()
        self._schedule.note_change()
        self._on_change()

    def note_caller(self, caller: Caller) -> None:
        """Remember a caller, whose credentials jobs may use.

        No model is loaded until a caller who wants one has come.
        """
        self._schedule.note_caller(caller)
        if not caller.keyword_only:
            self._model_owner = caller
            self._encoder(wait=False)  # Loads it now, and not at the embedder's low priority.
            self.embedder.wake()

    def after_hook(self, work: Callable[[], None]) -> None:
        """Queue the slow part of a hook's work, to be done in order once it has been answered."""
        self._last_queued = self._after_hooks.submit(_logging_failure, work)

    def finish_hooks(self, seconds: float = _SETTLE_SECONDS) -> None:
        """Wait a moment for the work queued by `after_hook`.

        It may hold the last session's handoff.
        """
        wait([self._last_queued], seconds)

    def _embed(self) -> int:
        encoder = self._encoder()
        self._requests.wait_for_quiet(_LONGEST_PAUSE_SECONDS)
        for index in self._wiki.indexes() if encoder else ():
            if encoder and (count := index.embed(encoder, wait=0, each=self._until_a_request)):
                return count
        return 0

    def _until_a_request(
        self, encode: Callable[[str], "Vector"], texts: Iterable[str]
    ) -> Iterator["Vector"]:
        """Encode texts until a request arrives.

        It ends the batch and does not pause in it, as the request may need the batch's lock.
        """
        for text in texts:
            yield encode(text)
            if self._requests.count:
                return

    def _encoder(self, wait: bool = True) -> "Encoder | None":
        if (owner := self._model_owner) is None:
            return None
        try:
            return encoder_for(owner, self._wiki.config, self._wiki.home, wait)
        except LorewellError:  # A bad config, which each caller is told of.
            return None

    def _compare(self) -> bool:
        memory = begin_request(self._wiki, Caller(kind="upkeep", keyword_only=True))
        return compare_a_batch(memory, self._give_way)

    def _give_way(self) -> None:
        """Pause until scans finish, and briefly for requests.

        Beside a thread that computes, a scan waits for the interpreter at each system call.
        """
        self._scans.wait_for_quiet()
        self._requests.wait_for_quiet(_LONGEST_PAUSE_SECONDS)


def _all_jobs() -> list[Job]:
    # Imported late, so that the service answers its first request without them.
    from lorewell.background.jobs import JOBS

    return JOBS


def _logging_failure(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        log.exception("The work after a hook failed")
