"""Keeps what the user said as provisional rules: instructions, and requests that keep recurring."""

from collections.abc import Sequence

from lorewell.memory.changes.provisional import PROVISIONAL
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.core.state import insertion
from lorewell.memory.learning import instructions, lessons
from lorewell.memory.learning.lessons import Lesson
from lorewell.memory.sessions.markup import inert
from lorewell.memory.sessions.session_store import Event
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.search.analysis import tokens

_RECURRING_SESSIONS = 3
# Nobody types a longer prompt twice over: that is a fork of one session, or a script.
_RETYPED_CHARS = 80


def learn(memory: Memory, scope: Scope, prompt: Event, source: str) -> None:
    if said := instructions.explicit_instructions(prompt.text):
        for quote in said:
            key, body = f"said {' '.join(tokens(quote))}", f"The user said:\n\n> {inert(quote)}\n"
            lessons.save(memory, scope, Lesson("instruction", key, quote, body, source))
        return
    typed = one_line(instructions.typed_text(prompt.text), 200)
    for key, request in instructions.requests_in(prompt.text).items():
        row = {"scope": scope.folder, "request": key, "session": prompt.session, "prompt": typed}
        row_insertion = insertion("INSERT OR IGNORE", "requests", {**row, "time": memory.now()})
        memory.wiki.state.database.rows(*row_insertion)
        if len(asked := _asked(memory, scope, key)) >= _RECURRING_SESSIONS:
            body = _recurring_text(asked)
            title = f"The user often asks: {request}"
            lessons.save(
                memory, scope, Lesson("request", f"asked {key}", title, body, source, len(asked))
            )


def is_repeated(memory: Memory, scope: Scope, prompt: str) -> bool:
    """Whether the prompt makes a request that another session made, and that has no page."""
    return any(
        _asked(memory, scope, key, memory.caller.session)
        and not lessons.is_dropped(memory, scope, f"asked {key}")
        and not _is_kept(memory, scope, f"asked {key}")
        for key in instructions.requests_in(prompt)
    )


def forget_before(memory: Memory, moment: float) -> None:
    memory.wiki.state.database.rows("DELETE FROM requests WHERE time < ?", [moment])


def _is_kept(memory: Memory, scope: Scope, key: str) -> bool:
    page = lessons.page_of(memory, scope, key)
    return page is not None and not page.fields.flag(PROVISIONAL)


def _asked(memory: Memory, scope: Scope, key: str, but_session: str = "") -> list[str]:
    """The prompts that made a request, one for each session."""
    sql = "SELECT prompt FROM requests WHERE scope = ? AND request = ? AND session != ?"
    rows = memory.wiki.state.database.rows(sql, [scope.folder, key, but_session])
    prompts = [row["prompt"] for row in rows]
    return [p for at, p in enumerate(prompts) if len(p) <= _RETYPED_CHARS or p not in prompts[:at]]


def _recurring_text(prompts: Sequence[str]) -> str:
    quotes = sorted(set(prompts), key=lambda prompt: (len(prompt), prompt))[:2]
    return "In several sessions, as in:\n" + "".join(f"\n> {inert(quote)}\n" for quote in quotes)
