"""Recognises a command that failed, and the variant or the set-up with which it then worked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.learning.variants import change_between, is_set_up
from lorewell.memory.sessions import command_output, shell_commands
from lorewell.memory.sessions.markup import code
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.text import shell
from lorewell.memory.text.shell import Step

_TRIES = 4  # the commands, after a failure, among which its cure is sought
_MAX_STEP_CHARS = 200
_VARYING = re.compile(r"[\w.~@-]*/[\w./@-]+|\b\d[\w.]*")
_AFTER = "after "


@dataclass(frozen=True)
class Cure:
    signature: str
    error: str
    failed: str
    worked: str
    change: str  # from one to the other, in words

    @property
    def is_set_up(self) -> bool:
        return self.change.startswith(_AFTER)


def signature(step: Step, error: str) -> str:
    """Return a key for a failure that stays the same when the program hits that error again."""
    program = shell.program_of(step.words[0]) if step.words else ""
    return f"{program}: {_VARYING.sub('_', command_output.telling_line(error)).lower()}"


def is_sound(cure: Cure) -> bool:
    """Whether today's rules would learn a cure that is on record."""
    pairs = zip(shell.steps(cure.failed)[:1], shell.steps(cure.worked), strict=False)
    return cure.is_set_up or any(change_between(*pair) for pair in pairs)


def cure_by(events: Sequence[Event], at: int) -> Cure | None:
    """Return the cure, if the successful command at this index fixed a failure just before it."""
    tried: list[Event] = []
    for earlier in (events[before] for before in range(at - 1, -1, -1)):
        # After an edit, there is no telling what cured it.
        if earlier.kind in CHANGE_KINDS or len(tried) == _TRIES:
            break
        if earlier.kind == "failure" and (cure := _cure(earlier, tried, events[at])):
            done = (n for n, event in enumerate(tried) if event.kind == "command")
            return None if any(_cure(earlier, tried[:n], tried[n]) for n in done) else cure
        if earlier.kind in ("command", "failure"):
            tried.insert(0, earlier)
    return None


def _cure(failure: Event, between: Sequence[Event], success: Event) -> Cure | None:
    if not (error := command_output.telling_line(failure.detail)):
        return None
    before = shell.steps(failure.text)
    after = shell.steps(success.text)
    tried = [step for event in between for step in shell.steps(event.text)]
    succeeded = [s for event in between if event.kind == "command" for s in shell.steps(event.text)]
    old_texts = {step.text for step in before}
    for failed in _suspects(before, failure.detail):
        for at, worked in enumerate(after):
            text = worked.text
            if text == failed.text:
                if not (set_up := _set_up(failed, [*tried, *after[:at]], [*succeeded, *after])):
                    continue
                change = f"{_AFTER}{code(set_up)}"
                text = f"{set_up} && {text}"
            else:
                change = "" if text in old_texts else change_between(failed, worked)
            if change and len(text) <= _MAX_STEP_CHARS and "…" not in text:
                return Cure(signature(failed, failure.detail), error, failed.text, text, change)
    return None


def _suspects(steps: Sequence[Step], error: str) -> list[Step]:
    """The steps that may have failed: the only one that does any work, or those that it names."""
    working = [step for step in steps if not shell_commands.is_filter(step)]
    mentioned = set(re.findall(r"[\w*.-]+", error))

    def is_named(step: Step) -> bool:
        return any(word in mentioned or word in error for word in step.words if len(word) > 2)

    return [step for step in steps if working == [step] or is_named(step)]


def _set_up(failed: Step, between: Sequence[Step], succeeded: Sequence[Step]) -> str:
    """Return the install or build between failure and success, if all else only looked."""
    working = [s for s in between if not shell_commands.is_filter(s) and s.text != failed.text]
    set_ups = [step.text for step in working if is_set_up(step) and step in succeeded]
    is_clear = len(set_ups) == len(working) and not shell_commands.is_filter(failed)
    return " && ".join(dict.fromkeys(set_ups)) if is_clear else ""
