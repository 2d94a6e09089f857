"""The library's keys that act on pages. The work is in modules that load at first use."""

from collections.abc import Awaitable, Callable
from importlib import import_module

from lorewell.tui.keys import PAGE_ACTIONS
from lorewell.tui.library.scope_tree import Trail
from lorewell.tui.view import View
from lorewell_indexer.wiki.page import Entry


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

    def _with_page(self, module: str, name: str) -> None:
        if page := self.current():
            flow = getattr(import_module(f"lorewell.tui.{module}"), name)
            self._start(lambda: flow(self.app, page.path))

    def _relocate(self, name: str, pages: list[Entry] | None = None) -> None:
        from lorewell.tui.library import relocating

        async def steps() -> None:
            if (moves := await getattr(relocating, name)(self.app, chosen)) is not None:
                self.changed(moves)

        if chosen := pages or self.selected() or list(filter(None, [self.current()])):
            self._start(steps)

    def follow_outward(self, kind: str, target: str) -> None:
        from lorewell.tui.editor import creating, outside

        if kind == "url":
            self._start(lambda: outside.open_address(self.app, target))
        else:
            self._start(lambda: creating.new_page(self.app, self.trail, target.rpartition("/")[2]))

    def action_new(self) -> None:
        self.follow_outward("missing", "")

    def action_actions(self) -> None:
        from lorewell.tui.dialogs.palette import run_one_of
        from lorewell.tui.text import counted

        many, page = self.selected(), self.current()
        if heading := counted(len(many), "selected page") if many else page and page.title:
            self._start(lambda: run_one_of(self, heading, (*PAGE_ACTIONS, "select", "select_all")))

    def action_edit(self) -> None:
        self._with_page("editor.screen", "edit_page")

    def action_header(self) -> None:
        self._with_page("editor.header_form", "edit_header")

    def action_external(self) -> None:
        self._with_page("editor.outside", "edit_outside")

    def action_obsidian(self) -> None:
        self._with_page("editor.outside", "open_in_obsidian")

    def action_page_history(self) -> None:
        self._with_page("screens.history", "show_history_of")

    def action_move(self) -> None:
        self._relocate("move")

    def action_rename(self) -> None:
        if page := self.current():
            self._relocate("rename", [page])

    def action_retag(self) -> None:
        self._relocate("retag")

    def action_pin(self) -> None:
        self._relocate("pin")

    def action_archive(self) -> None:
        self._relocate("archive")

    def action_merge(self) -> None:
        self._relocate("merge")

    def action_delete(self) -> None:
        self._relocate("delete")
