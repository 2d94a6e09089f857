"""Writes a moment in the form that an earlier date was written in."""

import re
from datetime import UTC, datetime, tzinfo

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import EPOCH, MONTHS, month_number, parse_time

_COMPACT = re.compile(r"(?:19|20)\d{6}(T?)(\d{4}|\d{6})?(Z?)")
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):\d\d(?P<second>:\d\d)?(?:\.(?P<fraction>\d+))?"
    r"(?:(?P<gap> ?)(?P<half>[ap]m))?(?P<zone> ?(?:z|utc|gmt|[+-]\d\d:?\d\d))?(?=\]*$)",
    re.IGNORECASE,
)
_DAY_PART = re.compile(r"(\d+)(st|nd|rd|th)?|[A-Za-z]{3,}")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def in_form_of(old: str, moment: float) -> str | None:
    """Format a time like the date `old`. None if that is no date, or its day and month may swap."""
    if EPOCH.fullmatch(old):
        return str(int(moment * 10 ** (len(old) - 10)))
    now = datetime.fromtimestamp(moment, UTC)
    if compact := _COMPACT.fullmatch(old):
        separator, time, zone = compact.groups("")
        now = now if zone else now.astimezone()
        return f"{now:%Y%m%d}{separator}{format(now, '%H%M%S')[: len(time)]}{zone}"
    clock = _CLOCK.search(old)
    day = old[: clock.start()] if clock else old
    if len(re.findall(r"\d+", day)) not in (2, 3) or "W" in re.findall(r"[A-Za-z]+", day):
        return None
    try:
        then = parse_time(day.rstrip("T, ")).astimezone()
        zone = (clock["zone"] or "").strip() if clock else ""
        now = now.astimezone(_zone_named(zone))
    except (Invalid, ValueError):
        return None
    day = _day_like(day, then, now)
    return day + _clock_like(clock, now) + old[clock.end() :] if clock else day


def _zone_named(zone: str) -> tzinfo | None:
    if not zone:
        return None
    return datetime.strptime(zone, "%z").tzinfo if zone[0] in "+-" else UTC


def _day_like(old: str, then: datetime, now: datetime) -> str:
    """Write today's date in the form of `old`, keeping what stands between numbers and names."""
    numbers = re.findall(r"\d+", old)
    short = [number for number in numbers if len(number) < 4]
    is_padded = all(len(number) == 2 for number in short)
    if len(short) == 1:  # The month has a name.
        values = [now.day]
        is_padded = short[0].startswith("0")
    elif len(numbers[0]) == 4 or int(short[0]) != then.day:
        values = [now.month, now.day]
    else:
        values = [now.day, now.month]

    def replaced(part: re.Match[str]) -> str:
        if part[1] is None:
            return _name_like(part[0], now)
        if len(part[1]) == 4:
            return str(now.year)
        value = values.pop(0)
        return f"{value:0{2 if is_padded else 1}}{ordinal(value) if part[2] else ''}"

    return _DAY_PART.sub(replaced, old)


def _name_like(old: str, now: datetime) -> str:
    names: tuple[str, ...]
    if month_number(old):
        names = MONTHS
        name = MONTHS[now.month - 1]
    elif any(day.startswith(old.lower()) for day in _WEEKDAYS):
        names = _WEEKDAYS
        name = _WEEKDAYS[now.weekday()]
    else:
        return old
    name = name if old.lower() in names else name[:3]
    return name.upper() if old.isupper() else name if old.islower() else name.title()


def ordinal(day: int) -> str:
    return "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


def _clock_like(old: re.Match[str], now: datetime) -> str:
    hour = (now.hour % 12 or 12) if old["half"] else now.hour
    is_padded = old["hour"].startswith("0") if old["half"] else len(old["hour"]) == 2
    text = f"{hour:0{2 if is_padded else 1}}:{now:%M}"
    if old["second"]:
        text += f":{now:%S}"
    if digits := len(old["fraction"] or ""):
        text += "." + f"{now:%f}".ljust(digits, "0")[:digits]
    if old["half"]:
        half = "am" if now.hour < 12 else "pm"
        text += old["gap"] + (half.upper() if old["half"].isupper() else half)
    return text + (old["zone"] or "")
