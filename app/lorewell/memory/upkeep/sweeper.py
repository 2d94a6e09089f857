"""Archives expired and faded pages, and records the promotions and extensions earned by use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lorewell.memory.admin.switches import is_on_in
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.removal import archive_paths
from lorewell.memory.pages.updates import Receipt, receipt, set_header
from lorewell.memory.search import refs
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.subjects import teaches
from lorewell.memory.text.times import stamp_of
from lorewell.memory.validity import expiry, tiers, usage
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft, Outcome
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_direct

# The service leaves a page that was saved just now, so that a mistyped date can be put right.
_GRACE_SECONDS = 3600


@dataclass
class Swept:
    """The pages that a sweep changed, each by the path that it had before."""

    expired: list[str] = field(default_factory=list)
    faded: list[str] = field(default_factory=list)
    promoted: list[str] = field(default_factory=list)
    extended: list[str] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome, compare=False)

    @property
    def by_fate(self) -> dict[str, list[str]]:
        return {fate: paths for fate, paths in vars(self).items() if isinstance(paths, list)}

    @property
    def archived(self) -> list[str]:
        return self.expired + self.faded


def sweep(memory: Memory, dry_run: bool = False, archives: bool = True) -> Swept:
    """Archive, promote and extend the pages that are due, as one undoable change.

    Without `archives`, it only records promotions and extensions.
    """
    view = memory.as_overseer()
    swept = _plan(view, archives)[0]
    if dry_run or swept == Swept():
        return swept
    with memory.change() as draft:
        memory.wiki.refresh()
        swept, earned = _plan(view, archives)
        for path, fields in earned.items():
            try:
                set_header(draft, path, fields)
            except Invalid:  # One header that cannot be edited must not stop the rest.
                (swept.promoted if path in swept.promoted else swept.extended).remove(path)
        _archive(view, draft, swept.archived)
        counts = (f"{len(paths)} {fate}" for fate, paths in swept.by_fate.items() if paths)
        draft.describe(f"Sweep: {', '.join(counts)}")
        swept.outcome = draft.outcome
    if not swept.outcome.proposal:
        # The wiki has it now, so undoing this change or demoting the page will stick.
        usage.forfeit(memory, memory.lookup.entries(swept.promoted))
    return swept


def promote(memory: Memory, ref: str, tier: str = "long") -> Receipt:
    """Move a page to a tier, with that tier's whole life ahead and no other expiry."""
    if (tier := tier.strip().lower()) not in tiers.TIERS:
        raise Invalid(f"A tier is one of {', '.join(tiers.TIERS)}, not {tier!r}.")
    with memory.change() as draft:
        page = draft.page(refs.resolve(memory, ref))
        if not memory.scopes.place(page.path).is_filed:
            raise Invalid(
                f"{page.path} is not a live page in a scope, so it has no lifetime. "
                "Restore it, or move it into one."
            )
        _set_tier(memory, draft, page.path, tier)
        draft.describe(f"Promote {page.path} to {tier}")
        done = receipt(draft, page.path)
    if not done.outcome.proposal:
        usage.forfeit(memory, [page])
    return done


def _archive(memory: Memory, draft: Draft, paths: Sequence[str]) -> None:
    """Archive pages, without rewriting the links in unfiled and pinned pages.

    A wikilink finds the archive anyway.
    """
    earlier = set(draft.after)
    moves = archive_paths(memory, draft, paths).moves
    for entry in memory.lookup.entries(draft.after.keys() - earlier - moves.keys()):
        if entry.pinned or memory.scopes.place(entry.path).scope is None:
            del draft.after[entry.path]


def _set_tier(memory: Memory, draft: Draft, path: str, tier: str) -> None:
    life = tiers.life_of(tier, memory.config.lifetime)
    kept = None if life == tiers.NEVER else stamp_of(memory.now() + life)
    set_header(draft, path, {"tier": tier, "expires": None, "kept_until": kept})


def _plan(memory: Memory, archives: bool) -> tuple[Swept, dict[str, dict[str, Value | None]]]:
    now = memory.now()
    rules = memory.config.lifetime
    swept = Swept()
    earned: dict[str, dict[str, Value | None]] = {}
    sessions = memory.lookup.entries(memory.lookup.having(["type"], "session")) if archives else []
    entries = _in_reach(memory, [*(entry for _, entry in expiry.expiring(memory)), *sessions])
    used = usage.uses(memory, entries)
    for entry in entries:
        path = entry.path
        use = used[entry.path]
        end = tiers.end_of(entry, use, rules)
        if end < now or (tiers.fades_at(entry, use, rules) < now and not _teaches(memory, path)):
            is_fresh = memory.caller.kind == "upkeep" and now - entry.modified < _GRACE_SECONDS
            if archives and not is_fresh:
                (swept.expired if end < now else swept.faded).append(path)
        elif entry.pinned or tiers.fixed_end(entry) is not None:
            continue
        elif tiers.tier_of(entry, use, rules) != tiers.written_tier(entry):
            swept.promoted.append(path)
            earned[path] = {"tier": "long", "kept_until": None}
        elif end >= tiers.end_of(entry, tiers.UNUSED, rules) + 1 and end < tiers.NEVER:
            swept.extended.append(path)
            earned[path] = {"kept_until": stamp_of(end)}
    return swept, earned


def _teaches(memory: Memory, path: str) -> bool:
    """Whether a session's page holds a decision or a reason.

    Those are needed when the code is next touched, however late that is.
    """
    return teaches(turns_of(memory.lookup.bodies([path]).get(path, "")))


def _in_reach(memory: Memory, entries: Sequence[Entry]) -> list[Entry]:
    scopes = memory.scopes

    def is_tended(entry: Entry) -> bool:
        place = scopes.place(entry.path)
        if not (place.scope and place.is_filed and memory.may_see(place)) or entry.problem:
            return False
        if place.is_team:  # Its files change only when someone means them to.
            return False
        # Where memory is off nothing gets used, so the service takes nothing for disused.
        project = scopes.project(place.scope.project)
        is_paused = memory.caller.kind == "upkeep" and not is_on_in(memory, project)
        return not is_paused and is_direct(memory.wiki.root, entry.path)

    return list(filter(is_tended, {entry.path: entry for entry in entries}.values()))
