"""What an agent is told when it starts."""

from lorewell.memory.core import Memory
from lorewell.memory.finding import count_pages, list_pages
from lorewell.memory.presenting import entry_text, wrapped
from lorewell.memory.reach import Reach

_CANDIDATES = 100
_LEFT_OUT = "{} more pages were left out. Find them with memory_search."


def briefing(memory: Memory) -> str:
    """Standing guidance, then pinned and recent pages: as many whole entries as fit."""
    reach = Reach(unfiled=False)
    scopes = filter(None, (memory.project, memory.scopes.shared))
    guidance = memory.lookup.entries(scope.file for scope in scopes if memory.can_see(scope.file))
    pages = sorted(list_pages(memory, reach, _CANDIDATES), key=lambda entry: not entry.pinned)
    bodies = memory.lookup.bodies(entry.path for entry in guidance + pages)
    room = memory.config.briefing.max_chars - len(wrapped(_LEFT_OUT)) - 10
    texts, left_out = [], count_pages(memory, reach)
    for entry in [entry for entry in guidance if bodies[entry.path].strip()] + pages:
        text = entry_text(entry, bodies[entry.path])
        if len(text) + 2 <= room:
            texts.append(text)
            room -= len(text) + 2
            left_out -= entry not in guidance
    if left_out:
        texts.append(_LEFT_OUT.format(left_out))
    return wrapped("\n\n".join(texts)) if texts else ""
