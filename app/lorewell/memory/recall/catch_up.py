"""Summarises what happened while the caller was away, in more detail after a longer absence."""

from dataclasses import replace

from lorewell.memory.changes import inbox
from lorewell.memory.core.index_jobs import search_mode
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.recall.asking import subject_asked_about
from lorewell.memory.recall.withheld import withheld
from lorewell.memory.search.queries import count_pages, list_pages
from lorewell.memory.search.reach import Reach, described
from lorewell.memory.search.retrieval import cautions
from lorewell.memory.sessions import session_store
from lorewell.memory.sessions.session_pages import undated
from lorewell.memory.text.agent_text import (
    WHOLE_BODY_CHARS,
    ago,
    entry_text,
    has_age,
    heading,
    one_line,
)
from lorewell.memory.text.budget import Budget
from lorewell.memory.text.excerpts import joined, sentences
from lorewell.memory.text.times import local_day
from lorewell.memory.validity.staleness import is_warning
from lorewell_indexer.search.periods import named_periods
from lorewell_indexer.wiki.page import Entry

_DAY = 86_400
_MAX_SESSIONS = 200
_ANSWER_CHARS = 6000
_SESSION_CHARS = 350
_LEAST_WORDS_CHARS = 50
# From this long away: how many pages, how much of each page, and the room for it.
_LEVELS = (
    (7 * _DAY, 40, WHOLE_BODY_CHARS, 14_000),
    (_DAY, 20, 200, 7000),
    (0, 8, None, 3000),
)


def catch_up(memory: Memory, since: float | None = None) -> str:
    """Summarise pending handoffs, and the sessions and pages since a time. It claims nothing.

    `since` defaults to this agent's last earlier session here.
    """
    now = memory.now()
    last_here = _last_here(memory)
    left = last_here if since is None else since
    absence = float("inf") if left is None else max(0, now - left)
    _, most_pages, whole, room = next(lv for lv in _LEVELS if absence >= lv[0])
    budget = Budget(room, 4 * room)
    for handoff in handoffs.list_handoffs(memory)[:3]:
        budget.add(f"{handoffs.handoff_text(memory, handoff, room // 6)}\nPending as {handoff.id}.")
    if sessions := session_lines(memory, left, None, budget.room * 2 // 3):
        budget.add(sessions)
    curated = Reach(unfiled=False, sessions=False, without=withheld(memory))
    own = list_pages(memory, replace(curated, team=False), most_pages)
    # After a clone, every page of the team's that has no date looks new.
    team = list(
        filter(has_age, list_pages(memory, replace(curated, own=False)) if memory.team else ())
    )
    team = team[: max(most_pages // 2, most_pages - len(own))]
    pages = sorted(own + team, key=lambda entry: -entry.updated)[:most_pages]
    bodies = memory.lookup.bodies(entry.path for entry in pages)
    warnings = cautions(memory, pages)
    for entry in pages:
        body = bodies.get(entry.path, "")
        notes = warnings.get(entry.path, [])
        if whole is None:
            text = "\n".join([heading(entry), *(f"[{n}]" for n in notes if is_warning(n))])
        else:
            text = entry_text(entry, body, "", whole, notes)
        budget.add(f"{text}\n[changed {ago(now - entry.updated)}]")
    return "\n".join(filter(None, (_status(memory, last_here, since), budget.text())))


def sessions_asked_about(memory: Memory, question: str) -> str:
    """The sessions of a period, if a text asks what was done then and has no other subject."""
    if subject_asked_about(question) != "" or not (
        periods := named_periods(question, memory.now())
    ):
        return ""
    since = min(start for start, _ in periods)
    until = max(end for _, end in periods)
    return session_lines(memory, since, until, _ANSWER_CHARS)


def session_lines(memory: Memory, since: float | None, until: float | None, room: int) -> str:
    """A dated line for each session, newest first. With no session since then, the last one."""
    reach = Reach(unfiled=False, types=("session",), since=since, until=until)
    entries = list_pages(memory, reach, _MAX_SESSIONS)
    if not entries and until is None:
        entries = list_pages(memory, replace(reach, since=None), 1)
    own = memory.caller.session
    entries = [e for e in entries if is_our_session(memory, e)]
    entries = [e for e in entries if not own or e.fields.text("session") != own]
    lines: list[str] = []
    for number, entry in enumerate(entries):
        share = (room - sum(len(line) + 1 for line in lines)) // (len(entries) - number)
        line = _session_line(entry, max(_LEAST_WORDS_CHARS, share - len(entry.path) - 20))
        if sum(len(line) + 1 for line in lines) + len(line) > room:
            lines.append(f"- and {len(entries) - number} earlier: memory_search, type session")
            break
        lines.append(line)
    return "\n".join(["## Sessions", *lines]) if lines else ""


def _session_line(entry: Entry, most: int) -> str:
    """Format a session's line: its title, and as many sentences of its description as fit."""
    parts = [one_line(undated(entry.title), most)]
    for sentence in sentences(entry.fields.text("description")):
        is_new = sentence[:30].rstrip(".") not in entry.title
        if is_new and len(joined([*parts, sentence])) <= min(most, _SESSION_CHARS):
            parts.append(sentence)
    return f"- {local_day(entry.updated)}: {joined(parts)} ({entry.path})"


def _last_here(memory: Memory) -> float | None:
    """Return when this agent's previous session here was last active.

    Other agents' sessions do not count, as their work is what this one has missed.
    """
    running = session_store.running_session(memory)
    own = memory.caller.session or (running.id if running else "")
    earlier = [
        session for session in session_store.list_sessions(memory, limit=200) if session.id != own
    ]
    ours = [session for session in earlier if session.agent == memory.caller.name]
    return ours[0].last if ours else None


def _status(memory: Memory, left: float | None, since: float | None) -> str:
    reach = Reach(unfiled=False)
    total = count_pages(memory, reach)
    mode = search_mode(memory)[0]
    lines = [f"Pages in {described(memory, reach)}: {total}. Search is {mode}."]
    if since is not None:
        changed = count_pages(memory, Reach(unfiled=False, since=since))
        lines.append(f"Changed since {local_day(since)}: {changed}.")
    elif left is None:
        lines.append("You have no earlier session here.")
    else:
        changed = count_pages(memory, Reach(unfiled=False, since=left))
        lines.append(f"You were last here {ago(memory.now() - left)}. Changed since: {changed}.")
    waiting = {
        "Messages waiting (memory_message)": messages.waiting(memory),
        "Proposals waiting for the user": inbox.count(memory),
    }
    return " ".join(lines + [f"{what}: {count}." for what, count in waiting.items() if count])


def is_our_session(memory: Memory, entry: Entry) -> bool:
    """Whether a session's page belongs to a project or to the caller's folder.

    A session with no project is filed globally, but concerns only its own folder.
    """
    scope = memory.scopes.place(entry.path).scope
    is_in_folder = memory.caller.cwd and entry.fields.text("folder") == memory.caller.cwd
    return bool(is_in_folder or (scope and scope.project))
