"""Warns of a known cure, a check that was already failing, or another session's edit."""

from collections.abc import Sequence

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.learning import fixes, lessons
from lorewell.memory.sessions import checks, command_output, notices, session_pages, session_store
from lorewell.memory.sessions.markup import code, relative
from lorewell.memory.sessions.session_store import CHANGE_KINDS, Event
from lorewell.memory.text.agent_text import ago, one_line
from lorewell.memory.text.plurals import counted

_RED_SECONDS = 7 * 86_400


def already_red_line(memory: Memory, command: str, error: str, key: str) -> str:
    """Warn, once, that a check failed in the same way before this session changed anything."""
    causes = command_output.causes(error)
    changes = session_store.events_of_kinds(memory, CHANGE_KINDS) if causes else []
    if not changes or not memory.config.recall.errors or not (own := checks.checks_in(command)):
        return ""
    jobs = {check.job for check in own}
    sought = command_output.steady_part(causes[0])
    for failure in session_store.failures_with(memory, sought, memory.now() - _RED_SECONDS):
        is_same = command_output.fails_alike(error, failure.detail)
        is_same_job = any(check.job in jobs for check in checks.checks_in(failure.text))
        is_before = failure.id < changes[0].id
        if is_before and is_same and is_same_job and (when := _when_red(memory, failure)):
            is_first = notices.is_first(memory, f"red {sought}", key)
            what = code(one_line(causes[0], 120))
            return f"{what} was already failing before your edits: {when}." if is_first else ""
    return ""


def _when_red(memory: Memory, failure: Event) -> str:
    """Say when a check failed before. Empty if that was in another project, or it passed since."""
    other = session_store.get(memory, failure.session)
    if not (other and session_store.is_here(memory, other)):
        return ""
    if not memory.may_see_project(other.project, other.persona):
        return ""
    jobs = {check.job for check in checks.checks_in(failure.text)}
    for later in session_store.commands_since(memory, failure.id):
        if any(check.job in jobs for check in checks.checks_in(later.text)):
            ran_in = session_store.get(memory, later.session)
            if ran_in and session_store.is_here(memory, ran_in):
                return ""
    if failure.session == memory.caller.session:
        return f"you ran {code(one_line(failure.text, 80))} then"
    return f"a session {ago(memory.now() - failure.time)} left it so"


def cure_line(memory: Memory, scope: Scope, command: str, error: str, key: str) -> tuple[str, str]:
    """Return a line on what cured this error before, once a session, and the cure's page if any."""
    # With review on, nothing that was learned is used until a person has kept its page.
    is_used = memory.config.recall.errors and memory.config.approval != "review"
    if not (is_used and (known := fixes.known_cure(memory, scope, command, error))):
        return "", ""
    cure, times = known
    page = lessons.page_of(memory, scope, cure.signature)
    path = page.path if page and not memory.scopes.place(page.path).archived else ""
    if not notices.is_first(memory, f"cure {cure.signature}", key):
        return "", path
    line = f"This error has come up here before. {code(cure.failed)} then worked {cure.change}: "
    line += f"{code(cure.worked)} ({counted(times, 'time')})."
    return (f"{line} See “{page.title}” ({path})." if page and path else line), path


def overlap_lines(memory: Memory, files: Sequence[str], root: str, key: str) -> list[str]:
    """A line for each of these files that another session has changed since this one began."""
    lines = []
    for file in dict.fromkeys(files):
        change = session_store.last_change_by_another(memory, file)
        other = change and session_store.get(memory, change.session)
        if not (change and other and session_store.is_here(memory, other)):
            continue
        subject = f"overlap {other.id} {file}"
        is_visible = memory.may_see_project(other.project, other.persona)
        if is_visible and notices.is_first(memory, subject, key):
            lines.append(
                f"Another session ({one_line(other.agent, 40)} {session_pages.short_id(other.id)}) "
                f"changed {code(relative(file, root))} {ago(memory.now() - change.time)}."
            )
    return lines
