"""The rules that agents saved or reworded. Each is in use as a note until a person confirms it."""

from lorewell.memory.core import authorship
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.pages.removal import archive_paths
from lorewell.memory.search.reach import superseded
from lorewell.memory.validity import quotations, whose_rule
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.page import Entry


def waiting(memory: Memory) -> list[Entry]:
    """The unconfirmed rules in force that the caller may see, oldest first."""
    if not (rules := quotations.unconfirmed(memory)):
        return []
    retired = superseded(memory) | expired(memory)
    places = ((e, memory.scopes.place(e.path)) for e in rules if e.path not in retired)
    live = (entry for entry, place in places if place.is_filed and memory.can_see_page(entry))
    return sorted(live, key=lambda entry: (entry.updated, entry.path))


def drop(memory: Memory, draft: Draft, path: str) -> None:
    """Discard an agent's rule: restore the user's words if it was theirs, or else archive it."""
    if own := whose_rule.last_users_version(memory, path):
        draft.write(path, own.text)
    elif is_scope_file(path):
        emptied = edits.replace_body(draft.text(path), "")
        draft.write(path, edits.set_fields(emptied, {authorship.UNCONFIRMED: None, "agent": None}))
    else:
        archive_paths(memory, draft, [path])
