"""Reads claude-mem's SQLite database, or the JSON that its export script writes.

It notes nearly every step of a session, so only what should last becomes a page of its own. The
rest goes on the session's page, with the prompts and summaries.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from lorewell.importers.notes import first_line
from lorewell.importers.readers.conversations import quoted, session_pages
from lorewell.importers.records import GLOBAL, Found, Home, Record, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.session_pages import CHANGED, MAX_CHANGED
from lorewell.memory.text.plurals import counted
from lorewell_indexer.errors import Invalid

# Each table, sessions first, and its key in an export.
_TABLES = {
    "sdk_sessions": "sessions",
    "user_prompts": "prompts",
    "observations": "observations",
    "session_summaries": "summaries",
}
_BOOKKEEPING = re.compile(r"sqlite_.*|schema_versions|sync_.*|.*_fts(_.*)?")
_RENAMED = {"claude_session_id": "content_session_id", "sdk_session_id": "memory_session_id"}
_LASTING = {"decision": "decision", "bugfix": "learning", "security_note": "gotcha"}
_PRIVATE = ("sensitive", "security_alert")  # These stay on the session's page, which is not synced.
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_NO_PROJECT = ("", "unknown", "unknown-project")


@dataclass
class _Session:
    row: Json
    title: str = ""
    blocks: list[tuple[str, str]] = field(default_factory=list)  # with their times
    changed: dict[str, None] = field(default_factory=dict)
    first_prompt: str = ""


def read(source: Source) -> Found:
    databases = source.find(r"claude-mem\.db", ".db")
    exports = [] if databases else source.find(r"[^/]+\.json")  # Beside it, those are settings.
    if not (databases or exports):
        raise WrongFormat("it has no claude-mem.db and no export")
    for name in databases:
        with source.left.guard(name):
            yield from _database(source, name)
    for name in exports:
        yield from source.left.each_of(name, source.items(name), partial(_export, source, name))


def _database(source: Source, name: str) -> Found:
    with source.database(name) as database:
        tables = [
            row[0]
            for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        if "observations" not in tables:
            raise Invalid("it has no table of observations")
        rows = {
            t: map(dict, database.execute(f"SELECT * FROM {t}")) for t in _TABLES if t in tables
        }
        yield from _records(source, name, dict(rows))
        for table in tables:
            if table not in _TABLES and not _BOOKKEEPING.fullmatch(table):
                quoted_name = table.replace('"', '""')
                if count := database.execute(f'SELECT count(*) FROM "{quoted_name}"').fetchone()[0]:
                    item = f"{name}, {table} ({counted(count, 'row')})"
                    source.left.add(item, "it is raw or working data, not a memory")


def _export(source: Source, name: str, export: Json) -> Found:
    if not export.keys() & {"observations", "summaries"}:
        raise Invalid("it has no list of observations")
    yield from _records(source, name, {t: export.get(key) or () for t, key in _TABLES.items()})
    source.left.add_other_lists(name, export, *_TABLES.values())


def _records(source: Source, name: str, tables: dict[str, Iterable[Json]]) -> Found:
    def take(table: str, given: Json) -> Iterator[Record]:
        row = {_RENAMED.get(key, key): value for key, value in given.items()}
        own_id = row.get("content_session_id")
        inner_id = row.get("memory_session_id")
        key = str(own_id or ids.get(inner_id) or row["memory_session_id"])
        ids[inner_id] = key
        session = sessions.setdefault(key, _Session(row))
        if table == "user_prompts":
            _add_prompt(session, row["prompt_text"], row["created_at"])
        elif table == "session_summaries":
            _add_summary(session, row)
        elif table == "observations":
            yield from _observation(key, session, row)

    sessions: dict[str, _Session] = {}
    ids: dict[object, str] = {}  # of the host's sessions, by claude-mem's own
    for table, rows in tables.items():
        yield from source.left.each_of(f"{name}, {table}", rows, partial(take, table))
    for key, session in sessions.items():
        if not key.startswith("manual-"):  # It only holds the memories that were saved by hand.
            with source.left.guard(f"{name}, session {key}"):
                yield from _session_pages(source, key, session)


def _add_prompt(session: _Session, text: str, time: object) -> None:
    if text := without_host_text(text):
        session.blocks.append((str(time), f"## {moment(time)[11:16]} Request\n\n{quoted(text)}"))
        session.first_prompt = session.first_prompt or text


def _add_summary(session: _Session, row: Json) -> None:
    parts = (f"**{k.replace('_', ' ').capitalize()}:** {row[k]}" for k in _SUMMARY if row.get(k))
    text = quoted("\n\n".join(parts))
    session.blocks.append((str(row["created_at"]), f"### Summary\n\n{text}"))
    session.title = session.title or str(row.get("request") or "")
    session.changed |= dict.fromkeys(_listed(row.get("files_edited")))


def _observation(key: str, session: _Session, row: Json) -> Iterator[Record]:
    concepts = _listed(row.get("concepts"))
    changed = _listed(row.get("files_modified"))
    facts = "\n".join(f"- {fact}" for fact in _listed(row.get("facts")))
    body = "\n\n".join(filter(None, (row.get("narrative") or row.get("text"), facts)))
    title = " ".join((row.get("title") or "").split()) or first_line(body)
    about = row.get("subtitle")
    kind = row["type"]
    time = str(row["created_at"])
    is_manual = key.startswith("manual-")
    page_type = "fact" if is_manual else "gotcha" if "gotcha" in concepts else _LASTING.get(kind)
    session.changed |= dict.fromkeys(changed)
    if not page_type or (kind in _PRIVATE and not is_manual):
        text = quoted("\n\n".join(filter(None, (about, body))))
        session.blocks.append(
            (time, f"### {kind.replace('_', ' ').capitalize()}: {title}\n\n{text}")
        )
        return
    session.blocks.append((time, f"Kept as a page of its own: {title}"))
    fields = {
        "type": page_type,
        "description": "" if is_manual else about,
        "tags": [
            tag for tag in dict.fromkeys([kind, *concepts]) if tag != page_type and not is_manual
        ],
        "files": changed,
        "files_read": _listed(row.get("files_read")),
        "created": moment(time),
        "agent": _agent(session),
        "session": "" if is_manual else key,
        "model": row.get("generated_by_model"),
        "metadata": json.loads(row.get("metadata") or "{}"),
    }
    yield Record(f"{time}/{row['id']}", title, body or about or title, fields, _home(row))


def _session_pages(source: Source, key: str, session: _Session) -> Found:
    row = session.row
    prompt = row.get("user_prompt") or ""
    started = row.get("started_at") or row["created_at"]
    if prompt and not session.first_prompt:
        _add_prompt(session, prompt, started)
    blocks = sorted(session.blocks, key=lambda block: block[0])
    fields = {
        "created": moment(started),
        "updated": moment(blocks[-1][0]) if blocks else "",
        "agent": _agent(session),
        "session": key,
        CHANGED: list(session.changed)[:MAX_CHANGED],
    }
    named = row.get("custom_title") or session.title or session.first_prompt
    title = first_line(source.memory.redact(named), 70)
    yield from session_pages(key, title, [text for _, text in blocks], fields, _home(row))


def _agent(session: _Session) -> str:
    host = str(session.row.get("platform_source") or "claude")
    return "claude-code" if host == "claude" else host


def _home(row: Json) -> Home:
    """Return a row's project. A worktree's is written `repository/worktree`."""
    name = (row.get("merged_into_project") or row.get("project") or "").partition("/")[0]
    return GLOBAL if name in _NO_PROJECT else Home(name)


def _listed(value: object) -> list[str]:
    """A list that a column holds as JSON. Some old rows hold one bare value."""
    if isinstance(value, str):
        value = json.loads(value) if value.startswith(('["', "[]")) else [value]
    return [str(item) for item in value if item] if isinstance(value, list) else []
