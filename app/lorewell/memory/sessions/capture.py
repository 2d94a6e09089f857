"""Records what happens in a session, as it happens: bounded, redacted, and only once."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import command_output, session_store, shell_commands
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.liveness import host_process
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.session_store import Kind
from lorewell.memory.text.agent_text import shortened, without_injected
from lorewell.memory.text.commit_messages import without_trailers
from lorewell.memory.text.excerpts import both_ends, sentences
from lorewell.memory.text.reasons import CAUSE, stated_reasons
from lorewell_indexer.wiki.private import without_private

MAX_TEXT_CHARS = 4000
MAX_COMMAND_CHARS = 500
# Secrets are sought in this much, so that a cut never leaves half of one unrecognised.
WINDOW_CHARS = 16_000
AGENTS_KINDS = ("aside", "plan", "report", "summary", "answer")
# What a transcript adds to the events that hooks report.
SPOKEN_KINDS = (*AGENTS_KINDS, "reply", "refusal", "outcome")
_MAX_CHARS = {"aside": 800, "report": 2000, "commit": 2000}
_MAX_FILES = 50
_MAX_WORDS = 400
_REFLOG_COMMIT = re.compile(r"commit[^:]*+: (.+)")
_JUST_NOW_SECONDS = 120


@dataclass(frozen=True)
class Observation:
    kind: Kind
    text: str
    detail: str = ""

    @property
    def searches(self) -> bool:
        is_grep = self.kind == "command" and shell_commands.searched_for(self.text)
        return self.kind == "search" or bool(is_grep)


@dataclass(frozen=True)
class ToolUse:
    """One call of a tool, in a form common to all hosts."""

    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    wrote: tuple[str, ...] = ()  # whole files
    named: tuple[str, ...] = ()  # other paths that it was given, which are not kept
    command: str = ""
    folder: str = ""  # where the host runs the command, if not in the agent's folder
    task: str = ""  # the id under which the command goes on in the background
    searched: str = ""  # the pattern of a search tool
    planned: str = ""  # a to-do list, which is read for the pages that it names but not kept
    said: tuple[Observation, ...] = ()  # a reply, a refusal, a plan or a report that it carried
    output: str = ""
    failed: bool | None = False  # None where the host does not say

    @property
    def entered(self) -> str:
        """The folder that the command's relative paths start from, or nothing for the agent's."""
        return os.path.join(self.folder, shell_commands.folder_entered(self.command)).rstrip("/")


class Step(NamedTuple):
    """One entry of a transcript, with its time, not yet shortened or redacted."""

    time: float
    what: Observation | ToolUse

    @property
    def is_prompt(self) -> bool:
        return isinstance(self.what, Observation) and self.what.kind == "prompt"


def note_activity(
    memory: Memory, folder: str, *, begins: bool = False, prompts: bool = False
) -> None:
    """Note that the caller's session is active. Only a start or a prompt reopens an ended one."""
    reopens = begins or prompts
    process = host_process(memory.caller) if reopens else ""
    session_store.touch(memory, folder, process, reopens=reopens, prompts=prompts)


def said(memory: Memory, kind: Kind, text: str, detail: str = "") -> list[Observation]:
    """Redact and shorten spoken text into an observation. Of an aside, only stated causes stay."""
    text = without_injected(text)
    text = without_host_text(text) if kind == "prompt" else text
    if len(text) > 2 * WINDOW_CHARS:
        text = f"{text[:WINDOW_CHARS]}\n{text[-WINDOW_CHARS:]}"
    if kind == "aside":
        # Redacted whole, as a sentence alone may not show that it holds a secret.
        text = _causes(memory.redact(text)) if _causes(text) else ""
    text = both_ends(memory.redact(text).strip(), _MAX_CHARS.get(kind, MAX_TEXT_CHARS))
    detail = shortened(memory.redact(without_injected(detail[:WINDOW_CHARS])), MAX_COMMAND_CHARS)
    return [Observation(kind, text, detail)] if text or kind == "outcome" else []


def observed(memory: Memory, use: ToolUse, policy: Policy) -> list[Observation]:
    """Turn a tool call into observations, with full paths. `permitted` says if they may be kept."""
    found = [Observation(kind, path) for kind, path in _files(memory, use, policy)[:_MAX_FILES]]
    found += [kept for item in use.said for kept in said(memory, item.kind, item.text, item.detail)]
    if use.searched:
        found.append(
            Observation("search", memory.redact(use.searched[:WINDOW_CHARS])[:MAX_COMMAND_CHARS])
        )
    if not use.command:
        return found
    command = shortened(memory.redact(use.command[:WINDOW_CHARS]).strip(), MAX_COMMAND_CHARS)
    if use.task:
        return [*found, Observation("started", command, use.task[:MAX_COMMAND_CHARS])]
    output = command_output.abridged(without_private(use.output), WINDOW_CHARS)
    if use.failed is None:
        failed = command_output.looks_failed(use.command, output)
    else:
        failed = use.failed or command_output.failed_unseen(use.command, output)
    if failed:
        error = command_output.error_excerpt(memory.redact(without_injected(output)))
        found.append(Observation("failure", command, error))
    else:
        found.append(Observation("command", command))
    return found + _commits(memory, use.command, output, failed)[:_MAX_FILES]


def files_changed(use: ToolUse, policy: Policy) -> dict[str, bool]:
    """The full paths that a call changes or would change, and whether it writes each whole."""
    inside = use.entered
    changed = [(path, False) for path in use.edited] + [(path, True) for path in use.wrote]
    changed += shell_commands.files_written(use.command)
    return {policy.absolute(path, inside): is_whole for path, is_whole in changed}


def permitted(use: ToolUse, seen: Sequence[Observation], policy: Policy) -> bool:
    """Whether a tool call may be captured.

    A call that names an ignored path is dropped whole, and so is its error.
    """
    if policy.problem():
        return False
    paths = [item.text for item in seen if item.kind in session_store.FILE_KINDS]
    paths += [*use.read, *use.edited, *use.wrote, *use.named]
    inside = use.entered
    # Only the start of a command is kept, so only the start can give anything away.
    words = shell_commands.possible_paths(use.command[: 4 * MAX_COMMAND_CHARS])
    for item in (item for item in seen if item.kind in ("failure", "refusal")):
        named = shell_commands.possible_paths(item.detail)
        words += [word for word in named if "/" in word or item.kind == "refusal"]
    for word in words[:_MAX_WORDS]:
        paths += [word, os.path.join(inside, word)] if inside else [word]
    return all(policy.check(path).captured for path in dict.fromkeys(paths))


def may_quote_ignored(item: Observation, policy: Policy, saw_ignored: bool) -> bool:
    """Whether the agent's words may hold something from a file that is to be left out."""
    return item.kind in AGENTS_KINDS and (saw_ignored or policy.is_named_in(item.text))


def kept_of(
    memory: Memory, steps: Sequence[Step], policy: Policy
) -> Iterator[tuple[float, Observation]]:
    """Yield the observations that may be captured from a transcript's steps, each with its time."""
    starts = [at for at, step in enumerate(steps) if step.is_prompt or not at]
    session_saw_ignored = False
    for start, end in zip(starts, [*starts[1:], len(steps)], strict=False):
        found: list[tuple[float, Observation]] = []
        saw_ignored = False
        for time, what in steps[start:end]:
            if isinstance(what, Observation):
                seen = said(memory, what.kind, what.text, what.detail)
            elif not permitted(what, seen := observed(memory, what, policy), policy):
                saw_ignored = session_saw_ignored = True
                continue
            found += [(time, item) for item in seen]
        for time, item in found:
            has_seen = session_saw_ignored if item.kind == "summary" else saw_ignored
            if not may_quote_ignored(item, policy, has_seen):
                yield time, item


def record(memory: Memory, seen: Sequence[Observation], key: str, from_host: bool) -> None:
    """Store observations as events of the caller's session, skipping repeated deliveries.

    `key` is the same for each delivery of one event, and `from_host` says that the host chose it.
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
    inside = use.entered
    for kind, word in guessed:
        path = policy.absolute(word, inside)
        if (
            os.path.isfile(path)
            if memory.caller.is_local
            else os.path.splitext(word)[1][1:].isalpha()
        ):
            found.append((kind, path))
    return list(dict.fromkeys((kind, policy.resolved(path)) for kind, path in found))


def _causes(text: str) -> str:
    stated = stated_reasons(sentences(text))
    return " ".join(reason for weight, reason in stated if weight == CAUSE)


def _commits(memory: Memory, command: str, output: str, failed: bool) -> list[Observation]:
    """Each commit that a command made, with its whole message where the command gives it."""
    steps = shell_commands.committing(command)
    if not steps:
        return []
    messages = list(map(shell_commands.commit_message, steps))
    made = shell_commands.reported_commits(output)
    if not (made or failed):
        made = _quiet_commit(memory) or [("", text.partition("\n")[0]) for text in messages if text]
    found = []
    for number, (commit, subject) in enumerate(made):
        message = next((text for text in messages if text.startswith(subject.strip())), subject)
        text = said(memory, "commit", without_trailers(message))
        is_amended = "--amend" in steps[min(number, len(steps) - 1)].words
        found += [Observation("amended" if is_amended else "commit", t.text, commit) for t in text]
    return found


def _quiet_commit(memory: Memory) -> list[tuple[str, str]]:
    """Find a commit just made in the checkout's reflog, since `git commit -q` prints nothing."""
    git = memory.identity and memory.identity.git
    for last in git.moves()[-1:] if git else ():
        found = _REFLOG_COMMIT.match(last.message)
        if found and memory.now() - last.time < _JUST_NOW_SECONDS:
            return [(last.commit[:7], found[1])]
    return []
