"""A tool call: before it a guard may hold it, and after it is stored and may bring pages."""

from dataclasses import replace

from lorewell.hooks import on_prompt, spoken
from lorewell.hooks.exchange import Exchange
from lorewell.memory.context import command_pages, past_work, recall, work_warnings
from lorewell.memory.context.recall import Recalled, Recollection
from lorewell.memory.learning import cures, learner, reminders
from lorewell.memory.sessions import capture, notices, session_store
from lorewell.memory.sessions.capture import Observation, ToolUse
from lorewell.memory.sessions.injection_log import Given
from lorewell.memory.text.agent_text import for_agent, one_line
from lorewell_indexer.errors import LorewellError

_HELD = "Not run: the user set a guard on it. If it is still right to, run the same command again."


def before_tool(exchange: Exchange, use: ToolUse) -> str:
    memory = exchange.memory
    pages = command_pages.for_command(memory, use.command)
    if exchange.dialect.refusal and (guards := _unheld_guards(exchange, pages)):
        exchange.holds = True
        if exchange.dialect.reason_chars:
            return _short_reason(exchange, guards)
        return f"{_HELD}\n\n{exchange.recalled(guards)}"
    if not exchange.is_heard:
        return ""
    files = _files(capture.observed(memory, use, exchange.policy))
    found = recall.for_files(memory, files, exchange.given(), exchange.root) if files else []
    return exchange.recalled(_not_yet_given(exchange, pages) + found)


def after_tool(exchange: Exchange, use: ToolUse | None) -> str:
    """A tool that is not recorded can still carry what is overdue."""
    opening = on_prompt.overdue(exchange) if exchange.is_heard else ""
    # Some hosts report a held command as one that failed, with our reason as its error.
    was_run = use and not (use.failed and use.output.startswith(_HELD))
    return "\n\n".join(filter(None, (opening, _recall(exchange, use) if use and was_run else "")))


def _recall(exchange: Exchange, use: ToolUse) -> str:
    memory, is_main = exchange.memory, not exchange.event.subagent
    seen = capture.observed(memory, use, exchange.policy)
    is_kept = exchange.captures and capture.permitted(use, seen, exchange.policy)
    if is_kept and use.said:
        spoken.record(exchange, seen)
    elif is_kept:
        exchange.record(seen)
    elif exchange.captures:
        spoken.note_ignored(exchange)
    if not exchange.is_heard:
        return ""
    had, files, lines = exchange.given(), _files(seen), []
    found = [
        page for page in recall.named_in(memory, use.planned) if page.given.entry.path not in had
    ]
    found += _not_yet_given(exchange, command_pages.for_command(memory, use.command))
    for failure in (item for item in seen if item.kind == "failure"):
        line, page = _cure(exchange, failure)
        line = line or work_warnings.already_red_line(
            memory, failure.text, failure.detail, exchange.key
        )
        lines += [line] if line else []
        found += recall.for_error(memory, failure.detail, had | {page})
    found += recall.for_files(memory, files, had, exchange.root)
    if is_kept:
        lines += work_warnings.overlap_lines(memory, files, exchange.root, exchange.key)
    past = []
    # A subagent reads what it was sent to look at, and its parent does the work.
    if is_main and any(item.kind == "read" or item.searches for item in seen):
        read = [item.text for item in seen if item.kind == "read"]
        past = past_work.on_looking(memory, read, exchange.root, exchange.known())
    commits = (
        exchange.writes and is_main and any(item.kind in ("commit", "amended") for item in seen)
    )
    reminder = reminders.on_commit(memory, exchange.key) if commits else ""
    recalled = exchange.recalled(found, len(reminder.encode()) + 4, lines, past)
    return "\n\n".join(filter(None, (recalled, reminder)))


def _files(seen: list[Observation]) -> list[str]:
    return [item.text for item in seen if item.kind in session_store.FILE_KINDS]


def _not_yet_given(exchange: Exchange, pages: list[Recalled]) -> list[Recalled]:
    """A rule comes once at the moment that it is about, even if the briefing held it."""
    had = exchange.given("command", "guard") if pages else frozenset()
    return [page for page in pages if page.given.entry.path not in had]


def _unheld_guards(exchange: Exchange, pages: list[Recalled]) -> list[Recalled]:
    """The guards that have not yet held a command of this session, marked as having done so."""
    memory, guards = exchange.memory, []
    for page in (page for page in pages if page.given.entry.fields.flag("guard")):
        subject = f"guard {page.given.entry.path}"
        if not notices.last_notice(memory, subject, exchange.key):
            notices.log_notice(memory, subject, exchange.key)
            guards.append(Recalled(Given(page.given.entry, "guard", page.given.reason), page.body))
    try:
        if guards:  # With nowhere to note that it held, a guard would hold every time.
            memory.wiki.state.database.require_file()
    except LorewellError:
        return []
    return guards


def _short_reason(exchange: Exchange, guards: list[Recalled]) -> str:
    """It counts as a pointer, so the whole page still comes with the result of a repeat."""
    lines = [f"{g.given.entry.title} ({g.given.entry.path}): {g.body}" for g in guards]
    room = exchange.dialect.reason_chars - len(_HELD) - 2
    text = f"{_HELD} {one_line(for_agent(' '.join(lines)), room)}"
    named = [replace(g.given, trigger="pointer") for g in guards if g.given.entry.path in text]
    return exchange.logged(Recollection(text, named))


def _cure(exchange: Exchange, failure: Observation) -> tuple[str, str]:
    memory = exchange.memory
    if not (memory.config.learning.enabled and cures.obstacle(failure.detail)):
        return "", ""
    if exchange.writes:  # The cure may have been found in a turn that is not over yet.
        exchange.attempt(lambda: learner.catch_up(memory, only_here=True))
    scope = learner.scope_here(memory.acting())
    line, page = work_warnings.cure_line(memory, scope, failure.text, failure.detail, exchange.key)
    if line:
        exchange.news.append("recalled what cured this error before")
    return line, page
