"""Finds the days, months and years that a query names."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.search.word_tables import read_table
from lorewell_indexer.wiki.dates import MONTHS, month_number

Period = tuple[float, float]
_DAY = 86_400.0
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
# A number is no day or year if it is part of a longer one, as in 1.3, x-2 or 2000-bit.
_START = r"(?<![\w.:/-])"
_END = r"(?![\w%]|[.:/-]\w|,\d{3}\b)"
_NTH = r"(?:st|nd|rd|th)?"
_FOUR_DIGITS = r"(?:19|20)\d\d"
_SPELLED = re.compile(
    rf"(?:{_START}(?P<before>\d\d?){_NTH} (?:of )?)?\b(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<after>\d\d?){_NTH}{_END})?(?:,? ?(?P<year>{_FOUR_DIGITS}){_END})?",
    re.IGNORECASE,
)
_NUMERIC = re.compile(rf"\b({_FOUR_DIGITS})[-/](\d\d)(?:[-/](\d\d))?\b")
_PARTS_OF_A_YEAR = "spring|summer|autumn|fall|winter|start|beginning|middle|end|half|quarter|as"
_YEAR = re.compile(
    rf"\b(?:in|during|(?:{_PARTS_OF_A_YEAR}) of) ({_FOUR_DIGITS}){_END}", re.IGNORECASE
)
_COUNTED = re.compile(r" ([a-z]+s|[kKMG][bB]|px)\b")  # a plural or a unit
_MAY_AS_A_VERB = re.compile(r"\d+ may [a-z]")
_BEFORE_A_DAY = ("on", "by", "since", "from", "until", "before", "after", "around")
# How many days ago each starts and ends.
_RELATIVE = {
    " ".join(words): (float(start), float(end)) for *words, start, end in read_table("periods.txt")
}
_RELATIVE_WORDS = re.compile(rf"(?<![\w.])({'|'.join(_RELATIVE)})(?![\w(])")


def named_periods(text: str, now: float) -> list[Period]:
    today = datetime.fromtimestamp(now, UTC)
    periods: list[Period] = []
    for year, month, day in _NUMERIC.findall(text):
        periods += _period(int(year), int(month), int(day or 0))
    for found in _SPELLED.finditer(text):
        periods += _spelled_period(found, today)
    if not periods:
        years = [int(found[1]) for found in _YEAR.finditer(text) if not _counts_things(found)]
        periods = [(_period(year, 1, 1)[0][0], _period(year, 12, 31)[0][1]) for year in years]
    ago = (_RELATIVE[words] for words in _RELATIVE_WORDS.findall(text.lower()))
    return periods + [(now - start * _DAY, now - end * _DAY) for start, end in ago]


def without_periods(text: str) -> str:
    for pattern in (_NUMERIC, _SPELLED, _YEAR):
        text = pattern.sub(" ", text)
    return _RELATIVE_WORDS.sub(" ", text.lower())


def closeness(periods: list[Period], moment: float) -> float:
    """Score a time against the periods: 1 inside one, fading to 0 over the week after it.

    Notes are written after the event."""
    gaps = (max(4 * (start - moment), moment - end, 0) / _DAY for start, end in periods)
    return max((max(0.0, 1 - gap / 7) for gap in gaps), default=0.0)


def _spelled_period(found: re.Match[str], today: datetime) -> list[Period]:
    day = int(found["before"] or found["after"] or 0)
    month = month_number(found["month"]) or 1
    if found["year"]:
        return _period(int(found["year"]), month, day)
    if not day or _is_verb(found):
        return []
    is_last_year = (month, day) > (today.month, today.day)
    return _period(today.year - is_last_year, month, day)


def _is_verb(found: re.Match[str]) -> bool:
    """Whether "may" is a verb, as in "step 3 may fail", but not in "on 3 may we met"."""
    text = found.string
    start = found.start()
    last_word = text[:start].rstrip().rpartition(" ")[2].lower()
    return bool(_MAY_AS_A_VERB.match(text, start)) and last_word not in _BEFORE_A_DAY


def _counts_things(found: re.Match[str]) -> bool:
    """Whether a year is really a count, as in "in 2000 rows", but not in "in 2000 was"."""
    following = _COUNTED.match(found.string, found.end())
    return following is not None and following[1] not in STOP_WORDS


def _period(year: int, month: int, day: int) -> list[Period]:
    with contextlib.suppress(ValueError):
        start = datetime(year, month, day or 1, tzinfo=UTC)
        end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
        return [(start.timestamp(), end.timestamp())]
    return []
