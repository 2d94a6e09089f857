"""The review inbox: changes that wait for a person, and the losing sides of conflicts."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lorewell.memory import proposals
from lorewell.memory.core import Memory
from lorewell.memory.lifetime import stamp_of
from lorewell.memory.oversight import overseeing
from lorewell.memory.proposals import Step
from lorewell.memory.scopes import PROPOSALS, holds_prompts, is_scope_file
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.draft import Draft, Note
from lorewell_indexer.wiki.page import decode, parse_page, revision_of
from lorewell_indexer.wiki.paths import slug, stem

_NAME_CHARS = 50


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str
    title: str
    kind: str  # change, or conflict for a version that lost to another
    agent: str
    reason: str
    created: str
    steps: list[Step]
    conflicts: list[str]  # why it cannot be kept as it stands


def hold_for_review(memory: Memory, draft: Draft) -> str:
    """Put a proposal in the draft in place of its changes to pages, and return its path."""
    changes, note = draft.changes(), draft.note
    held = {path for path, pair in changes.items() if _needs_review(memory, path, *pair)}
    moves = {old: new for old, new in note.moves.items() if old in held or new in held}
    steps = []
    for path in sorted((held - {*moves.values()}) | moves.keys()):
        before, after = draft.before[path], draft.after[moves.get(path, path)]
        action = "add" if before is None else "delete" if after is None else "change"
        text = None if after is None or after == before else decode(after)
        action = "move" if path in moves else action
        steps.append(Step(action, path, _revision(before), text, moves.get(path, "")))
    if not steps:
        return ""
    for path in {*held, *moves, *moves.values()}:
        del draft.after[path]
    note.moves = {old: new for old, new in note.moves.items() if old not in moves}
    filed = propose(memory, draft, steps, note.summary, reason=note.reason)
    note.summary = f"Propose: {note.summary}"
    return filed


def file_conflict(
    memory: Memory, draft: Draft, path: str, losing: str | None, reason: str, agent: str = ""
) -> str:
    """File the version of a page that did not prevail, and return the proposal's path.

    Put the winner in the draft first. `losing` is a whole file, or None for a deletion.
    Keeping the proposal swaps the loser in.
    """
    base = _revision(draft.read(path))
    action = "delete" if losing is None else "change" if base else "add"
    steps = [Step(action, path, base, losing)]
    return propose(memory, draft, steps, f"Conflict in {path}", "conflict", reason, agent)


def propose(
    memory: Memory,
    draft: Draft,
    steps: Sequence[Step],
    title: str,
    kind: str = "change",
    reason: str = "",
    agent: str = "",
) -> str:
    """It goes in the most private scope that it touches, so it shows no more than they do."""
    folders = [_scope_folder(memory, draft, p) for s in steps for p in (s.path, s.to) if p]
    folder = min(folders, key=lambda f: (not f.startswith("personas/"), not f))
    name, title = proposals.proposal_id(steps), " ".join(memory.redact(title).split())
    path = f"{folder}/{PROPOSALS}/{slug(title)[:_NAME_CHARS].rstrip('-')}-{name}.md".lstrip("/")
    fields = {"id": name, "title": title, "type": "proposal", "kind": kind}
    fields |= {"agent": agent or memory.actor, "session": memory.caller.session}
    fields |= {"created": stamp_of(memory.now()), "reason": memory.redact(reason)}
    if not draft.exists(path):
        draft.write(path, proposals.render(fields, steps))
    return path


def count(memory: Memory) -> int:
    return len(_paths(memory))


def list_proposals(memory: Memory) -> list[Proposal]:
    """Oldest first."""
    disk = _disk(memory)
    return [_read(memory, disk, path) for path in _paths(memory) if disk.exists(path)]


def find(memory: Memory, ref: str) -> Proposal:
    """By its id, path or file name."""
    name = ref.strip().lower()
    for path in _paths(memory):
        if name in (path.lower(), stem(path).lower(), stem(path).rpartition("-")[2]):
            return _read(memory, _disk(memory), path)
    raise NotFound(f"No proposal goes by {ref!r}. `lorewell inbox` lists them.")


def diff(memory: Memory, ref: str) -> str:
    """What keeping it would do to the files as they are now, as a unified diff."""
    disk, lines = _disk(memory), []
    for step in find(memory, ref).steps:
        old = (disk.read(step.path) or b"").decode(errors="replace")
        new = "" if step.action == "delete" else old if step.text is None else step.text
        names = step.path, step.to or step.path
        lines.append(step.label)
        lines += difflib.unified_diff(old.splitlines(), new.splitlines(), *names, lineterm="")
    return "\n".join(lines)


def keep(memory: Memory, ref: str, force: bool = False) -> Proposal:
    """Put it in force. With `force`, it overwrites whatever has changed since it was made."""
    _check_person(memory)
    with memory.change("Keep a proposal") as draft:
        proposal = find(memory, ref)
        if proposal.conflicts and not (force and proposal.steps):
            raise Conflict(
                f"Proposal {proposal.id} is a conflict: {'; '.join(proposal.conflicts)}. "
                "Discard it, or read its diff and keep it with --force."
            )
        moves = {s.path: s.to for s in proposal.steps if s.to and draft.exists(s.path)}
        draft.move(moves)
        for step in proposal.steps:
            if step.text is not None:
                draft.write(step.to or step.path, step.text)
            elif step.action == "delete":
                draft.put(step.path, None)
        draft.put(proposal.path, None)
        draft.note.summary = f"Keep: {proposal.title}"
        return proposal


def discard(memory: Memory, ref: str) -> Proposal:
    _check_person(memory)
    with memory.change("Discard a proposal") as draft:
        proposal = find(memory, ref)
        draft.put(proposal.path, None)
        draft.note.summary = f"Discard: {proposal.title}"
        return proposal


def _needs_review(memory: Memory, path: str, before: bytes | None, after: bytes | None) -> bool:
    if is_scope_file(path) and after is not None:
        # Making a scope is bookkeeping, but its body is guidance that every session gets.
        return parse_page(path, after).body.strip() != parse_page(path, before or b"").body.strip()
    return not holds_prompts(path) and not memory.scopes.place(path).office


def _scope_folder(memory: Memory, draft: Draft, path: str) -> str:
    made = (p.rpartition("/")[0] for p, data in draft.after.items() if data and is_scope_file(p))
    scope = memory.scopes.place(path).scope
    return scope.folder if scope else next((f for f in made if path.startswith(f"{f}/")), "")


def _paths(memory: Memory) -> list[str]:
    viewer = overseeing(memory)
    folders = frozenset(
        folder
        for folder, place in memory.scopes.folders.items()
        if place.office == PROPOSALS and not place.archived and viewer.may_see(place)
    )
    return [entry.path for entry in reversed(memory.lookup.listing(Filter(folders), "created"))]


def _disk(memory: Memory) -> Draft:
    """The change in hand, or else a draft that is only read."""
    return memory.wiki.thread.draft or Draft(memory.wiki.root, Note("", "", "", "", memory.now()))


def _read(memory: Memory, disk: Draft, path: str) -> Proposal:
    page = parse_page(path, disk.read(path) or b"")
    agent, reason, created = map(page.fields.text, ("agent", "reason", "created"))
    name, kind = stem(path).rpartition("-")[2], page.fields.word("kind") or "change"
    proposal = Proposal(name, path, page.title, kind, agent, reason, created, [], [])
    try:
        steps = proposals.parse(page.text)
        conflicts = [why for step in steps if (why := _conflict(memory, disk, step))]
    except Invalid as error:
        return replace(proposal, conflicts=[f"{path} cannot be read: {error}"])
    return replace(proposal, steps=steps, conflicts=conflicts)


def _conflict(memory: Memory, disk: Draft, step: Step) -> str:
    current = _revision(disk.read(step.path))
    if current != step.base:
        fate = "is gone" if not current else "has changed" if step.base else "now exists"
        return f"{step.path} {fate}"
    if step.to and disk.exists(step.to):
        return f"{step.to} now exists"
    top, *rest = step.path.split("/")
    was_filed = step.action == "add" and top in ("projects", "personas") and len(rest) > 2
    if was_filed and memory.scopes.place(step.path).scope is None:
        return f"{top}/{rest[0]} is no longer a scope"
    return ""


def _revision(data: bytes | None) -> str:
    return "" if data is None else revision_of(data)


def _check_person(memory: Memory) -> None:
    if memory.caller.kind != "person":
        raise Refused("Only a person can decide a proposal, with `lorewell inbox` or in the app.")
