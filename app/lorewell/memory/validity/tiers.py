"""The arithmetic of a filed page's lifetime, from its header and its use."""

import math
from dataclasses import dataclass

from lorewell.memory.settings.config import Lifetime
from lorewell.memory.text.times import duration
from lorewell_indexer.wiki.page import Entry

TIERS = ("short", "mid", "long")
NEVER = math.inf


@dataclass(frozen=True)
class Use:
    count: int = 0
    last: float = 0.0
    salience: float = 1.0  # moved by feedback
    until: float = 0.0  # the end that use has earned
    streak: int = 0  # uses that count towards promotion


UNUSED = Use()


def written_tier(entry: Entry) -> str:
    return tier if (tier := entry.fields.word("tier")) in TIERS else "long"


def tier_of(entry: Entry, use: Use, rules: Lifetime) -> str:
    """The page's tier, counting a promotion that use has earned but upkeep has yet to write."""
    tier = written_tier(entry)
    return "long" if tier == "mid" and 0 < rules.promote_after <= use.streak else tier


def life_of(tier: str, rules: Lifetime) -> float:
    return duration(getattr(rules, tier)) or NEVER


def extension_of(tier: str, rules: Lifetime) -> float:
    return duration(rules.short_extension if tier == "short" else rules.mid_extension) or 0


def fixed_end(entry: Entry) -> float | None:
    """The time in the page's `expires`, if any. Neither pinning nor use moves it."""
    moment = entry.fields.time("expires", end_of_day=True)
    return moment.timestamp() if moment else None


def end_of(entry: Entry, use: Use, rules: Lifetime) -> float:
    if (fixed := fixed_end(entry)) is not None:
        return fixed
    life = life_of(tier_of(entry, use, rules), rules)
    if entry.pinned or life == NEVER:
        return NEVER
    return max(_last_written(entry) + life, _kept_until(entry), use.until)


def fades_at(entry: Entry, use: Use, rules: Lifetime) -> float:
    """When a session page has gone unused for long enough to be archived."""
    is_kept = entry.pinned or entry.fields.word("tier") == "long" or fixed_end(entry) is not None
    if entry.type != "session" or is_kept:
        return NEVER
    idle = life_of("session", rules) * use.salience
    return max(max(_last_written(entry), use.last) + idle, _kept_until(entry))


def _last_written(entry: Entry) -> float:
    return max(entry.created, entry.updated) if "created" in entry.fields else entry.updated


def _kept_until(entry: Entry) -> float:
    moment = entry.fields.time("kept_until", end_of_day=True)
    return moment.timestamp() if moment else 0
