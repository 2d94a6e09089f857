"""Finds or makes the scope that each imported record belongs in."""

import os
from pathlib import Path, PurePath

from lorewell.importers.records import GLOBAL, Home
from lorewell.memory.core import project_match
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.identity import identify, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages import placement
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.paths import slug


def home_of_file(file: Path) -> Home | None:
    """The project of the repository that a file lies in, if it lies in one."""
    checkout = identify(str(file.parent)).checkout
    return Home(folder=str(checkout)) if checkout else None


class Homes:
    """Resolves each record's `Home` to a scope. `chosen` overrides what the source says."""

    def __init__(self, memory: Memory, draft: Draft, chosen: Home | None) -> None:
        self._memory = memory
        self._draft = draft
        self._chosen = chosen
        self._scopes: dict[Home | None, Scope] = {}
        self._remotes: dict[str, str] = {}  # of the projects made in this import

    def scope(self, home: Home | None) -> Scope:
        home = self._chosen or home
        if home not in self._scopes:
            memory = self._memory
            draft = self._draft
            project = self._project(home)
            if memory.persona not in ("", ALL_PERSONAS):
                name = project.project if project else ""
                self._scopes[home] = placement.choose_scope(memory, draft, "persona", name)
            else:
                self._scopes[home] = project or placement.ensure_global(memory, draft)
        return self._scopes[home]

    def _project(self, home: Home | None) -> Scope | None:
        memory = self._memory
        draft = self._draft
        if home is None:
            return placement.own_project(memory, draft)
        if home == GLOBAL:
            return None
        remote = home.remote and normalise_remote(home.remote)
        if os.path.isabs(home.folder) and os.path.isdir(home.folder):
            there = memory.acting(cwd=home.folder, project="")
            identity = there.identity
            if identity and remote in ("", identity.remote):
                if known := there.project:
                    return known
                if is_too_broad(identity.folder) and not home.project:
                    return None
                if not home.project and not identity.remote:
                    return placement.own_project(there, draft)
                remote = identity.remote
        return self._by_name(home, remote)

    def _by_name(self, home: Home, remote: str) -> Scope:
        """Find or create a project by its remote or its name.

        One made with no remote is taken up by the first repository of its name.
        """
        scopes = self._memory.scopes
        for project in scopes.projects if remote else ():
            if remote in project_match.remotes_of(project):
                return project
        name = home.project or remote.rpartition("/")[2] or PurePath(home.folder).name
        name = name if scopes.project(name) else slug(name)
        namesake = scopes.project(name)
        is_taken = namesake and project_match.remotes_of(namesake)
        if remote and (is_taken or self._remotes.setdefault(name, remote) != remote):
            name = slug(" ".join(remote.split("/")[-2:]))
        fields: dict[str, Value] = {
            "remotes": ([remote] if remote else []),
            "workspace": home.workspace,
        }
        return placement.ensure_project(self._memory, self._draft, name, **fields)
