"""Records what happens in a session, as it happens: bounded, redacted, and only once."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import session_store, shell_commands
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.liveness import host_process
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.session_store import Kind
from lorewell.memory.text.agent_text import shortened, without_injected
from lorewell.memory.text.excerpts import both_ends
from lorewell.memory.text.private import without_private

MAX_TEXT_CHARS = 4000
MAX_COMMAND_CHARS = 500
# Secrets are sought in this much, so that a cut never leaves half of one unrecognised.
WINDOW_CHARS = 16_000
_MAX_FILES = 50
_MAX_WORDS = 400
_REFLOG_COMMIT = re.compile(r"commit[^:]*+: (.+)")
_JUST_NOW_SECONDS = 120


@dataclass(frozen=True)
class ToolUse:
    """One call of a file or shell tool, in no host's terms."""

    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    wrote: tuple[str, ...] = ()  # whole files
    command: str = ""
    searched: str = ""  # the pattern of a search tool
    planned: str = ""  # a to-do list, which is read for the pages that it names but not kept
    output: str = ""
    failed: bool | None = False  # None where the host does not say


@dataclass(frozen=True)
class Observation:
    kind: Kind
    text: str
    detail: str = ""

    @property
    def searches(self) -> bool:
        is_grep = self.kind == "command" and shell_commands.searched_for(self.text)
        return self.kind == "search" or bool(is_grep)


def note_activity(
    memory: Memory, folder: str, *, begins: bool = False, prompts: bool = False
) -> None:
    """Note that the caller's session is active. Only a start or a prompt reopens an ended one."""
    reopens = begins or prompts
    process = host_process(memory.caller) if reopens else ""
    session_store.touch(memory, folder, process, reopens=reopens, prompts=prompts)


def said(memory: Memory, kind: Kind, text: str) -> list[Observation]:
    """A prompt or an answer."""
    text = without_injected(text)
    text = without_host_text(text) if kind == "prompt" else text
    if len(text) > 2 * WINDOW_CHARS:
        text = f"{text[:WINDOW_CHARS]}\n{text[-WINDOW_CHARS:]}"
    text = memory.redact(text).strip()
    return [Observation(kind, both_ends(text, MAX_TEXT_CHARS))] if text else []


def observed(memory: Memory, use: ToolUse, policy: Policy) -> list[Observation]:
    """What a tool did, with full paths. `permitted` says what of it may be kept."""
    found = [Observation(kind, path) for kind, path in _files(memory, use, policy)[:_MAX_FILES]]
    if use.searched:
        found.append(
            Observation("search", memory.redact(use.searched[:WINDOW_CHARS])[:MAX_COMMAND_CHARS])
        )
    if not use.command:
        return found
    command = shortened(memory.redact(use.command[:WINDOW_CHARS]).strip(), MAX_COMMAND_CHARS)
    output = shell_commands.abridged(without_private(use.output), WINDOW_CHARS)
    if use.failed is None:
        failed = shell_commands.looks_failed(use.command, output)
    else:
        failed = use.failed or shell_commands.failed_unseen(use.command, output)
    if failed:
        error = shell_commands.error_excerpt(memory.redact(without_injected(output)))
        found.append(Observation("failure", command, error))
    else:
        found.append(Observation("command", command))
    commits = shell_commands.commits(use.command, output)
    if not (commits or failed) and shell_commands.may_commit(use.command):
        subject = shell_commands.commit_subject(use.command)
        commits = _quiet_commit(memory) or ([("", subject)] if subject else [])
    for commit, subject in commits[:_MAX_FILES]:
        found.append(Observation("commit", shortened(memory.redact(subject), 200), commit))
    return found


def permitted(use: ToolUse, seen: Sequence[Observation], policy: Policy) -> bool:
    """A call that names an ignored path is dropped whole, and so is its error."""
    if policy.problem():
        return False
    paths = [item.text for item in seen if item.kind in session_store.FILE_KINDS]
    paths += [*use.read, *use.edited, *use.wrote][_MAX_FILES:]
    inside = shell_commands.folder_entered(use.command)
    # Only the start of a command is kept, so only the start can give anything away.
    words = shell_commands.words(use.command[: 4 * MAX_COMMAND_CHARS])
    words += [word for item in seen for word in shell_commands.words(item.detail) if "/" in word]
    for word in words[:_MAX_WORDS]:
        paths += [word, os.path.join(inside, word)] if inside else [word]
    return all(policy.check(path).captured for path in dict.fromkeys(paths))


def record(memory: Memory, seen: Sequence[Observation], key: str, from_host: bool) -> None:
    """`key` is the same for each delivery of one event, and `from_host` if the host chose it.

    Where it did not, a hook that is installed twice shows as the same event twice in a row.
    """
    rows = [
        (item.kind, memory.redact(item.text), item.detail)
        if item.kind in session_store.FILE_KINDS
        else (item.kind, item.text, item.detail)
        for item in seen
    ]
    session_store.add_events(memory, rows, key, skips_repeat=not from_host)


def _files(memory: Memory, use: ToolUse, policy: Policy) -> list[tuple[Kind, str]]:
    found: list[tuple[Kind, str]] = []
    if not use.failed:
        found += [("read", path) for path in use.read] + [("edited", p) for p in use.edited]
        found += [("wrote", path) for path in use.wrote]
    guessed: list[tuple[Kind, str]]
    guessed = [("read", word) for word in shell_commands.files_read(use.command)[:_MAX_FILES]]
    written = shell_commands.files_written(use.command)[:_MAX_FILES]
    guessed += [("wrote" if whole else "edited", path) for path, whole in written]
    inside = shell_commands.folder_entered(use.command)
    for kind, word in guessed:
        path = policy.absolute(os.path.join(inside, word))
        if (
            os.path.isfile(path)
            if memory.caller.is_local
            else os.path.splitext(word)[1][1:].isalpha()
        ):
            found.append((kind, path))
    return [(kind, policy.absolute(path)) for kind, path in dict.fromkeys(found)]


def _quiet_commit(memory: Memory) -> list[tuple[str, str]]:
    """`git commit -q` prints nothing, but the checkout's reflog ends with it."""
    git = memory.identity and memory.identity.git
    for last in git.moves()[-1:] if git else ():
        found = _REFLOG_COMMIT.match(last.message)
        if found and memory.now() - last.time < _JUST_NOW_SECONDS:
            return [(last.commit[:7], found[1])]
    return []
