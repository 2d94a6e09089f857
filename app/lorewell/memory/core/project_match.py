"""Matches a folder's identity to a project, and decides which of a marker's claims count."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from lorewell.memory.core.identity import Identity, identify, is_too_broad
from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.core.scopes import Scope, Scopes, scope_name
from lorewell.memory.core.state import State
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.paths import slug

STAMPED_COMMIT_CHARS = 12
_MAX_PAGES = 200


def remotes_of(project: Scope) -> list[str]:
    return [normalise_remote(remote) for remote in project.fields.each("remotes")]


def is_unclaimed(project: Scope) -> bool:
    """Whether the project was made by name, and is not yet tied to any repository or folder."""
    return not project.fields.get("remotes") and not project.fields.get("folders")


def waiting_claims(identity: Identity, scopes: Scopes, state: State) -> dict[str, str]:
    """What the marker claims that counts only once the user has approved it."""
    if (marker := identity.marker) is None:
        return {}
    claims = {"persona": marker.text("persona")} if marker.text("persona") else {}
    if not _accepts(scopes.project(marker.text("project")), *identity.remotes):
        claims["project"] = marker.text("project")
    approved = state.get(f"marker:{marker.file}", {}) if claims else {}
    return {key: value for key, value in claims.items() if approved.get(key) != value}


def approve_claims(identity: Identity, scopes: Scopes, state: State) -> dict[str, str]:
    if (claims := waiting_claims(identity, scopes, state)) and identity.marker:
        key = f"marker:{identity.marker.file}"
        state.set(key, state.get(key, {}) | claims, durable=True)
    return claims


def claimed(key: str, identity: Identity, scopes: Scopes, state: State) -> str:
    """The project or persona that the marker names, if that counts."""
    value = identity.marker.text(key) if identity.marker else ""
    return value if value and key not in waiting_claims(identity, scopes, state) else ""


def project_of(identity: Identity, wiki: Wiki) -> Scope | None:
    """The project of a folder on this machine. None if it has not been made yet."""
    scopes = wiki.scopes
    if name := claimed("project", identity, scopes, wiki.state):
        return scopes.project(name)
    if known := with_remotes(scopes, identity.remotes):
        return known[0]
    stands_alone = identity.checkout or identity.marker
    for folder in (identity.folder, *(() if stands_alone else identity.folder.parents)):
        if folder in scopes.owners and not is_too_broad(folder):
            return scopes.owners[folder]
    if project := earlier_project(identity, wiki):
        return project
    namesake = scopes.project(slug(identity.name))
    fits = namesake and is_unclaimed(namesake) and not is_too_broad(identity.folder)
    return namesake if fits else None


def with_remotes(scopes: Scopes, remotes: Sequence[str]) -> list[Scope]:
    """The projects with these remotes, that of the name as written first.

    More than one is a repository that was split."""
    found = (_with_remote(scopes.projects, remote) for remote in reversed(remotes))
    return list({project.folder: project for project in found if project}.values())


def working_identity(cwd: str, wiki: Wiki) -> Identity:
    """Identify a folder. A submodule with no project of its own counts as the outer repository."""
    identity = identify(cwd)
    while (outer := identity.outer) and not _has_own_project(identity, wiki):
        identity = outer
    return identity


def _has_own_project(identity: Identity, wiki: Wiki) -> bool:
    marker = identity.marker
    top = identity.checkout
    if marker and top and marker.file.is_relative_to(top) and marker.text("project"):
        return True
    return (
        bool(with_remotes(wiki.scopes, identity.remotes)) or identity.folder in wiki.scopes.owners
    )


def earlier_project(identity: Identity, wiki: Wiki) -> Scope | None:
    """The project that this very clone wrote to before its remote was changed or removed.

    Pages are stamped with their folder and commit. Another repository that has since been cloned
    into the same folder has never had that commit checked out.
    """
    if identity.checkout is None:
        return None
    heads = (commit[:STAMPED_COMMIT_CHARS] for commit in identity.past_heads())
    made_here = Filter(facts=(("commit", tuple(heads)),))
    for page in wiki.lookup.listing(made_here, limit=_MAX_PAGES):
        folder = Path(page.fields.text("folder"))
        remote = page.fields.text("remote")
        if not remote or not any(map(folder.is_relative_to, (identity.checkout, identity.folder))):
            continue
        for tie in (f"{remote}#{identity.part}", remote):
            if project := _with_remote(wiki.scopes.projects, tie):
                return project
    return None


def project_for_client(
    scopes: Scopes, remote: str, marked: str, is_visible: Callable[[Scope], bool]
) -> tuple[str, Scope | None]:
    """Match a folder on another machine by its remote and its marker's project.

    Returns the project's name, and the project if it is yet to be tied to this remote.
    """

    def visible(name: str) -> Scope | None:
        project = scopes.project(name)
        return project if project and is_visible(project) else None

    if marked and (not remote or _accepts(scopes.project(marked), remote)):
        project = visible(marked)
        return project.project if project else scope_name(marked), None
    if not remote:
        return "", None
    if project := _with_remote(filter(is_visible, scopes.projects), remote):
        return project.project, None
    owner, _, name = remote.rpartition("/")
    for candidate in possible_names(name, owner.rpartition("/")[2]):
        if (project := visible(candidate)) is None or not remotes_of(project):
            break
    return project.project if project else candidate, project


def possible_names(name: str, owner: str) -> Iterator[str]:
    """The names to try for a new project: the repository's, then with its owner, then numbered."""
    yield from (slug(name), slug(f"{owner} {slug(name)}"))
    yield from (f"{slug(name)}-{number}" for number in itertools.count(2))


def _accepts(project: Scope | None, *names: str) -> bool:
    """Whether a marker may claim this project: it has no remote, or one of these.

    A marker comes with any clone, so it cannot claim another repository's project."""
    # A project that is part of a repository has the remote `host/path#subfolder`.
    remotes = [known.partition("#")[0] for known in remotes_of(project)] if project else []
    return not remotes or any(name in remotes for name in names)


def _with_remote(projects: Iterable[Scope], remote: str) -> Scope | None:
    return next((project for project in projects if remote and remote in remotes_of(project)), None)
