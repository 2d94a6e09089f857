"""Says what is wrong with a wiki's local state, and mends what can be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lorewell.memory.core.state import State
from lorewell.memory.core.state_database import StateUnavailable
from lorewell.memory.core.state_file import DAMAGE_NOTE, damaged_copy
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
    repair: Callable[[], object] | None = None


def problems(state: State) -> Iterator[StateProblem]:
    database = state.database
    try:
        database.require_file()
    except StateUnavailable:
        yield StateProblem("Sessions and use are not being recorded.", database.trouble)
        return
    if (verdict := database.rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
        yield StateProblem(
            f"{state.file} is damaged.",
            "Mending keeps the rows that can be read.",
            lambda: database.replace_damaged(" ".join(verdict.split())),
        )
    if damage := state.get(DAMAGE_NOTE):
        lost = damage["lost"]
        outcome = f"Rows may be missing from: {', '.join(lost)}." if lost else "Every row was read."
        renewals = [advice for table, advice in _TO_RENEW.items() if table in lost]
        yield StateProblem(
            f"Local state was damaged, and on {local_day(damage['time'])} set aside as "
            f"{damaged_copy(state.file)}. {outcome} No page is affected.",
            " ".join(renewals),
            lambda: state.set(DAMAGE_NOTE, {}, durable=True),
        )
