"""Turns what someone calls a page into its path."""

from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import PROMPTS
from lorewell.memory.search.reach import Reach, filter_for, superseded
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.mounts import checked_anywhere, is_mounted
from lorewell_indexer.wiki.paths import checked, fold, is_page, parent, slug, stem

_MAX_REF_CHARS = 2000
_MAX_LISTED = 10
_MAX_SUGGESTED = 3


def resolve(memory: Memory, ref: str, archived: bool = False, team: bool = False) -> str:
    """Find a page's path from a path, id, wikilink, or a unique file name, alias or title.

    Of several, a live page beats an archived one (the reverse with `archived`), and one that the
    caller would be shown beats another project's. A personal page beats the team's (the reverse
    with `team`)."""
    name = _bare(memory, ref)
    found = _candidates(memory, name, archived, team)
    if not found or not all(memory.wiki.file(path).is_file() for path in found):
        memory.wiki.refresh()
        if memory.team:
            memory.wiki.follow_checkout(memory.team.mount)
        found = _candidates(memory, name, archived, team)
    if not found:
        advice = _suggestion(memory, name, archived) or "Search for it to get its path."
        raise NotFound(f"No page goes by {ref!r}. {advice}")
    if len(found) > 1:
        listed = ", ".join(found[:_MAX_LISTED]) + (" and more" if len(found) > _MAX_LISTED else "")
        raise Invalid(f"{ref!r} could mean {listed}. Give the path.")
    return found[0]


def find(memory: Memory, ref: str) -> str | None:
    """As `resolve`, but None for no single page, and without looking at the disk."""
    try:
        found = _candidates(memory, _bare(memory, ref), False)
    except Invalid:
        return None
    return found[0] if len(found) == 1 else None


def inside(memory: Memory, path: str) -> str:
    """A path relative to the wiki, also when it was given in full."""
    if path.startswith("/") and memory.caller.is_local and "\0" not in path:
        full = Path(path).parent.resolve() / Path(path).name
        if full.is_relative_to(memory.wiki.root):
            return checked(full.relative_to(memory.wiki.root).as_posix())
        if (team := memory.team) and full.is_relative_to(team.layout.top):
            return checked_anywhere(team.path(full.relative_to(team.layout.top).as_posix()))
    return checked_anywhere(path) if memory.can_see(path) else checked(path)


def _bare(memory: Memory, ref: str) -> str:
    name = ref.strip().encode(errors="replace").decode()
    if not name or len(name) > _MAX_REF_CHARS:
        raise Invalid("Name a page by its path, id or title.")
    if name.startswith("[[") and name.endswith("]]"):
        name = name[2:-2].partition("|")[0].partition("#")[0]
    if name.lower().endswith((".md", ".mdc")) and (
        name.startswith(("/", "./")) or ".." in name.split("/")
    ):
        return inside(memory, name)
    return name


def _suggestion(memory: Memory, name: str, archived: bool) -> str:
    """Offer the pages within reach whose names hold most of its words. No model is loaded."""
    words = stem(name) if is_page(name) else name
    within = filter_for(memory, Reach(archive=archived, sessions=False))
    matches = memory.wiki.index.search(Query(words, literal=True), within, _MAX_LISTED)
    terms = [term for term in matches.terms if not term.whole]
    near = []
    for match in matches.found:
        entry = match.entry
        held = set(tokens(" ".join([entry.title, stem(entry.path), *entry.fields.aliases])))
        shared = sum(not held.isdisjoint(term.options) for term in terms)
        if shared and 2 * shared >= len(terms):
            near.append(f"{one_line(entry.title, 80)!r} ({entry.path})")
    return f"Did you mean {' or '.join(near[:_MAX_SUGGESTED])}?" if near else ""


def _candidates(memory: Memory, name: str, archived: bool, team: bool = False) -> list[str]:
    lookup = memory.lookup
    scopes = memory.scopes

    def visible(paths: list[str]) -> list[str]:
        places = ((path, scopes.place(path)) for path in paths)
        for_person = memory.caller.kind != "agent"
        return [
            p
            for p, place in places
            if memory.can_see(p) and (for_person or place.special in ("", PROMPTS))
        ]

    whole = [f"_archive/{name}", name] if archived else [name]
    if memory.team:  # Its pages also go by their paths in the repository.
        whole.append(memory.team.path(name))
    for path in whole:
        if visible([path]) and lookup.entry(path):
            return [path]
    resolver = lookup.resolver(scopes.qualifiers)
    if resolver.split_qualifier(name)[0] and (linked := resolver.resolve("", name)):
        return visible([linked])
    ending = "/" + fold(f"{parent(name)}/{stem(name)}").lstrip("/")
    by_file = [
        path
        for path in lookup.having(["name"], stem(name))
        if fold(f"/{parent(path)}/{stem(path)}").endswith(ending)
    ]
    is_words = "/" not in name and any(map(str.isalnum, name))
    matches = [
        visible(lookup.having(["id"], name)),
        visible(list(dict.fromkeys(by_file + lookup.having(["alias", "title"], name)))),
        visible(lookup.having(["name"], slug(stem(name)))) if is_words else [],
    ]
    found = next(filter(None, matches), [])
    if any(map(is_mounted, found)):  # No name in a clone takes the place of a personal page's.
        own = ([path for path in paths if not is_mounted(path)] for paths in matches)
        found = list(dict.fromkeys(found + next(filter(None, own), [])))
    if len(found) > 1:
        near = filter_for(memory, Reach(archive=archived)).folders or frozenset()
        for preferred in (
            lambda path: scopes.place(path).archived == archived,
            lambda path: not scopes.place(path).special,
            lambda path: path not in superseded(memory),
            lambda path: parent(path) in near,
            lambda path: not is_mounted(path),
            lambda path: is_mounted(path) == team,
        ):
            found = [path for path in found if preferred(path)] or found  # type: ignore[no-untyped-call]
    return found
