"""What happened while the caller was away: the longer the absence, the more is said of it."""

from dataclasses import replace

from lorewell.memory.changes import inbox
from lorewell.memory.context.briefing_order import is_our_session
from lorewell.memory.context.withheld import withheld
from lorewell.memory.core.index_jobs import search_mode
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.search.queries import count_pages, list_pages
from lorewell.memory.search.reach import Reach, described
from lorewell.memory.search.retrieval import cautions
from lorewell.memory.sessions import session_store
from lorewell.memory.text.agent_text import WHOLE_BODY_CHARS, ago, entry_text, has_age, heading
from lorewell.memory.text.budget import Budget
from lorewell.memory.validity.staleness import is_warning

_DAY = 86_400
# From this long away: how many pages and sessions, how much of each page, and the room for it.
_LEVELS = (
    (7 * _DAY, 40, 8, WHOLE_BODY_CHARS, 14_000),
    (_DAY, 20, 4, 200, 7000),
    (0, 8, 1, None, 3000),
)


def catch_up(memory: Memory, since: float | None = None) -> str:
    """`since` defaults to this agent's last earlier session here. It claims nothing."""
    now, left = memory.now(), _last_here(memory) if since is None else since
    absence = float("inf") if left is None else max(0, now - left)
    _, most_pages, most_sessions, whole, room = next(lv for lv in _LEVELS if absence >= lv[0])
    budget = Budget(room, 4 * room)
    for handoff in handoffs.list_handoffs(memory)[:3]:
        budget.add(f"{handoffs.handoff_text(memory, handoff, room // 6)}\nPending as {handoff.id}.")
    worked = list_pages(memory, Reach(unfiled=False, types=("session",)), 10 * most_sessions)
    worked = [entry for entry in worked if is_our_session(memory, entry)][:most_sessions]
    curated = Reach(unfiled=False, sessions=False, without=withheld(memory))
    own = list_pages(memory, replace(curated, team=False), most_pages)
    # After a clone, every page of the team's that has no date looks new.
    team = list(
        filter(has_age, list_pages(memory, replace(curated, own=False)) if memory.team else ())
    )
    team = team[: max(most_pages // 2, most_pages - len(own))]
    pages = sorted(own + team, key=lambda entry: -entry.updated)[:most_pages]
    bodies = memory.lookup.bodies(entry.path for entry in pages + worked)
    warnings = cautions(memory, pages)
    for entry in worked:
        budget.add(entry_text(entry, bodies.get(entry.path, ""), whole=0))
    for entry in pages:
        body, notes = bodies.get(entry.path, ""), warnings.get(entry.path, [])
        if whole is None:
            text = "\n".join([heading(entry), *(f"[{n}]" for n in notes if is_warning(n))])
        else:
            text = entry_text(entry, body, "", whole, notes)
        budget.add(f"{text}\n[changed {ago(now - entry.updated)}]")
    return "\n".join(filter(None, (_status(memory, left), budget.text())))


def _last_here(memory: Memory) -> float | None:
    """Another agent's work since then is just what this one has missed."""
    running = session_store.running_session(memory)
    own = memory.caller.session or (running.id if running else "")
    earlier = [
        session for session in session_store.list_sessions(memory, limit=200) if session.id != own
    ]
    ours = [session for session in earlier if session.agent == memory.caller.name]
    return ours[0].last if ours else None


def _status(memory: Memory, left: float | None) -> str:
    reach = Reach(unfiled=False)
    total, mode = count_pages(memory, reach), search_mode(memory)[0]
    lines = [f"Pages in {described(memory, reach)}: {total}. Search is {mode}."]
    if left is None:
        lines.append("You have no earlier session here.")
    else:
        changed = count_pages(memory, Reach(unfiled=False, since=left))
        lines.append(f"You were last here {ago(memory.now() - left)}. Changed since: {changed}.")
    waiting = {
        "Messages waiting (memory_message)": messages.waiting(memory),
        "Proposals waiting for the user": inbox.count(memory),
    }
    return " ".join(lines + [f"{what}: {count}." for what, count in waiting.items() if count])
