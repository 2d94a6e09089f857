"""Finds the projects that are really one repository, and joins them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from lorewell.memory.admin import lost_folders, projects
from lorewell.memory.core import project_match
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.remotes import is_shared_name, names_of
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages.placement import ensure_project
from lorewell_indexer.index.lookup import Filter


@dataclass(frozen=True)
class Split:
    project: str  # what they become
    parts: list[Scope]
    cause: str


def find_splits(memory: Memory) -> list[Split]:
    return [*_by_aliases(memory), *_by_lost_folders(memory)]


def join(memory: Memory, splits: list[Split]) -> str:
    """Merge the parts of each split project, as one change, and return that change's id."""
    memory = memory.acting(persona=ALL_PERSONAS)
    with memory.change(f"Join the parts of {', '.join(s.project for s in splits)}") as draft:
        memory.wiki.refresh()
        for split in splits:
            target = ensure_project(memory, draft, split.project)
            for part in (part for part in split.parts if part.project != target.project):
                projects.merge_into(memory, draft, part, target)
    return draft.outcome.change


def _by_aliases(memory: Memory) -> Iterator[Split]:
    """Find the projects whose remotes are one, by ssh's or git's aliases.

    For example, `work/acme/shop` may stand for `github.com/acme/shop`."""
    seen: set[str] = set()
    here = [memory.identity.remotes] if memory.identity else []
    written = (r for p in memory.scopes.projects for r in project_match.remotes_of(p))
    aliases = (remote for remote in written if "#" not in remote and not remote.startswith("/"))
    for names in (*here, *(names_of(remote.replace("/", ":", 1)) for remote in aliases)):
        found = project_match.with_remotes(memory.scopes, names)
        if len(found) > 1 and seen.isdisjoint(folders := {project.folder for project in found}):
            seen |= folders
            found.sort(key=lambda p: not any(map(is_shared_name, project_match.remotes_of(p))))
            yield Split(found[0].project, found, f"as their remote is {names[0]}")


def _by_lost_folders(memory: Memory) -> Iterator[Split]:
    """Find the projects that an earlier import made of one repository's deleted worktrees."""
    owners: dict[str, Scope] = {}
    groups = []
    for project in filter(project_match.is_unclaimed, memory.scopes.projects):
        pages = memory.lookup.listing(Filter(frozenset([f"{project.folder}/sessions"])))
        folders = sorted({page.fields.text("folder") for page in pages})
        named = [f for f in folders if project.project == lost_folders.Group([f]).label]
        if not named or len(named) < len(folders) or any(map(os.path.isdir, folders)):
            continue
        groups.append(group := lost_folders.lost(named[0]))
        owners[named[0]] = project
        for page in pages:
            group.note(page.fields.text("branch"), page.fields.each("changed"))
    for group in lost_folders.grouped(memory, groups, (), list(owners.values())) if groups else ():
        parts = [owners[folder] for folder in group.folders]
        if len(parts) > 1 or group.project:
            yield Split(group.label, parts, f"by {' and '.join(sorted(group.reasons))}")
