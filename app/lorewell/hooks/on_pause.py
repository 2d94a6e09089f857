"""Handles the end of a turn or of a session, and a compaction, without ever delaying them."""

from lorewell.hooks import on_prompt, spoken
from lorewell.hooks.exchange import Exchange
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import learner
from lorewell.memory.sessions import capture, endings, injection_log, session_store


def pause(exchange: Exchange) -> None:
    memory = exchange.memory
    event = exchange.event
    later = exchange.later
    session = memory.caller.session
    spoken.record(exchange, capture.said(memory, "answer", event.text))
    if event.moment == "compact":
        injection_log.compacted(memory, event.subagent)
    elif event.moment == "end" and exchange.writes:
        session_store.update(memory, session, ended=True)
    if not exchange.writes:
        return
    on_prompt.note_scheduled(exchange)
    may_be_last = event.moment == "answer" and not exchange.dialect.reports_end
    later.append(lambda: endings.settle(memory, session, hand_off=may_be_last))
    later.append(lambda: learner.learn_from_session(memory, session))
    if event.moment == "end":
        later.append(lambda: endings.release_unused(memory))
    if memory.config.llm.provider and event.moment in memory.config.llm.consolidate_at:
        later.append(lambda: _queue_consolidation(memory))


def _queue_consolidation(memory: Memory) -> None:
    from lorewell.llm import queue

    queue.offer(memory, memory.caller.session)
