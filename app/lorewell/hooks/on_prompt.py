"""Handles a prompt: stores it, and answers with pages, earlier work and a reminder to save."""

import hashlib

from lorewell.hooks import on_start, spoken
from lorewell.hooks.exchange import Exchange
from lorewell.hosts.notifications import notified
from lorewell.hosts.transcripts.last_turn import context_share
from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.parallel import in_parallel
from lorewell.memory.learning import learner, reminders
from lorewell.memory.learning.lessons import Origin
from lorewell.memory.recall import past_work, recall
from lorewell.memory.recall.recall import Recalled, Told
from lorewell.memory.sessions import capture, notices, session_store
from lorewell.memory.sessions.prompts import topic_words, without_host_text
from lorewell.memory.text.agent_text import one_line, without_injected

_NEARLY_FULL = 0.7  # Hosts compact from about four fifths on.


def typed(exchange: Exchange) -> str:
    """The part of a prompt that is not the host's or ours, which may be nothing."""
    text = without_host_text(without_injected(exchange.event.text))
    memory = exchange.memory
    if text and notices.last_notice(memory, _scheduled(exchange.event.text), exchange.key):
        return ""
    if exchange.dialect.repeats_prompt:
        last = session_store.last_exchange(memory)[0]
        return (
            "" if any(said.text == last for said in capture.said(memory, "prompt", text)) else text
        )
    return text


def note_scheduled(exchange: Exchange) -> None:
    """Note the prompts that the agent has scheduled, as they will arrive looking typed."""
    for text in exchange.event.scheduled:
        notices.log_notice(exchange.memory, _scheduled(text), "scheduled")


def _scheduled(text: str) -> str:
    return f"scheduled {hashlib.sha256(text.strip().encode(errors='replace')).hexdigest()[:16]}"


def prompt(exchange: Exchange, text: str) -> str:
    memory = exchange.memory
    before = recall.context_of(text, *session_store.last_exchange(memory)) if text else ""
    notes = notified(exchange.event.text)
    seen = [kept for n in notes for kept in capture.said(memory, n.kind, n.text, n.detail)]
    spoken.record(exchange, seen, text)  # A turn that was interrupted had no end.
    if not exchange.event.subagent:  # Its prompt is its parent's words, not the user's.
        author = session_store.SCRIPTED if exchange.event.is_scripted else ""
        exchange.record(capture.said(memory, "prompt", text, author))
    return _answer(exchange, text, before) if exchange.is_heard else ""


def overdue(exchange: Exchange) -> str:
    """Deliver at a tool event what is overdue: the briefing, and recall for the last prompt."""
    memory = exchange.memory
    text = ""
    if "prompt" not in exchange.dialect.hears and not exchange.event.subagent:
        session = session_store.get(memory, memory.caller.session)
        number = session.prompts if session else 0
        if number and notices.is_first(memory, f"prompt {number}", exchange.key):
            text = session_store.last_exchange(memory)[0] if exchange.captures else ""
    return _answer(exchange, text, "") if text else on_start.owed(exchange)


def _answer(exchange: Exchange, text: str, before: str) -> str:
    memory = exchange.memory
    is_main = not exchange.event.subagent
    reminder = ""
    opening = on_start.owed(exchange)
    if text and exchange.writes and is_main:
        origin = Origin(learner.scope_here(memory), memory.caller.session, exchange.folder)
        if not exchange.event.is_scripted:
            reminder = reminders.on_prompt(memory, origin, text, exchange.key)
        reminder = reminder or _before_compaction(exchange)
        _announce_learned(exchange)
    had = exchange.given()
    heard_of = exchange.given("listed", "pointer")
    found: list[Recalled] = []
    past: list[Told] = []
    if text:
        in_parallel(
            lambda: past.extend(_past_work(exchange, text)),
            lambda: found.extend(
                recall.for_prompt(memory, text, had, _chooser(exchange), before, heard_of)
            ),
        )
    recalled = exchange.recalled(found, len(reminder.encode()) + 4, past=past)
    return "\n\n".join(filter(None, (opening, recalled, exchange.said(reminder))))


def _before_compaction(exchange: Exchange) -> str:
    if context_share(exchange.host, exchange.event.transcript) < _NEARLY_FULL:
        return ""
    briefed = notices.last_notice(exchange.memory, on_start.BRIEFED, exchange.key)
    return reminders.before_compaction(
        exchange.memory, exchange.key, briefed.time - 1 if briefed else 0
    )


def _past_work(exchange: Exchange, text: str) -> list[Told]:
    memory = exchange.memory
    is_main = not exchange.event.subagent
    is_first = is_main and bool(topic_words(text))
    is_first = is_first and notices.is_first(memory, "first request", exchange.key)
    return past_work.on_prompt(memory, text, exchange.root, exchange.known(), is_first)


def _chooser(exchange: Exchange) -> recall.Chooser | None:
    # A prompt that may not be captured may not be sent either.
    if exchange.memory.config.llm.advisor == "off" or not exchange.policy.switch().captured:
        return None
    from lorewell.llm import advisor

    return advisor.for_prompt


def _announce_learned(exchange: Exchange) -> None:
    """Tell the person what was learned from earlier turns.

    Learning follows a turn's end, which no host waits for, so the next prompt tells of it.
    """
    memory = exchange.memory
    for entry in memory.lookup.entries(memory.lookup.having(["session"], memory.caller.session)):
        subject = f"learned {entry.fields.text('id')}"
        if entry.fields.flag(PROVISIONAL) and notices.is_first(memory, subject, exchange.key):
            exchange.news.append(f"learned “{one_line(entry.title, 60)}” (see `lorewell inbox`)")
