"""Reverses one change, and refuses when later work would be lost."""

import contextlib
import os
from dataclasses import dataclass

from lorewell.memory.changes import provisional
from lorewell.memory.changes.history import (
    Change,
    catch_up,
    described,
    find_change,
    is_visible,
)
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.missing_pages import is_large_loss, notes_among
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.pages.page_moves import all_files, linking_pages, relinker_for
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.draft import Draft, Outcome
from lorewell_indexer.wiki.mounts import is_mounted, mount_of
from lorewell_indexer.wiki.page import parse_page, revision_of
from lorewell_indexer.wiki.paths import holds_links, is_under, parent
from lorewell_indexer.wiki_history.commits import Commit
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.history import Changes
from lorewell_indexer.wiki_history.lifelines import Lifelines
from lorewell_indexer.wiki_history.merging import merge_bytes
from lorewell_indexer.wiki_history.note import Note

_BATCH = 200


@dataclass(frozen=True)
class Undoing:
    change: Change
    removed: list[str]  # the pages that would go
    needs_consent: bool  # they are much of the wiki, and were not added through Lorewell


def preview(memory: Memory, change_id: str = "") -> Undoing:
    """What `undo` would do, for a front end that asks first."""
    with memory.change("Undo") as draft:
        undoing = _fill(memory, draft, change_id)
        draft.after.clear()
        return undoing


def undo(memory: Memory, change_id: str = "", confirmed: bool = False) -> tuple[Change, Outcome]:
    """Reverse a change and return it: by default, the latest that a person made here."""
    with memory.change("Undo") as draft:
        undoing = _fill(memory, draft, change_id)
        if undoing.needs_consent and not confirmed:
            raise Refused(
                f"Undoing change {undoing.change.id} would remove "
                f"{counted(len(undoing.removed), 'page')}, so nothing was changed. "
                "Run `lorewell undo` with --yes to go ahead."
            )
    # With their pages gone and their ids known, they would count as dropped by the user.
    gone = (
        data for path, data in draft.before.items() if data and draft.after.get(path, 1) is None
    )
    for page in (parse_page("page.md", data) for data in gone if b"provisional" in data):
        memory.wiki.state.database.rows(
            "DELETE FROM lessons WHERE id = ?", [page.fields.text("id")]
        )
    return undoing.change, draft.outcome


def _fill(memory: Memory, draft: Draft, change_id: str) -> Undoing:
    wiki = memory.wiki
    catch_up(wiki)
    commit = find_change(memory, change_id) if change_id else _latest(memory)
    note = commit.note
    if commit.is_snapshot:
        raise Refused(
            f"Change {note.id} is the first snapshot of pages that were already there, and cannot "
            "be undone. To remove a page, use `lorewell delete`."
        )
    draft.note.summary, draft.note.undoes = f"Undo: {note.summary}", note.id
    changes = _where_pages_are_now(memory, commit) | _local_changes(memory, draft, commit)
    back = {new: old for old, new in note.moves.items() if new in changes and old in changes}
    for new, old in back.items():
        draft.expect_respelling(new, old)
    _relink_later_pages(memory, draft, commit, back, changes)
    _reverse(memory, draft, changes, back, note.id)
    _drop_lessons(memory, draft, back)
    _keep_scopes_in_use(memory, draft)
    if not draft.changes():
        raise Invalid(f"Change {note.id} is already undone. `lorewell history` shows by what.")
    draft.note.moves = back
    gone = (path for path, (_, after) in draft.changes().items() if after is None)
    removed = sorted(notes_among(path for path in gone if path not in back))
    is_ours = note.kind in ("person", "agent")
    is_large = not is_ours and is_large_loss(removed, memory.lookup.revisions(Filter()))
    return Undoing(described(commit), removed, is_large)


def _where_pages_are_now(memory: Memory, commit: Commit) -> Changes:
    """The commit's changes, each under the path that its page has today."""
    git = memory.wiki.git
    changes = memory.wiki.history.changes(commit)
    if _touched_since(git, commit).isdisjoint(changes):
        return changes
    lifelines = Lifelines(git, git.head())
    places = {file.page: path for path, file in lifelines.present.items()}
    origins = {new: old for old, new in commit.note.moves.items()}
    followed = dict(changes)
    moved = {}
    for path, (_, file) in lifelines.steps.get(commit.sha, {}).items():
        if file is None or (now := places.get(file.page)) == path:
            continue
        if now and path not in origins:
            moved[now] = followed.pop(path)
            continue
        holder = None if is_scope_file(path) else lifelines.present.get(path)
        if holder and file.page not in lifelines.with_earlier_lives([holder.page]):
            raise _later_work(path, commit.note.id)  # The name is another page's now.
    if clashing := moved.keys() & followed.keys():
        raise _later_work(min(clashing), commit.note.id)
    return followed | moved


def _touched_since(git: Git, commit: Commit) -> set[str]:
    listing = git.run("diff-tree", "-r", "-z", "--name-only", commit.sha, "HEAD")
    return {os.fsdecode(path) for path in listing.split(b"\0")}


def _latest(memory: Memory) -> Commit:
    undone: set[str] = set()
    skip = 0
    while batch := memory.wiki.history.log(None, _BATCH, skip):
        for commit in batch:
            note = commit.note
            if note.id in undone:
                continue
            if note.undoes:
                undone.add(note.undoes)
            elif _is_callers(memory, note) and is_visible(memory, commit):
                return commit
        skip += _BATCH
    raise NotFound(
        "You have no change to undo. To undo another's, give its id from `lorewell history`."
    )


def _is_callers(memory: Memory, note: Note) -> bool:
    """Whether the change is the caller's own. An agent's `lorewell undo` skips the user's."""
    if memory.caller.kind == "agent" and memory.caller.is_local:
        is_own = (note.kind, note.actor) == ("agent", memory.actor)
    else:
        is_own = note.kind == "person"
    return is_own and note.machine == memory.wiki.machine


def _local_changes(memory: Memory, draft: Draft, commit: Commit) -> Changes:
    """The change's files that git does not hold. Raises if one has been edited since."""
    changes: Changes = {}
    local = dict(commit.note.local)
    for old_path, new_path in commit.note.moves.items():
        if (
            is_mounted(new_path)
            and not is_mounted(old_path)
            and not _has_checkout(memory, new_path)
        ):
            local.pop(new_path, None)  # It was shared in a worktree that is gone.
    for old_path, new_path in commit.note.moves.items():
        if not holds_links(old_path) and local.keys() >= {old_path, new_path}:
            del local[old_path], local[new_path]  # An attachment goes back as it is now.
            if (data := draft.read(new_path)) is not None:
                changes |= {old_path: (data, None), new_path: (None, data)}
    for path, (before, after) in local.items():
        now = draft.read(path)
        old = memory.wiki.history.attic.version(before)
        if ("" if now is None else revision_of(now)) not in (before, after):
            raise _later_work(path, commit.note.id)
        if before and old is None:
            raise NotFound(f"{path} was kept on another machine. Undo the change there.")
        changes[path] = (old, now)
    return changes


def _has_checkout(memory: Memory, path: str) -> bool:
    top = memory.wiki.checkouts.top(mount_of(path))
    return top is not None and top.is_dir()


def _reverse(
    memory: Memory, draft: Draft, changes: Changes, back: dict[str, str], change_id: str
) -> None:
    """Put the reverse of the changes in the draft. A page that moves back keeps later edits."""
    wanted: dict[str, bytes | None] = {}
    left = set(back.values()) - back.keys()
    for path, (before, after) in changes.items():
        now = draft.read(path)
        home = back.get(path, path)
        if path in left:  # The place that a file left.
            if now not in (after, before):
                raise _later_work(path, change_id)
            continue
        if path in back:
            before = changes[home][0]
            wanted.setdefault(path, None)
            if now is None and draft.read(home) == before:
                continue
        if now not in (after, before):
            if now is None or before is None or after is None:
                if before is None and is_scope_file(path):
                    continue
                raise _later_work(path, change_id)
            before = merge_bytes(memory.wiki.git, after, now, before)
            if before is None:
                raise _later_work(path, change_id)
        wanted[home] = before
    for path, data in wanted.items():
        draft.put(path, data)


def _relink_later_pages(
    memory: Memory, draft: Draft, commit: Commit, back: dict[str, str], changes: Changes
) -> None:
    """Update the links that were written since the move, which name the place being left."""
    if not back:
        return
    later = _touched_since(memory.wiki.git, commit) & linking_pages(memory, back)
    later = {p for p in later if p not in changes or draft.read(p) != changes[p][1]}
    if not later:
        return
    relinker = relinker_for(memory, back, all_files(memory, draft))
    for path in later:
        with contextlib.suppress(Invalid, NotFound):
            draft.write(path, relinker.relink(path, draft.text(path))[0])
            if path in changes and (after := changes[path][1]) is not None:
                # Compare like with like, or each restored link would look like later work.
                relinked = relinker.relink(path, after.decode(errors="replace"))[0]
                changes[path] = (changes[path][0], relinked.encode())


def _drop_lessons(memory: Memory, draft: Draft, back: dict[str, str]) -> None:
    """Delete what was learned from a session that the undo removes, unless a person kept it."""
    gone = {path for path, data in draft.after.items() if data is None and path not in back}
    for entry in provisional.waiting(memory):
        if entry.fields.text("source") in gone:
            draft.put(entry.path, None)


def _keep_scopes_in_use(memory: Memory, draft: Draft) -> None:
    """Keep a scope file that the undo would remove, if later pages now rely on it."""
    removed = {path for path, data in draft.after.items() if data is None}
    for file in filter(is_scope_file, removed):
        folders = frozenset(f for f in memory.scopes.folders if is_under(f, parent(file)))
        if memory.lookup.count(Filter(folders, hidden=frozenset(removed))):
            del draft.after[file]


def _later_work(path: str, change_id: str) -> Conflict:
    return Conflict(
        f"Change {change_id} was not undone: {path} has changed since, and that would be lost. "
        f"Undo the later change first; `lorewell history {path}` lists it."
    )
