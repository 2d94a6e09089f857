"""The start of a session or a subagent, and the start after a compaction."""

from lorewell.hooks.exchange import Exchange
from lorewell.hosts import tool_sets
from lorewell.hosts.dialects import Reply
from lorewell.memory.changes import provisional
from lorewell.memory.context import briefing, briefing_cache
from lorewell.memory.learning import learner
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import endings, injection_log
from lorewell.memory.text.agent_text import MAX_HOOK_BYTES
from lorewell.memory.text.plurals import counted
from lorewell.memory.validity import copies
from lorewell_indexer.errors import Invalid, LorewellError


def start(exchange: Exchange) -> str:
    memory, source = exchange.memory, exchange.event.source
    if problem := exchange.policy.problem():
        exchange.report(Invalid(f"{problem}. Until then no file or command is captured."))
    if source in ("compact", "clear"):
        injection_log.compacted(memory)
    if not exchange.is_heard:
        briefing_cache.mark(memory, False)
        return ""
    if exchange.writes and copies.outdated(memory, copies.seeded(memory)):
        from lorewell.importers.bootstrap import follow_sources  # Slow to import, and seldom due.

        follow_sources(memory)
    text = brief(exchange, is_compacted=source == "compact")
    exchange.later.append(lambda: _keep_briefing(exchange))
    if exchange.writes and (other := endings.unfinished(memory)):
        exchange.later.append(lambda: endings.settle(memory, other.id))
    return text


def subagent(exchange: Exchange) -> str:
    return exchange.logged(briefing.compose(exchange.memory))


def brief(exchange: Exchange, is_compacted: bool = False, size: int = MAX_HOOK_BYTES) -> str:
    """A session that has claimed a handoff is given that one again, and claims no other."""
    memory = exchange.memory
    handoff = handoffs.claimed_by_caller(memory)
    is_resumed = exchange.event.source == "resume"
    if not is_compacted and exchange.writes and (handoff is None or is_resumed):
        try:
            endings.catch_up(memory, only_here=True)
            exchange.attempt(lambda: learner.catch_up(memory, only_here=True))
            handoff = handoffs.claim(memory, exchange.folder)
        except (LorewellError, OSError) as error:
            exchange.report(error)
    exchange.has_briefed = True
    briefing_cache.mark(memory)
    told = briefing.compose(memory, handoff, not is_compacted, size, own_state=is_compacted)
    listed = sum(page.trigger == "listed" for page in told.pages)
    parts = [counted(len(told.pages) - listed, "page")] if len(told.pages) > listed else []
    parts += [counted(listed, "title")] if listed else []
    parts += [f"a handoff from {handoff.creator}"] if handoff and not is_compacted else []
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
