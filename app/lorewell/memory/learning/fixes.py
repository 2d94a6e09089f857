"""Counts the cures that worked, finds one when its error returns, and retires those not needed."""

import re
from collections import Counter
from collections.abc import Sequence

from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.core.state import insertion, records
from lorewell.memory.learning import cures, lessons
from lorewell.memory.learning.cures import Cure
from lorewell.memory.learning.lessons import Lesson, Origin
from lorewell.memory.sessions import shell_commands
from lorewell.memory.sessions.markup import code
from lorewell.memory.sessions.session_store import Event
from lorewell.memory.text import shell
from lorewell.memory.text.agent_text import one_line

_TIMES_IN_ONE_SESSION = 3  # that count as recurring, as a second session does


def learn(memory: Memory, origin: Origin, events: Sequence[Event], after: int) -> None:
    """Record and retire cures from the commands that succeeded after an event. Safe to repeat."""
    scope = origin.scope
    failing = _failing_steps(memory, scope)
    for at, event in enumerate(events):
        if event.kind != "command" or event.id <= after:
            continue
        for step in _proven_steps(event.text) & failing.keys():
            _retire(memory, scope, failing[step], step, event)
        if cure := cures.cure_by(events, at):
            _record(memory, origin, cure, event)
            failing |= {} if cure.is_set_up else {cure.failed: cure.signature}


def known_cure(memory: Memory, scope: Scope, command: str, error: str) -> tuple[Cure, int] | None:
    """The cure that has worked most for this failure, and how often."""
    steps = shell.steps(command)
    for signature in dict.fromkeys(cures.signature(step, error) for step in steps):
        found = _best(memory, scope, signature, [step.text for step in steps])
        if found and not lessons.is_dropped(memory, scope, signature):
            return found
    return None


def judge_again(memory: Memory) -> None:
    """Delete the cures that do another job, which release 0.2.0 learned, and their pages."""
    for row in memory.wiki.state.database.rows("SELECT rowid, * FROM cures"):
        [cure] = records(Cure, [row])
        if not cures.is_sound(cure):
            memory.wiki.state.database.rows("DELETE FROM cures WHERE rowid = ?", [row["rowid"]])
            page = lessons.page_of(memory, Scope(row["scope"]), cure.signature)
            if page and page.fields.flag(PROVISIONAL):
                lessons.remove(memory, page)


def forget_before(memory: Memory, moment: float) -> None:
    memory.wiki.state.database.rows("DELETE FROM cures WHERE time < ?", [moment])


def _best(
    memory: Memory, scope: Scope, signature: str, steps: Sequence[str] = ()
) -> tuple[Cure, int] | None:
    sql = "SELECT * FROM cures WHERE scope = ? AND signature = ? ORDER BY rowid DESC"
    found = records(Cure, memory.wiki.state.database.rows(sql, [scope.folder, signature]))
    found = list(filter(cures.is_sound, found))
    if not found:
        return None
    [(change, times)] = Counter(cure.change for cure in found).most_common(1)
    alike = [cure for cure in found if cure.change == change]
    return min(alike, key=lambda cure: (cure.failed not in steps, len(cure.failed))), times


def _record(memory: Memory, origin: Origin, cure: Cure, event: Event) -> None:
    scope = origin.scope
    row = vars(cure) | {"scope": scope.folder, "session": event.session, "event": event.id}
    sql, values = insertion("INSERT OR IGNORE", "cures", row | {"time": memory.now()})
    with memory.wiki.state.database.transaction() as db:
        is_new = db.execute(sql, values).rowcount
    sql = "SELECT session FROM cures WHERE scope = ? AND signature = ?"
    rows = memory.wiki.state.database.rows(sql, [scope.folder, cure.signature])
    has_recurred = len({row["session"] for row in rows}) > 1 or len(rows) >= _TIMES_IN_ONE_SESSION
    if is_new and has_recurred and (best := _best(memory, scope, cure.signature)):
        cure = best[0]
        words = (word for step in shell.steps(cure.failed)[:1] for word in step.words)
        start = [word for word in words if re.fullmatch(r"[^\s/]+", word)][:4]
        fails = "can fail" if cure.is_set_up else "fails"
        title = f"{code(' '.join(start) or cure.failed)} {fails} here; it works {cure.change}"
        body = f"{code(cure.failed)} gave {code(one_line(cure.error, 200))}\n\n"
        body += f"This worked instead: {code(cure.worked)}\n"
        lessons.save(memory, origin, Lesson("fix", cure.signature, title, body, len(rows)))


def _failing_steps(memory: Memory, scope: Scope) -> dict[str, str]:
    """Map each step that never works as it is to its signature.

    A step that only needs a set-up is left out, as it works once it has had that.
    """
    rows = memory.wiki.state.database.rows("SELECT * FROM cures WHERE scope = ?", [scope.folder])
    return {cure.failed: cure.signature for cure in records(Cure, rows) if not cure.is_set_up}


def _proven_steps(command: str) -> set[str]:
    """The steps that are known to have worked. Behind `grep`, an error may have gone unseen."""
    steps = [step for step in shell.steps(command) if not step.is_nested]
    is_shown = all(step.program in ("head", "tail", "tee") for step in steps[1:])
    is_proven = is_shown or not shell_commands.hides_status(command)
    return {step.text for step in steps} if is_proven else set()


def _retire(memory: Memory, scope: Scope, signature: str, step: str, event: Event) -> None:
    # A cure that this session found later still stands, when the turn is gone through again.
    sql = """DELETE FROM cures WHERE scope = ? AND signature = ?
             AND NOT (session = ? AND event > ?)"""
    with memory.wiki.state.database.transaction() as db:
        had_cure = db.execute(sql, [scope.folder, signature, event.session, event.id]).rowcount
    if had_cure:
        lessons.retire(memory, scope, signature, f"{step} works again")
