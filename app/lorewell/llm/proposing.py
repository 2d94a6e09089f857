"""Moves part of a change into the inbox, while the rest of it is saved."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.proposal_format import Step, base_of
from lorewell.memory.core.scopes import PROPOSALS
from lorewell_indexer.storage.draft import Draft


def propose_since(
    memory: Memory,
    draft: Draft,
    before: dict[str, bytes | None],
    title: str,
    kind: str,
    reason: str,
) -> str:
    """Swap what was written since `draft.after` was `before` for a proposal. Returns its path."""
    steps = []
    for path, data in sorted(draft.after.items()):
        old = before.get(path, draft.before[path])
        if data != old:
            action = "add" if old is None else "change"
            steps.append(Step(action, path, base_of(old), draft.text(path)))
    draft.after = before
    return memory.proposer().propose(draft, steps, title, kind, reason)


def is_proposed(memory: Memory, title: str) -> bool:
    """Whether the caller's project, or the global scope, has a proposal of this title waiting."""
    projects = {"", memory.project.project if memory.project else ""}
    places = map(memory.scopes.place, memory.lookup.having(["title"], title))
    return any(
        place.special == PROPOSALS
        and memory.may_see(place)
        and (place.scope.project if place.scope else "") in projects
        for place in places
    )
