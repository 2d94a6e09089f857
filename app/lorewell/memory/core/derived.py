"""Caches values that are computed from the index, until the index changes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lorewell.memory.core.scopes import holds_prompts
from lorewell_indexer.index.index import Index, Version

T = TypeVar("T")


@dataclass(frozen=True)
class _Kept:
    version: Version | None = None
    of_all: dict[object, Any] = field(default_factory=dict)
    of_notes: dict[object, Any] = field(default_factory=dict)


class Derived:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._kept = _Kept()
        self._followed: dict[object, tuple[Version, Any]] = {}

    def __call__(self, key: object, work_out: Callable[[], T], of_notes: bool = False) -> T:
        """Compute a value, and cache it until any page changes.

        One `of_notes` outlasts changes to session pages and automatic handoffs, which come with
        every turn, so it must not depend on those."""
        kept = self._current()
        values = kept.of_notes if of_notes else kept.of_all
        if key not in values:
            values[key] = work_out()
        value: T = values[key]
        return value

    def followed(
        self, key: object, work_out: Callable[[], T], follow: Callable[[T, set[str]], T]
    ) -> T:
        """Cache a value too costly to compute again. `follow` updates it from the changed paths."""
        version = self._index.version()
        kept: tuple[Version | None, Any] = self._followed.get(key, (None, None))
        since = kept[0]
        value: T = kept[1]
        if since != version:
            changed = self._index.changed_since(since) if since else None
            value = work_out() if changed is None else follow(value, changed)
            self._followed[key] = (version, value)
        return value

    def _current(self) -> _Kept:
        kept = self._kept
        version = self._index.version()
        if kept.version != version:
            changed = self._index.changed_since(kept.version) if kept.version else None
            notes_hold = changed is not None and all(map(holds_prompts, changed))
            self._kept = kept = _Kept(version, {}, kept.of_notes if notes_hold else {})
        return kept
