"""Lists, after a briefing's whole entries, the pages that it had no room for."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from lorewell.memory.briefing.briefing_order import type_weight
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import type_folder
from lorewell.memory.recall.withheld import pushable
from lorewell.memory.search.contradictions.pairs import contradictions_of
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.budget import Budget
from lorewell.memory.text.plurals import counted
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_HEADING = "## More pages. Give a title to memory_read"
_MAX_LISTED = 200
_MAX_OF_TEAM = 60
_TITLE_CHARS = 120
_SUBJECTS = 8
_SUBJECTS_CHARS = 300
_LINE_EXTRA = 3
_MAX_COMPARED = 100  # about as many titles as can fit
Line = Callable[[Entry], str]


def room_wanted(memory: Memory) -> int:
    """Estimate how many characters it takes to list every page."""
    entries = _listable(memory, pushable(memory))
    return _SUBJECTS_CHARS + sum(min(len(e.title), _TITLE_CHARS) + _LINE_EXTRA for e in entries)


def add_index(memory: Memory, budget: Budget, shown: Collection[str]) -> list[Given]:
    """Add titles by type, rules first, while they fit; then the subjects of what is left."""
    within = pushable(memory)
    entries = _listable(memory, within)
    total = _derived_count(memory, within)
    namesakes = Counter(fold(entry.title) for entry in entries)
    rest = [entry for entry in entries if entry.path not in shown]
    line = partial(
        _line, namesakes=namesakes, contradicted=contradictions_of(memory, entries[:_MAX_COMPARED])
    )
    listed = _shared_out(rest, line, budget.room)
    left = total - len(shown) - len(listed)
    if left > 0:
        listed = _shared_out(rest, line, budget.room - _SUBJECTS_CHARS)
    # Other scripts take more bytes than characters.
    while listed and not budget.add(_text(listed, line)):
        listed = listed[: len(listed) * 3 // 4]
    if (left := total - len(shown) - len(listed)) > 0:
        told = [entry for entry in entries if entry.path in shown] + listed
        plain = f"{counted(left, 'more page')} left out. Find them with memory_search."
        any(map(budget.add, (f"{plain} Subjects: {_subjects(memory, within, told)}.", plain)))
    return [Given(entry, "listed", "it is in the index") for entry in listed]


def _listable(memory: Memory, within: Filter) -> list[Entry]:
    """The newest pages, and of a large wiki its rules too, in the order of their types."""

    def work_out() -> list[Entry]:
        folders = within.folders or frozenset()
        teams = frozenset(filter(is_mounted, folders))
        found = (
            memory.lookup.listing(replace(within, folders=side, facts=facts), "recent", _MAX_LISTED)
            for side in (folders - teams, teams)
            for facts in ((("type", ("rule", "preference")),), ())
        )
        entries = {entry.path: entry for part in found for entry in part}.values()
        return sorted(entries, key=lambda e: (-type_weight(e), e.type != "rule", e.type))

    return memory.wiki.derived(("listable", within), work_out, of_notes=True)


def _derived_count(memory: Memory, within: Filter) -> int:
    return memory.wiki.derived(
        ("note count", within), lambda: memory.lookup.count(within), of_notes=True
    )


def _shared_out(entries: list[Entry], line: Line, room: int) -> list[Entry]:
    """Choose the titles that fit: the user's, then the team's, which get half the room at most."""
    own = [entry for entry in entries if not is_mounted(entry.path)]
    team = _fitting(
        [entry for entry in entries if is_mounted(entry.path)][:_MAX_OF_TEAM], line, room // 2
    )
    return _fitting(own, line, room - (len(_text(team, line)) if team else 0)) + team


def _fitting(entries: list[Entry], line: Line, room: int) -> list[Entry]:
    room -= len(_HEADING) + 2
    for at, entry in enumerate(entries):
        is_first = not at or _group(entries[at - 1]) != _group(entry)
        room -= len(line(entry)) + 1 + (len(_group(entry)) + 1 if is_first else 0)
        if room < 0:
            return entries[:at]
    return entries


def _text(entries: list[Entry], line: Line) -> str:
    lines = [_HEADING]
    for at, entry in enumerate(entries):
        lines += [_group(entry)] if not at or _group(entries[at - 1]) != _group(entry) else []
        lines.append(line(entry))
    return "\n".join(lines)


def _group(entry: Entry) -> str:
    whose = "team " if is_mounted(entry.path) else ""
    return f"{whose}{type_folder(entry.type)[:40]}:".capitalize()


def _line(entry: Entry, namesakes: Counter[str], contradicted: Collection[str]) -> str:
    """Format a page's line in the index, with its path if the title does not identify it."""
    title = one_line(entry.title, _TITLE_CHARS)
    is_enough = title == entry.title and namesakes[fold(title)] == 1
    line = f"- {title}" if is_enough else f"- {title} ({entry.path})"
    return f"{line} [contradicted]" if entry.path in contradicted else line


def _subjects(memory: Memory, within: Filter, told: list[Entry]) -> str:
    """The commonest tags of the pages that were left out or, where they have few, their types."""
    subjects: list[tuple[str, int]] = []
    for key, known in (
        ("tag", [t for e in told for t in e.tags]),
        ("type", [e.type for e in told]),
    ):
        counts = memory.wiki.derived(
            ("subjects", key, within),
            partial(memory.lookup.value_counts, key, within),
            of_notes=True,
        )
        subjects += (Counter(counts) - Counter(map(fold, known))).most_common(_SUBJECTS)
    return ", ".join(f"{one_line(name, 20)} ({count:,})" for name, count in subjects[:_SUBJECTS])
