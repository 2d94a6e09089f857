"""An agent stays an agent when it reaches the wiki by its shell or by its file tools."""

from lorewell.hooks.exchange import Exchange
from lorewell.memory.changes import file_edits
from lorewell.memory.learning.spoken import note_behind
from lorewell.memory.sessions import shell_calls, shell_commands
from lorewell.memory.sessions.capture import ToolUse, files_changed
from lorewell.memory.text import shell


def before(exchange: Exchange, use: ToolUse) -> None:
    if exchange.writes and exchange.memory.caller.is_local:
        shell_calls.begin(exchange.memory, use.command)
        file_edits.note_before(exchange.memory, _named(exchange, use))


def after(exchange: Exchange, use: ToolUse) -> list[str]:
    """Returns a line for each change that waits for the user."""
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
