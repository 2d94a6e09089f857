"""The first screen: a search field over the scopes, the list of pages and the page in view."""

import asyncio
from typing import TYPE_CHECKING, Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.events import Key

from lorewell.tui.jobs import WRITES
from lorewell.tui.keys import PAGE_ACTIONS, bindings
from lorewell.tui.library.last_view import mark, remember, restore
from lorewell.tui.library.page_actions import PageActions
from lorewell.tui.library.page_pane import PagePane
from lorewell.tui.library.results import FIRST_ROWS, Found, Results, find
from lorewell.tui.library.scope_tree import ALL, Branch, ScopeTree, Trail, branches
from lorewell.tui.library.search_box import SearchBox
from lorewell.tui.widgets.reader import Reader
from lorewell.tui.widgets.rows import Rows
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell.tui.library.welcome import Welcome

_FIRST_FRAME_SECONDS = 0.2


class Library(PageActions):
    AUTO_FOCUS = "SearchBox"
    HELP_GROUPS = ("Library", "The page, or the selected pages", "Reading")
    DEFAULT_CSS = """
    Library #scopes { width: 26; }
    Library #results { width: 2fr; }
    Library PagePane { width: 3fr; }
    Library #details { height: 12; }
    Library.-short #details { height: 6; }
    Library.-narrow #results { width: 3fr; }
    Library.-narrow #scopes, Library.-short #details, Library.-welcome #panes { display: none; }
    Library.-narrow.-scoping PagePane, Library.-narrow.-reading #results { display: none; }
    Library.-narrow.-scoping #scopes, Library.-short.-reading #details { display: block; }
    """
    BINDINGS: ClassVar = [
        *bindings("open", "leave"),
        *bindings("back", "forward", "edit", "new", "actions", "scopes", "select", priority=True),
        *bindings("select_all", *(name for name in PAGE_ACTIONS if name != "edit"), priority=True),
        Binding("backspace", "back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._first = self.app.jobs.submit(restore, "search")
        self.search, self.scopes = SearchBox(), ScopeTree()
        self.results, self.pane = Results(), PagePane()
        self.welcome: Welcome | None = None
        self.trail = ALL
        self._limit = FIRST_ROWS
        self._has_listed = False
        self._opens_when_found = False
        self._listed: tuple[str, Trail] = ("", ALL)

    def body(self) -> ComposeResult:
        yield self.search
        yield Horizontal(self.scopes, self.results, self.pane, id="panes")

    async def on_mount(self) -> None:
        """The first frame waits a moment for its pages, which saves drawing an empty one."""
        await asyncio.wait([self._first], timeout=_FIRST_FRAME_SECONDS)
        if self._first.done() and not self._first.exception():
            self._show_first(*self._first.result())
        else:
            self.results.show([], "Reading the wiki…")
            self.app.jobs.start(self, self._await_first)

    async def _await_first(self) -> None:
        try:
            self._show_first(*await self._first)
        except (LorewellError, OSError):
            self._show_first(ALL, 0, Found())
            raise

    def _show_first(self, trail: Trail, page: int, found: Found) -> None:
        async def go_on() -> None:
            await self.app.painted.wait()
            self._has_listed = True
            self._greet(found.is_wiki_empty)
            self._preview()
            self.app.jobs.load(self, branches, self._show_scopes, "scopes")
            self.app.begin()

        if not self.search.value:
            self.trail, self._listed = trail, ("", trail)
            self.results.present(found, " › ".join(trail), self._when_empty(found), False)
            paths = (row.entry.path for row in found.rows)
            self.results.point_at(next((path for path in paths if mark(path) == page), None))
        self.app.jobs.start(self, go_on)

    def reload(self) -> None:
        if self._has_listed:
            self._find()
            self.app.jobs.load(self, branches, self._show_scopes, "scopes")

    def _find(self) -> None:
        typed, trail = self.search.value, self.trail
        if (typed, trail) != self._listed:
            self._limit = FIRST_ROWS
        limit = self._limit
        self.app.jobs.load(self, lambda m: find(m, typed, trail, limit), self._show_found, "search")

    def _show_found(self, found: Found) -> None:
        is_same, self._listed = self._listed == (found.typed, self.trail), (found.typed, self.trail)
        if bool(found.typed) != bool(self.results.found.typed):
            self.refresh_bindings()
        self.search.offer(found.options, found.problem)
        self.results.present(found, " › ".join(self.trail), self._when_empty(found), is_same)
        self._greet(found.is_wiki_empty)
        if is_same and (self.pane.behind or self.pane.ahead or self._is_reading_another):
            self.pane.reload()
        else:
            self._preview(typing=bool(found.typed) and not self._opens_when_found)
        if self._opens_when_found and found.typed == self.search.value:
            self.action_open()

    @property
    def _is_reading_another(self) -> bool:
        """Whether the page being read should stay, as a change only pushed it off the list."""
        path, row = self.pane.path, self.results.current
        is_other = row is None or row.entry.path != path
        return self.has_class("-reading") and is_other and self.app.wiki.file(path).is_file()

    def _when_empty(self, found: Found) -> str:
        if self.app.follower is None:
            return "Reading the wiki…"
        if found.typed:
            hint = "" if self.trail == ALL else " Esc clears the search, then the scope."
            return f"No page matches.{hint}"
        return f"No pages here. {self.app.preferences.key('new')} writes one."

    def _show_scopes(self, found: list[Branch]) -> None:
        self.scopes.grow(found, self.trail)

    def _greet(self, is_empty: bool) -> None:
        if is_empty and self.welcome is None:
            from lorewell.tui.library.welcome import Welcome

            self.welcome = Welcome()
            self.mount(self.welcome, after=self.search)
        elif self.welcome and is_empty:
            self.welcome.reload()
        elif self.welcome:
            self.welcome.remove()
            self.welcome = None
        if self.has_class("-welcome") != is_empty:
            self.set_class(is_empty, "-welcome")
            self.refresh_bindings()
            self.search.focus()

    def _preview(self, typing: bool = False) -> None:
        row, results = self.results.current, self.results
        path, parts = (row.entry.path, row.parts) if row else ("", {})
        self.pane.preview(path, results.found.tokens, results.index + 1, parts, typing)

    def visit(self, path: str, heading: str = "") -> None:
        self.pane.visit(path, heading)
        self._read()

    def _read(self) -> None:
        self.add_class("-reading")
        self.pane.reader.focus()
        self.refresh_bindings()

    def current(self) -> Entry | None:
        row = self.results.current
        return row.entry if row and row.entry.path == self.pane.path else self.pane.page

    def selected(self) -> list[Entry]:
        return list(self.results.selected.values())

    def changed(self, moves: dict[str, str]) -> None:
        self.results.selected.clear()
        if (new := moves.get(self.pane.path)) and self.has_class("-reading"):
            self.pane.reload(new)
        self.reload()

    def on_input_changed(self) -> None:
        self.pane.hold()
        self._find()

    def before_key(self, event: Key) -> None:
        """Send typing to the search box, wherever the focus is."""
        is_typing = event.is_printable and event.key != "space"
        if is_typing and self.focused is not self.search and event.key not in self.active_bindings:
            self.search.value = ""
            self.set_focus(self.search)

    def key_space(self) -> None:
        if self.focused is self.results:
            self.action_select()

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self.scopes, "-scoping")
        self.set_class(isinstance(self.focused, Reader), "-reading")

    @on(Rows.Moved, "#results")
    def _result_moved(self) -> None:
        self._preview()

    @on(Rows.NearEnd, "#results")
    def _load_more(self) -> None:
        if self.results.found.has_more and len(self.results.items) >= self._limit:
            self._limit *= 2
            self._find()

    @on(Rows.Moved, "#scopes")
    def _scope_moved(self) -> None:
        self.trail = self.scopes.current.trail if self.scopes.current else ALL
        self._find()

    @on(Rows.Chosen, "#scopes")
    def _scope_chosen(self) -> None:
        self.search.focus()

    def on_reader_followed(self, message: Reader.Followed) -> None:
        message.prevent_default()
        if message.kind == "page":
            self.visit(message.target or self.pane.path, message.anchor)
        elif message.kind == "tag":
            tag = f'"{message.target}"' if " " in message.target else message.target
            self.search.value = f"tag:{tag} "
            self.search.focus().action_end()
        else:
            self.follow_outward(message.kind, message.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("back", "forward"):
            return bool(self.pane.behind if action == "back" else self.pane.ahead)
        if action == "open":
            return not isinstance(self.focused, Reader)
        if action == "leave":
            is_narrowed = self.search.value or self.results.selected or self.trail != ALL
            return self.focused is not self.search or bool(is_narrowed)
        return not (self.welcome and action in (*PAGE_ACTIONS, "actions", "scopes", "select"))

    def action_step(self, distance: int) -> None:
        rows: Rows[Any] = self.welcome.rows if self.welcome else self.results
        rows.action_step(distance)

    @on(SearchBox.Submitted)
    @on(Rows.Chosen, "#results")
    def action_open(self) -> None:
        self._opens_when_found = self.results.found.typed != self.search.value
        if self.welcome:
            self.welcome.rows.action_choose()
        elif self.results.current and not self._opens_when_found:
            self._read()

    def action_leave(self) -> None:
        if self.focused is not self.search:
            self.search.focus()
            self._preview()
        elif self.results.selected:
            self.action_select_all()
        elif self.search.value:
            self.search.value = ""
        elif self.trail != ALL:
            self.trail = ALL
            self.reload()

    def action_back(self) -> None:
        self.pane.turn(backwards=True)
        self.refresh_bindings()

    def action_forward(self) -> None:
        self.pane.turn(backwards=False)
        self.refresh_bindings()

    def action_scopes(self) -> None:
        self.add_class("-scoping")
        (self.search if self.focused is self.scopes else self.scopes).focus()

    def action_select(self) -> None:
        if row := self.results.current:
            if not self.results.selected.pop(row.entry.path, None):
                self.results.selected[row.entry.path] = row.entry
            self.results.action_step(1)
            self.results.redraw()
            self.results.label()

    def action_select_all(self) -> None:
        rows = () if self.results.selected else self.results.items
        self.results.selected = {row.entry.path: row.entry for row in rows}
        self.results.redraw()
        self.results.label()

    async def may_leave(self) -> bool:
        trail, path = self.trail, self.pane.path
        await self.app.jobs.run(lambda memory: remember(memory, trail, path), WRITES)
        return True
