"""Scores how far a page can be relied on, as a factor that only decides close calls."""

from functools import lru_cache

from lorewell.memory.core.scopes import Place
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.validity.usage import Use, effective_priority
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import slug

_LOWEST = 0.8
_HIGHEST = 1.1
_DOUBT = 0.15  # what a page of no confidence loses
_CONFIDENCES = {"low": 0.3, "medium": 0.7}
_SHIFTS: dict[str, dict[str, float]] = table_beside(__file__)


def authority(entry: Entry, place: Place, use: Use) -> float:
    shift = 0.1 * (use.salience - 1)
    if place.scope is not None:  # Elsewhere the header is the owner's own business.
        shift += _SHIFTS["types"].get(entry.type, 0) + (0.03 if entry.pinned else 0)
        shift += sum(map(_shift_of_tag, entry.tags))
        shift += 0.005 * (effective_priority(entry, use) - 5)
        shift -= _DOUBT * (1 - confidence(entry))
        shift -= 0.1 if entry.fields.text("flag") else 0
    return min(_HIGHEST, max(_LOWEST, 1 + shift))


def confidence(entry: Entry) -> float:
    """The page's `confidence`, which other memory tools write, from 0 to 1. The default is 1."""
    given = entry.fields.word("confidence")
    number = _CONFIDENCES.get(given, entry.fields.number("confidence", 1))
    return min(1, max(0, number / 100 if number > 1 else number))


@lru_cache(maxsize=1000)
def _shift_of_tag(tag: str) -> float:
    return _SHIFTS["tags"].get(slug(tag), 0)
