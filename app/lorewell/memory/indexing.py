"""Finishes a wiki's indexes, and names the files that they could not take."""

from dataclasses import dataclass

from lorewell.memory.core import Memory
from lorewell_indexer.sync.embedder import embed_batch
from lorewell_indexer.sync.index import Progress


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


def file_problems(memory: Memory) -> list[Problem]:
    found = memory.lookup.problems()
    for path in memory.wiki.index.misnamed:
        found[path.encode(errors="replace").decode()] = "its name is not UTF-8; rename it"
    return [Problem(path, found[path]) for path in sorted(found) if memory.can_see(path)]


def embed_all(memory: Memory, progress: Progress | None = None) -> bool:
    """Give every passage a vector. False if there is no model to do it with."""
    index, encoder = memory.wiki.index, memory.encoder()
    if encoder is None:
        return False
    while embed_batch(index, encoder, wait=600):
        if progress:
            progress(*index.embedded(encoder))
    return True
