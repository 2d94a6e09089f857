"""Holds a command or an edit that the user has set a guard on, once in a session."""

from dataclasses import replace

from lorewell.hooks.exchange import Exchange
from lorewell.memory.recall import recall
from lorewell.memory.recall.recall import Recalled, Recollection
from lorewell.memory.sessions import notices
from lorewell.memory.sessions.capture import MAX_COMMAND_CHARS, ToolUse, permitted
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.text.agent_text import for_agent, one_line

_HELD = "Not run: the user set a guard on it."


def was_held(use: ToolUse) -> bool:
    """Whether a failed call is really one that a guard held.

    Some hosts report a held call as one that failed, with our reason as its error.
    """
    return bool(use.failed) and use.output.startswith(_HELD)


def hold(
    exchange: Exchange, use: ToolUse, about_command: list[Recalled], changed: list[str]
) -> str:
    """Apply the guards to a call. Return the reason for refusing it, or nothing if it may run."""
    if not exchange.dialect.refusal:
        return ""
    about_files = recall.about_files(exchange.memory, changed, folder=exchange.root)
    on_files = [page for page in about_files if not page.given.entry.fields.each("commands")]
    if not (guards := _unheld(exchange, use, about_command + on_files)):
        return ""
    exchange.holds = "command" if use.command else "edit"
    again = "run the same command" if use.command else "make the same edit"
    lead = f"{_HELD} If it is still right to, {again} again."
    if exchange.dialect.reason_chars:
        return _short_reason(exchange, lead, guards)
    return f"{lead}\n\n{exchange.recalled(guards)}"


def _unheld(exchange: Exchange, use: ToolUse, pages: list[Recalled]) -> list[Recalled]:
    """The guards that have not yet held a call of this session, marked as having done so."""
    memory = exchange.memory
    guards = []
    for page in (page for page in pages if page.given.entry.fields.flag("guard")):
        subject = f"guard {page.given.entry.path}"
        if not notices.last_notice(memory, subject, exchange.key):
            notices.log_notice(memory, subject, exchange.key)
            reason = _what_is_held(exchange, use) or page.given.reason
            guards.append(Recalled(Given(page.given.entry, "guard", reason), page.body))
    # With nowhere to note that it held, a guard would hold every time.
    return guards if guards and notices.can_be_kept(memory) else []


def _what_is_held(exchange: Exchange, use: ToolUse) -> str:
    """Describe the held command for the log, if it may be captured."""
    if use.command and exchange.captures and permitted(use, (), exchange.policy):
        return f"it held {one_line(exchange.memory.redact(use.command[:MAX_COMMAND_CHARS]), 200)}"
    return ""


def _short_reason(exchange: Exchange, lead: str, guards: list[Recalled]) -> str:
    """Write the refusal for a host that limits its length.

    It is logged as a pointer, so the whole page still comes with the result of a repeat.
    """
    lines = [f"{g.given.entry.title} ({g.given.entry.path}): {g.body}" for g in guards]
    room = exchange.dialect.reason_chars - len(lead) - 2
    text = f"{lead} {one_line(for_agent(' '.join(lines)), room)}"
    named = [replace(g.given, trigger="pointer") for g in guards if g.given.entry.path in text]
    return exchange.logged(Recollection(text, named))
