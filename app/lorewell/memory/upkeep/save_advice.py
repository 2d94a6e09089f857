"""Advises the writer of a page just saved: which other pages it bears on."""

from dataclasses import dataclass, field, replace
from typing import Literal

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.search import similar
from lorewell.memory.search.contradictions import pairs
from lorewell.memory.search.contradictions.wording import Statement
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.wiki.page import Entry

_STANDING_TYPES = ("rule", "decision", "preference", "feedback", "abandoned")
_MAX_NAMED = 3
_NEAR = {"meaning": 0.35, "keywords": 0.15}
# `lint` already advises at 1,500 characters. A receipt speaks up only for a far longer page.
_LONG_CHARS = 6000
_SHARED = "Others read it too: do not replace it for an exception here"
Relation = Literal["Possible contradiction", "Near duplicate", "Nearby"]


@dataclass(frozen=True)
class Neighbour:
    entry: Entry
    relation: Relation
    why: str = ""
    is_shared: bool = False  # it has readers that the saved page lacks

    def __str__(self) -> str:
        entry = self.entry
        label = f"Nearby {entry.type}" if self.relation == "Nearby" else self.relation
        named = f"{label}: {one_line(entry.title, 200)} ({entry.path}, revision {entry.revision})"
        named += f": {self.why}" if self.why else ""
        return f"{named}. {_SHARED}" if self.is_shared else named

    def as_json(self) -> dict[str, str]:
        found = {"path": self.entry.path, "title": self.entry.title}
        return {**found, "relation": self.relation.lower(), "why": self.why}


@dataclass(frozen=True)
class SaveAdvice:
    neighbours: list[Neighbour] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    @property
    def contradicted(self) -> list[Neighbour]:
        return [page for page in self.neighbours if page.relation == "Possible contradiction"]


def advice_for(memory: Memory, saved: Receipt) -> SaveAdvice:
    """Collect the advice on a saved page.

    It names the pages that it may contradict, then near duplicates, then the nearest rules and
    decisions.
    """
    is_saved = saved.changed and not saved.outcome.proposal
    entry = memory.lookup.entry(saved.path) if is_saved else None
    if entry is None or not memory.scopes.place(entry.path).is_filed or entry.type == "session":
        return SaveAdvice()
    near = similar.neighbours(memory, entry.path)
    # The page may have been saved in another project than the caller's.
    scope = memory.scopes.place(entry.path).scope
    own = memory.project.project if memory.project else ""
    is_elsewhere = scope and not scope.is_team and scope.project not in ("", own)
    there = memory.acting(project=scope.project) if scope and is_elsewhere else memory
    contradicted = pairs.contradictions_of(there, [entry], is_thorough=True).get(entry.path, [])
    subject = Statement(entry.title, "").gist
    found = [
        *(
            Neighbour(d.other(entry.path), "Possible contradiction", str(d.why))
            for d in contradicted
        ),
        *(Neighbour(page.entry, "Near duplicate") for page in near if page.duplicate),
        *(
            Neighbour(page.entry, "Nearby")
            for page in near
            if page.entry.type in _STANDING_TYPES
            if page.score >= _NEAR[page.by] or Statement(page.entry.title, "").gist & subject
        ),
    ]
    first: dict[str, Neighbour] = {}
    for neighbour in found:
        is_shared = not _reaches(scope, memory.scopes.place(neighbour.entry.path).scope)
        first.setdefault(neighbour.entry.path, replace(neighbour, is_shared=is_shared))
    return SaveAdvice(list(first.values())[:_MAX_NAMED], _advice(memory, entry))


def _reaches(own: Scope | None, other: Scope | None) -> bool:
    """Whether every reader of the other scope reads this one."""
    return own == other or bool(own and other and own.label == "global" and not other.is_team)


def _advice(memory: Memory, entry: Entry) -> list[str]:
    size = len(memory.lookup.bodies([entry.path]).get(entry.path, ""))
    limit = memory.config.lint.max_entry_chars
    if not limit or size <= max(limit, _LONG_CHARS):
        return []
    return [
        f"It has {size:,} characters, and recall gives only a part of a long page. "
        "Split it into pages of one subject each."
    ]
