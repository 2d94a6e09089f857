"""How much the wiki holds, and what changed lately."""

from collections import Counter
from dataclasses import dataclass, replace

from lorewell.memory.changes import inbox
from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import count_pages, list_pages
from lorewell.memory.search.reach import Reach, filter_for, superseded
from lorewell.memory.validity import staleness, tiers, usage
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.page import Entry

_TOP = 10
_SOON_SECONDS = 86_400


@dataclass(frozen=True)
class Used:
    path: str
    uses: int
    priority: float


@dataclass(frozen=True)
class Statistics:
    """Counts of a wiki's pages. `pages` and the breakdowns count only those that are recalled."""

    pages: int
    characters: int
    by_scope: dict[str, int]
    by_type: dict[str, int]
    by_tier: dict[str, int]
    top_tags: dict[str, int]
    most_used: list[Used]
    pinned: int
    flagged: int
    stale: int
    expiring: int  # within a day
    expired: int
    superseded: int
    archived: int
    proposals: int


def statistics(memory: Memory, project: str = "") -> Statistics:
    scopes = memory.scopes
    rules = memory.config.lifetime
    reach = Reach(all=True, project=project, shared=not project, unfiled=not project)
    entries = list_pages(memory, reach)
    within = filter_for(memory, reach)
    filed = [entry for entry in entries if scopes.place(entry.path).is_filed]
    used = usage.uses(memory, entries)
    homes = (scopes.place(entry.path).scope for entry in entries)
    busiest = sorted((e for e in entries if used[e.path].count), key=lambda e: -used[e.path].count)
    soon = memory.now() + _SOON_SECONDS

    def among(paths: frozenset[str]) -> int:
        return memory.lookup.count(replace(within, only=paths, hidden=frozenset()))

    return Statistics(
        pages=len(entries),
        characters=sum(memory.lookup.sizes(within).values()),
        by_scope=dict(Counter(s.label if s else "unfiled" for s in homes).most_common()),
        by_type=dict(Counter(entry.type for entry in entries).most_common()),
        by_tier=dict(Counter(tiers.tier_of(e, used[e.path], rules) for e in filed).most_common()),
        top_tags=dict(list(memory.lookup.value_counts("tag", within).items())[:_TOP]),
        most_used=[
            Used(e.path, used[e.path].count, usage.effective_priority(e, used[e.path]))
            for e in busiest[:_TOP]
        ],
        pinned=sum(entry.pinned for entry in filed),
        flagged=sum(bool(entry.fields.get("flag")) for entry in filed),
        stale=len(staleness.stale_pages(memory, filed)),
        expiring=sum(tiers.end_of(entry, used[entry.path], rules) < soon for entry in filed),
        expired=among(expired(memory)),
        superseded=among(superseded(memory)),
        archived=count_pages(memory, replace(reach, archive=True)),
        proposals=inbox.count(memory),
    )


def recent(memory: Memory, reach: Reach | None = None, limit: int = 20) -> list[Entry]:
    """The pages that were written or changed last, newest first."""
    if limit < 1:
        raise Invalid("The limit must be 1 or more.")
    return list_pages(memory, reach, min(limit, 10**9))
