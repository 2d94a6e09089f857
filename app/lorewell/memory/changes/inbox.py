"""The review inbox: agents' changes, the losing sides of conflicts, and pages to confirm."""

import difflib
import hashlib
from dataclasses import dataclass, replace

from lorewell.memory.changes import history, provisional, saved_rules
from lorewell.memory.core import authorship, proposal_format
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.proposal_format import Step, base_of
from lorewell.memory.core.scopes import PROPOSALS
from lorewell.memory.validity import quotations, whose_rule
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.conflict_copies import original_of
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import stem
from lorewell_indexer.wiki.private import without_private
from lorewell_indexer.wiki_history.note import Note

LEARNED = "learned"
SAVED = "saved"  # the kinds that are pages in use, and no proposals


@dataclass(frozen=True)
class Proposal:
    id: str
    path: str
    title: str
    kind: str  # change, learned, saved, or conflict for a version that lost to another
    agent: str
    reason: str
    created: str
    steps: list[Step]
    conflicts: list[str]  # why it cannot be kept as it stands

    @property
    def is_page(self) -> bool:
        """Whether it is a page that waits to be confirmed, and no change that waits to be made."""
        return self.kind in (LEARNED, SAVED)


def count(memory: Memory) -> int:
    return len(waiting_paths(memory))


def list_proposals(memory: Memory) -> list[Proposal]:
    """The proposals that wait for review, oldest first."""
    disk = _disk(memory)
    return [_read(memory, disk, path) for path in waiting_paths(memory) if disk.exists(path)]


def list_visible(memory: Memory) -> list[Proposal]:
    """The proposals that touch no page which the caller may not see."""
    return [
        proposal
        for proposal in list_proposals(memory)
        if all(memory.can_see(p) for step in proposal.steps for p in (step.path, step.to) if p)
    ]


def count_visible(memory: Memory) -> int:
    caller = memory.caller
    key = ("waiting", caller.name, caller.admin, caller.projects)
    return memory.wiki.derived(key, lambda: len(list_visible(memory)))


def find(memory: Memory, ref: str) -> Proposal:
    """Find a proposal by its id, path or file name."""
    name = ref.strip().lower()
    for path in waiting_paths(memory):
        if name in (path.lower(), stem(path).lower(), _id_of(memory, path)):
            return _read(memory, _disk(memory), path)
    raise NotFound(f"No proposal goes by {ref!r}. `lorewell inbox` lists them.")


def diff(memory: Memory, ref: str) -> str:
    """What keeping a proposal would do to the files as they are now, as a unified diff."""
    disk = _disk(memory)
    proposal = find(memory, ref)
    lines = []
    for step in proposal.steps:
        if step.path == proposal.path:  # It is in use already.
            own = (
                whose_rule.last_users_version(memory, step.path) if proposal.kind == SAVED else None
            )
            old = own.text if own else ""
        else:
            old = (disk.read(step.path) or b"").decode(errors="replace")
        new = "" if step.action == "delete" else old if step.text is None else step.text
        if not memory.audience.is_owner:
            old = without_private(old)
            new = without_private(new)
        names = step.path, step.to or step.path
        lines.append(step.label)
        lines += difflib.unified_diff(old.splitlines(), new.splitlines(), *names, lineterm="")
    return "\n".join(lines)


def keep(memory: Memory, ref: str, force: bool = False) -> Proposal:
    """Accept a proposal. With `force`, it overwrites whatever has changed since it was made."""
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
        draft.note.author = proposal.agent if proposal.kind in (SAVED, "change") else ""
        if proposal.kind == SAVED:
            authorship.confirm(draft, proposal.path)
            return proposal
        draft.note.reason = proposal.reason
        moves = {s.path: s.to for s in proposal.steps if s.to and draft.exists(s.path)}
        draft.move(moves)
        for step in proposal.steps:
            if step.text is not None:
                draft.write(step.to or step.path, step.text)
                if proposal.kind == "change" and not step.to:
                    authorship.confirm(draft, step.path)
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
        elif proposal.kind == SAVED:
            draft.describe(f"Discard: {proposal.title}")
            saved_rules.drop(memory, draft, proposal.path)
        else:
            draft.describe(f"Discard: {proposal.title}")
            draft.put(proposal.path, None)
        return proposal


def is_waiting(memory: Memory, path: str) -> bool:
    return path in waiting_paths(memory)


def waiting_paths(memory: Memory) -> list[str]:
    viewer = memory.as_overseer()
    folders = frozenset(
        folder
        for folder, place in memory.scopes.folders.items()
        if place.special == PROPOSALS and not place.archived and viewer.may_see(place)
    )
    filed = reversed(memory.lookup.listing(Filter(folders), "created"))
    proposed = [entry for entry in filed if not entry.fields.flag(provisional.PROVISIONAL)]
    pages = provisional.waiting(viewer) + saved_rules.waiting(viewer)
    return [entry.path for entry in proposed + pages] + _conflict_copies(viewer)


def _conflict_copies(memory: Memory) -> list[str]:
    """The conflict copies that another sync tool left beside pages. No agent is given them."""
    return sorted(filter(memory.can_see, memory.audience.conflict_copies))


def _id_of(memory: Memory, path: str) -> str:
    """A proposal's id: the end of a file name that Lorewell made, or else a hash of the path."""
    if _is_saved(memory, path) or original_of(path):
        return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:8]
    return stem(path).rpartition("-")[2]


def _is_saved(memory: Memory, path: str) -> bool:
    entry = memory.lookup.entry(path)
    is_marked = entry is not None and authorship.UNCONFIRMED in entry.fields
    return is_marked and not memory.scopes.place(path).special


def _disk(memory: Memory) -> Draft:
    """The request's open draft, or else a new one that is only for reading files."""
    note = Note("", "", "", "", memory.now())
    return memory.draft or memory.new_draft(note)


def _read(memory: Memory, disk: Draft, path: str) -> Proposal:
    page = parse_page(path, disk.read(path) or b"")
    agent, reason, created = map(page.fields.text, ("agent", "reason", "created"))
    if original := original_of(path):
        swap = Step("change", original, base_of(disk.read(original)), page.text)
        title = f"Conflict in {original}"
        why = f"A sync tool left another version, as {path}."
        return Proposal(_id_of(memory, path), path, title, "conflict", "sync", why, "", [swap], [])
    name = _id_of(memory, path)
    kind = page.fields.word("kind") or "change"
    is_learned = page.fields.flag(provisional.PROVISIONAL)
    if is_learned or _is_saved(memory, path):
        kind = LEARNED if is_learned else SAVED
        reason = _learned_standing(memory, page) if is_learned else _saved_standing(memory, page)
        steps = [Step("add", path, text=page.text)]
        return Proposal(name, path, page.title, kind, agent, reason, created, steps, [])
    proposal = Proposal(name, path, page.title, kind, agent, reason, created, [], [])
    try:
        steps = [_following(memory, disk, step) for step in proposal_format.parse(page.text)]
        conflicts = [why for step in steps if (why := _conflict(memory, disk, step))]
    except Invalid as error:
        return replace(proposal, conflicts=[f"{path} cannot be read: {error}"])
    return replace(proposal, steps=steps, conflicts=conflicts)


def _following(memory: Memory, disk: Draft, step: Step) -> Step:
    """The step with its page's present path, if the page has moved since."""
    if not step.base or disk.exists(step.path) or is_mounted(step.path):
        return step
    path = history.moved_to(memory.wiki, step.path)
    return replace(step, path=path) if path and path != step.to and disk.exists(path) else step


def _saved_standing(memory: Memory, page: Page) -> str:
    said = map(str, quotations.behind(memory, [page]).values())
    return " ".join(["Written by an agent. In use as a note; keep it to make it your rule.", *said])


def _learned_standing(memory: Memory, page: Page) -> str:
    use = "Not in use until kept" if memory.scopes.place(page.path).special else "In use"
    end = page.fields.text("expires")[:10]
    return f"Learned from a session. {use}" + (f"; it fades on {end} if left." if end else ".")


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
