"""Turns a host's transcripts into session pages, under the same rules as live capture."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lorewell.hosts.dialects_tools import tool_use
from lorewell.importers.readers.conversations import session_pages
from lorewell.importers.records import Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.admin.switches import is_on
from lorewell.memory.sessions import capture, digests
from lorewell.memory.sessions import session_pages as captured
from lorewell.memory.sessions.capture import ToolUse
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.session_store import Event
from lorewell_indexer.wiki.dates import parse_time
from lorewell_indexer.wiki.paths import slug

_NAME_CHARS = 60


@dataclass
class Session:
    id: str = ""
    folder: str = ""
    project: str = ""
    fields: Json = field(default_factory=dict)
    is_subagent: bool = False
    is_copy: bool = False  # it began with another session's turns, which are left out
    steps: list[tuple[float, str, str | ToolUse]] = field(default_factory=list)  # time, kind, what

    def say(self, time: str, kind: str, content: Any) -> None:
        given = content if isinstance(content, list) else [content or ""]
        parts = [part if isinstance(part, str) else part.get("text") for part in given]
        text = "\n".join(filter(None, (without_host_text(part or "") for part in parts)))
        if text.strip() in ("", "/clear"):  # That command opens the transcript which follows it.
            return
        self._drop_interim_answer(kind != "prompt")
        self.steps.append((parse_time(time).timestamp(), kind, text))

    def use(self, time: str, name: str, given: Any, result: Any, failed: bool) -> None:
        payload = {"tool_name": name, "tool_input": given, "tool_response": result}
        if use := tool_use(payload, failed, reports_failure=True):
            self._drop_interim_answer(True)
            self.steps.append((parse_time(time).timestamp(), "tool", use))

    def _drop_interim_answer(self, turn_goes_on: bool) -> None:
        if turn_goes_on and self.steps and self.steps[-1][1] == "answer":
            self.steps.pop()


def read_each(
    source: Source, names: Iterable[str], agent: str, parse: Callable[[str], Session]
) -> Found:
    files: dict[str, str] = {}  # the first for each session
    for name in names:
        with source.left.guard(name):
            session, file = parse(name), source.file(name).name.partition(".")[0]
            if not session.id:
                yield Skip(name, f"it is not a transcript of {agent}")
                continue
            # Gemini CLI may go on in a second file under the same id.
            is_first = session.is_subagent or files.setdefault(session.id, file) == file
            key = session.id if is_first else f"{session.id}/{file}"
            yield from _pages(source, name, key, agent, session)
    if not files:
        raise WrongFormat(f"it has no transcript of {agent}")


def _pages(source: Source, name: str, key: str, agent: str, session: Session) -> Found:
    there = source.memory.acting(cwd=session.folder, project="")
    policy = Policy(there)
    if session.is_subagent:
        yield Skip(name, "it is a subagent's")
    elif captured.pages_of(there, session.id):
        yield Skip(name, "it was captured as it happened")
    elif not (policy.switch().captured and is_on(there)):
        yield Skip(name, "capture is off for its project")
    elif not (events := list(_events(source, session, policy))):
        yield Skip(
            name, "it only repeats another session" if session.is_copy else "it has no messages"
        )
    else:
        first, last = moment(events[0].time), moment(events[-1].time)
        fields: Json = {
            "description": digests.description(events, session.folder),
            "created": first,
        }
        fields |= {"updated": last, "agent": agent, "session": session.id, "folder": session.folder}
        fields[captured.CHANGED] = digests.changed_files(events, session.folder)[
            : captured.MAX_CHANGED
        ]
        source.past.add(session.id, events)
        text = digests.turns_text(events, session.folder)
        turns = [f"## {turn}" for turn in f"\n\n{text}".split("\n\n## ")[1:]]
        home = Home(session.project, session.fields.pop("remote", None) or "", session.folder)
        title = digests.title(events) or agent
        for found in session_pages(key, title, turns, fields | session.fields, home):
            if isinstance(found, Record):  # As with a captured session, its id ends its path.
                found.name = f"{slug(found.name)[:_NAME_CHARS]} {captured.short_id(session.id)}"
            yield found


def _events(source: Source, session: Session, policy: Policy) -> Iterator[Event]:
    memory = source.memory.acting(cwd="")  # Today's checkout says nothing of an old command.
    for number, (time, kind, what) in enumerate(session.steps):
        if isinstance(what, str):
            seen = capture.said(memory, "prompt" if kind == "prompt" else "answer", what)
        elif not capture.permitted(what, seen := capture.observed(memory, what, policy), policy):
            continue
        for item in seen:
            yield Event(number, session.id, time, item.kind, item.text, item.detail)
