"""Lets a person make a page of a remark, reword a page, or turn one into a guard."""

from collections.abc import Sequence

from lorewell.memory.changes import inbox
from lorewell.memory.core import authorship
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import holds_prompts
from lorewell.memory.learning.suggestions import Picked, Wording, suggest
from lorewell.memory.pages import additions, updates
from lorewell.memory.pages.placement import ScopeChoice
from lorewell.memory.search import reader
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.text import command_patterns
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry, Page
from lorewell_indexer.wiki.relink import wikilink

SOURCE = "source"  # the header key that names the page which this one came from


def make_page(memory: Memory, wording: Wording, source: str, project: str = "") -> str:
    """Add a page in the scope of `source` or, with none, in `project`. Return its path."""
    scope = memory.scopes.place(source).scope if source else None
    choice: ScopeChoice = ""
    if scope and not scope.is_team:
        choice = "persona" if scope.persona else "project" if scope.project else "global"
        memory = memory.acting(persona=scope.persona)
        project = scope.project
    fields = _fields(wording) | {"basis": "human", SOURCE: _reference(memory, source)}
    return additions.add(
        memory, wording.title, wording.why, fields=fields, scope=choice, project=project
    ).path


def reword(memory: Memory, path: str, wording: Wording, has_new_body: bool) -> None:
    """Confirm a page that waits, in the person's own words."""
    with memory.change(f"Keep: {wording.title}"):
        fields = _fields(wording) | {"title": wording.title}
        updates.edit(memory, path, fields=fields, body=wording.why if has_new_body else None)
        inbox.keep(memory, path)


def make_guard(memory: Memory, path: str, commands: Sequence[str], files: Sequence[str]) -> None:
    """Make a page guard these commands or, with none, edits of these files. This confirms it."""
    if not commands and not files:
        raise Invalid("Name a command to hold, or files whose edits to hold.")
    for command in commands:
        if not command_patterns.named_in(command):
            raise Invalid(f"{command} runs no program. Name one, such as: git push --force")
    if holds_prompts(path) and not inbox.is_waiting(memory, path):
        raise Refused("A session cannot be a guard. Make a rule of one of its lines first.")
    with memory.change() as draft:
        draft.describe(f"Guard: {draft.page(path).title}")
        is_waiting = inbox.is_waiting(memory, path)
        updates.edit(memory, path, fields=_ties(commands, files) | {"guard": "true"})
        if is_waiting:
            inbox.keep(memory, path)
        elif authorship.UNCONFIRMED in draft.page(path).fields:
            authorship.confirm(draft, path)


def what_to_hold(memory: Memory, page: Page) -> tuple[Sequence[str], Sequence[str]]:
    """The commands and files that a page names or, with none, that its words suggest."""
    commands = page.fields.each("commands")
    files = page.fields.each("files")
    if commands or files:
        return commands, files
    session = source_of(memory, page)
    turns = turns_of(memory.lookup.bodies([session.path])[session.path]) if session else ()
    own = topics(page.title)
    shared = [len(own & topics(turn.said("prompt"))) for turn in turns]
    wording = suggest(Picked(page.title, True, turns, shared.index(max(shared)) if turns else 0))
    return wording.commands, wording.files


def source_of(memory: Memory, page: Entry) -> Entry | None:
    """The session that a page came from, which its header names by path or by id."""
    if not (name := page.fields.text(SOURCE)):
        return None
    entries = memory.lookup.entries([name, *memory.lookup.having(["id"], name)])
    return next((entry for entry in entries if memory.can_see_page(entry)), None)


def _fields(wording: Wording) -> dict[str, Value | None]:
    return {"type": wording.type, **_ties(wording.commands, wording.files)}


def _ties(commands: Sequence[str], files: Sequence[str]) -> dict[str, Value | None]:
    return {"commands": [*commands] or None, "files": [*files] or None}


def _reference(memory: Memory, path: str) -> str:
    """Return a reference to a source page: a wikilink, or a session's id.

    A session's file name may hold a prompt, and it is not synced.
    """
    if (entry := memory.lookup.entry(path)) is None:
        return ""
    if holds_prompts(path):
        return entry.fields.text("id")
    return wikilink(reader.resolver(memory), "", path)
