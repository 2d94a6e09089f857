"""Saves each lesson as a provisional page, and respects a person's choice to keep or drop it."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from lorewell.memory.changes import provisional
from lorewell.memory.changes.provisional import DROPPED, PROVISIONAL
from lorewell.memory.core.audiences import speaker_of
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import PROPOSALS, Scope
from lorewell.memory.pages.headers import provenance
from lorewell.memory.pages.updates import set_header
from lorewell.memory.sessions.markup import unlinked
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry

MAX_FIXES = 40  # that wait in a scope
_DAY = 86_400
_TITLE_CHARS = 120


@dataclass(frozen=True)
class Lesson:
    kind: Literal["instruction", "request", "fix"]
    key: str  # the same whenever the same thing is learned
    title: str
    body: str
    seen: int = 1


@dataclass(frozen=True)
class Origin:
    """The session that a lesson comes from."""

    scope: Scope
    session: str
    folder: str  # where it ran
    page: str = ""

    @property
    def is_local(self) -> bool:
        return not speaker_of(self.session)

    def own(self, key: str) -> str:
        """Qualify a key by speaker, and by folder where there is no project, to count it apart."""
        folder = self.folder if self.is_local and not self.scope.project else ""
        return " ".join(filter(None, (key, speaker_of(self.session), folder)))


def lesson_id(scope: Scope, key: str) -> str:
    """Return the id of a lesson's page, which survives rewording, keeping and moving it."""
    return f"learned-{hashlib.sha256(f'{scope.folder} {key}'.encode()).hexdigest()[:8]}"


def page_of(memory: Memory, scope: Scope, key: str) -> Entry | None:
    entries = memory.lookup.entries(memory.lookup.having(["id"], lesson_id(scope, key)))
    return min(entries, key=lambda e: memory.scopes.place(e.path).archived, default=None)


def is_dropped(memory: Memory, scope: Scope, key: str) -> bool:
    """Whether a person dropped its page, or archived or deleted it. Fading is not that."""
    if (page := page_of(memory, scope, key)) is None:
        sql = "SELECT id FROM lessons WHERE id = ?"
        return bool(memory.wiki.state.database.rows(sql, [lesson_id(scope, key)]))
    has_faded = page.fields.flag(PROVISIONAL) and provisional.has_faded(page, memory.now())
    return memory.scopes.place(page.path).archived and (page.fields.flag(DROPPED) or not has_faded)


def save(memory: Memory, origin: Origin, lesson: Lesson) -> None:
    """Create or renew a lesson's provisional page. One that a person kept is left alone."""
    scope = origin.scope
    name = lesson_id(origin.scope, lesson.key)
    # An instruction that is obeyed is never said again, so only a fix fades.
    fades = stamp_of(memory.now() + memory.config.learning.fade_days * _DAY)
    lease = {"seen": str(lesson.seen), "expires": fades if lesson.kind == "fix" else None}
    with memory.change("Learn from a session", recorded=False, reviewed=False) as draft:
        page = page_of(memory, scope, lesson.key)
        if is_dropped(memory, scope, lesson.key):
            if page and page.fields.flag(PROVISIONAL):
                set_header(draft, page.path, {DROPPED: "true"})
            return
        if page and not memory.scopes.place(page.path).archived:
            if page.fields.flag(PROVISIONAL):
                set_header(draft, page.path, lease)
            return
        if page:
            draft.put(page.path, None)
        if lesson.kind == "fix":
            _make_room(memory, scope)
        header: dict[str, Value] = {"id": name}
        header["title"] = unlinked(one_line(lesson.title, _TITLE_CHARS))
        header |= {"type": "gotcha" if lesson.kind == "fix" else "rule", "learned": lesson.kind}
        header |= {PROVISIONAL: "true", "source": origin.page}
        header |= {key: value for key, value in lease.items() if value} | provenance(memory)
        header |= {"folder": memory.redact(origin.folder)} if origin.is_local else {}
        folder = PROPOSALS if memory.config.approval == "review" else provisional.FOLDER
        # History names the files that a change touched, so the name holds none of the user's words.
        file = f"{lesson.kind}-{name.rpartition('-')[2]}.md"
        draft.write(f"{scope.folder}/{folder}/{file}", new_page(header, lesson.body))
    memory.wiki.state.database.rows("INSERT OR IGNORE INTO lessons (id) VALUES (?)", [name])


def remove(memory: Memory, page: Entry) -> None:
    """Take a provisional page away, so that it may be learned anew."""
    with memory.change("Retire a learned page", recorded=False, reviewed=False) as draft:
        draft.put(page.path, None)
    memory.wiki.state.database.rows("DELETE FROM lessons WHERE id = ?", [page.fields.text("id")])


def _make_room(memory: Memory, scope: Scope) -> None:
    """Remove the fixes that were needed longest ago, to stay within `MAX_FIXES`."""
    own = (e for e in provisional.waiting(memory) if e.path.startswith(f"{scope.folder}/"))
    fixes = [entry for entry in own if entry.fields.word("learned") == "fix"]
    fixes.sort(key=lambda entry: entry.fields.text("expires"), reverse=True)
    for entry in fixes[MAX_FIXES - 1 :]:
        remove(memory, entry)


def retire(memory: Memory, scope: Scope, key: str, reason: str) -> None:
    """Remove a page that no longer holds, or flag it if a person kept it."""
    page = page_of(memory, scope, key)
    if page is None or memory.scopes.place(page.path).archived:
        return
    if page.fields.flag(PROVISIONAL):
        remove(memory, page)
    else:
        with memory.change(f"Flag {page.path} as stale", reason=reason, reviewed=False) as draft:
            set_header(draft, page.path, {"flag": "stale"})
