"""Handles a tool call: guards before it, and capture and recall after it."""

from dataclasses import replace

from lorewell.hooks import guarding, on_prompt, spoken
from lorewell.hooks.exchange import Exchange
from lorewell.memory.changes import file_edits
from lorewell.memory.learning import learner, reminders
from lorewell.memory.learning.spoken import note_behind
from lorewell.memory.recall import command_pages, past_work, recall, work_warnings
from lorewell.memory.recall.recall import Recalled
from lorewell.memory.sessions import capture, session_store, shell_calls, shell_commands
from lorewell.memory.sessions.capture import Observation, ToolUse, files_changed
from lorewell.memory.text import shell


def before_tool(exchange: Exchange, use: ToolUse) -> str:
    memory = exchange.memory
    changed = list(capture.files_changed(use, exchange.policy))
    about_command = [command_pages.for_command(*place) for place in exchange.places]
    for place, pages in zip(exchange.places, about_command, strict=True):
        there = replace(exchange, places=[place])
        if reason := guarding.hold(there, use, pages, changed):
            exchange.holds = there.holds
            return reason
    before(exchange, use)
    if not exchange.is_heard:
        return ""
    files = _files(capture.observed(memory, use, exchange.policy))
    found = recall.for_files(memory, files, exchange.given(), exchange.root)
    return exchange.recalled(_not_yet_given(exchange, about_command[0]) + found)


def after_tool(exchange: Exchange, use: ToolUse | None) -> str:
    """Handle a finished tool call. Even one that is not recorded can deliver what is overdue."""
    if use and guarding.was_held(use):
        use = None
    lines = after(exchange, use) if use else []
    opening = on_prompt.overdue(exchange) if exchange.is_heard else ""
    return "\n\n".join(filter(None, (opening, _recall(exchange, use, lines) if use else "")))


def _recall(exchange: Exchange, use: ToolUse, lines: list[str]) -> str:
    memory = exchange.memory
    is_main = not exchange.event.subagent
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
    had = exchange.given()
    files = _files(seen)
    found = [
        page for page in recall.named_in(memory, use.planned) if page.given.entry.path not in had
    ]
    found += _not_yet_given(exchange, command_pages.for_command(*exchange.places[0]))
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
    """Drop the pages already given for a command or by a guard.

    A rule comes once at the moment that it is about, even if the briefing held it.
    """
    had = exchange.given("command", "guard") if pages else frozenset()
    return [page for page in pages if page.given.entry.path not in had]


def _cure(exchange: Exchange, failure: Observation) -> tuple[str, str]:
    memory = exchange.memory
    if not memory.config.learning.enabled:
        return "", ""
    if exchange.writes:  # The cure may have been found in a turn that is not over yet.
        exchange.attempt(lambda: learner.catch_up(memory, only_here=True))
    scope = learner.scope_here(memory.next_request())
    line, page = work_warnings.cure_line(memory, scope, failure.text, failure.detail, exchange.key)
    if line:
        exchange.news.append("recalled what cured this error before")
    return line, page


def before(exchange: Exchange, use: ToolUse) -> None:
    if exchange.writes and exchange.memory.caller.is_local:
        shell_calls.begin(exchange.memory, use.command)
        file_edits.note_before(exchange.memory, _named(exchange, use))


def after(exchange: Exchange, use: ToolUse) -> list[str]:
    """Take up a call's edits to wiki pages. Return a line for each that waits for the user."""
    memory = exchange.memory
    if not (exchange.writes and memory.caller.is_local):
        return []
    shell_calls.end(memory, use.command)
    if not (named := _named(exchange, use)):
        return []
    changed = {} if use.failed else files_changed(use, exchange.policy)
    edited = file_edits.pages_among(memory, [file for file in changed if not changed[file]])
    written = file_edits.pages_among(memory, [file for file in changed if changed[file]])
    held = file_edits.take_up(memory, named, edited, written)
    for path in named:
        note_behind(memory, path)
    return [
        f"Your change to {path} bears on a guard, so it was put back. It waits in the user's inbox."
        for path in held
    ]


def _named(exchange: Exchange, use: ToolUse) -> list[str]:
    """The pages that the call may change: a script's arguments count, and those of `cat` do not."""
    working = (step for step in shell.steps(use.command) if not shell_commands.is_filter(step))
    words = [word for step in working for word in shell_commands.possible_paths(step.text)]
    files = [exchange.policy.absolute(word, use.entered) for word in words]
    return file_edits.pages_among(exchange.memory, [*files_changed(use, exchange.policy), *files])
