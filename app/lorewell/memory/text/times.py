"""Reads moments and lengths of time as people type them, and writes them as headers do."""

import re
from datetime import UTC, datetime

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time, stamp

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
