"""A prompt: it is stored, and may bring pages, earlier work and a reminder to save."""

from lorewell.hooks import on_start
from lorewell.hooks.exchange import Exchange
from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.context import briefing_cache, recall, session_recall
from lorewell.memory.context.recall import Recalled
from lorewell.memory.learning import learner, reminders
from lorewell.memory.sessions import capture, injection_log, notices, session_store
from lorewell.memory.text.agent_text import MAX_HOOK_BYTES, one_line


def prompt(exchange: Exchange, text: str) -> str:
    """`text` is the user's part of the prompt, which may be nothing."""
    memory, is_main = exchange.memory, not exchange.event.subagent
    before = recall.context_of(text, *session_store.last_exchange(memory)) if text else ""
    exchange.record(capture.said(memory, "prompt", text))
    if not exchange.is_heard:
        return ""
    reminder = ""
    if text and exchange.writes and is_main:
        reminder = reminders.on_prompt(memory, learner.scope_here(memory), text, exchange.key)
        _announce_learned(exchange)
    size, opening, had = MAX_HOOK_BYTES - len(reminder) - 4, "", exchange.given()
    heard_of = exchange.given("listed", "pointer")
    if briefing_cache.is_owed(memory, if_unknown="start" not in exchange.dialect.hears):
        opening = on_start.brief(exchange, size=size * 2 // 3)
        had = injection_log.in_context(memory, exchange.event.subagent)
        heard_of = injection_log.in_context(memory, exchange.event.subagent, triggers=("listed",))
    found: list[Recalled] = []
    if text:
        pages = recall.for_prompt(memory, text, had, _chooser(exchange), before, heard_of)
        sessions = session_recall.for_question(memory, text)
        if not sessions and is_main and exchange.captures:
            sessions = session_recall.for_earlier_work(memory, exchange.root, had)
        found = pages + sessions
    recalled = exchange.recalled(found, size - len(opening.encode()))
    return "\n\n".join(filter(None, (opening, recalled, reminder)))


def _chooser(exchange: Exchange) -> recall.Chooser | None:
    # A prompt that may not be captured may not be sent either.
    if exchange.memory.config.llm.advisor == "off" or not exchange.policy.switch().captured:
        return None
    from lorewell.llm import advisor

    return advisor.for_prompt


def _announce_learned(exchange: Exchange) -> None:
    """Learning follows a turn's end, which no host waits for, so the next prompt tells of it."""
    memory = exchange.memory
    for entry in memory.lookup.entries(memory.lookup.having(["session"], memory.caller.session)):
        subject = f"learned {entry.fields.text('id')}"
        if entry.fields.flag(PROVISIONAL) and not notices.last_notice(
            memory, subject, exchange.key
        ):
            notices.log_notice(memory, subject, exchange.key)
            exchange.news.append(f"learned “{one_line(entry.title, 60)}” (see `lorewell inbox`)")
