"""Embeds or rebuilds a wiki's indexes, and lists the files that could not be indexed."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lorewell.memory.core.identity import MARKER
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.files import list_pages
from lorewell_indexer.index.index import EMBEDDING_BATCH, Progress
from lorewell_indexer.search.models import NO_RUNTIME, has_runtime
from lorewell_indexer.wiki.mounts import is_mounted

_MAX_THREADS = 8


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


def file_problems(memory: Memory) -> list[Problem]:
    found = {path: why for path, why in memory.lookup.problems().items() if not is_mounted(path)}
    for path in memory.wiki.index.folder.misnamed:
        found[path.encode(errors="replace").decode()] = "its name is not UTF-8; rename it"
    for folder in memory.wiki.index.folder.closed:
        found[folder or "./"] = "the folder cannot be read, so its pages are not searched or synced"
    own = [Problem(path, found[path]) for path in sorted(found) if memory.can_see(path)]
    return own + team_problems(memory)


def team_problems(memory: Memory) -> list[Problem]:
    """What is wrong with the checkout's marker, and the team's files that are not read."""
    if (team := memory.team) is None:
        return []
    found = {team.path(path): why for path, why in list_pages(team.layout).left_out.items()}
    found |= {p: why for p, why in memory.lookup.problems().items() if p.startswith(team.path(""))}
    marker = [Problem(team.path(MARKER), why) for why in team.layout.problems]
    return marker + [Problem(path, found[path]) for path in sorted(found)]


def embed_all(memory: Memory, progress: Progress | None = None) -> bool:
    """Give every passage a vector. False if there is no model to do it with."""
    encoder = memory.encoder()
    if encoder is None:
        return False
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:  # The model runs without the interpreter's lock.
        for index in memory.wiki.indexes():
            while index.embed(encoder, 600, pool.map, threads * EMBEDDING_BATCH):
                if progress:
                    progress(*index.embedded(encoder))
    return True


def search_mode(memory: Memory) -> tuple[str, str]:
    """The search mode, keyword or hybrid, and the reason or model name. It loads no model."""
    if memory.keyword_only:
        return "keyword", "as asked"
    if not has_runtime():
        return "keyword", NO_RUNTIME
    if not (model := memory.model).present():
        return "keyword", "no model; `lorewell model fetch` adds search by meaning"
    if damaged := model.damaged():
        return "keyword", f"{damaged[0]} is damaged; run `lorewell model fetch`"
    return "hybrid", model.spec.name


def rebuild(memory: Memory, progress: Progress | None = None) -> None:
    """Rebuild the index. The vectors are dropped too, if there is a model to make them again."""
    memory.wiki.index.rebuild(progress)
    if not memory.keyword_only and memory.model.present():
        memory.wiki.index.drop_vectors()


def is_indexed(memory: Memory) -> bool:
    """Whether the whole wiki has been read. Asking does not start that."""
    return memory.wiki.index.is_complete()


def is_index_temporary(memory: Memory) -> bool:
    """Whether each process builds its own index, as the usual folder cannot be written."""
    return not memory.wiki.index.home.is_relative_to(memory.wiki.home)


def closed_folders(memory: Memory) -> list[str]:
    """The wiki's folders that cannot be read."""
    return memory.wiki.index.folder.closed


def vector_progress(memory: Memory) -> tuple[int, int] | None:
    """How many passages have a vector, and how many there are. None with no model loaded."""
    encoder = memory.encoder(wait=False)
    return memory.wiki.index.embedded(encoder) if encoder else None
