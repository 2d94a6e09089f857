"""Only a person sets, changes or ends a guard. An agent's change that would do so waits."""

from collections.abc import Callable

from lorewell.memory.core import authorship
from lorewell.memory.core.scopes import ARCHIVE, PROPOSALS, is_scope_file
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import is_page, is_under, parent

# What decides whether a guard holds, beside its place and its tags.
_KEYS = ("commands", "files", "expires", "status", "superseded_by", "tier", "pinned", "kept_until")
WITHHELD_TAG = "do-not-answer-from"
# Given a page's path and a link in it, whether that leads to a guard.
LeadsToGuard = Callable[[str, str, bool], bool]


def are_changed(draft: Draft, leads_to_guard: LeadsToGuard) -> bool:
    origins = {new: old for old, new in draft.note.moves.items()}
    for path, (_, after) in draft.changes().items():
        if is_page(path) and (after is not None or path not in draft.note.moves):
            old_path = origins.get(path, path)
            before = draft.before.get(old_path)
            if differ((old_path, before), (path, after), leads_to_guard):
                return True
    return False


def differ(
    old: tuple[str, bytes | None], new: tuple[str, bytes | None], leads_to_guard: LeadsToGuard
) -> bool:
    """Whether going from one path and content to another makes a difference to any guard."""
    if _force(*old) != _force(*new):
        return True
    claims = _replaced(new[1]) - _replaced(old[1])
    return any(leads_to_guard(new[0], *link) for link in claims)


def _force(path: str, data: bytes | None) -> object:
    """Everything that decides whether and where a guard applies. None if the page is no guard."""
    is_in_force = not is_under(path, ARCHIVE) and PROPOSALS not in path.split("/")
    if not data or not is_in_force or b"guard" not in data.lower() or is_scope_file(path):
        return None
    page = parse_page(path, data)
    if not page.fields.flag("guard"):
        return None
    values = [page.fields.each(key) for key in _KEYS]
    is_withheld = WITHHELD_TAG in page.text.lower()  # A tag may also stand in the body.
    return parent(path), authorship.digest(page, page.body), values, is_withheld


def _replaced(data: bytes | None) -> set[tuple[str, bool]]:
    if not data or b"supersedes" not in data.lower():
        return set()
    links = find_links(data.decode(errors="replace"))
    return {(link.target, link.wiki) for link in links if link.key == "supersedes"}
