"""Says what is wrong with a wiki's local state, and mends what can be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from lorewell.memory.core.state import State
from lorewell.memory.core.state_database import StateUnavailable
from lorewell.memory.core.state_file import DAMAGE_NOTE, damaged_copy
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.text.times import local_day

# What a person has to give again, by the table that held it.
_TO_RENEW = {
    "tokens": "Check `lorewell token list`.",
    "llm_consents": "Check `lorewell llm status`.",
    "notes": "A marker file may need approval again.",
}


@dataclass(frozen=True)
class StateProblem:
    message: str
    advice: str
    repair: Callable[[], str] | None = None  # it says what it did


def problems(wiki: Wiki) -> Iterator[StateProblem]:
    state = wiki.state
    database = state.database
    try:
        database.require_file()
    except StateUnavailable:
        yield StateProblem("Sessions and use are not being recorded.", database.trouble)
        return
    if (verdict := database.rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
        repair = partial(_replace, state, " ".join(verdict.split()))
        yield StateProblem(f"{state.file} is damaged.", "", repair)
    if damage := state.get(DAMAGE_NOTE):
        lost = damage["lost"]
        outcome = f"Rows may be missing from: {', '.join(lost)}." if lost else "Every row was read."
        renewals = " ".join(advice for table, advice in _TO_RENEW.items() if table in lost)
        yield StateProblem(
            f"Local state was damaged, and on {local_day(damage['time'])} set aside as "
            f"{damaged_copy(state.file)}. {outcome} No page is affected.",
            renewals,
            partial(_acknowledge, state, renewals),
        )


def _replace(state: State, cause: str) -> str:
    state.database.replace_damaged(cause)
    return "The rows that could be read are in a new file."


def _acknowledge(state: State, renewals: str) -> str:
    state.set(DAMAGE_NOTE, {}, durable=True)
    return f"It will not be reported again. {renewals}".strip()
