"""Moves pages into the team's folder, and back."""

from collections.abc import Sequence
from dataclasses import replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.page_moves import Plan, apply_moves
from lorewell.memory.pages.placement import choose_scope, folder_for, free_path, team_of
from lorewell.memory.search import refs
from lorewell.memory.team.setting_up import unseen_by_git
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.mounts import is_mounted, within_mount
from lorewell_indexer.wiki.paths import parent, slug, stem


def share(memory: Memory, pages: Sequence[str], dry_run: bool = False, reason: str = "") -> Plan:
    team = team_of(memory)
    with memory.change(_summary("Share", pages), reason=reason) as draft:
        scope = choose_scope(memory, draft, "team")
        moves = dict[str, str]()
        for path in dict.fromkeys(refs.resolve(memory, ref) for ref in pages):
            if is_mounted(path):
                raise Invalid(f"{path} is already the team's.")
            page = draft.page(path)
            name = slug(page.title) if page.fields.get("learned") else stem(path)
            target = f"{folder_for(memory, scope, page.type)}/{name}.md"
            if draft.exists(target) or target in moves.values():
                raise Conflict(
                    f"Nothing was shared: {target} is taken. Add to that page, or rename {path}."
                )
            moves[path] = target
        plan = apply_moves(memory, draft, moves)
        if dry_run:
            draft.after.clear()
    for old, new in () if dry_run else moves.items():
        memory.wiki.state.set(_former(new), old)
    assert memory.identity
    unseen = unseen_by_git(memory.identity, team.layout.top, [*map(within_mount, moves.values())])
    return replace(plan, warnings=plan.warnings + unseen)


def unshare(memory: Memory, pages: Sequence[str], dry_run: bool = False, reason: str = "") -> Plan:
    """Move team pages back to where this machine shared them from, or to the caller's project."""
    team_of(memory)
    with memory.change(_summary("Unshare", pages), reason=reason) as draft:
        moves: dict[str, str] = {}
        for path in dict.fromkeys(refs.resolve(memory, ref, team=True) for ref in pages):
            if not is_mounted(path):
                raise Invalid(f"{path} is not the team's. `lorewell team` lists where those are.")
            moves[path] = _way_back(memory, draft, path, set(moves.values()))
        plan = apply_moves(memory, draft, moves)
        if dry_run:
            draft.after.clear()
        return plan


def _way_back(memory: Memory, draft: Draft, path: str, taken: set[str]) -> str:
    former = memory.wiki.state.get(_former(path), "")
    place = memory.scopes.place(former)
    is_orphan = place.scope is None and former.startswith(("projects/", "personas/"))
    if former and memory.may_see(place) and not (is_orphan or place.archived):
        folder = parent(former)
        name = stem(former)
    else:
        folder = folder_for(memory, choose_scope(memory, draft), draft.page(path).type)
        name = stem(path)
    while (target := free_path(memory, draft, folder, name)) in taken:
        name += "-2"
    return target


def _former(path: str) -> str:
    return f"shared from:{path}"


def _summary(verb: str, pages: Sequence[str]) -> str:
    return f"{verb} {pages[0] if len(pages) == 1 else f'{len(pages)} pages'}"
