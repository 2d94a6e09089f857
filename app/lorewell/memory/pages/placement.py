"""Decides where a new page goes, and makes its scope if that does not exist yet."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Literal

from lorewell.memory.core import project_match
from lorewell.memory.core.access import OutsideLimits
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.identity import Identity, is_too_broad
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import type_folder
from lorewell.memory.core.remotes import is_shared_name
from lorewell.memory.core.scopes import (
    FORMAT,
    GLOBAL_FILE,
    PERSONA_FILE,
    PROJECT_FILE,
    Scope,
    scope_name,
)
from lorewell.memory.core.team_pages.checkouts import Team
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import new_page, set_fields
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.paths import fold, parent

ScopeChoice = Literal["", "global", "project", "persona", "team"]


def choose_scope(memory: Memory, draft: Draft, scope: ScopeChoice = "", project: str = "") -> Scope:
    """The scope for a new page. By default the caller's project, within its persona if any."""
    _check_within_limits(memory, scope, project)
    if scope == "team":
        if project:
            raise Invalid("A page is either the team's or in a project. Choose one.")
        return Scope(team_of(memory).mount)
    if scope == "global":
        if project:
            raise Invalid("A page is either global or in a project. Choose one.")
        return ensure_global(memory, draft)
    persona = memory.persona if memory.persona != ALL_PERSONAS else ""
    if scope == "persona" and not persona:
        raise Invalid("No persona is in force. Set LOREWELL_PERSONA, or choose another scope.")
    if scope == "persona" and not project:
        return ensure_persona(memory, draft, persona)
    found = ensure_project(memory, draft, project) if project else own_project(memory, draft)
    if found is None and (scope == "project" or not memory.caller.is_local):
        raise Invalid("There is no current project. Name one, or choose the global scope.")
    chose_shared = scope == "project" or (project and scope != "persona")
    if persona and not (chose_shared and memory.limits.reads_shared):
        own = ensure_persona(memory, draft, persona)
        return (
            Scope(f"{own.folder}/projects/{found.project}", found.project, own.persona)
            if found
            else own
        )
    return found or ensure_global(memory, draft)


def team_of(memory: Memory) -> Team:
    if not memory.caller.is_local:
        raise Invalid("A server has no checkout, so it has no team scope. Choose the project's.")
    if memory.team is None:
        raise Invalid("This folder has no team memory. In a repository, run `lorewell team init`.")
    return memory.team


def folder_for(memory: Memory, scope: Scope, page_type: str) -> str:
    """Where a scope keeps its pages of a type."""
    return f"{team_of(memory).folder if scope.is_team else scope.folder}/{type_folder(page_type)}"


def ensure_global(memory: Memory, draft: Draft) -> Scope:
    return memory.scopes.shared or _made(draft, Scope("global"), GLOBAL_FILE, {"title": "Global"})


def ensure_persona(memory: Memory, draft: Draft, name: str) -> Scope:
    if known := memory.scopes.persona(name):
        return known
    scope = Scope(f"personas/{scope_name(name)}", persona=scope_name(name))
    return _made(draft, scope, PERSONA_FILE, {"title": name})


def ensure_project(memory: Memory, draft: Draft, name: str, **fields: Value) -> Scope:
    """Find a project by name, or make it with these `fields`: remotes, folders, workspace."""
    if known := memory.scopes.project(name):
        return known
    scope = Scope(f"projects/{scope_name(name)}", project=scope_name(name))
    return _made(draft, scope, PROJECT_FILE, {"title": name, **fields})


def own_project(memory: Memory, draft: Draft) -> Scope | None:
    """The caller's project, made if need be. A folder such as the home has none."""
    identity = memory.identity
    known = memory.project
    if memory.caller.project:
        return known or ensure_project(memory, draft, memory.caller.project)
    if identity is None or memory.folder_in_wiki is not None:
        return known
    name = project_match.claimed("project", identity, memory.scopes, memory.wiki.state)
    ties = _ties(identity if name else replace(identity, marker=None))
    if known:
        gains_remote = identity.remote and not known.fields.get("remotes") and not identity.marker
        if ties and (project_match.is_unclaimed(known) or gains_remote):
            draft.write(known.file, set_fields(draft.text(known.file), ties))
        elif has_new_remote(memory):
            part = identity.part if _is_part(known) else ""
            remotes = [*known.fields.each("remotes"), f"{identity.remote}#{part}".rstrip("#")]
            draft.write(known.file, set_fields(draft.text(known.file), {"remotes": remotes}))
        return known
    if identity.marker and (workspace := identity.marker.text("workspace")):
        ties["workspace"] = workspace
    if not name and is_too_broad(identity.folder):
        return None
    return ensure_project(memory, draft, name or _free_name(memory, identity), **ties)


def has_new_remote(memory: Memory) -> bool:
    """Whether the caller's clone keeps its project under a remote that the project lacks."""
    identity = memory.identity
    project = memory.project
    if not (identity and identity.remote and project):
        return False
    listed = [remote.partition("#")[0] for remote in project_match.remotes_of(project)]
    if any(name in listed for name in identity.remotes):
        return False
    return project_match.earlier_project(identity, memory.wiki) == project


def free_path(memory: Memory, draft: Draft, folder: str, name: str) -> str:
    """`folder/name.md`, numbered if that is taken in any letter case."""
    for number in itertools.count(1):
        stem = name if number == 1 else f"{name}-{number}"
        path = f"{folder}/{stem}.md".lstrip("/")
        if not draft.exists(path):
            namesakes = memory.lookup.having(["name"], stem)
            if not any(
                fold(parent(other)) == fold(folder) and draft.exists(other) for other in namesakes
            ):
                return path
    raise AssertionError


def _check_within_limits(memory: Memory, scope: ScopeChoice, project: str) -> None:
    """Refuse a scope beyond a token's limits before any lookup, so no error shows a hidden page."""
    name = project or memory.caller.project
    if memory.caller.is_limited and (
        scope == "global" or (name and not memory.may_see_project(name))
    ):
        raise OutsideLimits


def _is_part(project: Scope) -> bool:
    return any("#" in remote for remote in project.fields.each("remotes"))


def _ties(identity: Identity) -> dict[str, Value]:
    """The header that ties a project to its remote, the same everywhere, or else to its folder."""
    if identity.remote:
        names = dict.fromkeys([identity.remote, *filter(is_shared_name, identity.remotes[-1:])])
        return {"remotes": [f"{name}#{identity.part}".rstrip("#") for name in names]}
    if is_too_broad(identity.folder):
        return {}
    folder = identity.folder / identity.part
    home = Path.home().resolve()
    return {
        "folders": [f"~/{folder.relative_to(home)}" if folder.is_relative_to(home) else str(folder)]
    }


def _free_name(memory: Memory, identity: Identity) -> str:
    owner = (
        identity.remote.split("/")[-2] if "/" in identity.remote else identity.folder.parent.name
    )
    for candidate in project_match.possible_names(identity.name, owner):
        folder = memory.wiki.root / "projects" / candidate
        # A vault's own folder of that name must not turn into a scope.
        if not memory.scopes.project(candidate) and not any(folder.rglob("*.md")):
            return candidate
    raise AssertionError


def _made(draft: Draft, scope: Scope, file: str, fields: dict[str, Value]) -> Scope:
    """Write a scope's file if it is missing. It has no time or host, so two machines agree."""
    path = f"{scope.folder}/{file}"
    if not draft.exists(path):
        draft.write(path, new_page({"format": str(FORMAT), **fields}, ""))
    return Scope(scope.folder, scope.project, scope.persona, path, draft.page(path).fields)
