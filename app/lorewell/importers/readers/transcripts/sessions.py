"""Turns a host's transcripts into session pages, under the same rules as live capture."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from lorewell.hosts.transcripts.conversation import Conversation
from lorewell.importers.readers.conversations import session_pages
from lorewell.importers.readers.transcripts.whereabouts import Whereabouts
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.admin import lost_folders
from lorewell.memory.admin.switches import is_on
from lorewell.memory.sessions import capture, descriptions, digests, scratch_folders
from lorewell.memory.sessions import session_pages as captured
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.session_store import FILE_KINDS, Event
from lorewell_indexer.wiki.paths import slug

_NAME_CHARS = 60


def read_each(
    source: Source, names: Iterable[str], agent: str, parse: Callable[[str], Conversation]
) -> Found:
    """Parse each transcript, and yield its session pages.

    Sessions whose folder is gone come last, as each may help to place the others.
    """
    files: dict[str, str] = {}  # the first for each session
    whereabouts = Whereabouts(source.memory)
    with tempfile.TemporaryFile(dir=source.memory.wiki.home) as waiting:
        count = 0
        for name in names:
            with source.left.guard(name):
                session = parse(name)
                file = source.file(name).name.partition(".")[0]
                if not session.id:
                    yield Skip(name, f"it is not a transcript of {agent}")
                    continue
                # Gemini CLI may go on in a second file under the same id.
                is_first = session.is_subagent or files.setdefault(session.id, file) == file
                key = session.id if is_first else f"{session.id}/{file}"
                if whereabouts.is_lost(session):
                    pickle.dump((name, key, session), waiting)
                    count += 1
                else:
                    yield from _pages(source, name, key, agent, session, _home_here(session))
        source.groups += whereabouts.settle(source.review)
        waiting.seek(0)
        for number in range(count):
            source.report_progress(number, count)
            name, key, session = pickle.load(waiting)
            with source.left.guard(name):
                yield from _pages(source, name, key, agent, session, whereabouts.home_of(session))
    if not files:
        raise WrongFormat(f"it has no transcript of {agent}")


def _home_here(session: Conversation) -> Home:
    return Home(session.project, session.fields.get("remote") or "", session.folder)


def _pages(
    source: Source, name: str, key: str, agent: str, session: Conversation, home: Home
) -> Found:
    there = source.memory.acting(cwd=home.folder or session.folder, project=home.project)
    policy = Policy(there, session.folder)
    is_here = os.path.isdir(session.folder)
    root = policy.root if is_here else lost_folders.top_of(session.folder)
    policy.cover(root)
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
        if is_here and there.identity and not there.identity.repository:
            touched = scratch_folders.mostly_touched(there, events)
            is_loose = scratch_folders.is_throwaway(there) and not there.project
            home = Home(folder=touched) if touched else GLOBAL if is_loose else home
            root = touched or root
        events = [_from_top(event, root) for event in events]
        source.past.add(session.id, events)
        yield from _records(key, agent, session, events, root, home)


def _records(
    key: str, agent: str, session: Conversation, events: list[Event], root: str, home: Home
) -> Found:
    text = digests.turns_text(events, root)
    read_back = turns_of(text)
    fields: Json = {"description": descriptions.description(read_back)}
    fields |= {"created": moment(events[0].time), "updated": moment(events[-1].time)}
    fields |= {"agent": agent, "session": session.id, "folder": session.folder}
    fields[captured.CHANGED] = digests.changed_files(events, root)[: captured.MAX_CHANGED]
    fields[captured.DESCRIBED] = captured.DESCRIBER
    fields |= {name: value for name, value in session.fields.items() if name != "remote"}
    turns = [f"## {turn}" for turn in f"\n\n{text}".split("\n\n## ")[1:]]
    for found in session_pages(key, descriptions.title(read_back) or agent, turns, fields, home):
        if isinstance(found, Record):  # As with a captured session, its id ends its path.
            found.name = f"{slug(found.name)[:_NAME_CHARS]} {captured.short_id(session.id)}"
        yield found


def _events(source: Source, session: Conversation, policy: Policy) -> Iterator[Event]:
    memory = source.memory.acting(cwd="")  # Today's checkout says nothing of an old command.
    for number, (time, item) in enumerate(capture.kept_of(memory, session.steps, policy)):
        yield Event(number, session.id, time, item.kind, item.text, item.detail)


def _from_top(event: Event, root: str) -> Event:
    """Make an event's path relative to its worktree, which the agent may have entered midway."""
    if event.kind not in FILE_KINDS:
        return event
    return replace(event, text=lost_folders.within_worktree(event.text, root))
