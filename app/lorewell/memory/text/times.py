"""Reads moments and lengths of time as people type them, and writes them as headers do."""

import re
from datetime import UTC, datetime, timedelta

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import EPOCH, parse_time, stamp

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000, "y": 31_536_000}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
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


def local_day(moment: float) -> str:
    """A time's date in the local zone."""
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d")


def local_clock(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%H:%M")


def day_heading(moment: float, now: float) -> str:
    """A heading for a time's day, such as "Today", "Yesterday" or "Monday 2026-03-02"."""
    day = datetime.fromtimestamp(moment).date()
    days_ago = (datetime.fromtimestamp(now).date() - day).days
    return {0: "Today", 1: "Yesterday"}.get(days_ago, day.strftime("%A %Y-%m-%d"))


def zoned_moment(moment: float) -> str:
    return zoned_time(stamp_of(moment))


def zoned_time(stamp_text: str) -> str:
    """As `local_time`, with the zone's name, for a reader who may be in another."""
    return local_time(stamp_text, "%Y-%m-%d %H:%M %Z")


def local_time(stamp_text: str, form: str = "%Y-%m-%d %H:%M") -> str:
    """Format a stored timestamp in the local zone. Any other text is returned as it is."""
    if not _STAMP.fullmatch(stamp_text):
        return stamp_text
    try:
        return parse_time(stamp_text).astimezone().strftime(form)
    except (Invalid, ValueError, OverflowError):
        return stamp_text


def expiry_text(when: str, now: float) -> str:
    """Turn a date, a timestamp or a duration into a value for the header's `expires`."""
    try:
        if (seconds := duration(when)) is not None:
            return stamp_of(now + seconds)
        moment = parse_time(when)
    except (Invalid, ValueError) as error:
        raise Invalid(f"{error} A duration such as 7d also works.") from None
    has_time = ":" in when or EPOCH.fullmatch(when.strip())
    return stamp(moment) if has_time else local_day(moment.timestamp())


def past_moment(when: str, now: float, *, end_of_day: bool = False) -> float:
    """Parse a local date, a timestamp, or a duration counted back from now, into a time."""
    if (days_ago := _DAYS_AGO.get(when.strip().lower())) is not None:
        when = str(datetime.fromtimestamp(now).date() - timedelta(days_ago))
    seconds = duration(when.strip().removesuffix(" ago"))
    return parse_time(when, end_of_day=end_of_day).timestamp() if seconds is None else now - seconds
