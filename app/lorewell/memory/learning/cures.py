"""Recognises a command that could not run, and the variant of it that then did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.learning import phrases
from lorewell.memory.learning.variants import change_between
from lorewell.memory.sessions import shell_commands
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.text import shell

_TRIES = 4  # the commands, after a failure, among which its cure is sought
_MAX_STEP_CHARS = 200
_VARYING = re.compile(r"[\w.~@-]*/[\w./@-]+|\b\d[\w.]*")


@dataclass(frozen=True)
class Cure:
    signature: str
    error: str
    failed: str
    worked: str
    change: str  # from one to the other, in words


def obstacle(error: str) -> str:
    """The line of an error that says why the command could not run, if that is what it says."""
    return next(filter(phrases.pattern("cannot_run").search, error.splitlines()), "").strip()


def signature(step: str, error: str) -> str:
    """What stays the same when a program meets one obstacle again."""
    program = next((word for word in step.split() if "=" not in word), "")
    return f"{program.rpartition('/')[2]}: {_VARYING.sub('_', obstacle(error)).lower()}"


def cure_by(events: Sequence[Event], at: int) -> Cure | None:
    """The cure that the successful command at this place is, for a failure just before it."""
    tried: list[Event] = []
    for earlier in (events[before] for before in range(at - 1, -1, -1)):
        # After an edit, there is no telling what cured it.
        if earlier.kind in CHANGE_KINDS or len(tried) == _TRIES:
            break
        if earlier.kind == "failure" and (cure := _variant(earlier, events[at].text)):
            is_cured = any(e.kind == "command" and _variant(earlier, e.text) for e in tried)
            return None if is_cured else cure
        tried += [earlier] if earlier.kind in ("command", "failure") else []
    return None


def _variant(failure: Event, command: str) -> Cure | None:
    if not (error := obstacle(failure.detail)):
        return None
    before, after = ([step.text for step in shell.steps(text)] for text in (failure.text, command))
    gone, new = [s for s in before if s not in after], [s for s in after if s not in before]
    mentioned = set(re.findall(r"[\w*.-]+", failure.detail))
    working = [s.text for s in shell.steps(failure.text) if not shell_commands.is_filter(s)]
    for failed in gone:
        is_named = any(
            word in mentioned or word in error for word in failed.split() if len(word) > 2
        )
        if not is_named and working != [failed]:
            continue
        for worked in new:
            is_swap = len(gone) == len(new) == 1 < len(before) == len(after)
            if max(len(failed), len(worked)) > _MAX_STEP_CHARS or "…" in failed + worked:
                continue
            if change := change_between(failed, worked, error, is_swap):
                return Cure(signature(failed, error), error, failed, worked, change)
    return None
