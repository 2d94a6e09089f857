"""Turns a host's transcripts into session pages, under the same rules as live capture."""

import os
from collections.abc import Callable, Iterable, Iterator

from lorewell.hosts.transcripts.conversation import Conversation
from lorewell.importers.readers.conversations import session_pages
from lorewell.importers.records import Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.admin.switches import is_on
from lorewell.memory.sessions import capture, descriptions, digests
from lorewell.memory.sessions import session_pages as captured
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.session_store import Event
from lorewell_indexer.wiki.paths import slug

_NAME_CHARS = 60


def read_each(
    source: Source, names: Iterable[str], agent: str, parse: Callable[[str], Conversation]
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


def _pages(source: Source, name: str, key: str, agent: str, session: Conversation) -> Found:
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
        identity = there.identity if os.path.isdir(session.folder) else None
        root = str(identity.checkout) if identity and identity.checkout else session.folder
        text = digests.turns_text(events, root)
        read_back = turns_of(text)
        fields: Json = {"description": descriptions.description(read_back), "created": first}
        fields |= {"updated": last, "agent": agent, "session": session.id, "folder": session.folder}
        fields[captured.CHANGED] = digests.changed_files(events, root)[: captured.MAX_CHANGED]
        fields[captured.DESCRIBED] = captured.DESCRIBER
        source.past.add(session.id, events)
        turns = [f"## {turn}" for turn in f"\n\n{text}".split("\n\n## ")[1:]]
        home = Home(session.project, session.fields.pop("remote", None) or "", session.folder)
        title = descriptions.title(read_back) or agent
        for found in session_pages(key, title, turns, fields | session.fields, home):
            if isinstance(found, Record):  # As with a captured session, its id ends its path.
                found.name = f"{slug(found.name)[:_NAME_CHARS]} {captured.short_id(session.id)}"
            yield found


def _events(source: Source, session: Conversation, policy: Policy) -> Iterator[Event]:
    memory = source.memory.acting(cwd="")  # Today's checkout says nothing of an old command.
    for number, (time, item) in enumerate(capture.kept_of(memory, session.steps, policy)):
        yield Event(number, session.id, time, item.kind, item.text, item.detail)
