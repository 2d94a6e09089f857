"""Keeps a wiki's indexes in step while the service, the app or a server runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.sync.background import Background
from lorewell_indexer.sync.embedder import embed_batch
from lorewell_indexer.sync.watcher import Watcher

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder, Vector


class Follower:
    """`on_change` is called, from any thread, once the index has followed a change."""

    def __init__(self, wiki: Wiki, on_change: Callable[[], None] = lambda: None) -> None:
        self.wiki = wiki
        self.watcher = Watcher(wiki.index, self._changed)
        self.embedder = Background("embedder", self._embed, is_idle=True)
        self._on_change = on_change
        self._model_owner: Caller | None = None

    def start(self) -> None:
        self.wiki.watched = True
        self.wiki.listeners.append(self._changed)
        self.watcher.start()
        self.embedder.start()

    def stop(self) -> None:
        self.wiki.watched = False
        self.wiki.listeners.remove(self._changed)
        self.embedder.stop()
        self.watcher.stop()

    def use_model_of(self, caller: Caller) -> None:
        """No model is loaded until a caller who wants one has come."""
        if not caller.keyword_only:
            self._model_owner = caller
            self._encoder(wait=False)  # Loads it now, and not at the embedder's low priority.
            self.embedder.wake()

    def _changed(self) -> None:
        self.embedder.wake()
        self._on_change()

    def _embed(self) -> int:
        encoder = self._encoder()
        self.wiki.foreground.give_way()
        indexes = (self.wiki.index, *self.wiki.commit_indexes.copy().values())
        counts = (embed_batch(i, encoder, 0, self._until_a_request) for i in indexes if encoder)
        return next(filter(None, counts), 0)

    def _until_a_request(
        self, encode: Callable[[str], "Vector"], texts: Iterable[str]
    ) -> Iterator["Vector"]:
        """It ends the batch and does not pause in it, as the request may need the batch's lock."""
        for text in texts:
            yield encode(text)
            if self.wiki.foreground.requests:
                return

    def _encoder(self, wait: bool = True) -> "Encoder | None":
        try:
            return Memory(self.wiki, self._model_owner).encoder(wait) if self._model_owner else None
        except LorewellError:  # A bad config, which each caller is told of.
            return None
