"""Imports OpenCode's past sessions from its database."""

import json
import re
import sqlite3
from functools import partial

from lorewell.hosts.events import snake_case
from lorewell.hosts.transcripts.conversation import Conversation, Json
from lorewell.importers.readers.transcripts.sessions import read_each
from lorewell.importers.records import Found, moment
from lorewell.importers.sources import Source, WrongFormat

_PARTS = """SELECT part.id, part.time_created AS time, part.data, message.data AS message
            FROM message JOIN part ON part.message_id = message.id WHERE message.session_id = ?
            ORDER BY message.time_created, message.id, part.id"""
_TASK_TAGS = re.compile(r"^</?task(?:_result| [^>\n]*)?>$", re.MULTILINE)
_COMMIT = re.compile(r"[0-9a-f]{40}")


def read(source: Source) -> Found:
    if not (names := source.find(r"opencode[^/]*\.db", ".db")):
        raise WrongFormat("it has no opencode.db")
    for name in names:
        with source.left.guard(name), source.database(name) as db:
            tables = {table for (table,) in db.execute("SELECT name FROM sqlite_master")}
            if not tables >= {"session", "message", "part"}:
                raise WrongFormat("it has no tables of sessions")
            rows = db.execute("SELECT * FROM session ORDER BY time_created").fetchall()
            sessions = {f"{name}/{row['id']}": row for row in rows}
            parse = partial(_session, source, db, sessions)
            yield from read_each(source, sessions, "opencode", parse) if sessions else ()


def _session(
    source: Source, db: sqlite3.Connection, sessions: dict[str, sqlite3.Row], name: str
) -> Conversation:
    row = sessions[name]
    session = Conversation()
    source.report_progress(list(sessions).index(name), len(sessions))
    session.id = row["id"]
    session.folder = row["directory"]
    session.is_subagent = bool(row["parent_id"])
    session.commits |= set(_COMMIT.findall(row["project_id"]))  # It may be the first commit.
    for part in db.execute(_PARTS, [session.id]):
        with source.left.guard(f"{name}, part {part['id']}"):
            time = moment(part["time"] // 1000)
            _take(session, time, json.loads(part["message"]), json.loads(part["data"]))
    return session


def _take(session: Conversation, time: str, message: Json, part: Json) -> None:
    if part["type"] == "text" and message["role"] == "user":
        # `opencode run` puts quotes around a prompt of several words.
        text = re.sub(r'\A"([^"]*)"\Z', r"\1", part["text"])
        session.hear(time, text, is_typed=not (part.get("synthetic") or part.get("ignored")))
    elif part["type"] == "text":
        session.fields["model"] = message.get("modelID")
        session.say(time, part["text"], "summary" if message.get("summary") is True else "answer")
    elif part["type"] == "tool" and (state := part["state"])["status"] in ("completed", "error"):
        output = _TASK_TAGS.sub("", state.get("output") or state.get("error") or "").strip()
        result = {"output": output, "exit": (state.get("metadata") or {}).get("exit")}
        given = snake_case(state.get("input") or {})
        session.use(time, part["tool"], given, result, state["status"] == "error")
