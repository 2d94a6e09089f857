"""Imports Claude Code's past sessions. A fork's copy of its parent's turns is left out."""

from functools import partial

from lorewell.hosts.transcripts.claude import Claude, is_message
from lorewell.importers.readers.transcripts.sessions import read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Json, Source
from lorewell_indexer.wiki.paths import parent


def read(source: Source) -> Found:
    names = source.find(r"[^/]+\.jsonl")
    names = [name for name in names if "subagents" not in parent(name).split("/")]
    seen: set[int] = set()  # the messages of the transcripts so far
    names.sort(key=partial(_age, source))
    return read_each(source, names, "claude-code", partial(_session, source, seen))


def _age(source: Source, name: str) -> tuple[str, str, float]:
    """Sorts a session before its forks: by its first own answer, and then by how its file began."""
    began = ""
    with source.left.guard(name):
        for _, line in source.lines(name):
            time = str(line.get("timestamp") or "")
            began = began or time
            if line.get("type") == "assistant" and not _copied_from(line):
                return time, began, source.modified(name) or 0
    return "never", began, 0


def _copied_from(line: Json) -> str:
    """The session that a line says it came from. Not every version says."""
    fork = line.get("forkedFrom")
    origin = fork.get("sessionId") if isinstance(fork, dict) else line.get("requestSessionId")
    return str(origin) if origin and origin != line.get("sessionId") else ""


def _session(source: Source, seen: set[int], name: str) -> Claude:
    session = Claude()
    has_main = False
    for place, line in source.lines(name):
        with source.left.guard(place):
            if line.get("type") == "summary" or "sessionId" in line:
                session.id = str(line.get("sessionId") or session.id or source.file(name).stem)
            if not is_message(line):
                continue
            has_main = has_main or not line.get("isSidechain")
            session.is_subagent = not has_main
            if line.get("isSidechain"):
                continue
            session.folder = session.folder or str(line.get("cwd") or "")
            if _is_repeat(line, seen):
                session.is_copy = True
            elif (origin := _copied_from(line)) and source.memory.lookup.having(
                ["session"], origin
            ):
                # The host has cleared the parent's transcript away, but the wiki has its page.
                session.is_copy = True
                session.steps = []
            else:
                session.take(line)
    return session


def _is_repeat(line: Json, seen: set[int]) -> bool:
    ids = (line.get("uuid"), (line.get("forkedFrom") or {}).get("messageUuid"))
    marks = {hash(own_id) for own_id in ids if own_id}
    is_repeat = not seen.isdisjoint(marks)
    seen |= marks
    return is_repeat
