"""Matches a folder's identity to a project, and decides which of a marker's claims count."""

from lorewell.memory.core.identity import Identity, is_too_broad, normalise_remote
from lorewell.memory.core.scopes import Scope, Scopes
from lorewell.memory.core.state import State
from lorewell_indexer.wiki.paths import slug


def remotes_of(project: Scope) -> list[str]:
    return [normalise_remote(remote) for remote in project.fields.each("remotes")]


def is_unclaimed(project: Scope) -> bool:
    """Made by name, and not yet tied to any repository or folder."""
    return not project.fields.get("remotes") and not project.fields.get("folders")


def waiting_claims(identity: Identity, scopes: Scopes, state: State) -> dict[str, str]:
    """What the marker claims that counts only once the user has approved it."""
    if (marker := identity.marker) is None:
        return {}
    claims = {"persona": marker.text("persona")} if marker.text("persona") else {}
    project = scopes.project(marker.text("project"))
    # A project that is part of a repository has the remote `host/path#subfolder`.
    remotes = [remote.partition("#")[0] for remote in remotes_of(project)] if project else []
    if remotes and identity.remote not in remotes:
        claims["project"] = marker.text("project")
    approved = state.get(f"marker:{marker.file}", {}) if claims else {}
    return {key: value for key, value in claims.items() if approved.get(key) != value}


def approve_claims(identity: Identity, scopes: Scopes, state: State) -> dict[str, str]:
    if (claims := waiting_claims(identity, scopes, state)) and identity.marker:
        key = f"marker:{identity.marker.file}"
        state.set(key, state.get(key, {}) | claims)
    return claims


def claimed(key: str, identity: Identity, scopes: Scopes, state: State) -> str:
    """The project or persona that the marker names, if that counts."""
    value = identity.marker.text(key) if identity.marker else ""
    return value if value and key not in waiting_claims(identity, scopes, state) else ""


def project_of(identity: Identity, scopes: Scopes, state: State) -> Scope | None:
    """None if the folder's project has not been made yet."""
    if name := claimed("project", identity, scopes, state):
        return scopes.project(name)
    for project in scopes.projects if identity.remote else ():
        if identity.remote in remotes_of(project):
            return project
    stands_alone = identity.checkout or identity.marker
    for folder in (identity.folder, *(() if stands_alone else identity.folder.parents)):
        if folder in scopes.owners and not is_too_broad(folder):
            return scopes.owners[folder]
    namesake = scopes.project(slug(identity.name))
    fits = namesake and is_unclaimed(namesake) and not is_too_broad(identity.folder)
    return namesake if fits else None
