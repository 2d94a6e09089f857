"""The library's keys that act on pages. The work is in modules that load at first use."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from lorewell.memory.text.plurals import counted
from lorewell.tui.keys import PAGE_ACTIONS
from lorewell.tui.library.scope_tree import Trail
from lorewell.tui.view import View
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

# Gives the new path of each page that moved, or None if the user backed out.
_Relocation = Callable[["LorewellApp", list[Entry]], Awaitable[dict[str, str] | None]]


class PageActions(View):
    trail: Trail

    def current(self) -> Entry | None:
        raise NotImplementedError

    def selected(self) -> list[Entry]:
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
            if (moves := await flow(self.app, chosen)) is not None:
                self.changed(moves)

        if chosen := pages or self.selected() or list(filter(None, [self.current()])):
            self._start(steps)

    def follow_outward(self, kind: str, target: str) -> None:
        from lorewell.tui.editor import creating, outside

        if kind == "url":
            self._start(lambda: outside.open_address(self.app, target))
        elif kind == "file":
            self._start(lambda: outside.open_attachment(self.app, target))
        else:
            self._start(lambda: creating.new_page(self.app, self.trail, target.rpartition("/")[2]))

    def action_new(self) -> None:
        self.follow_outward("missing", "")

    def action_actions(self) -> None:
        from lorewell.tui.dialogs.palette import run_one_of

        many, page = self.selected(), self.current()
        if heading := counted(len(many), "selected page") if many else page and page.title:
            self._start(lambda: run_one_of(self, heading, (*PAGE_ACTIONS, "select", "select_all")))

    def action_edit(self) -> None:
        from lorewell.tui.editor.screen import edit_page

        self._with_page(edit_page)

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
        from lorewell.tui.screens.history import show_history_of

        self._with_page(show_history_of)

    def action_move(self) -> None:
        from lorewell.tui.library.relocating import move

        self._relocate(move)

    def action_rename(self) -> None:
        from lorewell.tui.library.relocating import rename

        if page := self.current():
            self._relocate(rename, [page])

    def action_retag(self) -> None:
        from lorewell.tui.library.relocating import retag

        self._relocate(retag)

    def action_pin(self) -> None:
        from lorewell.tui.library.relocating import pin

        self._relocate(pin)

    def action_archive(self) -> None:
        from lorewell.tui.library.relocating import archive

        self._relocate(archive)

    def action_merge(self) -> None:
        from lorewell.tui.library.relocating import merge

        self._relocate(merge)

    def action_delete(self) -> None:
        from lorewell.tui.library.relocating import delete

        self._relocate(delete)
