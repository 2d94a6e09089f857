"""Answers one hook event, in the service or in a process of its own."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lorewell.client import locations
from lorewell.client.hook import MAX_EVENT_BYTES
from lorewell.hooks import on_pause, on_prompt, on_return, on_start, on_tool
from lorewell.hooks.exchange import Exchange
from lorewell.hooks.places import places_of
from lorewell.hosts import tool_sets
from lorewell.hosts.arrival import arrival
from lorewell.hosts.dialects import Dialect, Reply
from lorewell.hosts.events import Event
from lorewell.memory.admin.switches import is_on
from lorewell.memory.briefing import briefing_cache
from lorewell.memory.core.memory import Memory
from lorewell.memory.repo_history import commit_index
from lorewell.memory.sessions import capture, notices, session_store
from lorewell.memory.settings import hook_log
from lorewell.memory.text.agent_text import for_agent
from lorewell_indexer.errors import Invalid, LorewellError

log = logging.getLogger(__name__)
_LOOKS_AT_HEAD = ("start", "prompt", "answer")


@dataclass(frozen=True)
class Request:
    host: str
    event: str  # given on the command line, for hosts whose payloads do not name it
    key: str  # the same for every delivery of one event
    payload: bytes


@dataclass(frozen=True)
class Answer:
    output: bytes = b""
    afterwards: Callable[[], None] | None = None  # work that the agent need not wait for
    unheard: Callable[[], None] | None = None  # to call if the output could not be delivered


def handle(memory: Memory, request: Request) -> Answer:
    """Answer a hook event.

    It never raises: a failure is recorded for `doctor`, and the agent is told nothing.
    """
    environment = memory.caller.environment if memory.caller.is_local else None
    return handle_opening(lambda: memory, memory.wiki.home, request, environment)


def handle_opening(
    open_memory: Callable[[], Memory],
    home: Path,
    request: Request,
    environment: Mapping[str, str] | None,
) -> Answer:
    """Open the wiki, which may fail, and answer as `handle` does.

    A remote hook has no `environment`.
    """
    host = request.host
    name = request.event

    def report(error: Exception) -> None:
        expected = isinstance(error, LorewellError | OSError)
        log.warning("The %s hook failed: %s", host, error, exc_info=not expected)
        hook_log.record_error(home, host, name, str(error) if expected else repr(error))

    def guarded(*steps: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            for step in steps:
                try:
                    step()
                except Exception as error:
                    report(error)

        return run

    try:
        if len(request.payload) > MAX_EVENT_BYTES:
            raise Invalid(f"The event is over {MAX_EVENT_BYTES // 10**6} MB.")
        host, dialect, event = arrival(host, name, request.payload, environment)
        name = event.name
        hook_log.record_run(home, host, name)
        if event.moment is None:
            return Answer()
        memory = _as_agent(open_memory(), dialect, event)
        places = [place for place in places_of(memory, event) if is_on(place[0])]
        exchange = Exchange(memory, places, host, dialect, event, request.key, report)
        output = dialect.output(event, _reply(exchange))
    except Exception as error:
        report(error)
        return Answer()
    afterwards = guarded(*exchange.later) if exchange.later else None
    return Answer(output, afterwards, guarded(exchange.withdraw) if output else None)


def _reply(exchange: Exchange) -> Reply:
    here = exchange.here
    event = exchange.event
    if not (exchange.places and (exchange.memory is here or is_on(here))):
        if event.moment == "start":
            briefing_cache.mark(here, False)
            briefing_cache.keep_last(here, exchange.host, b"")
        return Reply()
    memory = exchange.memory
    if exchange.dialect.borrows_hooks and not _is_first_delivery(exchange):
        return Reply()
    typed = on_prompt.typed(exchange) if event.moment == "prompt" else ""
    if exchange.writes and event.moment != "before_tool":
        begins = event.moment == "start"
        prompts = bool(typed) and not event.subagent
        capture.note_activity(here, exchange.folder, begins=begins, prompts=prompts)
    text = ""
    match event.moment:
        case "start" if event.source in ("resume", "fork") and exchange.dialect.keeps_context:
            text = on_return.come_back(exchange)
        case "start":
            text = on_start.start(exchange)
        case "subagent":
            text = on_start.subagent(exchange)
        case "prompt":
            text = on_prompt.prompt(exchange, typed)
        case "before_tool" if event.tool:
            text = on_tool.before_tool(exchange, event.tool)
        case "tool":
            text = on_tool.after_tool(exchange, event.tool)
        case "compact":
            on_start.compacting(exchange)
            on_pause.pause(exchange)
        case "answer" | "end":
            on_pause.pause(exchange)
    if event.moment in _LOOKS_AT_HEAD and commit_index.is_behind(memory):
        exchange.later.append(lambda: commit_index.follow_history(memory))
    has_news = exchange.news and memory.config.announce
    line = for_agent(f"Lorewell {'; '.join(exchange.news)}.") if has_news else ""
    text = tool_sets.renamed(text, memory.caller.environment.get(tool_sets.SETTING, ""))
    return Reply(text, line, bool(exchange.holds))


def _is_first_delivery(exchange: Exchange) -> bool:
    """Whether this is the first delivery of the event.

    A host that runs other hosts' hooks beside its own gives each of them the same event.
    """
    event = exchange.event
    tool = None if event.id else event.tool
    facts = (event.name, event.source, event.id, event.subagent, len(event.text), tool)
    subject = f"event {hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]}"
    return notices.is_first(exchange.memory, subject, exchange.key, notices.AT_ONCE)


def _as_agent(memory: Memory, dialect: Dialect, event: Event) -> Memory:
    """Return a `Memory` that acts as the event's agent, in its session.

    A caller with no folder is on another machine, and keeps the name of its token.
    """
    caller = memory.caller
    cwd = caller.cwd and (event.cwd or caller.cwd)
    # A host that names no session is taken to run one a day in each folder.
    session = event.session or locations.key(
        f"{int(memory.now() // 86_400)}/{event.cwd or cwd}/{dialect.agent}"
    )
    name = dialect.agent if cwd else caller.name or dialect.agent
    agent = memory.acting(
        kind="agent",
        cwd=cwd,
        name=name,
        session=session if cwd else f"{session}@{name}",
        model=event.model,
        request_key="",
    )
    is_orphan = event.subagent and event.subagent == event.session
    parent = session_store.running_session(agent.acting(session="")) if is_orphan else None
    return agent.acting(session=parent.id) if parent else agent
