"""Fills in vectors behind the keyword index, at low priority."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from lorewell_indexer.locks import Busy, locked
from lorewell_indexer.sync.index import Index

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder, Vector
    from lorewell_indexer.sync.meaning import Mapper

log = logging.getLogger(__name__)
BATCH = 48
_RETRY_SECONDS = 2.0


def embed_batch(
    index: Index, encoder: "Encoder", wait: float, each: "Mapper" = map, size: int = BATCH
) -> int:
    """One batch, under a lock, so that two processes do not embed the same passages."""
    index.home.mkdir(parents=True, exist_ok=True)
    with locked(index.home / "embedding.lock", wait):
        return index.embed(encoder, size, each)


class Embedder:
    """`encoder` gives the model to use at present, or None."""

    def __init__(self, index: Index, encoder: Callable[[], "Encoder | None"]) -> None:
        self.index = index
        self.busy = False
        self._encoder = encoder
        self._wanted = threading.Event()
        self._stopped = False
        self._foreground = 0
        self._quiet = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="embedder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join(timeout=5)

    @contextlib.contextmanager
    def yielding(self) -> Iterator[None]:
        """Hold back while someone waits for an answer."""
        with self._quiet:
            self._foreground += 1
        try:
            yield
        finally:
            with self._quiet:
                self._foreground -= 1
                self._quiet.notify_all()

    def _between_requests(
        self, encode: Callable[[str], "Vector"], texts: Iterable[str]
    ) -> Iterator["Vector"]:
        for text in texts:
            with self._quiet:
                self._quiet.wait_for(lambda: not self._foreground, timeout=0.25)
            yield encode(text)

    def _run(self) -> None:
        if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        retry = None
        while not self._stopped:
            self._wanted.wait(retry)
            self._wanted.clear()
            self.busy, retry = True, None
            try:
                while not self._stopped and (encoder := self._encoder()):
                    if not embed_batch(self.index, encoder, 0, self._between_requests):
                        break
            except Busy:
                retry = _RETRY_SECONDS
            except Exception:
                log.exception("Embedding stopped")
            self.busy = False
