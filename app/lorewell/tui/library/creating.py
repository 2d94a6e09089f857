"""Creates a page: asks for a title, a type and a place, then opens the type's template."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.page_types import TYPES
from lorewell.memory.core.scopes import Scope
from lorewell.memory.text.data_files import table_beside
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.editor.new_pages import NewPage
from lorewell.tui.editor.screen import Editor
from lorewell.tui.library.scope_tree import Trail, folder_of
from lorewell_indexer.errors import Refused
from lorewell_indexer.wiki.paths import parent

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_HERE = "this folder's project"
_TOP = "the top of the vault"
TEMPLATES: dict[str, str] = table_beside(__file__)


async def new_page(app: "LorewellApp", trail: Trail, title: str = "", beside: str = "") -> None:
    """Ask about a new page and open the editor on it. `beside` is the page being read."""
    places = await app.jobs.run(lambda memory: _places(memory, trail, beside))

    def page_of(values: Values) -> NewPage:
        return replace(places[values["place"]], title=values["title"], type=values["type"])

    async def check(values: Values) -> None:
        def rehearse(memory: Memory) -> None:  # A taken title is told of before any writing.
            if trouble := memory.wiki.write_problem():
                raise Refused(trouble)
            with memory.change("Add") as draft:
                page_of(values).add(memory, "")
                draft.after.clear()

        await app.jobs.run(rehearse)

    fields = [
        Field("title", "Title", title, "One claim, such as: Prices are integer cents"),
        Field("type", "Type", "note", choices=[t for t in TYPES if t != "session"]),
        Field("place", "In", next(iter(places)), choices=list(places)),
    ]
    if values := await app.push_screen_wait(Form("New page", fields, check, "Write")):
        editor = Editor(values["title"], TEMPLATES.get(values["type"], "\n"), new=page_of(values))
        if path := await app.push_screen_wait(editor):
            app.show_page(path)


def _places(memory: Memory, trail: Trail, beside: str) -> dict[str, NewPage]:
    """Where a new page can go: first the folder that the user is in, else the current project."""
    scopes = memory.scopes
    places = {}
    folder = folder_of(memory, trail)
    if folder is None and beside and scopes.place(beside).scope is None:
        folder = parent(beside)
    elif folder is None and scopes.folders and not any(p.scope for p in scopes.folders.values()):
        folder = ""  # A vault that no agent has written to.
    if folder is not None and not (place := scopes.folder_place(folder)).archived:
        if place.scope:
            inner = folder.removeprefix(place.scope.folder).strip("/")
            label = f"{place.scope.label}: {inner}/" if inner else place.scope.label
            places[label] = NewPage.within(place.scope, inner)
        else:
            places[f"{folder}/" if folder else _TOP] = NewPage(folder=folder or ".")
    is_unknown = memory.project is None and memory.identity and memory.identity.checkout
    if is_unknown and memory.folder_in_wiki is None:
        places[_HERE] = NewPage()
    known = [s for s in scopes.by_folder.values() if memory.can_see(s.file)]
    team = Scope(memory.team.mount) if memory.team and memory.team.layout.folder else None
    others = (memory.project, Scope("global"), team, *known)
    return places | {scope.label: NewPage.within(scope) for scope in others if scope}
