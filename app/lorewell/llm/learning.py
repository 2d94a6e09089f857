"""Saves what a model derived. It removes no one's words, and alters no pinned page."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lorewell.llm import grounding
from lorewell.llm.gate import AGENT
from lorewell.llm.lessons import Lesson
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Place
from lorewell.memory.pages import additions
from lorewell.memory.pages.headers import MAX_ENTITIES
from lorewell.memory.pages.placement import ScopeChoice, choose_scope
from lorewell.memory.pages.relations import add_link, link_text
from lorewell.memory.pages.updates import refreshed
from lorewell.memory.search.reach import superseded
from lorewell.memory.sessions.digests import inert, unlinked
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.draft import Draft, Outcome
from lorewell_indexer.wiki.fields import Value


@dataclass
class Learned:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # pinned pages, left as they were
    dropped: int = 0  # lessons with no evidence, or with nothing new
    proposals: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the ids to give `undo`
    sessions: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def include(self, other: "Learned") -> None:
        for name, value in vars(other).items():
            total = getattr(self, name) + value
            setattr(self, name, list(dict.fromkeys(total)) if isinstance(total, list) else total)

    def saved_as(self, outcome: Outcome) -> "Learned":
        """Note the change just made. Pages that wait for approval are not there yet."""
        self.changes += filter(None, [outcome.change])
        if outcome.proposal:
            self.added, self.updated = [], []
            self.proposals.append(outcome.proposal)
        return self

    def lines(self) -> list[str]:
        lines = [f"Added {path}" for path in self.added]
        lines += [f"Updated {path}" for path in self.updated]
        lines += [f"Left {path}, as it is pinned: see `lorewell inbox`" for path in self.conflicts]
        lines += [f"Proposed {path}: see `lorewell inbox`" for path in self.proposals]
        if not lines and not self.failures:
            lines.append("Nothing new was learned.")
        if self.dropped:
            lines.append(f"Dropped as unfounded or known: {self.dropped}")
        return lines + self.failures + [f"To undo: lorewell undo {c}" for c in self.changes]


@dataclass(frozen=True)
class Evidence:
    """Where a lesson came from. The quotation is not kept, as prompts stay out of git."""

    note: str
    page: str = ""
    ref: str = ""


def learn(
    memory: Memory,
    summary: str,
    lessons: Sequence[tuple[Lesson, Evidence]],
    scope: ScopeChoice = "",
) -> Learned:
    """As one change. `memory` is a gate's writer."""
    learned = Learned()
    if not lessons:
        return learned
    with memory.change(summary) as draft:
        home = Place(choose_scope(memory, draft, scope))
        for lesson, evidence in lessons:
            path = lesson.page or ""
            # What one project learned says nothing for the readers of another scope.
            is_live = path and draft.exists(path) and path not in superseded(memory)
            path = path if is_live and _folder(memory.scopes.place(path)) == _folder(home) else ""
            try:
                try:
                    _save(memory, draft, lesson, evidence, scope, path, learned)
                except additions.Exists as twin:
                    _update(memory, draft, lesson, evidence, twin.path, learned)
            except Invalid:  # Such as a page whose header is broken.
                learned.dropped += 1
    return learned.saved_as(draft.outcome)


def write_unless_pinned(
    memory: Memory, draft: Draft, path: str, text: str, learned: Learned
) -> None:
    if draft.page(path).pinned:
        reason = "A model would have changed this page, which is pinned."
        memory.proposer.file_conflict(draft, path, text, reason)
        if path not in learned.conflicts:
            learned.conflicts.append(path)
    else:
        draft.write(path, text)
        if path not in learned.added + learned.updated:
            learned.updated.append(path)


def _folder(place: Place) -> str:
    return place.scope.folder if place.scope and place.is_filed else ""


def _save(
    memory: Memory,
    draft: Draft,
    lesson: Lesson,
    evidence: Evidence,
    scope: ScopeChoice,
    path: str,
    learned: Learned,
) -> None:
    """Only a page that a model wrote can be superseded by one. Any other is added to."""
    if path:
        old = draft.page(path)
        is_own = old.fields.text("agent") == AGENT and old.fields.word("basis") == "derived"
        if old.pinned or not (lesson.replaces and is_own) or _says(old.body, lesson):
            _update(memory, draft, lesson, evidence, path, learned)
            return
    fields: dict[str, Value] = {"type": lesson.type, "entities": lesson.entities}
    fields |= {"files": lesson.files, "basis": "derived", "basis_note": evidence.note}
    fields |= {"refs": [evidence.ref] if evidence.ref else []}
    title, body = unlinked(lesson.title), inert(lesson.body)
    replaced = [path] if path else []
    new = additions.add(memory, title, body, fields=fields, scope=scope, supersedes=replaced).path
    if evidence.page and draft.exists(evidence.page):
        add_link(memory, draft, new, "derived_from", evidence.page)
    learned.added.append(new)


def _update(
    memory: Memory, draft: Draft, lesson: Lesson, evidence: Evidence, path: str, learned: Learned
) -> None:
    page = draft.page(path)
    if _says(page.body, lesson):
        learned.dropped += 1
        return
    source = f"`{evidence.ref}`" if evidence.ref else "a session"
    if evidence.page and draft.exists(evidence.page):
        source = link_text(memory, draft, path, evidence.page)
    verb = "Correction derived" if lesson.replaces else "Derived"
    addition = f"\n*{verb} from {source}, {stamp_of(memory.now())[:10]}:* {inert(lesson.body)}\n"
    lists: dict[str, Value] = {}
    for key, items, most in (
        ("entities", lesson.entities, MAX_ENTITIES),
        ("files", lesson.files, 50),
    ):
        had = page.fields.each(key)
        if len(both := list(dict.fromkeys([*had, *items]))[:most]) > len(had):
            lists[key] = both
    text = edits.set_fields(refreshed(memory, edits.append(page.text, addition)), lists)
    write_unless_pinned(memory, draft, path, text, learned)


def _says(body: str, lesson: Lesson) -> bool:
    return lesson.body in body or grounding.quotes(body, lesson.body)
