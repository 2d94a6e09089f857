"""Moves pages and folders, and keeps every link leading where it did."""

import contextlib
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope, is_scope_file, qualifiers_of
from lorewell.memory.pages import team_moves
from lorewell.memory.pages.placement import ScopeChoice, choose_scope, folder_for
from lorewell.memory.search import reader, refs
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from lorewell_indexer.index.folder import walk
from lorewell_indexer.storage.draft import Draft, Outcome
from lorewell_indexer.wiki.dialects import dialect_of, logseq_name
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.paths import (
    check_portable,
    fold,
    holds_links,
    is_indexed,
    is_page,
    is_under,
    parent,
    stem,
)
from lorewell_indexer.wiki.relink import Relinker, Rewrite
from lorewell_indexer.wiki.resolver import over_files
from lorewell_indexer.wiki_history.git import GitError

_RECENT_CHANGES = 20


@dataclass(frozen=True)
class Plan:
    moves: dict[str, str]
    rewrites: list[Rewrite]
    outcome: Outcome
    kept_local: list[str] = field(default_factory=list)  # pages that were given `sync: false`
    warnings: list[str] = field(default_factory=list)  # of pages that go to or from a team


def move(
    memory: Memory,
    sources: Sequence[str],
    destination: str = "",
    *,
    scope: ScopeChoice = "",
    project: str = "",
    dry_run: bool = False,
    reason: str = "",
) -> Plan:
    """Move pages or folders as `mv` does: into a folder or a path that ends in `/`, else onto it.

    A scope or a project can stand for the destination."""
    if bool(destination) == bool(scope or project):
        raise Invalid("Give one destination: a path, a project or the global scope.")
    with memory.change(reason=reason) as draft:
        memory.wiki.refresh()
        found = [_source(memory, ref) for ref in sources]
        if destination:
            targets = [_target(memory, path, destination, len(found) > 1) for path in found]
        else:
            home = choose_scope(memory, draft, scope, project)
            targets = [_in_scope(memory, path, home) for path in found]
        moves: dict[str, str] = {}
        for path, target in zip(found, targets, strict=True):
            moves |= files_moved(memory, path, target)
        folders = {p: target for p, target in zip(found, targets, strict=True) if p not in moves}
        plan = apply_moves(memory, draft, moves, folders)
        what = found[0] if len(found) == 1 else f"{len(found)} pages"
        where = targets[0] if len(found) == 1 else destination or project or scope
        draft.describe(f"Move {what} to {where}")
        if dry_run or not plan.moves:
            draft.after.clear()
        return plan


def files_moved(memory: Memory, source: str, target: str) -> dict[str, str]:
    """Every file at or under the source, attachments too, with its new path."""
    if source != target and is_under(target, source):
        raise Invalid(f"{source} cannot be moved into itself. Choose another destination.")
    files = [path for path, _ in walk(memory.wiki.root, source, pages_only=False)]
    files += [path for path in _team_pages(memory) if is_under(path, source)]
    return {path: target + path.removeprefix(source) for path in files}


def apply_moves(
    memory: Memory, draft: Draft, moves: Mapping[str, str], folders: Mapping[str, str] | None = None
) -> Plan:
    """Put the moves, and the link changes that they call for, in the draft.

    `folders` are those that move as a whole, which a base may name.
    """
    moves = {old: new for old, new in moves.items() if old != new}
    if not moves:
        return Plan({}, [], draft.outcome)
    files = all_files(memory, draft)
    _check_targets(memory, moves, files)
    warnings = team_moves.make_ready(memory, draft, moves)
    scopes = {parent(old): parent(new) for old, new in moves.items() if is_scope_file(old)}
    relinker = replace(relinker_for(memory, moves, files), folders={**(folders or {}), **scopes})
    rewrites: list[Rewrite] = []
    former = _before_the_opposite_move(memory, draft, moves)
    # The index does not know all that canvases and bases name, so each of those is read.
    unknown = {p for p in files if p in draft.after or not is_page(p)}
    for path in sorted(linking_pages(memory, moves) | set(filter(holds_links, unknown))):
        with contextlib.suppress(Invalid, NotFound):  # Unreadable or read-only: never rewritten.
            text, changed = relinker.relink(path, draft.text(path))
            if changed:
                home = moves.get(path, path)
                is_same = path in former and relinker.agree(home, former[path], text)
                draft.write(path, former[path] if is_same else text)
                rewrites += changed
    kept_local = keep_local(memory, draft, moves)
    draft.move(moves)
    visible = [rewrite for rewrite in rewrites if memory.can_see(rewrite.path)]
    warnings += team_moves.lost_links(memory, draft, moves, relinker.before, relinker.after)
    return Plan(moves, visible, draft.outcome, kept_local, warnings)


def all_files(memory: Memory, draft: Draft) -> set[str]:
    files = {path for path, _ in walk(memory.wiki.root, pages_only=False)} | draft.after.keys()
    files.update(_team_pages(memory))
    return files - {path for path, data in draft.after.items() if data is None}


def _team_pages(memory: Memory) -> list[str]:
    return list(memory.wiki.checkouts.scan(memory.team.mount)) if memory.team else []


def linking_pages(memory: Memory, moves: Mapping[str, str]) -> set[str]:
    """The moved pages, and those with a link that the moves could lead elsewhere."""
    lookup = memory.lookup
    names = {stem(path) for pair in moves.items() for path in pair}
    linking = lookup.having(["link"], *names) + lookup.mentioning(lookup.entries(moves))
    # A team's files change only when one of its own pages moves.
    has_team = any(is_mounted(path) for pair in moves.items() for path in pair)
    linking = [p for p in linking if not is_mounted(p) or (has_team and memory.can_see(p))]
    return {*linking, *filter(is_page, moves)}


def relinker_for(memory: Memory, moves: Mapping[str, str], files: set[str]) -> Relinker:
    # A title that is only the file's name does not survive a rename.
    names = [
        (name, path)
        for key in ("title", "id", "alias")
        for name, path in memory.lookup.facts(key)
        if (key != "title" or name != fold(stem(path))) and (path in files or not is_mounted(path))
    ]
    dialect = partial(dialect_of, memory.wiki.root)
    # Nor does one that Logseq reads from the file's name.
    lost = {
        (fold(logseq_name(old)), old)
        for old, new in moves.items()
        if stem(old) != stem(new) and dialect(old) == "logseq"
    }
    projects = memory.scopes.projects
    after = [_moved_project(project, moves) for project in projects]
    old = over_files(files, names, qualifiers_of(projects))
    new = over_files(
        (moves.get(path, path) for path in files),
        ((name, moves.get(path, path)) for name, path in names if (name, path) not in lost),
        qualifiers_of([project for project in after if is_scope_file(project.file)]),
    )
    return Relinker(
        moves,
        replace(old, reaches_wiki=lambda path: reader.reaches_wiki(memory, path)),
        replace(new, reaches_wiki=lambda _: True),
        dialect_of=dialect,
        names=frozenset(
            [fold(stem(path)) for pair in moves.items() for path in pair]
            + [fold(stem(name)) for name, path in names if path in moves]
        ),
    )


def keep_local(memory: Memory, draft: Draft, moves: Mapping[str, str]) -> list[str]:
    """Mark the pages that only their place keeps on this machine, and return their new paths."""
    git_rules = memory.wiki.git_rules()
    marked = []
    for old, new in moves.items():
        data = draft.read(old) if is_page(old) and not is_mounted(old) else None
        if data is None or not git_rules.is_local(old, data) or git_rules.is_local(new, data):
            continue
        try:
            draft.write(old, set_fields(draft.text(old), {"sync": "false"}))
        except Invalid as error:
            raise Invalid(
                f"Nothing was moved: {old} stays on this machine, and cannot be marked so at "
                f"{new}: {str(error).rstrip('.')}. Mend it first."
            ) from None
        marked.append(new)
    return marked


def _before_the_opposite_move(
    memory: Memory, draft: Draft, moves: Mapping[str, str]
) -> dict[str, str]:
    """The pages' texts from before a recent move that this one reverses, if unchanged since.

    Moving back then gives their links the old spellings again."""
    history = memory.wiki.history
    opposite = {new: old for old, new in moves.items()}
    with contextlib.suppress(GitError, Invalid):
        for commit in history.log(next(iter(moves)), limit=_RECENT_CHANGES):
            if commit.note.moves == opposite:
                changes = history.changes(commit)
                return {
                    path: before.decode(errors="replace")
                    for path, (_, after) in changes.items()
                    if after == draft.read(path)
                    and (before := changes.get(moves.get(path, path), (None, None))[0])
                }
    return {}


def _moved_project(project: Scope, moves: Mapping[str, str]) -> Scope:
    file = moves.get(project.file, project.file)
    return replace(project, file=file, folder=parent(file), project=parent(file).rpartition("/")[2])


def _source(memory: Memory, ref: str) -> str:
    with contextlib.suppress(Invalid):
        path = refs.inside(memory, ref)
        if memory.wiki.file(path).exists() and memory.can_see(f"{path}/"):
            return path
    return refs.resolve(memory, ref)


def _target(memory: Memory, source: str, destination: str, several: bool) -> str:
    file = memory.wiki.file
    name = source.rpartition("/")[2]
    if destination in (".", "./"):
        return name
    path = refs.inside(memory, destination)
    if several and is_page(path):
        raise Invalid(f"Several pages cannot all become {path}. Give a folder.")
    respells = fold(path) == fold(source)
    if several or destination.endswith("/") or (file(path).is_dir() and not respells):
        return f"{path}/{name}"
    suffix = posixpath.splitext(source)[1].lower()
    needs_suffix = is_indexed(source) and file(source).is_file()
    return path + suffix if needs_suffix and not path.lower().endswith(suffix) else path


def _in_scope(memory: Memory, path: str, scope: Scope) -> str:
    """A page's path in another scope: the same place within it or, if unfiled, by its type."""
    place = memory.scopes.place(path)
    name = path.rpartition("/")[2]
    if is_scope_file(path) or path in memory.scopes.by_folder:
        raise Invalid(f"{path} is a scope. Use `lorewell project merge` or `project rename`.")
    if scope == place.scope and scope.is_team:
        return path
    if place.scope and not (place.archived or place.is_team or scope.is_team):
        return scope.folder + path.removeprefix(place.scope.folder)
    entry = memory.lookup.entry(path)
    return f"{folder_for(memory, scope, entry.type)}/{name}" if entry else f"{scope.folder}/{name}"


def _check_targets(memory: Memory, moves: Mapping[str, str], files: set[str]) -> None:
    taken = {fold(path): path for path in files - moves.keys()}
    file = memory.wiki.file
    for old, new in moves.items():
        if not memory.can_see(old):
            raise NotFound(f"{parent(old)} belongs to another persona. Move it as that persona.")
        if fold(new) in taken or file(new).is_dir():
            raise Conflict(
                f"Nothing was moved: {taken.get(fold(new), new)} exists. Choose another name."
            )
        taken[fold(new)] = new
        folder = parent(new)
        while folder and not file(folder).is_dir():
            if file(folder).exists():
                raise Conflict(f"Nothing was moved: {folder} is a file. Choose another folder.")
            folder = parent(folder)
        for name in set(new.removeprefix(folder).split("/")) - {"", *old.split("/")}:
            check_portable(name)
