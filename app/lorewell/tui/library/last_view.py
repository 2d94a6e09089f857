"""The scope, the page and the form of the list, as they were when the app was last left."""

import zlib
from dataclasses import dataclass, replace

from lorewell.memory.admin import wikis
from lorewell.memory.core.memory import Memory
from lorewell.tui.library.results import FIRST_ROWS, ORDERS, Found, find
from lorewell.tui.library.scope_tree import ALL, Trail


@dataclass(frozen=True)
class LastView:
    scope: Trail = ALL
    page: int = 0  # its mark
    order: str = "recent"
    compact: bool = False


def mark(path: str) -> int:
    """Hash a path to store in its place, as the path must not outlive an erased page."""
    return zlib.crc32(path.encode())


def _project(memory: Memory) -> int:
    return mark(memory.project.project) if memory.project else 0


def remember(memory: Memory, view: LastView) -> None:
    wikis.keep_view(memory, vars(view) | {"project": _project(memory)})


def restore(memory: Memory) -> tuple[LastView, Found]:
    """Load the last view and its first pages."""
    stored = wikis.last_view(memory)
    order = stored["order"] if stored.get("order") in ORDERS else "recent"
    if stored.get("project", 0) != _project(memory):  # Each project opens on its own memory.
        stored = stored | {"scope": ALL, "page": 0}
    scope = tuple(stored.get("scope", ALL))
    view = LastView(scope, stored.get("page", 0), order, bool(stored.get("compact")))
    limit = FIRST_ROWS * (3 if view.compact else 1)
    found = find(memory, "", scope, limit, order)
    if not found.rows and scope != ALL:
        view = replace(view, scope=ALL)
        found = find(memory, "", ALL, limit, order)
    return view, found
