"""Handles the start of a session or a subagent, and the start after a compaction."""

from lorewell.hooks.exchange import Exchange
from lorewell.hosts import tool_sets
from lorewell.hosts.dialects import Reply
from lorewell.memory.briefing import briefing, briefing_cache
from lorewell.memory.changes import provisional
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import learner
from lorewell.memory.mail import handoffs
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.recall.recall import Recollection
from lorewell.memory.sessions import endings, injection_log, notices
from lorewell.memory.sessions.shell_commands import is_at_work
from lorewell.memory.text.agent_text import MAX_HOOK_BYTES
from lorewell.memory.text.plurals import counted
from lorewell.memory.validity import copies
from lorewell_indexer.errors import Invalid, LorewellError

BRIEFED = "briefed"
_COMPACTED = "compacted"  # subjects of notices


def start(exchange: Exchange) -> str:
    memory = exchange.memory
    source = exchange.event.source
    if problem := exchange.policy.problem():
        exchange.report(Invalid(f"{problem}. Until then no file or command is captured."))
    if source in ("compact", "clear"):
        injection_log.compacted(memory)
    if not exchange.is_heard:
        # Such a host need not wait for this event, so a later one may have briefed it by now.
        if source in ("compact", "clear"):
            briefing_cache.mark(memory, False)
        exchange.later.append(lambda: briefing.compose(memory))  # for a quick answer then
        return ""
    text = _brief(exchange, is_compacted=source == "compact")
    exchange.later.append(lambda: _keep_briefing(exchange))
    if exchange.writes and (other := endings.unfinished(memory)):
        exchange.later.append(lambda: endings.settle(memory, other.id))
    return text


def subagent(exchange: Exchange) -> str:
    return exchange.logged(briefing.compose(exchange.memory)) if exchange.is_heard else ""


def compacting(exchange: Exchange) -> None:
    """Mark the briefing as owed after a compaction.

    Most hosts send no start then, so the next event whose answer they hear will brief.
    """
    if not (exchange.dialect.restarts or exchange.event.subagent):
        briefing_cache.mark(exchange.memory, False)
        notices.log_notice(exchange.memory, _COMPACTED, exchange.key)


def owed(exchange: Exchange) -> str:
    """Return the briefing that a session could not hear, missed or lost, with room for recall."""
    memory = exchange.memory
    is_deaf = "start" not in exchange.dialect.hears
    if exchange.event.subagent:
        return ""
    if not briefing_cache.is_owed(memory, if_unknown=is_deaf):
        return _on_arrival(exchange)
    had, lost = (notices.last_notice(memory, s, exchange.key) for s in (BRIEFED, _COMPACTED))
    # Tools run side by side, and only one of them is to bring it.
    if not notices.is_first(
        memory, f"briefing after {had and had.key}", exchange.key, notices.AT_ONCE
    ):
        return ""
    is_compacted = lost is not None and (had is None or lost.time >= had.time)
    return _brief(exchange, is_compacted, MAX_HOOK_BYTES * 2 // 3)


def _on_arrival(exchange: Exchange) -> str:
    """Brief the agent on a project that its work has moved to. Only reading there is not a move."""
    memory = exchange.memory
    use = exchange.event.tool
    here = exchange.here.identity
    is_look = use and not (use.edited or use.wrote or is_at_work(use.command))
    if not (memory.project and memory.identity and memory.identity.repository):
        return ""
    if is_look and memory is not exchange.here and here and here.repository:
        return ""
    if (briefed := notices.last_notice(memory, BRIEFED, exchange.key)) is None:
        return ""
    seconds = memory.now() - briefed.time + 1
    if not notices.is_first(memory, _subject_for(memory), exchange.key, seconds):
        return ""
    had = exchange.given()
    told = briefing.on_arrival(memory, lambda entry: entry.path not in had, MAX_HOOK_BYTES // 2)
    if told.pages:
        exchange.news.append(f"gave the agent {counted(len(told.pages), 'page')} of this project")
    return exchange.logged(told)


def _subject_for(memory: Memory) -> str:
    """Return the subject of the notice that a session was briefed in this repository.

    It goes by the folder, as a project may be made in mid-session.
    """
    return f"{BRIEFED} in {memory.identity.repository if memory.identity else ''}"


def catch_up(exchange: Exchange) -> None:
    """Write the handoffs, and learn the lessons, that earlier sessions here left undone."""
    exchange.attempt(lambda: endings.catch_up(exchange.memory, only_here=True))
    exchange.attempt(lambda: learner.catch_up(exchange.memory, only_here=True))


def claim(exchange: Exchange) -> Handoff | None:
    try:
        exchange.claimed = handoffs.claim(exchange.memory, exchange.folder)
    except (LorewellError, OSError) as error:
        exchange.report(error)
    return exchange.claimed


def _brief(exchange: Exchange, is_compacted: bool, size: int = MAX_HOOK_BYTES) -> str:
    """Compose and deliver the briefing, claiming a handoff for a new session.

    A session that has claimed a handoff is given that one again, and claims no other.
    """
    memory = exchange.memory
    source = exchange.event.source
    if exchange.writes and copies.outdated(memory, copies.seeded(memory)):
        from lorewell.importers.bootstrap import follow_sources  # Slow to import, and seldom due.

        follow_sources(memory)
    handoff = handoffs.claimed_by_caller(memory)
    is_new = not is_compacted and source != "fork"
    if is_new and exchange.writes and (handoff is None or source == "resume"):
        catch_up(exchange)
        handoff = claim(exchange)
    exchange.has_briefed = True
    briefing_cache.mark(memory)
    told = briefing.compose(memory, handoff, is_new, size, own_state=is_compacted)
    return deliver(exchange, told, None if is_compacted else handoff)


def deliver(exchange: Exchange, told: Recollection, handoff: Handoff | None) -> str:
    """Log a briefing, and tell the person what it holds."""
    memory = exchange.memory
    notices.log_notice(memory, BRIEFED, exchange.key)
    notices.log_notice(memory, _subject_for(memory), exchange.key)
    listed = sum(page.trigger == "listed" for page in told.pages)
    shown = sum(page.reason != briefing.STANDING for page in told.pages) - listed
    parts = [counted(shown, "page")] if shown else []
    parts += [counted(listed, "title")] if listed else []
    parts += [f"a handoff from {handoff.creator}"] if handoff else []
    if parts:
        exchange.news.append(f"gave the agent {', '.join(parts)}")
    project = f"{learner.scope_here(memory).folder}/"
    if learned := sum(entry.path.startswith(project) for entry in provisional.waiting(memory)):
        exchange.news.append(f"has {counted(learned, 'learned page')} for you in `lorewell inbox`")
    return exchange.logged(told)


def _keep_briefing(exchange: Exchange) -> None:
    tools = exchange.memory.caller.environment.get(tool_sets.SETTING, "")
    text = tool_sets.renamed(briefing.compose(exchange.memory).text, tools)
    output = exchange.dialect.output(exchange.event, Reply(text))
    briefing_cache.keep_last(exchange.memory, exchange.host, output)
