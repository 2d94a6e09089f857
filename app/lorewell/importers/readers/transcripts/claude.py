"""Claude Code's transcripts. A fork's copy of its parent's turns is left out."""

from functools import partial

from lorewell.importers.readers.transcripts.sessions import Session, read_each
from lorewell.importers.records import Found
from lorewell.importers.sources import Json, Source
from lorewell_indexer.wiki.paths import parent

# The host's own words when the user turns a tool call down, and what then leads to the user's.
_REFUSED, _REASON = "The user doesn't want to proceed", "the user said:"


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


def _session(source: Source, seen: set[int], name: str) -> Session:
    session, calls, has_main = Session(), dict[str, tuple[str, Json]](), False
    for place, line in source.lines(name):
        with source.left.guard(place):
            if line.get("type") == "summary" or "sessionId" in line:
                session.id = str(line.get("sessionId") or session.id or source.file(name).stem)
            if line.get("type") not in ("user", "assistant") and not _queued(line):
                continue
            has_main = has_main or not line.get("isSidechain")
            session.is_subagent = not has_main
            if any(map(line.get, ("isSidechain", "isMeta", "isCompactSummary"))):
                continue
            session.folder = session.folder or str(line.get("cwd") or "")
            if _is_repeat(line, seen):
                session.is_copy = True
            elif (origin := _copied_from(line)) and source.memory.lookup.having(
                ["session"], origin
            ):
                # The host has cleared the parent's transcript away, but the wiki has its page.
                session.is_copy, session.steps = True, []
            else:
                _take(session, calls, line)
    return session


def _is_repeat(line: Json, seen: set[int]) -> bool:
    ids = (line.get("uuid"), (line.get("forkedFrom") or {}).get("messageUuid"))
    marks = {hash(own_id) for own_id in ids if own_id}
    is_repeat = not seen.isdisjoint(marks)
    seen |= marks
    return is_repeat


def _queued(line: Json) -> object:
    """A prompt that was typed while the agent worked. The host queues its own notices alike."""
    attached = line.get("attachment") or {}
    is_typed = (
        attached.get("type") == "queued_command"
        and attached.get("commandMode", "prompt") == "prompt"
        and (attached.get("origin") or {}).get("kind", "human") == "human"
        and not attached.get("isMeta")
    )
    return attached["prompt"] if is_typed else None


def _take(session: Session, calls: dict[str, tuple[str, Json]], line: Json) -> None:
    time = line["timestamp"]
    if prompt := _queued(line):
        session.say(time, "prompt", prompt)
        return
    message = line["message"]
    known = {"branch": line.get("gitBranch"), "model": message.get("model")}
    session.fields |= {key: value for key, value in known.items() if value}
    content = message["content"]
    session.say(time, "prompt" if line["type"] == "user" else "answer", content)
    for block in () if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            calls[block["id"]] = (block["name"], block["input"])
        elif call := calls.pop(block.get("tool_use_id"), None):
            result, failed = block.get("content"), bool(block.get("is_error"))
            if failed and isinstance(result, str) and result.startswith(_REFUSED):
                session.say(time, "prompt", result.partition(_REASON)[2])
            else:
                session.use(time, *call, result, failed)
