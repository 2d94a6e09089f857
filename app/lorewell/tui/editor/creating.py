"""A new page: a title, a type and a scope, then that type's template in the editor."""

from functools import partial
from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import TYPES
from lorewell.memory.core.scopes import Scope
from lorewell.memory.pages import additions
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.text.data_files import table_beside
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.editor.screen import Editor
from lorewell.tui.library.scope_tree import Trail, folder_of

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_HERE = "this folder's project"
TEMPLATES: dict[str, str] = table_beside(__file__)


async def new_page(app: "LorewellApp", trail: Trail, title: str = "") -> None:
    scopes = await app.jobs.run(lambda memory: _scopes(memory, trail))

    async def check(values: Values) -> None:
        def rehearse(memory: Memory) -> None:  # A taken title is told of before any writing.
            memory = _writer(memory, scopes[values["scope"]])
            with memory.change("Add") as draft:
                _add(values, scopes[values["scope"]], memory, "")
                draft.after.clear()

        await app.jobs.run(rehearse)

    fields = [
        Field("title", "Title", title, "One claim, such as: Prices are integer cents"),
        Field("type", "Type", "note", choices=[t for t in TYPES if t != "session"]),
        Field("scope", "Scope", next(iter(scopes)), choices=list(scopes)),
    ]
    if values := await app.push_screen_wait(Form("New page", fields, check, "Write")):
        create = partial(_create, values, scopes[values["scope"]])
        editor = Editor(values["title"], TEMPLATES.get(values["type"], "\n"), create=create)
        if path := await app.push_screen_wait(editor):
            app.show_page(path)


def _scopes(memory: Memory, trail: Trail) -> dict[str, Scope | None]:
    """Where a new page can go: first the scope chosen in the tree, else the current project."""
    known = [s for s in memory.scopes.by_folder.values() if memory.can_see(s.file)]
    chosen = memory.scopes.folder_place(folder_of(memory, trail)).scope
    is_unknown = memory.project is None and memory.identity and memory.identity.checkout
    scopes: dict[str, Scope | None] = {chosen.label: chosen} if chosen else {}
    if is_unknown and memory.folder_in_wiki is None:
        scopes[_HERE] = None
    team = Scope(memory.team.mount) if memory.team and memory.team.layout.folder else None
    return scopes | {s.label: s for s in (memory.project, Scope("global"), team, *known) if s}


def _writer(memory: Memory, scope: Scope | None) -> Memory:
    return memory.acting(persona=scope.persona) if scope and scope.persona else memory


def _create(values: Values, scope: Scope | None, memory: Memory, body: str) -> Receipt:
    with memory.change(f"Add {values['title']}"):
        return _add(values, scope, _writer(memory, scope), body)


def _add(values: Values, scope: Scope | None, memory: Memory, body: str) -> Receipt:
    add = partial(additions.add, memory, values["title"], body)
    fields = {"type": values["type"], "basis": "human"}
    if scope is None:
        return add(fields=fields)
    if scope.is_team:
        return add(fields=fields, scope="team")
    if scope.persona:
        return add(fields=fields, scope="persona", project=scope.project)
    return add(fields=fields, scope="project" if scope.project else "global", project=scope.project)
