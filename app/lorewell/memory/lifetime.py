"""When a page stops being recalled."""

import re
from datetime import UTC, datetime

from lorewell.memory.core import Memory
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time, stamp
from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.edits import set_fields

TIERS = ("short", "mid", "long")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000, "y": 31_536_000}
_DURATION = re.compile(
    r"(?:in )?\+?(\d{1,5}(?:\.\d+)?) ?(mo|[smhdwy])"
    r"(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay|(?:ee)?k|nth|(?:ea)?r)?s?"
)


def duration(text: str) -> float | None:
    """Seconds for `6h`, `7d` or `2 weeks`; None for anything else."""
    found = _DURATION.fullmatch(text.strip().lower())
    return float(found[1]) * _UNITS[found[2]] if found else None


def stamp_of(moment: float) -> str:
    return stamp(datetime.fromtimestamp(moment, UTC))


def expiry_text(when: str, now: float) -> str:
    """A date, a timestamp or a duration, as the header's `expires` holds it."""
    try:
        if (seconds := duration(when)) is not None:
            return stamp_of(now + seconds)
        moment = parse_time(when)
    except (Invalid, ValueError) as error:
        raise Invalid(f"{error} A duration such as 7d also works.") from None
    return stamp(moment) if ":" in when else moment.date().isoformat()


def past_moment(when: str, now: float, *, end_of_day: bool = False) -> float:
    """A date, a timestamp, or a duration counted back from now."""
    seconds = duration(when)
    return parse_time(when, end_of_day=end_of_day).timestamp() if seconds is None else now - seconds


def expired(memory: Memory) -> frozenset[str]:
    """The filed pages whose time has passed."""
    now = memory.now()
    ends = memory.wiki.derived("expiries", lambda: _expiries(memory))
    return frozenset(path for path, end in ends.items() if end < now)


def renew(memory: Memory, draft: Draft, path: str) -> None:
    """For a page that comes back from the archive."""
    if (entry := memory.lookup.entry(path)) and "expires" in entry.fields:
        draft.write(path, set_fields(draft.text(path), {"expires": None}))


def _expiries(memory: Memory) -> dict[str, float]:
    scopes = memory.scopes
    paths = (path for _, path in memory.lookup.facts("expires") if scopes.place(path).is_filed)
    ends = (
        (e.path, e.fields.time("expires", end_of_day=True)) for e in memory.lookup.entries(paths)
    )
    return {path: end.timestamp() for path, end in ends if end}
