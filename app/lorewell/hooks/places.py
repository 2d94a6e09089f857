"""Works out where an event takes place: by its file, by its command's folder, or by the agent's."""

import os

from lorewell.hosts.events import Event
from lorewell.memory.core.identity import identify
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import session_store, shell_commands
from lorewell.memory.sessions.capture import ToolUse
from lorewell_indexer.wiki.paths import is_under

_MAX_PLACES = 8


def places_of(here: Memory, event: Event) -> list[tuple[Memory, str]]:
    """Return where an event takes place, main place first, each with its part of the command."""
    use = event.tool or ToolUse()
    if not here.caller.is_local:
        return [(here, use.command)]
    found: dict[str, tuple[Memory, list[str]]] = {}
    at: dict[str, Memory] = {}
    for folder, text in folders_of(use, here.caller.cwd):
        if folder not in at and len(at) < _MAX_PLACES:
            at[folder] = _at(here, folder)
        there = at.get(folder, here)
        found.setdefault(str(there.identity and there.identity.top), (there, []))[1].append(text)
    if not found:
        return [(_last_worked_in(here) if event.moment != "start" else here, use.command)]
    if len(found) == 1:
        return [(there, use.command) for there, _ in found.values()]
    return [(there, "\n".join(texts)) for there, texts in found.values()]


def folders_of(use: ToolUse, cwd: str) -> list[tuple[str, str]]:
    """Return the folders that a call changes files in, runs commands in, and reads from."""

    def full(*parts: str) -> str:
        return os.path.normpath(os.path.join(cwd, use.folder, *map(os.path.expanduser, parts)))

    def beside(paths: list[str], entered: str = "") -> list[tuple[str, str]]:
        files = (full(entered, path) for path in paths)
        return [(file if os.path.isdir(file) else os.path.dirname(file), "") for file in files]

    inside = shell_commands.folder_entered(use.command)
    written = [path for path, _ in shell_commands.files_written(use.command)]
    found = beside([*use.edited, *use.wrote]) + beside(written, inside)
    steps = shell_commands.step_folders(use.command)
    working = [(full(folder), step.text) for folder, step in steps if step.program != "cd"]
    read = [p for p in shell_commands.files_read(use.command) if os.path.isfile(full(inside, p))]
    looked = beside([*use.read, *use.named]) + beside(read, inside)
    is_at_work = shell_commands.is_at_work(use.command)
    return found + (working[::-1] + looked if is_at_work else looked + working)


def _at(here: Memory, folder: str) -> Memory:
    """Return a `Memory` for a folder's repository, or `here` if it is in none or in the wiki."""
    own = here.identity
    there = identify(folder)
    if not there.repository or (own and there.top == own.top):
        return here
    moved = here.acting(cwd=str(there.top))
    return here if moved.folder_in_wiki is not None else moved


def _last_worked_in(here: Memory) -> Memory:
    """Place an agent that is outside any repository in the one where it last worked."""
    if here.identity and here.identity.repository:
        return here
    folder = session_store.last_repository_folder(here)
    is_below = is_under(folder, os.path.realpath(here.caller.cwd))
    return here.acting(cwd=folder) if folder and (is_below or not here.project) else here
