"""The scope and the page that were in view when the app was last left."""

import zlib

from lorewell.memory.core.memory import Memory
from lorewell.tui.library.results import FIRST_ROWS, Found, find
from lorewell.tui.library.scope_tree import ALL, Trail

_KEY = "tui.view"


def mark(path: str) -> int:
    """A stand-in for the path, which must not outlive a page that is erased."""
    return zlib.crc32(path.encode())


def remember(memory: Memory, trail: Trail, path: str) -> None:
    memory.wiki.state.set(_KEY, {"scope": trail, "page": mark(path)})


def restore(memory: Memory) -> tuple[Trail, int, Found]:
    """The scope, the page's mark, and the scope's recent pages."""
    view = memory.wiki.state.get(_KEY, {})
    trail = tuple(view.get("scope", ALL))
    found = find(memory, "", trail, FIRST_ROWS)
    if not found.rows and trail != ALL:
        trail, found = ALL, find(memory, "", ALL, FIRST_ROWS)
    return trail, view.get("page", 0), found
