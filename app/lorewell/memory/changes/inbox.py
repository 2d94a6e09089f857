"""The review inbox: agents' changes, the losing sides of conflicts, and what was learned."""

import difflib
from dataclasses import dataclass, replace

from lorewell.memory.changes import provisional
from lorewell.memory.core import proposal_format
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.proposal_format import Step, base_of
from lorewell.memory.core.scopes import PROPOSALS
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.draft import Draft, Note
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import stem

LEARNED = "learned"


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str
    title: str
    kind: str  # change, learned, or conflict for a version that lost to another
    agent: str
    reason: str
    created: str
    steps: list[Step]
    conflicts: list[str]  # why it cannot be kept as it stands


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
    disk, proposal, lines = _disk(memory), find(memory, ref), []
    for step in proposal.steps:
        is_learned = step.path == proposal.path
        old = "" if is_learned else (disk.read(step.path) or b"").decode(errors="replace")
        new = "" if step.action == "delete" else old if step.text is None else step.text
        names = step.path, step.to or step.path
        lines.append(step.label)
        lines += difflib.unified_diff(old.splitlines(), new.splitlines(), *names, lineterm="")
    return "\n".join(lines)


def keep(memory: Memory, ref: str, force: bool = False) -> Proposal:
    """Put it in force. With `force`, it overwrites whatever has changed since it was made."""
    _check_person(memory)
    with memory.change() as draft:
        proposal = find(memory, ref)
        if proposal.conflicts and not (force and proposal.steps):
            raise Conflict(
                f"Proposal {proposal.id} is a conflict: {'; '.join(proposal.conflicts)}. "
                "Discard it, or read its diff and keep it with --force."
            )
        draft.describe(f"Keep: {proposal.title}")
        if proposal.kind == LEARNED:
            provisional.keep(memory, draft, proposal.path)
            return proposal
        moves = {s.path: s.to for s in proposal.steps if s.to and draft.exists(s.path)}
        draft.move(moves)
        for step in proposal.steps:
            if step.text is not None:
                draft.write(step.to or step.path, step.text)
                if proposal.kind == "change" and not step.to:
                    provisional.approve(draft, step.path)
            elif step.action == "delete":
                draft.put(step.path, None)
        draft.put(proposal.path, None)
        return proposal


def discard(memory: Memory, ref: str) -> Proposal:
    _check_person(memory)
    with memory.change() as draft:
        proposal = find(memory, ref)
        if proposal.kind == LEARNED:
            # The summary goes into git, where the user's words do not belong.
            draft.describe(f"Drop learned page {proposal.id}")
            provisional.drop(memory, draft, proposal.path)
        else:
            draft.describe(f"Discard: {proposal.title}")
            draft.put(proposal.path, None)
        return proposal


def _paths(memory: Memory) -> list[str]:
    viewer = memory.as_overseer()
    folders = frozenset(
        folder
        for folder, place in memory.scopes.folders.items()
        if place.special == PROPOSALS and not place.archived and viewer.may_see(place)
    )
    filed = reversed(memory.lookup.listing(Filter(folders), "created"))
    proposed = [entry for entry in filed if not entry.fields.flag(provisional.PROVISIONAL)]
    return [entry.path for entry in proposed + provisional.waiting(viewer)]


def _disk(memory: Memory) -> Draft:
    """The change in hand, or else a draft that is only read."""
    note = Note("", "", "", "", memory.now())
    return memory.wiki.thread.draft or Draft(memory.wiki.root, note, mounts=memory.mounts)


def _read(memory: Memory, disk: Draft, path: str) -> Proposal:
    page = parse_page(path, disk.read(path) or b"")
    agent, reason, created = map(page.fields.text, ("agent", "reason", "created"))
    name, kind = stem(path).rpartition("-")[2], page.fields.word("kind") or "change"
    if page.fields.flag(provisional.PROVISIONAL):
        steps = [Step("add", path, text=page.text)]
        return Proposal(
            name, path, page.title, LEARNED, agent, _standing(memory, page), created, steps, []
        )
    proposal = Proposal(name, path, page.title, kind, agent, reason, created, [], [])
    try:
        steps = proposal_format.parse(page.text)
        conflicts = [why for step in steps if (why := _conflict(memory, disk, step))]
    except Invalid as error:
        return replace(proposal, conflicts=[f"{path} cannot be read: {error}"])
    return replace(proposal, steps=steps, conflicts=conflicts)


def _standing(memory: Memory, page: Page) -> str:
    use = "Not in use until kept" if memory.scopes.place(page.path).special else "In use"
    return f"Learned from a session. {use}; it fades on {page.fields.text('expires')[:10]} if left."


def _conflict(memory: Memory, disk: Draft, step: Step) -> str:
    current = base_of(disk.read(step.path))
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


def _check_person(memory: Memory) -> None:
    if memory.caller.kind != "person":
        raise Refused("Only a person can decide a proposal, with `lorewell inbox` or in the app.")
