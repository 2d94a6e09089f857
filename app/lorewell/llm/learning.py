"""Saves what a model derived. It removes no one's words, and alters no pinned page."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lorewell.llm import grounding
from lorewell.llm.inversion import inverts
from lorewell.llm.lessons import Drawn, Lesson
from lorewell.llm.proposing import is_proposed, propose_since
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Place
from lorewell.memory.pages import additions
from lorewell.memory.pages.headers import MAX_ENTITIES
from lorewell.memory.pages.placement import ScopeChoice, choose_scope
from lorewell.memory.pages.relations import add_link, link_text
from lorewell.memory.pages.updates import refreshed
from lorewell.memory.search.reach import superseded
from lorewell.memory.sessions.markup import inert, unlinked
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft, Outcome
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Page


@dataclass
class Learned:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # pinned pages, left as they were
    dropped: int = 0
    dropped_lessons: list[str] = field(default_factory=list)  # each with its cause
    proposals: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the ids to give `undo`
    sessions: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def include(self, other: "Learned") -> None:
        for name, value in vars(other).items():
            total = getattr(self, name) + value
            setattr(self, name, list(dict.fromkeys(total)) if isinstance(total, list) else total)

    def drop(self, lesson: str) -> None:
        self.dropped += 1
        self.dropped_lessons.append(lesson)

    def saved_as(self, outcome: Outcome) -> "Learned":
        """Note the change just made. Pages that wait for approval are not there yet."""
        self.changes += filter(None, [outcome.change])
        if outcome.proposal:
            self.added = []
            self.updated = []
            self.proposals.append(outcome.proposal)
        return self

    def lines(self) -> list[str]:
        lines = [f"Added {path}" for path in self.added]
        lines += [f"Updated {path}" for path in self.updated]
        lines += [f"Left {path}, as it is pinned: see `lorewell inbox`" for path in self.conflicts]
        lines += [f"Proposed {path}: see `lorewell inbox`" for path in self.proposals]
        if not lines and not self.failures:
            lines.append("Nothing new was learned.")
        lines += [f"Dropped: {lesson}" for lesson in self.dropped_lessons]
        return lines + self.failures + [f"To undo: lorewell undo {c}" for c in self.changes]


@dataclass(frozen=True)
class Evidence:
    """Where a lesson came from. The quotation is not kept, as prompts stay out of git."""

    note: str
    page: str = ""
    ref: str = ""
    is_owners: bool = False  # typed at this machine, so it may speak for all projects


def learn(
    memory: Memory,
    summary: str,
    drawn: Drawn,
    evidence_for: Callable[[Lesson], Evidence],
    scope: ScopeChoice = "",
) -> Learned:
    """Save the drawn lessons as one change. `memory` comes from `LlmClient.writer`."""
    learned = Learned(dropped=len(drawn.dropped), dropped_lessons=list(drawn.dropped))
    if not drawn.lessons:
        return learned
    # Proposals come last, so that they are made against the pages as this change leaves them.
    order = sorted(
        enumerate(drawn.lessons), key=lambda each: (each[0] in drawn.doubts, each[1].replaces)
    )
    cited = [(lesson, evidence_for(lesson), drawn.doubts.get(at, "")) for at, lesson in order]
    with memory.change(summary) as draft:
        for lesson, evidence, doubt in cited:
            is_global = lesson.scope == "global" and evidence.is_owners and not memory.persona
            chosen: ScopeChoice = "global" if is_global else scope
            choose_scope(memory, draft, chosen)  # A new scope's file is no part of a proposal.
            before = dict(draft.after)
            try:
                _take(memory, draft, lesson, evidence, doubt, chosen, learned)
            except Invalid as error:  # Such as a page whose header is broken.
                draft.after = before
                learned.drop(f"{lesson.title} ({error})")
    return learned.saved_as(draft.outcome)


def write_unless_pinned(
    memory: Memory, draft: Draft, path: str, text: str, learned: Learned
) -> None:
    if draft.page(path).pinned:
        reason = "A model would have changed this page, which is pinned."
        memory.proposer().file_conflict(draft, path, text, reason)
        if path not in learned.conflicts:
            learned.conflicts.append(path)
    else:
        draft.write(path, text)
        if path not in learned.added + learned.updated:
            learned.updated.append(path)


def _folder(place: Place) -> str:
    return place.scope.folder if place.scope and place.is_filed else ""


def _take(
    memory: Memory,
    draft: Draft,
    lesson: Lesson,
    evidence: Evidence,
    doubt: str,
    scope: ScopeChoice,
    learned: Learned,
) -> None:
    """Save a lesson or, where a person has to judge, propose it."""
    before = dict(draft.after)
    made = Learned()
    old = _page_meant(memory, draft, lesson, scope)
    if old is None:
        try:
            made.added.append(_add(memory, draft, lesson, evidence, scope, []))
        except additions.Exists as twin:
            old = draft.page(twin.path)
    kind = "change"
    if old and lesson.replaces and not _says(old.body, lesson):
        made.added.append(_add(memory, draft, lesson, evidence, scope, [old.path]))
        if old.pinned or _is_persons(old):
            whose = "is pinned" if old.pinned else "a person wrote"
            doubt = f"{doubt} It would replace {old.path}, which {whose}.".strip()
            kind = "conflict" if old.pinned else kind
    elif old:
        _update(memory, draft, lesson, evidence, old.path, made)
    title = unlinked(lesson.title)
    if not doubt or not (made.added or made.updated):
        learned.include(made)
    elif is_proposed(memory, title):
        draft.after = before
        learned.drop(f"{lesson.title} (it is in the inbox already)")
    else:
        filed = propose_since(memory, draft, before, title, kind, f"{doubt} {evidence.note}.")
        if old and old.pinned:
            learned.conflicts.append(old.path)
        else:
            learned.proposals.append(filed)


def _page_meant(memory: Memory, draft: Draft, lesson: Lesson, scope: ScopeChoice) -> Page | None:
    path = lesson.page
    if not path or not draft.exists(path) or path in superseded(memory):
        return None
    # What one project learned says nothing for the readers of another scope.
    home = Place(choose_scope(memory, draft, scope))
    return draft.page(path) if _folder(memory.scopes.place(path)) == _folder(home) else None


def _is_persons(page: Page) -> bool:
    return not page.fields.text("agent") or page.fields.word("basis") == "human"


def _add(
    memory: Memory,
    draft: Draft,
    lesson: Lesson,
    evidence: Evidence,
    scope: ScopeChoice,
    replaced: list[str],
) -> str:
    fields: dict[str, Value] = {"type": lesson.type, "entities": lesson.entities}
    fields |= {"basis": "derived", "basis_note": evidence.note}
    fields |= {"files": lesson.files, "refs": [evidence.ref] if evidence.ref else []}
    title = unlinked(lesson.title)
    body = inert(lesson.body)
    new = additions.add(memory, title, body, fields=fields, scope=scope, supersedes=replaced).path
    if evidence.page and draft.exists(evidence.page):
        add_link(memory, draft, new, "derived_from", evidence.page)
    return new


def _update(
    memory: Memory, draft: Draft, lesson: Lesson, evidence: Evidence, path: str, learned: Learned
) -> None:
    page = draft.page(path)
    if _says(page.body, lesson):
        learned.drop(f"{lesson.title} ({path} says so)")
        return
    source = f"`{evidence.ref}`" if evidence.ref else "a session"
    if evidence.page and draft.exists(evidence.page):
        source = link_text(memory, draft, path, evidence.page)
    addition = f"\n*Derived from {source}, {stamp_of(memory.now())[:10]}:* {inert(lesson.body)}\n"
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
    """Whether a body already states a lesson, in sentences of the same stance.

    The stance matters because "Never use pip" holds the words of "Use pip".
    """
    sentences = grounding.sentences_with(body, inert(lesson.body))
    return bool(sentences) and not inverts(lesson.body, sentences)
