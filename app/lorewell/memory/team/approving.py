"""Lets a team page count as the user's own, for as long as its text stays the same."""

from collections.abc import Sequence

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.reading import is_waiting
from lorewell.memory.pages.placement import team_of
from lorewell.memory.search import reader, refs
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach
from lorewell_indexer.errors import Conflict, Invalid, Refused
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry, Page, revision_of


def waiting(memory: Memory) -> list[Entry]:
    """List the team's rules, pins and guards here that count only as notes until approved."""
    return list(filter(is_waiting, list_pages(memory, Reach(own=False), order="path")))


def chosen(memory: Memory, pages: Sequence[str]) -> list[Page]:
    """These pages, or all that wait, for a person to read before `approve`."""
    team_of(memory)
    paths = [refs.resolve(memory, ref, team=True) for ref in pages]
    if own := next((path for path in paths if not is_mounted(path)), None):
        raise Invalid(f"{own} is not the team's, so it needs no approval.")
    found = [reader.read(memory, p) for p in paths or (entry.path for entry in waiting(memory))]
    if damaged := next((page for page in found if page.problem), None):
        raise Invalid(f"{damaged.path} cannot be approved: {damaged.problem}.")
    return found


def approve(memory: Memory, pages: Sequence[Page], withdraw: bool = False) -> None:
    """Approve pages, or withdraw approval.

    It holds for the text that was read, in each worktree of the repository.
    """
    if memory.caller.kind != "person":
        raise Refused("Only a person can approve a team's page, with `lorewell team approve`.")
    wiki = memory.wiki
    contents = {page.path: wiki.checkouts.content(page.path)[0] for page in pages}
    if changed := next((p for p in pages if revision_of(contents[p.path]) != p.revision), None):
        raise Conflict(f"Nothing was approved: {changed.path} has just changed. Read it again.")
    for path, data in contents.items():
        wiki.checkouts.set_trust(path, data, "" if withdraw else "approved", durable=True)
    revisions = {page.revision for page in pages}
    mounted = wiki.lookup.revisions(Filter(frozenset(filter(is_mounted, wiki.lookup.folders()))))
    wiki.index.forget([path for path, revision in mounted.items() if revision in revisions])
    wiki.follow_checkout(team_of(memory).mount)
