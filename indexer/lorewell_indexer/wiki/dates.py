"""Parses dates as people type them."""

import re
from datetime import UTC, datetime, timedelta

from lorewell_indexer.errors import Invalid

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"[ T,]+(\d{1,2}):(\d\d)(?::(\d\d))? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?$", re.I)
EPOCH = re.compile(r"1\d{9}(?:\d{3})?", re.ASCII)  # seconds or milliseconds since 1970
_MAX_LENGTH = 64


def parse_time(text: str, *, end_of_day: bool = False) -> datetime:
    """Read a date or a timestamp. One that names no zone is in this machine's."""
    text = text.strip().removeprefix("[[").removesuffix("]]")
    try:
        if len(text) > _MAX_LENGTH:
            raise ValueError(text)
        if EPOCH.fullmatch(text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _spelled(text)
        if end_of_day and ":" not in text:
            moment += timedelta(days=1, seconds=-1)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise Invalid(f"{text[:_MAX_LENGTH]!r} is not a date. Write it as 2026-03-01.") from None


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def month_number(word: str) -> int | None:
    word = word.lower()
    found = (n for n, name in enumerate(MONTHS, 1) if len(word) >= 3 and name.startswith(word))
    return next(found, None)


def _spelled(text: str) -> datetime:
    clock = _TIME.search(text)
    day = _day(text[: clock.start()] if clock else text)
    if not clock:
        return day
    hour, minute, second, half, zone = clock.groups()
    hours = int(hour) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hour)
    offset = zone if zone and zone[0] in "+-" else ""
    return datetime.fromisoformat(f"{day.date()}T{hours:02}:{minute}:{second or '00'}{offset}")


def _day(text: str) -> datetime:
    digits = re.findall(r"\d+", text)
    numbers = [int(number) for number in digits]
    months = [n for word in re.findall(r"[A-Za-z]+", text) if (n := month_number(word))]
    if len(months) == 1 and len(numbers) == 2 and max(map(len, digits)) == 4:
        return datetime(max(numbers), months[0], min(numbers))
    if len(numbers) != 3 or not re.fullmatch(r"[\d\s./年月日-]+", text):
        raise ValueError(text)
    if len(digits[0]) == 4:
        return datetime(numbers[0], numbers[1], numbers[2])
    first, second, year = numbers
    if len(digits[2]) != 4:
        raise ValueError(text)
    if "." in text or first > 12 or first == second:
        return datetime(year, second, first)
    if second > 12:
        return datetime(year, first, second)
    raise Invalid(f"{text!r} could be day/month or month/day. Write it as {year}-MM-DD.")
