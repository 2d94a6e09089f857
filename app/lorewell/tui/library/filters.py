"""Reads filters such as `type:decision` out of what was typed, and completes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import TYPES
from lorewell.memory.search import operators, queries
from lorewell.memory.search import reach as reaching
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.times import past_moment
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.errors import Invalid
from lorewell_indexer.search.query import MAX_QUERY_CHARS
from lorewell_indexer.wiki.paths import fold

KEYS = ("type", "tag", "project", "path", "since", "is")
_FIXED = {
    "is": ("pinned", "expired", "stale", "superseded", "archived", "unused"),
    "since": ("1d", "7d", "30d", "1y"),
}
_FILTER = re.compile(rf'(?<!\S)({"|".join(KEYS)}):(?!:)("[^"]*+"?|\S*+)', re.IGNORECASE)


@dataclass(frozen=True)
class Parsed:
    words: str
    reach: Reach
    options: list[str] = field(default_factory=list)  # for the filter that is being typed
    problem: str = ""
    excluded: Sequence[str] = ()


def parse(memory: Memory, typed: str, reach: Reach) -> Parsed:
    """Read the filters in a query. An unfinished value stands for its first completion."""
    options: list[str] = []
    if len(typed) > MAX_QUERY_CHARS:
        return Parsed(
            "", reach, problem=f"A query can have {MAX_QUERY_CHARS:,} characters at most."
        )
    for found in _FILTER.finditer(typed):
        key = found[1].lower()
        value = found[2].strip('"')
        value = value.removeprefix("#") if key == "tag" else value
        if found.end() == len(typed):
            options = _completions(memory, key, value)
            is_whole = fold(value) in options or (key == "since" and not value.isdigit())
            value = options[0] if value and options and not is_whole else value
        if key == "path":  # Left for the reader of operators, which every front end shares.
            continue
        try:
            reach = _narrowed(memory, reach, key, value) if value else reach
        except Invalid as error:
            return Parsed("", reach, options, str(error))
    words = _FILTER.sub(_unless_read, typed)
    asked = operators.read(memory, words, reach, has_filters=words != typed)
    return Parsed(asked.text.lstrip(), asked.reach, options, excluded=asked.excluded)


def _unless_read(found: re.Match[str]) -> str:
    """Remove a matched filter, but keep `path:` and close its quote if that is still open."""
    if found[1].lower() != "path" or not found[2].strip('"'):
        return ""
    return found[0] + '"' * (found[2].count('"') % 2)


def completed(typed: str, options: list[str]) -> str:
    """Complete the text for tab: its last filter's value, or the start of a filter's name."""
    last = next((found for found in _FILTER.finditer(typed) if found.end() == len(typed)), None)
    if last:
        begun = fold(last[2].strip('"#'))
        value = next((option for option in options if option.startswith(begun)), "")
        quoted = f'"{value}"' if " " in value else value
        return f"{typed[: last.start(2)]}{quoted} " if value else typed
    word = typed.rpartition(" ")[2].lower()
    key = next((key for key in KEYS if len(word) > 1 and key.startswith(word)), None)
    return f"{typed}{key[len(word) :]}:" if key else typed


def _completions(memory: Memory, key: str, begun: str) -> list[str]:
    if key == "project":
        values = [fold(p.project) for p in memory.scopes.projects if memory.can_see(p.file)]
    elif key == "path":
        places = memory.scopes.folders.items()
        held = (f for f, p in places if f and memory.may_see(p) and not (p.archived or p.special))
        values = sorted(
            {fold(f"{above}/") for f in held for above in accumulate(f.split("/"), "{}/{}".format)}
        )
    elif key in _FIXED:
        values = list(_FIXED[key])
    else:
        values = queries.values_in_use(memory, key)
        values = list(dict.fromkeys([*values, *TYPES])) if key == "type" else values
    begun = fold(begun)
    return sorted((value for value in values if value.startswith(begun)), key=lambda v: v != begun)


def _narrowed(memory: Memory, reach: Reach, key: str, value: str) -> Reach:
    if key == "type":
        return replace(reach, types=(*reach.types, value))
    if key == "tag":
        return replace(reach, tags=(*reach.tags, value))
    if key == "since":
        return replace(reach, since=past_moment(value, memory.now()))
    if key == "project":
        if memory.scopes.project(value) is None:
            raise Invalid(f"There is no project {value!r}.")
        return replace(reach, project=value, folder=None, shared=False, unfiled=False)
    state = value.lower()
    if state == "pinned":
        return replace(reach, pinned=True)
    if state == "archived":
        return replace(reach, archive=True, folder=reach.folder if reach.archive else None)
    if state not in _FIXED["is"]:
        raise Invalid(f"After is: comes one of {', '.join(_FIXED['is'])}.")
    finders = {"expired": expired, "superseded": reaching.superseded}
    paths = (finders | {"stale": _stale, "unused": _unused})[state](memory)
    only = paths if reach.only is None else paths & reach.only
    return replace(reach, only=only, include_expired=True, include_superseded=True)


def _unused(memory: Memory) -> frozenset[str]:
    from lorewell.memory.upkeep.week import unused

    return frozenset(entry.path for entry in unused(memory))


def _stale(memory: Memory) -> frozenset[str]:
    """Return the pages that are flagged as stale, or are about code that has changed since."""
    from lorewell.memory.validity import staleness

    staleness.refresh(memory)
    tied = memory.lookup.entries({path for _, path in memory.lookup.facts("files")})
    return frozenset(
        [*staleness.stale_pages(memory, tied), *memory.lookup.having(["flag"], "stale")]
    )
