"""Archives, restores, deletes and forgets pages."""

import fnmatch
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, is_scope_file
from lorewell.memory.pages.page_moves import Plan, apply_moves
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.updates import checked_page
from lorewell.memory.search import refs
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.times import stamp_of
from lorewell.memory.validity import tiers
from lorewell.memory.validity.tiers import TIERS
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold, parent, stem


@dataclass(frozen=True)
class Archived:
    entry: Entry
    since: float
    bytes: int


@dataclass(frozen=True)
class ArchiveStatistics:
    pages: int
    bytes: int
    by_scope: dict[str, int]
    by_type: dict[str, int]


def archive(memory: Memory, pages: Sequence[str], reason: str = "", revision: str = "") -> Plan:
    with memory.change(_summary("Archive", pages), reason=reason) as draft:
        paths = _resolved(memory, pages)
        if revision:
            checked_page(draft, paths[0], revision)
        return archive_paths(memory, draft, paths)


def archive_paths(memory: Memory, draft: Draft, paths: Sequence[str]) -> Plan:
    moves = {}
    for path in paths:
        if is_mounted(path):
            raise Invalid(
                f"{path} is the team's, which has no archive. The user can delete it, "
                "or take it out with `lorewell team unshare`."
            )
        if memory.scopes.place(path).archived:
            raise Invalid(f"{path} is already in the archive. Restore or delete it.")
        target = f"{ARCHIVE}/{path}"
        taken = draft.exists(target)
        moves[path] = free_path(memory, draft, parent(target), stem(path)) if taken else target
    return apply_moves(memory, draft, moves)


def restore(memory: Memory, pages: Sequence[str]) -> Plan:
    """Move pages back from the archive, with no expiry to send them straight back."""
    with memory.change(_summary("Restore", pages)) as draft:
        paths = [refs.resolve(memory, ref, archived=True) for ref in pages]
        for path in paths:
            place = memory.scopes.place(path)
            if not place.archived:
                raise Invalid(f"{path} is not in the archive. `lorewell archive` lists what is.")
            if place.scope:
                renew(memory, draft, path)
        return apply_moves(memory, draft, {p: p.removeprefix(f"{ARCHIVE}/") for p in paths})


def delete(memory: Memory, pages: Sequence[str], reason: str = "") -> dict[str, str]:
    """Delete pages, which history keeps. One that git does not hold is archived instead.

    Returns each path with its place in the archive, or with nothing if it is gone."""
    with memory.change(_summary("Delete", pages), reason=reason) as draft:
        paths = _resolved(memory, pages)
        scopes = memory.scopes
        git_rules = memory.wiki.git_rules()
        local = [p for p in paths if git_rules.is_local_file(p) and not scopes.place(p).archived]
        kept = archive_paths(memory, draft, [p for p in local if not is_mounted(p)]).moves
        for path in paths:
            draft.put(path, None)
        return {path: kept.get(path, "") for path in paths}


def to_forget(memory: Memory, pattern: str = "", project: str = "", tier: str = "") -> list[Entry]:
    """The filed pages that meet every condition given.

    A pattern is text to find in the title, path or body, or a glob on the title or path.
    """
    if not (pattern.strip() or project or tier):
        raise Invalid("Say what to forget: a pattern, a project or a tier.")
    if tier and tier not in TIERS:
        raise Invalid(f"A tier is one of {', '.join(TIERS)}, not {tier!r}.")
    reach = Reach(
        all=True,
        project=project,
        shared=not project,
        unfiled=False,
        team=False,
        include_expired=True,
        include_superseded=True,
    )
    entries = list_pages(memory, reach, order="path")
    entries = [e for e in entries if not tier or (e.fields.word("tier") or "long") == tier]
    if not pattern:
        return entries
    wanted = fold(pattern)
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    return [
        entry
        for entry in entries
        if wanted in fold(f"{entry.title}\n{entry.path}\n{bodies.get(entry.path, '')}")
        or any(fnmatch.fnmatchcase(fold(name), wanted) for name in (entry.title, entry.path))
    ]


def archived(memory: Memory, project: str = "") -> list[Archived]:
    """The archived pages, most lately archived first."""
    reach = Reach(all=True, archive=True, project=project, shared=not project, unfiled=not project)
    found = []
    for entry in list_pages(memory, reach):
        seen = (memory.wiki.root / entry.path).stat()
        found.append(Archived(entry, seen.st_ctime, seen.st_size))  # A move sets ctime.
    return sorted(found, key=lambda item: -item.since)


def archive_statistics(memory: Memory) -> ArchiveStatistics:
    items = archived(memory)
    scopes = (memory.scopes.place(item.entry.path).scope for item in items)
    return ArchiveStatistics(
        len(items),
        sum(item.bytes for item in items),
        dict(Counter(scope.label if scope else "unfiled" for scope in scopes).most_common()),
        dict(Counter(item.entry.type for item in items).most_common()),
    )


def purge_archive(memory: Memory, older_than: float = 0, dry_run: bool = False) -> list[str]:
    """Delete what has been in the archive for at least this many seconds."""
    cutoff = memory.now() - older_than
    paths = [item.entry.path for item in archived(memory) if not older_than or item.since <= cutoff]
    if paths and not dry_run:
        with memory.change(f"Purge {len(paths)} archived pages") as draft:
            for path in paths:
                draft.put(path, None)
    return paths


def _resolved(memory: Memory, pages: Sequence[str]) -> list[str]:
    paths = list(dict.fromkeys(refs.resolve(memory, ref) for ref in pages))
    if scope_file := next(filter(is_scope_file, paths), None):
        raise Invalid(
            f"{scope_file} makes its folder a scope, so it stays. Empty its body instead."
        )
    return paths


def _summary(verb: str, pages: Sequence[str]) -> str:
    return f"{verb} {pages[0] if len(pages) == 1 else f'{len(pages)} pages'}"


def renew(memory: Memory, draft: Draft, path: str) -> None:
    """Clear the expiry of a page that comes back from the archive, and give it a whole lifetime."""
    if (entry := memory.lookup.entry(path)) is None or entry.problem:
        return
    rules = memory.config.lifetime
    life = tiers.life_of(tiers.written_tier(entry), rules)
    if entry.type == "session":
        life = min(life, tiers.life_of("session", rules))
    kept = {} if life == tiers.NEVER else {"kept_until": stamp_of(memory.now() + life)}
    draft.write(path, set_fields(draft.text(path), {"expires": None, **kept}))
