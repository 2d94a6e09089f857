"""Lists, renames, merges and groups projects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.admin import tokens
from lorewell.memory.core import project_match
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, Place, Scope, scope_name
from lorewell.memory.pages.page_moves import Plan, apply_moves, files_moved
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.updates import set_header
from lorewell.memory.search.reach import Reach, filter_for, known_project
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.paths import is_page, parent, stem


@dataclass(frozen=True)
class Project:
    name: str
    workspace: str
    pages: int
    remotes: list[str]
    folders: list[str]
    current: bool


def list_projects(memory: Memory) -> list[Project]:
    scopes = memory.scopes
    own = memory.project
    counts: Counter[str] = Counter()
    for folder, count in memory.lookup.folder_counts(filter_for(memory, Reach(all=True))).items():
        if scope := scopes.folder_place(folder).scope:
            counts[scope.project] += count
    return [
        Project(
            p.project,
            p.workspace,
            counts[p.project],
            project_match.remotes_of(p),
            p.fields.each("folders"),
            p == own,
        )
        for p in scopes.projects
        if memory.may_see(Place(p))
    ]


def rename_project(memory: Memory, name: str, new_name: str, dry_run: bool = False) -> Plan:
    """Rename a project. The old name stays as an alias, so marker files and habits still work."""
    memory = memory.acting(persona=ALL_PERSONAS) if memory.caller.kind == "person" else memory
    with memory.change(f"Rename project {name} to {new_name}") as draft:
        memory.wiki.refresh()
        project = known_project(memory, name)
        folder_name = scope_name(new_name)
        if memory.scopes.project(folder_name) not in (None, project):
            raise Conflict(f"There is already a project {folder_name}. Merge the two instead.")
        plan = apply_moves(memory, draft, _moves(memory, project, folder_name))
        aliases = [a for a in {*project.fields.aliases, project.project} if a != folder_name]
        file = plan.moves.get(project.file, project.file)
        set_header(draft, file, {"title": new_name, "aliases": sorted(aliases) or None})
        plan = _finished(draft, plan, dry_run)
    if plan.outcome.change and not plan.outcome.proposal:
        tokens.rename_project(memory.wiki, project.project, folder_name)
    return plan


def merge_projects(memory: Memory, name: str, into: str, dry_run: bool = False) -> Plan:
    """Merge one project into another, keeping the guidance of each, and both of two namesakes."""
    memory = memory.acting(persona=ALL_PERSONAS) if memory.caller.kind == "person" else memory
    with memory.change(f"Merge project {name} into {into}") as draft:
        memory.wiki.refresh()
        source = known_project(memory, name)
        target = known_project(memory, into)
        if source == target:
            raise Invalid("Those are one project. Name two.")
        return _finished(draft, merge_into(memory, draft, source, target), dry_run)


def merge_into(memory: Memory, draft: Draft, source: Scope, target: Scope) -> Plan:
    moves = _moves(memory, source, target.project)
    del moves[source.file]
    for old, new in moves.items():
        if draft.exists(new) and is_page(new):
            moves[old] = free_path(memory, draft, parent(new), f"{stem(new)}-{source.project}")
    plan = apply_moves(memory, draft, moves)
    draft.write(target.file, edits.append(draft.text(target.file), draft.page(source.file).body))
    for key, extra in (("remotes", []), ("folders", []), ("aliases", [source.project])):
        values = [*draft.page(target.file).fields.each(key), *source.fields.each(key), *extra]
        set_header(draft, target.file, {key: list(dict.fromkeys(values)) or None})
    draft.put(source.file, None)
    return plan


def set_workspace(memory: Memory, workspace: str, names: Sequence[str]) -> None:
    """Put projects in a workspace or, if none is named, take them out of theirs."""
    summary = (
        f"Group {', '.join(names)} as {workspace}" if workspace else f"Ungroup {', '.join(names)}"
    )
    with memory.change(summary) as draft:
        for project in [known_project(memory, name) for name in names]:
            if project.workspace and project.workspace != workspace:
                # Links of the form [[workspace/project:page]] go on working.
                aliases = [*project.fields.aliases, f"{project.workspace}/{project.project}"]
                set_header(draft, project.file, {"aliases": list(dict.fromkeys(aliases))})
            set_header(
                draft, project.file, {"workspace": scope_name(workspace) if workspace else None}
            )


def _moves(memory: Memory, project: Scope, name: str) -> dict[str, str]:
    """The moves that rename a project: its files, personas' notes on it, and its archive."""
    folders = [project.folder]
    folders += [
        f"{persona.folder}/projects/{project.project}" for persona in memory.scopes.personas
    ]
    moves: dict[str, str] = {}
    for folder in folders + [f"{ARCHIVE}/{folder}" for folder in folders]:
        moves |= files_moved(memory, folder, f"{parent(folder)}/{name}")
    return moves


def _finished(draft: Draft, plan: Plan, dry_run: bool) -> Plan:
    if dry_run:
        draft.after.clear()
    return plan


def waiting_claims(memory: Memory) -> dict[str, str]:
    """The project or persona that this folder's marker names, and the user has yet to approve."""
    identity = memory.identity
    return (
        project_match.waiting_claims(identity, memory.scopes, memory.wiki.state) if identity else {}
    )


def approve_claims(memory: Memory) -> dict[str, str]:
    identity = memory.identity
    return (
        project_match.approve_claims(identity, memory.scopes, memory.wiki.state) if identity else {}
    )
