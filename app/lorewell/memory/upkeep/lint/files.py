"""Lints for unreadable files, meaningless header values and ids used twice."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Place
from lorewell.memory.pages.headers import clean_fields, new_id
from lorewell.memory.pages.updates import set_header
from lorewell.memory.text.times import duration, expiry_text
from lorewell.memory.upkeep.lint.findings import Finding, Fix
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry

_DATES = ("expires", "check_until", "kept_until", "created", "updated")
_CHOICES = ("tier", "status", "basis", "priority", "pinned")


def check_files(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    damaged = [entry for entry in entries if entry.problem]
    bodies = memory.lookup.bodies(entry.path for entry in damaged)
    for entry in damaged:
        # A page with a broken header is still indexed, as text.
        rule = "broken-header" if bodies.get(entry.path) else "unreadable"
        yield Finding(entry.path, rule, f"{entry.problem[0].upper()}{entry.problem[1:]}.")
    for path in memory.wiki.index.folder.misnamed if memory.may_see(Place()) else ():
        if memory.can_see(path):
            shown = os.fsencode(path).decode(errors="replace")
            yield Finding(shown, "unreadable", "Its name is not UTF-8. Rename it.")
    filed = [entry for entry in entries if memory.scopes.place(entry.path).is_filed]
    for entry in filed:
        yield from _values(memory, entry)
    yield from _ids(memory, entries)


def _values(memory: Memory, entry: Entry) -> Iterator[Finding]:
    for key in (*_DATES, *_CHOICES):
        if not (value := entry.fields.text(key)):
            continue
        try:
            if key in _DATES:
                parse_time(value)
            else:
                clean_fields(memory, {key: value})
        except Invalid as error:
            fix = None
            if key in ("expires", "check_until") and duration(value):
                date = expiry_text(value, entry.updated)
                setting = partial(set_header, path=entry.path, fields={key: date})
                fix = Fix(f"set {key} to {date}", setting)
            yield Finding(entry.path, "bad-value", f"Its {key} is ignored: {error}", fix=fix)


def _ids(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    holders = defaultdict(list)
    for entry in entries:
        if name := entry.fields.word("id"):
            holders[name].append(entry)
    for name, pages in holders.items():
        first, *copies = sorted(
            pages, key=lambda e: (is_mounted(e.path), e.created, e.modified, len(e.path), e.path)
        )
        for copy in copies:
            fresh = partial(set_header, path=copy.path, fields={"id": new_id(memory.now())})
            fix = (
                Fix("give it a new id", fresh) if memory.scopes.place(copy.path).is_filed else None
            )
            message = f"Its id {name} is also that of {first.path}."
            yield Finding(copy.path, "duplicate-id", message, first.path, fix)
