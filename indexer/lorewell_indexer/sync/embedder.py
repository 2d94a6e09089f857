"""Fills in vectors behind the keyword index."""

from typing import TYPE_CHECKING

from lorewell_indexer.locks import locked
from lorewell_indexer.sync.index import Index

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder
    from lorewell_indexer.sync.meaning import Mapper

BATCH = 48


def embed_batch(
    index: Index, encoder: "Encoder", wait: float, each: "Mapper" = map, size: int = BATCH
) -> int:
    """One batch, under a lock, so that two processes do not embed the same passages."""
    index.home.mkdir(parents=True, exist_ok=True)
    with locked(index.home / "embedding.lock", wait):
        return index.embed(encoder, size, each)
