"""The pages that Lorewell learned by itself, which a person has yet to keep or drop."""

from lorewell.memory.core import authorship
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import type_folder
from lorewell.memory.core.scopes import PROPOSALS
from lorewell.memory.pages.page_moves import apply_moves
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.removal import archive_paths
from lorewell.memory.pages.updates import set_header
from lorewell.memory.validity.tiers import fixed_end
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.fields import TRUE_WORDS
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import parent, slug

PROVISIONAL = "provisional"
DROPPED = "dropped"
FOLDER = "learned"


def waiting(memory: Memory) -> list[Entry]:
    """The learned pages that the caller may see and that have not faded, oldest first."""
    entries = memory.lookup.entries(memory.lookup.having([PROVISIONAL], *TRUE_WORDS))
    places = ((entry, memory.scopes.place(entry.path)) for entry in entries)
    live = (e for e, place in places if memory.can_see_page(e) and not place.archived)
    return sorted((e for e in live if not has_faded(e, memory.now())), key=lambda e: e.created)


def has_faded(entry: Entry, now: float) -> bool:
    end = fixed_end(entry)
    return end is not None and end < now


def keep(memory: Memory, draft: Draft, path: str) -> None:
    """Make a learned page an ordinary one, filed with its type. From here on it syncs."""
    set_header(draft, path, {PROVISIONAL: None, "expires": None})
    authorship.confirm(draft, path)
    scope = memory.scopes.place(path).scope
    if scope and parent(path) in (f"{scope.folder}/{FOLDER}", f"{scope.folder}/{PROPOSALS}"):
        page = draft.page(path)
        folder = f"{scope.folder}/{type_folder(page.type)}"
        apply_moves(memory, draft, {path: free_path(memory, draft, folder, slug(page.title))})


def drop(memory: Memory, draft: Draft, path: str) -> None:
    """Archive a learned page, marked so that it is not learned again."""
    set_header(draft, path, {DROPPED: "true"})
    archive_paths(memory, draft, [path])
