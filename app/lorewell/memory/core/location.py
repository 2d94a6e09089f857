"""Where a caller stands: its repository, that checkout's team pages, its project and persona."""

import os
from dataclasses import dataclass

from lorewell.memory.core import project_match
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.identity import Identity
from lorewell.memory.core.scopes import Scope
from lorewell.memory.core.team_pages.checkouts import Team
from lorewell.memory.core.team_pages.layout import layout_for
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.wiki.paths import is_under


@dataclass(frozen=True)
class Location:
    """A caller's checkout and team pages. Empty for a token or a background job."""

    identity: Identity | None = None
    team: Team | None = None
    folder_in_wiki: str | None = None  # if it stands in a wiki that is not part of a project


def locate(wiki: Wiki, caller: Caller, followed: set[str]) -> Location:
    """Find the caller's location, and index its team pages unless `followed` has the checkout."""
    if not caller.cwd:
        return Location()
    identity = project_match.working_identity(caller.cwd, wiki)
    team = None
    if caller.reads_team and (layout := layout_for(identity, caller.cwd)):
        mount = wiki.checkouts.mount(layout.top)
        if mount not in followed:
            wiki.follow_checkout(mount)
            followed.add(mount)
        team = Team(mount, wiki.checkouts.apart_from_wiki(layout))
    return Location(identity, team, _folder_in_wiki(wiki, caller, identity))


def project_at(wiki: Wiki, caller: Caller, location: Location) -> Scope | None:
    """The caller's project, by name or by location. None if it has not been made yet."""
    scopes = wiki.scopes
    if caller.project or location.identity is None:
        return scopes.project(caller.project)
    if location.folder_in_wiki is not None:
        scope = scopes.folder_place(location.folder_in_wiki).scope
        return scopes.project(scope.project) if scope else None
    return project_match.project_of(location.identity, wiki)


def persona_at(wiki: Wiki, caller: Caller, location: Location, default: str) -> str:
    """The persona that the caller names, else the one that its marker does, else the default."""
    name = caller.persona
    identity = location.identity
    if not name and identity and identity.marker:
        name = project_match.claimed("persona", identity, wiki.scopes, wiki.state)
    name = name or default
    known = wiki.scopes.persona(name) if name else None
    return known.persona if known else name


def _folder_in_wiki(wiki: Wiki, caller: Caller, identity: Identity) -> str | None:
    cwd = os.path.realpath(caller.cwd)
    if not is_under(cwd, str(wiki.root)) or identity.checkout not in (None, wiki.root):
        return None
    return cwd.removeprefix(str(wiki.root)).lstrip("/")
