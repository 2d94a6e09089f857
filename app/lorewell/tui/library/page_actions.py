"""The library's keys for pages and folders. The work is in modules that load at first use."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from lorewell.memory.text.plurals import counted
from lorewell.tui.keys import PAGE_ACTIONS
from lorewell.tui.library.page_pane import PagePane
from lorewell.tui.library.scope_tree import Trail, folder_of, trail_of
from lorewell.tui.reading_keys import ReadingKeys
from lorewell.tui.widgets.page_reader import PageReader
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

# Gives the new path of each page that moved, or None if the user backed out.
_Relocation = Callable[["LorewellApp", list[Entry]], Awaitable[dict[str, str] | None]]
_Filing = Callable[["LorewellApp", str], Awaitable[str | None]]
_FOLDER_ACTIONS = ("new", "new_folder", "rename", "move", "archive", "delete")
_FOR_ONE_PAGE = ("guard", "export_page")
_LIST_ACTIONS = ("select", "select_all", "new", "import_page", "sort", "compact")


class PageActions(ReadingKeys):
    trail: Trail
    pane: PagePane

    @property
    def page_reader(self) -> PageReader:
        return self.pane.reader

    def current(self) -> Entry | None:
        raise NotImplementedError

    def selected(self) -> list[Entry]:
        raise NotImplementedError

    def hidden(self) -> int:
        """How many of the selected pages are out of sight."""
        raise NotImplementedError

    def chosen_folder(self) -> str:
        """The folder that the keys act on in place of a page, while the tree has the focus."""
        raise NotImplementedError

    def show_folder(self, trail: Trail) -> None:
        raise NotImplementedError

    def changed(self, moves: dict[str, str]) -> None:
        raise NotImplementedError

    def _start(self, steps: Callable[[], Awaitable[object]]) -> None:
        self.app.jobs.start(self.app, steps)

    def _with_page(self, flow: Callable[["LorewellApp", str], Awaitable[object]]) -> None:
        if page := self.current():
            self._start(lambda: flow(self.app, page.path))

    def _relocate(self, flow: _Relocation, pages: list[Entry] | None = None) -> None:
        async def steps() -> None:
            from lorewell.tui.library.relocating import meant

            chosen = pages or self.selected() or list(filter(None, [self.current()]))
            if not pages and (hidden := self.hidden()):
                chosen = await meant(self.app, chosen, hidden, self.current())
            if chosen and (moves := await flow(self.app, chosen)) is not None:
                self.changed(moves)

        self._start(steps)

    def _file(self, flow: _Filing, folder: str | None = None) -> bool:
        """Act on the chosen folder. Returns whether there is one."""

        async def steps() -> None:
            if (after := await flow(self.app, chosen)) is not None:
                self.show_folder(await self.app.jobs.run(lambda memory: trail_of(memory, after)))

        chosen = self.chosen_folder() if folder is None else folder
        if is_meant := bool(chosen) or folder is not None:
            self._start(steps)
        return is_meant

    def action_new_folder(self) -> None:
        from lorewell.tui.library import filing

        async def steps() -> None:
            within = await self.app.jobs.run(lambda memory: folder_of(memory, self.trail))
            self._file(filing.create, within or "")

        self._start(steps)

    def follow_outward(self, kind: str, target: str) -> None:
        from lorewell.tui.editor import outside
        from lorewell.tui.library import creating

        if kind == "url":
            self._start(lambda: outside.open_address(self.app, target))
        elif kind == "file":
            self._start(lambda: outside.open_attachment(self.app, target))
        else:
            title = target.rpartition("/")[2]
            beside = self.pane.path if self.has_class("-reading") else ""
            self._start(lambda: creating.new_page(self.app, self.trail, title, beside))

    def action_new(self) -> None:
        self.follow_outward("missing", "")

    def action_actions(self) -> None:
        from lorewell.tui.palette import run_one_of

        many = self.selected()
        page = self.current()
        if folder := self.chosen_folder():
            self._start(lambda: run_one_of(self, f"The folder {folder}", _FOLDER_ACTIONS))
        elif many:
            names = (*(name for name in PAGE_ACTIONS if name not in _FOR_ONE_PAGE), *_LIST_ACTIONS)
            self._start(lambda: run_one_of(self, counted(len(many), "selected page"), names))
        elif page:
            own = ("remember", *(name for name in PAGE_ACTIONS if name != "merge"))
            self._start(lambda: run_one_of(self, page.title, (*own, *_LIST_ACTIONS)))
        else:
            self._start(lambda: run_one_of(self, "The list", _LIST_ACTIONS))

    def action_edit(self) -> None:
        from lorewell.tui.editor.screen import edit_page

        page = self.current()
        pane = self.pane
        is_shown = page and pane.page and page.path == pane.page.path
        self._with_page(partial(edit_page, line=pane.reader.line if is_shown else 0))

    def action_copy(self) -> None:
        from lorewell.tui.library.reading import copy_part

        self._start(lambda: copy_part(self.app, self.pane))

    def action_guard(self) -> None:
        from lorewell.tui.shaping import make_guard

        self._with_page(make_guard)

    def action_export_page(self) -> None:
        from lorewell.tui.library.exchanging import export_page

        self._with_page(export_page)

    def action_import_page(self) -> None:
        from lorewell.tui.library.exchanging import import_page

        self._start(lambda: import_page(self.app))

    def action_header(self) -> None:
        from lorewell.tui.editor.header_form import edit_header

        self._with_page(edit_header)

    def action_external(self) -> None:
        from lorewell.tui.editor.outside import edit_outside

        self._with_page(edit_outside)

    def action_obsidian(self) -> None:
        from lorewell.tui.editor.outside import open_in_obsidian

        self._with_page(open_in_obsidian)

    def action_page_history(self) -> None:
        async def show(app: "LorewellApp", path: str) -> None:
            (await app.go("history")).narrow(path)

        self._with_page(show)

    def action_move(self) -> None:
        from lorewell.tui.library import filing, relocating

        if not self._file(filing.move):
            self._relocate(relocating.move)

    def action_rename(self) -> None:
        from lorewell.tui.library import filing, relocating

        if not self._file(filing.rename) and (page := self.current()):
            self._relocate(relocating.rename, [page])

    def action_retag(self) -> None:
        from lorewell.tui.library.relocating import retag

        self._relocate(retag)

    def action_pin(self) -> None:
        from lorewell.tui.library.relocating import pin

        self._relocate(pin)

    def action_archive(self) -> None:
        from lorewell.tui.library import filing, relocating

        if not self._file(filing.archive):
            self._relocate(relocating.archive)

    def action_merge(self) -> None:
        from lorewell.tui.library.relocating import merge

        self._relocate(merge)

    def action_delete(self) -> None:
        from lorewell.tui.library import filing, relocating

        if not self._file(filing.delete):
            self._relocate(relocating.delete)
