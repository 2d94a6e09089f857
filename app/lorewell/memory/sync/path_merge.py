"""Decides where each file of a merge goes, so that projects stay whole and no two files collide."""

import itertools
import re
from collections.abc import Collection, Iterable, Mapping

from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.core.scopes import PROJECT_FILE, is_scope_file
from lorewell.memory.sync.lineage import Lineage, Sides
from lorewell_indexer.wiki.paths import fold, is_page, parent, slug

_IN_PROJECT = re.compile(r"((?:_archive/)?(?:personas/[^/]+/)?projects/)([^/]+)(/.*)", re.DOTALL)
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_MAX_NAME_BYTES = 255
_MAX_STEM_BYTES = 200


def place(sides: Sides, files: list[Lineage], ignores_case: bool) -> list[list[Lineage]]:
    """Group the surviving files by the path that they want, with the remote's first."""
    _follow_renamed_projects(files)
    _keep_scopes_in_use(files)
    _match_projects(sides, files)
    groups: dict[tuple[str, str], list[Lineage]] = {}
    spellings: dict[str, Lineage] = {}
    for file in sorted(files, key=lambda f: (f.path != f.theirs, not f.theirs)):
        if not file.path:
            continue
        if not file.ours:
            file.path = "/".join(map(_writable_name, file.path.split("/")))
        first = spellings.setdefault(fold(file.path), file)
        # Two spellings that one side already holds side by side may stay so.
        together = (first.ours and file.ours) or (first.theirs and file.theirs)
        apart = together and first.path != file.path and not ignores_case
        groups.setdefault((fold(file.path), file.path if apart else ""), []).append(file)
    return list(groups.values())


def free_name(path: str, marks: Iterable[str], taken: set[str]) -> str:
    """Add to a path the first mark that makes it unique, and note it in `taken`, folded."""
    folder, slash, name = path.rpartition("/")
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    stem = stem.encode(errors="replace")[:_MAX_STEM_BYTES].decode(errors="ignore")
    candidates = (f"{folder}{slash}{stem}-{mark}{dot}{suffix}" for mark in marks)
    found = next(candidate for candidate in candidates if fold(candidate) not in taken)
    taken.add(fold(found))
    return found


def project_name(path: str) -> str:
    """The project whose scope file this is, if it is one."""
    return path.split("/")[1] if is_scope_file(path) and fold(path).endswith(PROJECT_FILE) else ""


def _follow_renamed_projects(files: list[Lineage]) -> None:
    """Move a page that was added to a project which the other side renamed."""
    scopes = [f for f in files if project_name(f.base) and project_name(f.path)]
    ours = {project_name(f.ours): project_name(f.path) for f in scopes if f.ours}
    theirs = {project_name(f.theirs): project_name(f.path) for f in scopes if f.theirs}
    for file in files:
        if file.path != file.base and file not in scopes:
            file.path = renamed(file.path, theirs if file.path == file.theirs else ours)


def _keep_scopes_in_use(files: list[Lineage]) -> None:
    """Keep a scope that one side removed if the other side has put pages in it."""
    for scope in files:
        if not scope.path and is_scope_file(path := scope.ours or scope.theirs):
            inside = [f for f in files if f.path.startswith(parent(path) + "/")]
            unseen = any(not (f.theirs if scope.ours else f.ours) for f in inside)
            if unseen and all(f.path != path for f in inside):
                scope.path = path


def _match_projects(sides: Sides, files: list[Lineage]) -> None:
    """Join or separate the two sides' projects by their git remotes, not by name or folder."""
    scopes = [file for file in files if project_name(file.path)]
    sides.blobs.load(name for file in scopes for name in sides.objects(file) if name)
    remotes = {file: [_remotes(sides, name) for name in sides.objects(file)] for file in scopes}
    names = {found[2] for file in files if (found := _IN_PROJECT.fullmatch(file.path))}
    for file in scopes:
        name, (_, ours, theirs) = project_name(file.path), remotes[file]
        others = [other for other in scopes if other is not file and remotes[other][2]]
        new_here = ours - theirs
        alike = [other for other in others if (remotes[other][2] - remotes[other][1]) & new_here]
        twin = _twin(sides, file, alike, scopes, ours)
        clashes = ours and not file.theirs and any(o.path == file.path for o in others)
        if twin:
            new_name = project_name(twin.path)
        elif clashes:
            names.add(new_name := _name_by_owner(name, min(ours), names))
        else:
            continue
        for member in files:
            if not (clashes and member.path == member.theirs):
                member.path = renamed(member.path, {name: new_name})


def _twin(
    sides: Sides, file: Lineage, alike: list[Lineage], scopes: list[Lineage], remotes: set[str]
) -> Lineage | None:
    """Find which of the remote's projects for one repository is the same as ours.

    Marker files can part a repository into several, each under a name that someone chose.
    """

    def is_whole_repository(scope: Lineage) -> bool:
        _, ours, theirs = sides.objects(scope)
        names = [project_name(scope.path), *sides.blobs.fields(theirs or ours).aliases]
        given = (slug(remote.rpartition("/")[2]) for remote in remotes)
        return any(re.fullmatch(rf"(?:.+-)?{g}(?:-\d+)?", n) for g in given for n in names)

    if namesake := next((other for other in alike if other.path == file.path), None):
        return namesake
    spoken_for = {scope.path for scope in scopes if scope.ours and not scope.theirs}
    free = (other for other in alike if other.path not in spoken_for)
    return next((o for o in free if is_whole_repository(o) or is_whole_repository(file)), None)


def _remotes(sides: Sides, name: str) -> set[str]:
    return set(map(normalise_remote, sides.blobs.fields(name).each("remotes"))) if name else set()


def _name_by_owner(name: str, remote: str, taken: Collection[str]) -> str:
    owned = slug(f"{parent(remote).rpartition('/')[2]} {name}")
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(n for n in itertools.chain([owned], numbered) if n not in taken)


def renamed(path: str, projects: Mapping[str, str]) -> str:
    found = _IN_PROJECT.fullmatch(path)
    return f"{found[1]}{projects.get(found[2], found[2])}{found[3]}" if found else path


def _writable_name(name: str) -> str:
    if not _UNWRITABLE.search(name) and len(name.encode()) <= _MAX_NAME_BYTES:
        return name
    return f"{slug(name[:-3])}.md" if is_page(name) else slug(name)
