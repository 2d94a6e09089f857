"""Finds the days, months and years that a query names."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

from lorewell_indexer.search.word_tables import read_table
from lorewell_indexer.wiki.dates import MONTHS, month_number

Period = tuple[float, float]
_DAY = 86_400.0
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_NTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_SPELLED = re.compile(
    rf"\b(?:{_NTH} (?:of )?)?({_MONTH})\b\.?(?: {_NTH}\b)?(?:,? ?((?:19|20)\d\d)\b)?", re.I
)
_NUMERIC = re.compile(r"\b((?:19|20)\d\d)[-/](\d\d)(?:[-/](\d\d))?\b")
_YEAR = re.compile(r"\b(?:in|of|during) ((?:19|20)\d\d)\b", re.IGNORECASE)
# How many days ago each starts and ends.
_RELATIVE = {
    " ".join(words): (float(start), float(end)) for *words, start, end in read_table("periods.txt")
}


def named_periods(text: str, now: float) -> list[Period]:
    periods: list[Period] = []
    for year, month, day in _NUMERIC.findall(text):
        periods += _period(int(year), int(month), int(day or 0))
    for before, name, after, year in _SPELLED.findall(text):
        day, month = int(before or after or 0), month_number(name) or 1
        if year:
            periods += _period(int(year), month, day)
        elif day:
            today = datetime.fromtimestamp(now, UTC)
            periods += _period(today.year - ((month, day) > (today.month, today.day)), month, day)
    if not periods:
        for year in map(int, _YEAR.findall(text)):
            periods.append((_period(year, 1, 1)[0][0], _period(year, 12, 31)[0][1]))
    lower = text.lower()
    ago = (days for words, days in _RELATIVE.items() if words in lower)
    return periods + [(now - start * _DAY, now - end * _DAY) for start, end in ago]


def closeness(periods: list[Period], moment: float) -> float:
    """1 inside a period, fading over the week after it: notes are written after the event."""
    gaps = (max(4 * (start - moment), moment - end, 0) / _DAY for start, end in periods)
    return max((max(0.0, 1 - gap / 7) for gap in gaps), default=0.0)


def _period(year: int, month: int, day: int) -> list[Period]:
    with contextlib.suppress(ValueError):
        start = datetime(year, month, day or 1, tzinfo=UTC)
        end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
        return [(start.timestamp(), end.timestamp())]
    return []
