"""Reads a page, and the links from and to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.private_sections import without_sections
from lorewell.memory.core.scopes import Place
from lorewell.memory.core.team_pages.reading import is_trusted
from lorewell.memory.search import refs
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.links import names_asked, names_of
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry, Page, parse_page, read_bytes
from lorewell_indexer.wiki.private import PRIVATE
from lorewell_indexer.wiki.resolver import Resolver


@dataclass(frozen=True)
class Shown:
    page: Page
    place: Place
    links: list[str]
    backlinks: list[str]
    cautions: Sequence[str] = ()  # given by `retrieval.read`


def show(memory: Memory, ref: str) -> Shown:
    page = read(memory, ref)
    if page.problem and not page.text:
        raise Invalid(f"{page.path} cannot be read: {page.problem}.")
    place = memory.scopes.place(page.path)
    outgoing = links(memory, [page.path]).get(page.path, [])
    return Shown(page, place, outgoing, backlinks(memory, page))


def read(memory: Memory, ref: str) -> Page:
    """Read a page as it is now: from the open draft, if that holds it, or else from the disk."""
    if (draft := memory.draft) and draft.after.get(ref) is not None:
        return _as_seen(memory, draft.page(ref))
    path = refs.resolve(memory, ref)
    file = memory.wiki.file(path)
    try:
        if is_mounted(path):
            page = memory.wiki.checkouts.read(path)
        else:
            page = parse_page(path, read_bytes(file), file.stat().st_mtime, memory.wiki.root)
    except FileNotFoundError:
        raise NotFound(f"{path} no longer exists. Search for it again.") from None
    known = memory.lookup.entry(path)
    if known is None or known.revision != page.revision:
        memory.wiki.index.refresh([path])
    return _as_seen(memory, page)


def _as_seen(memory: Memory, page: Page) -> Page:
    return page if memory.audience.is_owner else without_sections(page)


def _is_seen(memory: Memory, link_key: str) -> bool:
    return link_key != PRIVATE or memory.audience.is_owner


def resolver(memory: Memory) -> Resolver:
    """Resolves links among the pages that the caller may see."""
    everything = memory.lookup.resolver(memory.scopes.qualifiers)
    scopes = memory.scopes

    def visible(paths: list[str]) -> list[str]:
        return [path for path in paths if memory.can_see(path) and not scopes.place(path).special]

    return Resolver(
        lambda name: visible(everything.named(name)),
        lambda name: visible(everything.also_named(name)),
        everything.qualifiers,
        lambda path: reaches_wiki(memory, path),
    )


def reaches_wiki(memory: Memory, path: str) -> bool:
    """Whether a team page's links may lead to personal pages: only if the user trusts its text."""
    return any(map(is_trusted, memory.lookup.entries([path])))


def links(memory: Memory, paths: Iterable[str]) -> dict[str, list[str]]:
    """The existing pages that each of these links to, in order."""
    resolve = resolver(memory).resolve
    found = {}
    for path, written in memory.lookup.link_targets(paths).items():
        targets = (resolve(path, t, wiki) for t, wiki, key in written if _is_seen(memory, key))
        found[path] = list(dict.fromkeys(t for t in targets if t and t != path))
    return found


def backlinks(memory: Memory, entry: Entry) -> list[str]:
    scopes = memory.scopes
    places = ((path, scopes.place(path)) for path in memory.lookup.mentioning([entry]))
    sources = [
        p for p, place in places if memory.can_see(p) and not (place.special or place.archived)
    ]
    resolve = resolver(memory).resolve
    names = names_of(entry)
    # A source may have thousands of other links, which need not be resolved.
    return sorted(
        path
        for path, written in memory.lookup.link_targets(set(sources) - {entry.path}).items()
        if any(
            resolve(path, target, wiki) == entry.path
            for target, wiki, key in written
            if _is_seen(memory, key) and not names.isdisjoint(names_asked(target))
        )
    )
