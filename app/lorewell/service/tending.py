"""The background work of the service and of a server: following, comparing and timed jobs."""

import time

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.follower import Follower
from lorewell.memory.core.heaps import limit_heaps
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search.comparing import compare_a_batch
from lorewell.service.schedule import Schedule
from lorewell_indexer.sync.background import Background

_PAUSE_SECONDS = 0.05


class Tending:
    """Embedding and comparing give way to a request that runs inside `serving`."""

    def __init__(self, wiki: Wiki) -> None:
        limit_heaps(2)
        self._wiki = wiki
        self._schedule = Schedule(wiki)
        self.follower = Follower(wiki, self._changed)
        self.comparer = Background("comparer", self._compare)
        self.serving = wiki.foreground.serving

    @property
    def busy(self) -> bool:
        return self.follower.embedder.busy or self.comparer.busy or self._schedule.busy

    def start(self) -> None:
        self.follower.start()
        self._schedule.start()
        self.comparer.start()

    def note_caller(self, caller: Caller) -> None:
        self.follower.use_model_of(caller)
        self._schedule.note_caller(caller)

    def _changed(self) -> None:
        self._schedule.note_change()
        self.comparer.wake()

    def _compare(self) -> bool:
        memory = Memory(self._wiki, Caller(kind="upkeep", keyword_only=True))
        return compare_a_batch(memory, self._give_way)

    def _give_way(self) -> None:
        """Beside a thread that computes, a scan waits for the interpreter at each system call."""
        while self._schedule.busy or self.follower.watcher.busy:
            time.sleep(_PAUSE_SECONDS)
        self._wiki.foreground.give_way()
