"""The first screen: a search field over the scopes, the list of pages and the page in view."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.events import Key, Paste
from textual.widgets import Input

from lorewell.tui.jobs import SEARCH, TREE, WRITES
from lorewell.tui.keys import PAGE_ACTIONS, bindings
from lorewell.tui.library.last_view import LastView, mark, remember, restore
from lorewell.tui.library.page_actions import PageActions
from lorewell.tui.library.page_pane import PagePane, Why
from lorewell.tui.library.results import FIRST_ROWS, ORDERS, WAITING, Found, Results, Row, find
from lorewell.tui.library.scope_tree import ALL, Branch, ScopeTree, Trail, branches, name_of
from lorewell.tui.library.search_box import SearchBox
from lorewell.tui.reading_keys import TURN_ACTIONS
from lorewell.tui.widgets.reader import Reader
from lorewell.tui.widgets.rows import Rows
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell.tui.library.welcome import Welcome

_FIRST_FRAME_SECONDS = 0.2
_VAST = 190  # From this width, the details stand beside the page.
_ALL_ROWS = 10**9


class Library(PageActions):
    AUTO_FOCUS = "SearchBox"
    HELP_GROUPS = ("Library", "The page, or the selected pages", "Reading")
    DEFAULT_CSS = """
    Library #scopes { width: 22; }
    Library #results { width: 2fr; max-width: 64; }
    Library PagePane { width: 3fr; }
    Library #details { height: 12; }
    Library.-short #details { height: 6; }
    Library.-vast PagePane { layout: horizontal; }
    Library.-vast #details { display: block; width: 44; height: 1fr; }
    Library.-narrow #results { width: 3fr; max-width: 100%; }
    Library.-narrow #scopes, Library.-short #details, Library.-welcome #panes { display: none; }
    Library.-narrow.-scoping PagePane, Library.-narrow.-reading #results { display: none; }
    Library.-narrow.-scoping #scopes, Library.-short.-reading #details { display: block; }
    Library.-full NavBar, Library.-full SearchBox { display: none; }
    Library.-full.-reading #scopes, Library.-full.-reading #results { display: none; }
    Library.-full.-reading #panes #details { display: none; }
    Library.-full PagePane { align-horizontal: center; }
    Library.-full #sheet { max-width: 112; }
    """
    BINDINGS: ClassVar = [
        *bindings("open", "remember", *TURN_ACTIONS),
        *bindings("leave", "find", "outline", "full_screen", "new_folder"),
        *bindings("back", "forward", "edit", "new", "actions", "scopes", "select", priority=True),
        *bindings("select_all", *(name for name in PAGE_ACTIONS if name != "edit"), priority=True),
        *bindings("sort", "compact", "import_page"),
        Binding("backspace", "back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._first = self.app.jobs.submit(restore, SEARCH)
        self.search = SearchBox()
        self.scopes = ScopeTree()
        self.results = Results()
        self.pane = PagePane()
        self.welcome: Welcome | None = None
        self.trail = ALL
        self._limit = FIRST_ROWS
        self._fills_screen: bool | None = None  # while reading; by default, if it is a narrow one
        self._has_listed = False
        self._opens_when_found = False
        self._moved: list[str] = []  # where the page under the cursor went, with its attachments
        self._listed: tuple[str, Trail] = ("", ALL)

    def body(self) -> ComposeResult:
        yield self.search
        yield Horizontal(self.scopes, self.results, self.pane, id="panes")

    async def on_mount(self) -> None:
        """Show the first pages, waiting a moment for them to save drawing an empty frame."""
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
            self._show_first(LastView(), Found())
            raise

    def _show_first(self, view: LastView, found: Found) -> None:
        async def go_on() -> None:
            await self.app.painted.wait()
            self._has_listed = True
            self._greet(found.is_wiki_empty)
            self._preview()
            self.app.jobs.load(self, branches, self._show_scopes, TREE)
            self.app.begin()

        self.results.order, self.results.is_compact = view.order, view.compact
        self.results.on_resize()
        self._limit = self._first_rows
        trail = view.scope
        if not self.search.value:
            self.trail = trail
            self._listed = ("", trail)
            self.results.present(
                found, found.heading or name_of(trail), self._when_empty(found), False
            )
            paths = (row.entry.path for row in found.rows)
            self.results.point_at(next((path for path in paths if mark(path) == view.page), None))
        self.app.jobs.start(self, go_on)

    def reload(self) -> None:
        if self._has_listed:
            self._find()
            self.app.jobs.load(self, branches, self._show_scopes, TREE)

    @property
    def _first_rows(self) -> int:
        return max(FIRST_ROWS, self.app.size.height) if self.results.is_compact else FIRST_ROWS

    def _find(self) -> None:
        typed = self.search.value
        trail = self.trail
        order = self.results.order
        if (typed, trail) != self._listed:
            self._limit = self._first_rows
        job = partial(find, typed=typed, trail=trail, limit=self._limit, order=order)
        self.app.jobs.load(self, job, self._show_found, SEARCH)

    def _show_found(self, found: Found) -> None:
        is_same = self._listed == (found.typed, self.trail)
        self._listed = (found.typed, self.trail)
        if bool(found.typed) != bool(self.results.found.typed):
            self.refresh_bindings()
        self.search.offer(found.options, found.problem)
        heading = found.heading or name_of(self.trail)
        self.results.present(found, heading, self._when_empty(found), is_same)
        for path in self._moved:
            self.results.point_at(path)
        self._moved = []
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
        path = self.pane.path
        row = self.results.current
        is_other = row is None or row.entry.path != path
        return self.has_class("-reading") and is_other and self.app.wiki.file(path).is_file()

    def _when_empty(self, found: Found) -> str:
        if self.app.runtime is None:
            return "Reading the wiki…"
        if found.typed:
            hint = "" if self.trail == ALL else " Esc clears the search, then the scope."
            return f"No page matches.{hint}"
        if self.trail == ALL:
            return f"No notes yet. Sessions are under {self.app.preferences.key('activity')}."
        return f"No pages here. {self.app.preferences.key('new')} writes one."

    def _show_scopes(self, found: list[Branch]) -> None:
        known = {branch.trail for branch in found}
        if self.trail not in known and self.app.runtime and not self.app.trouble:  # It has gone.
            above = (self.trail[:n] for n in reversed(range(2, len(self.trail))))
            self.trail = next((trail for trail in above if trail in known), ALL)
            self._find()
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
        row = self.results.current
        results = self.results
        found = results.found
        rank = results.index + 1
        why = Why(found.tokens, rank, row.parts, row.passage, found.typed) if row else Why()
        self.pane.preview(row.entry.path if row else "", why, typing)

    def visit(self, path: str, heading: str = "") -> None:
        self.pane.visit(path, heading)
        self._read()

    def _read(self) -> None:
        self._arrange(reading=True)
        self.set_focus(self.pane.reader)
        self.refresh_bindings()

    def _arrange(self, reading: bool) -> None:
        fills = self.has_class("-narrow") if self._fills_screen is None else self._fills_screen
        self.set_class(reading, "-reading")
        self.set_class(reading and fills, "-full")

    def _go_to_search(self) -> None:
        self._arrange(reading=False)
        self.set_focus(self.search)

    def on_resize(self) -> None:
        self.set_class(self.app.size.width >= _VAST, "-vast")
        self.scopes.fit()
        self.call_later(lambda: self._arrange(self.has_class("-reading")))

    def current(self) -> Entry | None:
        row = self.results.current
        return row.entry if row and row.entry.path == self.pane.path else self.pane.page

    def selected(self) -> list[Entry]:
        return list(self.results.selected.values())

    def hidden(self) -> int:
        selected = self.results.selected.keys()
        if self.has_class("-reading") and self.pane.path not in selected:
            return len(selected)
        return len(selected - {row.entry.path for row in self.results.items})

    def chosen_folder(self) -> str:
        branch = self.scopes.current
        is_meant = self.focused is self.scopes and not self.results.selected
        return branch.folder if branch and is_meant and branch.trail == self.trail else ""

    def show_folder(self, trail: Trail) -> None:
        self.trail = trail
        self.reload()

    def changed(self, moves: dict[str, str]) -> None:
        self._moved = [] if self.results.selected else list(moves.values())
        self.results.selected.clear()
        if (new := moves.get(self.pane.path)) and self.has_class("-reading"):
            self.pane.reload(new)
        self.reload()

    def on_input_changed(self) -> None:
        self.pane.hold()
        self._find()

    def before_key(self, event: Key | Paste) -> None:
        """Send typing to the search box, wherever the focus is."""
        if isinstance(self.focused, Input):
            return
        if isinstance(event, Paste) or (
            event.is_printable and event.key not in ("space", *self.active_bindings)
        ):
            self.search.value = ""
            self._go_to_search()

    def key_space(self) -> None:
        if self.focused is self.results:
            self.action_select()
        elif isinstance(self.focused, Reader):
            self.focused.scroll_page_down(animate=False)

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self.scopes, "-scoping")
        self._arrange(reading=self.pane.has_focus_within)
        if self.focused is not self.pane.finder:
            self.pane.stop_finding()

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
            self._go_to_search()
            self.search.action_end()
        else:
            self.follow_outward(message.kind, message.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("back", "forward"):
            return bool(self.pane.behind if action == "back" else self.pane.ahead)
        if action == "open":
            return not self.has_class("-reading")
        if action in ("find", "outline", "full_screen"):
            return self.has_class("-reading") and self.focused is not self.pane.finder
        if action in ("remember", *TURN_ACTIONS) and not self.has_class("-reading"):
            return False
        if action in ("find_next", "find_previous"):
            return self.focused is self.pane.finder
        if action == "new_folder":
            return self.focused is self.scopes
        if action == "leave":
            is_narrowed = self.search.value or self.results.selected or self.trail != ALL
            return self.focused is not self.search or bool(is_narrowed)
        if self.welcome and action in (*PAGE_ACTIONS, "actions", "scopes", "select"):
            return False
        return super().check_action(action, parameters)

    def action_step(self, distance: int) -> None:
        rows: Rows[Any] = self.welcome.rows if self.welcome else self.results
        rows.action_step(distance)

    @on(SearchBox.Submitted)
    @on(Rows.Chosen, "#results")
    def action_open(self) -> None:
        self._opens_when_found = self.results.found.typed != self.search.value
        row = self.results.current
        if self.welcome:
            self.welcome.rows.action_choose()
        elif row and row.group == WAITING and not self._opens_when_found:
            self._start(lambda: self._review(row.entry.path))
        elif row and not self._opens_when_found:
            if not (self.pane.behind or self.pane.ahead):
                self._preview()  # At once, if it was still waiting for a pause in the typing.
            self._read()

    async def _review(self, path: str) -> None:
        (await self.app.go("review")).point_at(path)

    def action_leave(self) -> None:
        if self.focused is self.pane.finder:
            self._read()
        elif self.focused is not self.search:
            self._go_to_search()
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
        self._arrange(reading=False)
        self.add_class("-scoping")
        self.set_focus(self.search if self.focused is self.scopes else self.scopes)

    def action_find(self) -> None:
        self.pane.find()

    def action_find_next(self) -> None:
        self.pane.reader.find_next(1)

    def action_find_previous(self) -> None:
        self.pane.reader.find_next(-1)

    def action_outline(self) -> None:
        from lorewell.tui.library.reading import choose_heading

        self._start(lambda: choose_heading(self.app, self.pane))

    def action_full_screen(self) -> None:
        self._fills_screen = not self.has_class("-full")
        self._read()

    def action_sort(self) -> None:
        from lorewell.tui.dialogs.picker import Choice, Picker

        async def steps() -> None:
            choices = [Choice(label, order) for order, label in ORDERS.items()]
            start = list(ORDERS).index(self.results.order)
            picker = Picker("Sort by (hits stay in order of relevance)", choices, start=start)
            if order := await self.app.push_screen_wait(picker):
                self.results.order, self._listed = order, ("", ())
                self._find()

        self._start(steps)

    def action_compact(self) -> None:
        self.results.is_compact = not self.results.is_compact
        self.results.on_resize()
        self._limit = max(self._limit, self._first_rows)
        self._find()

    def action_select(self) -> None:
        if row := self.results.current:
            if not self.results.selected.pop(row.entry.path, None):
                self.results.selected[row.entry.path] = row.entry
            self.results.action_step(1)
            self.results.redraw()
            self.results.label()

    def action_select_all(self) -> None:
        """Select every page of the list, even those not yet loaded, or clear the selection."""
        results = self.results
        typed = self.search.value
        trail = self.trail

        def mark_all(rows: Sequence[Row]) -> None:
            results.selected = {row.entry.path: row.entry for row in rows}
            results.redraw()
            results.label()

        async def steps() -> None:
            found = await self.app.jobs.run(
                lambda m: find(m, typed, trail, _ALL_ROWS, results.order)
            )
            self._limit = max(self._limit, len(found.rows) + 1)
            self._show_found(found)
            mark_all(found.rows)

        if results.found.has_more and not results.selected:
            self._start(steps)
        else:
            mark_all(() if results.selected else results.items)

    async def may_leave(self) -> bool:
        results = self.results
        view = LastView(self.trail, mark(self.pane.path), results.order, results.is_compact)
        await self.app.jobs.run(lambda memory: remember(memory, view), WRITES)
        return True
