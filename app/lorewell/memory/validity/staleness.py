"""Gives the cautions to show with a page, above all that the code it is about has changed."""

import logging
import os
from collections.abc import Iterable

from lorewell.memory.core.memory import Memory
from lorewell.memory.text.globs import matching
from lorewell.memory.validity import branches, copies
from lorewell.memory.validity.checkouts import Checkout, Checkouts, remember_checkout
from lorewell_indexer.index.lookup import IN_LIST, as_list
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki_history.git import GitError

log = logging.getLogger(__name__)
_NAMED_FILES = 3
_MAX_QUOTED_CHARS = 200
_BASIS = "Basis: "


def cautions(memory: Memory, entries: Iterable[Entry]) -> dict[str, list[str]]:
    """Short lines to show with each page that has any. It is quick enough for a hook."""
    scopes = memory.scopes
    now = memory.now()
    filed = [entry for entry in entries if scopes.place(entry.path).scope]
    copied = {
        path: f"Copied from {source}, which has changed or gone since"
        for path, source in copies.outdated(memory, filed).items()
    }
    verdicts = (stale_pages(memory, filed), branches.unmerged(memory, filed), copied)
    found = {
        e.path: [v[e.path] for v in verdicts if e.path in v] + _declared(e, now) for e in filed
    }
    return {path: lines for path, lines in found.items() if lines}


def is_warning(caution: str) -> bool:
    """Whether a caution is a reason for doubt. A page's basis is listed with them, but is none."""
    return not caution.startswith(_BASIS)


def stale_pages(memory: Memory, entries: Iterable[Entry]) -> dict[str, str]:
    """The verdicts of the last `refresh`, for those of these pages that are stale."""
    ties = {entry.path: _tie(entry) for entry in entries if entry.fields.get("files")}
    if not ties:
        return {}
    remember_checkout(memory)
    sql = f"SELECT path, tie, verdict FROM staleness WHERE verdict != '' AND path {IN_LIST}"
    rows = memory.wiki.state.database.rows(sql, [as_list(ties)])
    return {path: verdict for path, tie, verdict in rows if tie == ties[path]}


def refresh(memory: Memory) -> None:
    """Check each page that names files for staleness. Git runs only if it or its checkout moved."""
    remember_checkout(memory)
    database = memory.wiki.state.database
    checkouts = Checkouts(memory)
    known = {row["path"]: row for row in database.rows("SELECT * FROM staleness")}
    rows = []
    for entry in memory.wiki.derived("tied to code", lambda: _tied(memory)):
        row = known.pop(entry.path, None)
        tie, head, verdict = (row[name] if row else "" for name in ("tie", "head", "verdict"))
        checkout = checkouts.of(entry)
        if checkout is None or (tie, head) == (_tie(entry), checkout.head):
            continue
        try:
            if tie != _tie(entry) or not checkout.has_same(_patterns(entry, checkout), head):
                verdict = _verdict(entry, checkout)
            rows.append((entry.path, _tie(entry), checkout.head, verdict))
        except GitError as error:
            log.warning("%s could not be checked against its code: %s", entry.path, error)
    if rows or known:
        with database.transaction() as db:
            sql = "REPLACE INTO staleness (path, tie, head, verdict) VALUES (?, ?, ?, ?)"
            db.executemany(sql, rows)
            db.execute(f"DELETE FROM staleness WHERE path {IN_LIST}", [as_list(known)])


def is_overdue(entry: Entry, now: float) -> bool:
    due = entry.fields.time("check_until", end_of_day=True)
    return due is not None and due.timestamp() < now


def _declared(entry: Entry, now: float) -> list[str]:
    def quoted(key: str) -> str:
        return " ".join(entry.fields.text(key)[:_MAX_QUOTED_CHARS].split())

    lines = []
    if entry.fields.flag("provisional"):
        lines.append("Learned from a session, and not yet confirmed by the user")
    if flag := quoted("flag"):
        lines.append(f"Flagged as {flag}, and not yet reviewed")
    if basis := quoted("basis"):
        note = quoted("basis_note")
        lines.append(f"{_BASIS}{basis}" + (f" ({note})" if note else ""))
    if check := quoted("check"):
        lines.append(f"Check first: {check}")
    if is_overdue(entry, now):
        lines.append(f"Unchecked since {quoted('check_until')}: a lead, not a premise")
    return lines


def _tied(memory: Memory) -> list[Entry]:
    paths = {path for _, path in memory.lookup.facts("files")}
    filed = memory.lookup.entries(path for path in paths if memory.scopes.place(path).is_filed)
    # The globs of a team's rule say where it applies, and need not match anything yet.
    return [entry for entry in filed if _confirmed(entry) or not is_mounted(entry.path)]


def _tie(entry: Entry) -> str:
    return "\n".join([_confirmed(entry), *entry.fields.each("files")])


def _confirmed(entry: Entry) -> str:
    return entry.fields.word("confirmed") or entry.fields.word("commit")


def _patterns(entry: Entry, checkout: Checkout) -> list[str]:
    return [pattern.removeprefix(f"{checkout.top}/") for pattern in entry.fields.each("files")]


def _verdict(entry: Entry, checkout: Checkout) -> str:
    patterns = _patterns(entry, checkout)
    commit = _confirmed(entry)
    if not commit:
        exists = any(os.path.lexists(checkout.top / pattern) for pattern in patterns)
        is_there = exists or matching(patterns, checkout.files)
        return "" if is_there else f"May be stale: {_listed(patterns)} gone"
    changes = checkout.changes_since(commit) or {}
    touched = [p for p in matching(patterns, changes) if not _was_in_view(entry, checkout, p)]
    groups = {
        "changed": [path for path in touched if changes[path] != "D"],
        "gone": [path for path in touched if changes[path] == "D"],
    }
    what = " and ".join(f"{_listed(paths)} {fate}" for fate, paths in groups.items() if paths)
    return f"May be stale: {what} since it was confirmed at {commit[:7]}" if what else ""


def _was_in_view(entry: Entry, checkout: Checkout, path: str) -> bool:
    """Whether the file is as it was when the page was written here.

    A page about work in progress does not go stale when that same work is committed."""
    fields = entry.fields
    written_here = f"{fields.text('folder')}/".startswith(f"{checkout.top}/")
    if not written_here or _confirmed(entry) != fields.word("commit") or "created" not in fields:
        return False
    try:
        return (checkout.top / path).stat().st_ctime < entry.created
    except OSError:
        return False


def _listed(paths: list[str]) -> str:
    named = ", ".join(path[:_MAX_QUOTED_CHARS] for path in paths[:_NAMED_FILES])
    return named + (f" (+{len(paths) - _NAMED_FILES} more)" if len(paths) > _NAMED_FILES else "")
