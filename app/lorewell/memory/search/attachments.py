"""The files of a wiki that are not pages, which the index does not hold."""

import time
from collections import defaultdict
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell_indexer.index.folder import walk
from lorewell_indexer.wiki.ignoring import listed_rules
from lorewell_indexer.wiki.paths import fold, is_indexed, stem
from lorewell_indexer.wiki.resolver import Resolver

_MIN_KEPT_SECONDS = 2
_KEPT_PER_SECOND_TAKEN = 50  # so that a huge wiki is listed less often


class _Listing:
    def __init__(self) -> None:
        self.by_name: dict[str, list[str]] = {}
        self.lapses = 0.0

    def current(self, root: Path, ignore: list[str]) -> dict[str, list[str]]:
        if (started := time.monotonic()) >= self.lapses:
            by_name = defaultdict(list)
            for path, _ in walk(
                root, pages_only=False, ignored=listed_rules(ignore) if ignore else None
            ):
                if not is_indexed(path):
                    by_name[fold(stem(path))].append(path)
            taken = time.monotonic() - started
            self.by_name = by_name
            self.lapses = started + max(_MIN_KEPT_SECONDS, taken * _KEPT_PER_SECOND_TAKEN)
        return self.by_name


def resolver(memory: Memory) -> Resolver:
    """Resolves links among the attachments that the caller may see."""
    wiki = memory.wiki

    def named(name: str) -> list[str]:
        listing = wiki.derived("attachments", _Listing).current(wiki.root, wiki.ignored)
        places = ((path, memory.scopes.place(path)) for path in listing.get(name, ()))
        return [path for path, place in places if memory.can_see(path) and not place.special]

    return Resolver(named, lambda _: [], memory.scopes.qualifiers)
