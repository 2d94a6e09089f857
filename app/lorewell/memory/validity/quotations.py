"""What the user typed to an agent. It stays on this machine, and is for its speaker alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lorewell.memory.core import authorship
from lorewell.memory.core.audiences import is_quotation
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.state import insertion, records
from lorewell.memory.text.times import local_day
from lorewell_indexer.wiki.fields import TRUE_WORDS
from lorewell_indexer.wiki.page import Entry

_LEAD = re.compile(r"^The user said on .*:$", re.MULTILINE)


@dataclass(frozen=True)
class Quotation:
    session: str
    time: float
    words: str
    request: str  # what the session was about, unless these words were that

    @property
    def lead(self) -> str:
        about = f", in the course of “{self.request}”" if self.request else ""
        return f"The user said on {local_day(self.time)}{about}:"

    def __str__(self) -> str:
        return f"{self.lead} “{self.words}”"


def without_leads(body: str) -> str:
    """Remove the lines that say when words were typed. They name a task, not the page's subject."""
    return _LEAD.sub("", body)


def of_others(memory: Memory) -> frozenset[str]:
    """The learned pages that quote anyone but the person whom the caller acts for."""
    others = (
        e for e in _learned(memory) if not memory.audience.is_speaker(e.fields.text("session"))
    )
    return frozenset(entry.path for entry in others)


def of_other_folders(memory: Memory) -> frozenset[str]:
    """The quotations from other folders that have no project, as those stay with their folder."""
    homeless = (e for e in _learned(memory) if not _project_of(memory, e))
    here = ("", memory.caller.cwd)
    return frozenset(entry.path for entry in homeless if entry.fields.text("folder") not in here)


def unconfirmed(memory: Memory) -> list[Entry]:
    """The rules whose present words an agent wrote, wherever they are."""

    def work_out() -> list[Entry]:
        marked = {path for _, path in memory.lookup.facts(authorship.UNCONFIRMED)}
        bodies = memory.lookup.bodies(marked)
        rules = (e for e in memory.lookup.entries(bodies) if authorship.is_rule(e.fields))
        return [entry for entry in rules if authorship.is_unconfirmed(entry, bodies[entry.path])]

    return memory.wiki.derived("unconfirmed", work_out, of_notes=True)


def behind(memory: Memory, entries: Iterable[Entry]) -> dict[str, Quotation]:
    """By path, the caller's own words that led an agent to save any of these rules."""
    marked = [entry for entry in entries if authorship.UNCONFIRMED in entry.fields]
    waiting = {entry.path for entry in unconfirmed(memory)} if marked else set()
    found: dict[str, Quotation] = {}
    for entry in (entry for entry in marked if entry.path in waiting):
        sql = "SELECT * FROM quotations WHERE page = ?"
        for said in records(Quotation, memory.wiki.state.database.rows(sql, [_key(entry)])):
            found |= {entry.path: said} if memory.audience.is_speaker(said.session) else {}
    return found


def attach(memory: Memory, entry: Entry, said: Quotation) -> None:
    row = {"page": _key(entry), **vars(said)}
    memory.wiki.state.database.rows(*insertion("REPLACE", "quotations", row))


def forget_settled(memory: Memory) -> None:
    """Delete the quotations behind rules that have been confirmed, reworded or removed."""
    database = memory.wiki.state.database
    waiting = set(map(_key, unconfirmed(memory)))
    for (page,) in database.rows("SELECT page FROM quotations"):
        if page not in waiting:
            database.rows("DELETE FROM quotations WHERE page = ?", [page])


def _key(entry: Entry) -> str:
    return entry.fields.text("id") or entry.path


def _learned(memory: Memory) -> list[Entry]:
    def work_out() -> list[Entry]:
        entries = memory.lookup.entries(memory.lookup.having(["provisional"], *TRUE_WORDS))
        return list(filter(is_quotation, entries))

    return memory.wiki.derived("quotations", work_out, of_notes=True)


def _project_of(memory: Memory, entry: Entry) -> str:
    scope = memory.scopes.place(entry.path).scope
    return scope.project if scope else ""
