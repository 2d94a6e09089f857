"""Finds the known projects near a folder that has none, so that its memory is not just empty."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from lorewell.memory.admin.switches import is_on_in
from lorewell.memory.core.identity import Identity, identify, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.project_match import project_of
from lorewell.memory.core.scopes import Place, Scope
from lorewell.memory.core.wiki import Wiki

_MAX_FOLDERS = 200
_MAX_NAMED = 5


def neighbours(identity: Identity, wiki: Wiki) -> dict[Scope, Path]:
    """The projects whose folders lie around, within or beside this one, the nearest first."""
    found: dict[Scope, Path] = {}
    for folder in _folders_near(identity.folder) if wiki.scopes.projects else ():
        other = identify(str(folder))
        if other.folder != identity.folder and (project := project_of(other, wiki)):
            found.setdefault(project, folder)
    return found


def named(projects: Mapping[Scope, Path], identity: Identity) -> str:
    """List the projects as text, each with the relative path to its folder."""
    ways = [f"{p.project} ({os.path.relpath(at, identity.folder)})" for p, at in projects.items()]
    more = f" and {len(ways) - _MAX_NAMED} more" if len(ways) > _MAX_NAMED else ""
    return ", ".join(ways[:_MAX_NAMED]) + more


def neighbours_notice(memory: Memory) -> str:
    """A line for an agent whose folder has no project, if known projects are near. Else nothing."""
    identity = memory.identity
    if identity is None or memory.project or memory.folder_in_wiki is not None:
        return ""
    near = {
        project: folder
        for project, folder in neighbours(identity, memory.wiki).items()
        if memory.may_see(Place(project)) and is_on_in(memory, project)
    }
    if not near:
        return ""
    return (
        f"This folder has no memory of its own yet. Projects near it do: {named(near, identity)}. "
        "Give memory_search one of them as `project`."
    )


def _folders_near(folder: Path) -> list[Path]:
    """The parent, the children, the siblings, then the grandchildren."""
    children = _subfolders(folder)
    has_neighbours = not is_too_broad(folder)
    near = [folder.parent, *children, *_subfolders(folder.parent)] if has_neighbours else children
    for child in children:
        if len(near) < _MAX_FOLDERS and not os.path.exists(child / ".git"):
            near = near + _subfolders(child)
    return near[:_MAX_FOLDERS]


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            some = itertools.islice(entries, 10 * _MAX_FOLDERS)
            return sorted(Path(e.path) for e in some if e.is_dir() and not e.name.startswith("."))
    except OSError:
        return []
