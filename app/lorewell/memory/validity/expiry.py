"""When a page stops being recalled."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.validity import tiers, usage
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry


def expired(memory: Memory) -> frozenset[str]:
    """The filed pages whose time has passed."""
    now = memory.now()
    rules = memory.config.lifetime
    # Use only ever lengthens a life, so it is looked up for the few that would be over without.
    lapsed = [entry for end, entry in expiring(memory) if end < now]
    used = usage.uses(memory, lapsed)
    return frozenset(
        entry.path
        for entry in lapsed
        if (use := used[entry.path]) is tiers.UNUSED or tiers.end_of(entry, use, rules) < now
    )


def expiring(memory: Memory) -> list[tuple[float, Entry]]:
    """The filed pages that have an end, each with the end that its header gives."""
    return memory.wiki.derived(("expiring", memory.config.lifetime), lambda: _expiring(memory))


def _expiring(memory: Memory) -> list[tuple[float, Entry]]:
    lookup = memory.lookup
    scopes = memory.scopes
    rules = memory.config.lifetime
    if tiers.life_of("long", rules) == tiers.NEVER:
        paths = {path for _, path in lookup.facts("expires")}
        paths.update(lookup.having(["tier"], "short", "mid"))
    else:
        paths = set(lookup.revisions(Filter()))
    filed = (path for path in paths if scopes.place(path).is_filed and not is_scope_file(path))
    # A header that cannot be read may say `pinned`.
    entries = (entry for entry in lookup.entries(filed) if not entry.problem)
    ends = ((tiers.end_of(entry, tiers.UNUSED, rules), entry) for entry in entries)
    return [(end, entry) for end, entry in ends if end < tiers.NEVER]
