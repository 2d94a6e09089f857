"""What every reader yields, and what an import reports."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time, stamp
from lorewell_indexer.wiki.fields import Value

_SECONDS = re.compile(r"\d{9,11}(\.\d+)?")


@dataclass(frozen=True)
class Home:
    """What the source knows of a record's project. With nothing, the record is global."""

    project: str = ""
    remote: str = ""
    folder: str = ""
    workspace: str = ""

    def __post_init__(self) -> None:
        if not all(isinstance(value, str) for value in vars(self).values()):
            raise TypeError(self)  # Here, where it costs only the record that it came from.


GLOBAL = Home()


@dataclass
class Record:
    key: str  # the same on every run, and unique within its format
    title: str
    body: str
    fields: dict[str, Any] = field(default_factory=dict)  # nested values are flattened
    home: Home | None = GLOBAL  # None for the current project
    name: str = ""  # for its file, if not the title
    path: str = ""  # in the store. Only a record that has one takes part in links
    names: tuple[str, ...] = ()  # what links may call it, beside its path and title
    archived: bool = False
    modified: str = ""  # its file's time, which stands in for a missing date

    def __post_init__(self) -> None:
        # JSON may hold a null or a number where text is meant.
        self.key, self.title, self.body = map(_text, (self.key, self.title, self.body))


@dataclass(frozen=True)
class Skip:
    item: str
    reason: str


@dataclass(frozen=True)
class Grouping:
    """Folders that are gone, and the project that their sessions go to."""

    project: str
    folders: dict[str, int]  # each with its number of sessions
    evidence: list[str]


Review = Callable[[list[Grouping]], list[Grouping]]
Found = Iterator[Record | Skip]


@dataclass
class Report:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[Skip] = field(default_factory=list)
    redactions: int = 0
    diffs: dict[str, str] = field(default_factory=dict)  # of pages edited in an export
    change: str = ""  # the id to give `undo`
    learned: list[str] = field(default_factory=list)  # provisional pages, from transcripts
    groups: list[Grouping] = field(default_factory=list)
    interrupted: bool = False  # what had been read by then was saved


def moment(value: object) -> str:
    """A timestamp from seconds or text. Year 1 is how Go writes "never"."""
    try:
        text = str(value or "")
        if _SECONDS.fullmatch(text):
            return stamp(datetime.fromtimestamp(float(text), UTC))
        if not text or text.startswith("0001-"):
            return ""
        return stamp(parse_time(text)) if ":" in text else parse_time(text).date().isoformat()
    except (Invalid, ValueError, OverflowError, OSError):
        return str(value)


def flat(fields: dict[str, Any], prefix: str = "") -> dict[str, Value]:
    """Flatten nested keys for a header: `review: {by: x}` becomes `review_by: x`."""
    found: dict[str, Value] = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}_")
        elif written := [_text(v) for v in value] if isinstance(value, list) else _text(value):
            found[f"{prefix}{key}"] = written
    return found


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
