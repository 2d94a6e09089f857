"""How far each session has been consolidated, and which are waiting. Hooks only add to it."""

from dataclasses import dataclass

from lorewell.llm import consent, destinations
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell.memory.sessions import session_store
from lorewell_indexer.index.lookup import IN_LIST, as_list
from lorewell_indexer.wiki.paths import fold

MAX_ATTEMPTS = 8
_FIRST_RETRY = 30
_LAST_RETRY = 3600


@dataclass(frozen=True)
class Job:
    session: str
    done: int = 0  # the last event that has been consolidated
    state: str = "idle"  # idle, queued, or failed once the retries are used up
    attempts: int = 0
    due: float = 0
    error: str = ""
    instructions: str = ""


def get(memory: Memory, session: str) -> Job:
    return next(iter(_select(memory, "session = ?", session)), Job(session))


def jobs(memory: Memory) -> dict[str, Job]:
    return {job.session: job for job in _select(memory, "1")}


def unfinished(memory: Memory) -> list[Job]:
    return _select(memory, "state != 'idle'")


def update(memory: Memory, session: str, **values: object) -> None:
    settings = ", ".join(f"{column} = ?" for column in values)
    with memory.wiki.state.database.transaction() as db:
        db.execute("INSERT OR IGNORE INTO llm_jobs (session) VALUES (?)", [session])
        db.execute(f"UPDATE llm_jobs SET {settings} WHERE session = ?", [*values.values(), session])


def offer(memory: Memory, session_id: str) -> None:
    """Queue a session, if its project is allowed by now. One that waits keeps its turn."""
    session = session_store.get(memory, session_id)
    job = get(memory, session_id)
    if session and session.latest > job.done and job.state == "idle":
        allowed = consent.consents(memory, destinations.chat(memory.config.llm))
        if fold(session.project) in allowed:
            update(memory, session_id, state="queued", due=0)


def close(memory: Memory, session: str) -> None:
    update(memory, session, state="idle", attempts=0, due=0, error="", instructions="")


def retry(memory: Memory, session: str, error: str, wait: float, most: int = MAX_ATTEMPTS) -> None:
    """Queue a failed session again, after a delay that doubles each time and is at least `wait`."""
    attempts = get(memory, session).attempts + 1
    due = memory.now() + max(wait, min(_FIRST_RETRY * 2 ** (attempts - 1), _LAST_RETRY))
    state = "queued" if attempts < most else "failed"
    update(memory, session, state=state, attempts=attempts, due=due, error=error)


def keep_answer(memory: Memory, session: str, upto: int, lessons: str) -> None:
    """Store the model's answer until it is saved, so that a crash costs no second call."""
    memory.wiki.state.database.rows(
        *insertion("REPLACE", "llm_answers", {"session": session, "upto": upto, "lessons": lessons})
    )


def kept_answer(memory: Memory, session: str) -> tuple[int, str] | None:
    sql = "SELECT upto, lessons FROM llm_answers WHERE session = ?"
    rows = memory.wiki.state.database.rows(sql, [session])
    return (rows[0]["upto"], rows[0]["lessons"]) if rows else None


def advance(memory: Memory, session: str, upto: int) -> None:
    with memory.wiki.state.database.transaction() as db:
        db.execute("INSERT OR IGNORE INTO llm_jobs (session) VALUES (?)", [session])
        db.execute("UPDATE llm_jobs SET done = ?, attempts = 0 WHERE session = ?", [upto, session])
        db.execute("DELETE FROM llm_answers WHERE session = ?", [session])


def forget_gone(memory: Memory) -> None:
    live = as_list(session.id for session in session_store.captured(memory, hidden=True))
    for table in ("llm_jobs", "llm_answers"):
        memory.wiki.state.database.rows(f"DELETE FROM {table} WHERE session NOT {IN_LIST}", [live])


def _select(memory: Memory, test: str, *values: object) -> list[Job]:
    sql = f"SELECT * FROM llm_jobs WHERE {test} ORDER BY due, rowid"
    return records(Job, memory.wiki.state.database.rows(sql, values))
