"""Past sessions of Claude Code, Codex and Gemini CLI, under the same rules as live capture."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lorewell.hosts.dialects_tools import tool_use
from lorewell.importers.readers.built_in import gemini_home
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
from lorewell_indexer.wiki.paths import parent, slug

_NAME_CHARS = 60


@dataclass
class _Session:
    id: str = ""
    folder: str = ""
    project: str = ""
    fields: Json = field(default_factory=dict)
    steps: list[tuple[str, str, str | ToolUse]] = field(default_factory=list)  # time, kind, what

    def say(self, time: str, kind: str, content: Any) -> None:
        parts = [content] if isinstance(content, str) else [p.get("text") for p in content or ()]
        text = "\n".join(filter(None, (without_host_text(part or "") for part in parts)))
        if not text.strip():
            return
        self._drop_interim_answer(kind != "prompt")
        self.steps.append((time, kind, text))

    def use(self, time: str, name: str, given: Any, result: Any, failed: bool) -> None:
        payload = {"tool_name": name, "tool_input": given, "tool_response": result}
        if use := tool_use(payload, failed, reports_failure=True):
            self._drop_interim_answer(True)
            self.steps.append((time, "tool", use))

    def _drop_interim_answer(self, turn_goes_on: bool) -> None:
        if turn_goes_on and self.steps and self.steps[-1][1] == "answer":
            self.steps.pop()


def read_claude(source: Source) -> Found:
    return _read(source, r"[^/]+\.jsonl", "claude-code", _claude)


def read_codex(source: Source) -> Found:
    return _read(source, r"rollout-[^/]+\.jsonl", "codex", _codex)


def read_gemini(source: Source) -> Found:
    return _read(source, r"session-[^/]+\.jsonl", "gemini-cli", _gemini)


def _read(
    source: Source, pattern: str, agent: str, parse: Callable[[Iterable[Json]], _Session]
) -> Found:
    recognised = False
    for name in source.find(pattern, ".jsonl"):
        if "subagents" in name.split("/"):
            continue
        try:
            session = parse(source.lines(name))
        except (KeyError, TypeError, AttributeError):
            session = _Session()
        if not session.id:
            yield Skip(name, f"it is not a transcript of {agent}")
            continue
        recognised = True
        if agent == "gemini-cli" and parent(name):
            folder = parent(parent(name))
            home = gemini_home(source, folder, (source.root / folder).name)
            session.folder, session.project = home.folder, home.project
        yield from _pages(source, name, agent, session)
    if not recognised:
        raise WrongFormat(f"it has no transcript of {agent}")


def _pages(source: Source, name: str, agent: str, session: _Session) -> Found:
    there = source.memory.acting(cwd=session.folder, project="")
    policy = Policy(there)
    if captured.pages_of(there, session.id):
        yield Skip(name, "it was captured as it happened")
    elif not (policy.switch().captured and is_on(there)):
        yield Skip(name, "capture is off for its project")
    elif not (events := list(_events(source, session, policy))):
        yield Skip(name, "it has no messages")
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
        for found in session_pages(session.id, title, turns, fields | session.fields, home):
            if isinstance(found, Record):  # As with a captured session, its id ends its path.
                found.name = f"{slug(found.name)[:_NAME_CHARS]} {captured.short_id(session.id)}"
            yield found


def _events(source: Source, session: _Session, policy: Policy) -> Iterator[Event]:
    memory = source.memory.acting(cwd="")  # Today's checkout says nothing of an old command.
    for number, (time, kind, what) in enumerate(session.steps):
        if isinstance(what, str):
            seen = capture.said(memory, "prompt" if kind == "prompt" else "answer", what)
        elif not capture.permitted(what, seen := capture.observed(memory, what, policy), policy):
            continue
        for item in seen:
            yield Event(
                number, session.id, parse_time(time).timestamp(), item.kind, item.text, item.detail
            )


def _claude(lines: Iterable[Json]) -> _Session:
    session, calls = _Session(), {}
    for line in lines:
        is_aside = any(map(line.get, ("isSidechain", "isMeta", "isCompactSummary")))
        if line.get("type") not in ("user", "assistant") or is_aside:
            continue
        time, message = line["timestamp"], line["message"]
        session.id, session.folder = line["sessionId"], session.folder or line.get("cwd", "")
        known = {"branch": line.get("gitBranch"), "model": message.get("model")}
        session.fields |= {key: value for key, value in known.items() if value}
        content = message["content"]
        session.say(time, "prompt" if line["type"] == "user" else "answer", content)
        for block in () if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                calls[block["id"]] = (block["name"], block["input"])
            elif call := calls.pop(block.get("tool_use_id"), None):
                session.use(time, *call, block.get("content"), bool(block.get("is_error")))
    return session


def _codex(lines: Iterable[Json]) -> _Session:
    session = _Session()
    for line in lines:
        time, payload = line.get("timestamp", ""), line.get("payload") or {}
        item = payload.get("item") or {}
        match line.get("type"), item.get("type") or payload.get("type"):
            case "session_meta", _ if not session.id:
                session.id, session.folder, git = payload["id"], payload["cwd"], payload.get("git")
                session.fields["remote"] = (git or {}).get("repository_url")
                session.fields["branch"] = (git or {}).get("branch")
            case "turn_context", _:
                session.fields["model"] = payload.get("model")
            case "event_msg", "UserMessage" | "user_message":
                session.say(time, "prompt", item.get("content") or payload.get("message"))
            case "event_msg", "AgentMessage" | "agent_message":
                session.say(time, "answer", item.get("content") or payload.get("message"))
            case "event_msg", "CommandExecution":
                output, failed = item.get("aggregated_output"), bool(item.get("exit_code"))
                session.use(time, "shell", {"command": item["command"]}, output, failed)
            case "event_msg", "FileChange":
                session.use(time, "edit", {"paths": list(item.get("changes") or ())}, "", False)
    return session


def _gemini(lines: Iterable[Json]) -> _Session:
    session, messages = _Session(), {}
    for line in lines:
        if "projectHash" in line and line.get("kind", "main") == "main":
            session.id = line["sessionId"]
        elif line.get("type") in ("user", "gemini"):
            messages[line["id"]] = line  # A later line with its id completes it.
    for message in messages.values():
        time = message["timestamp"]
        session.fields["model"] = message.get("model") or session.fields.get("model")
        session.say(time, "prompt" if message["type"] == "user" else "answer", message["content"])
        for call in message.get("toolCalls") or ():
            results = [part.get("functionResponse", {}) for part in call.get("result") or ()]
            result = results[0].get("response") if results else ""
            session.use(time, call["name"], call.get("args"), result, call.get("status") == "error")
    return session
