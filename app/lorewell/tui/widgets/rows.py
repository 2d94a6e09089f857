"""A list that draws only the rows in sight, however many it holds."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from lorewell.tui.text import BLANK, MUTED, block

T = TypeVar("T")
_NEAR_END = 5


class Rows(ScrollView, Generic[T], can_focus=True):
    """A list. `draw` gives an item's lines for a width; `key` identifies it after a reload."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar = {"rows--cursor"}
    DEFAULT_CSS = """
    Rows { overflow-x: hidden; }
    Rows > .rows--cursor { background: $primary 12%; }
    Rows:focus > .rows--cursor, Rows.-led > .rows--cursor { background: $primary 22%; }
    """
    BINDINGS: ClassVar = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("pageup", "leap(-1)", show=False),
        Binding("pagedown", "leap(1)", show=False),
        Binding("home", "step(-1000000)", show=False),
        Binding("end", "step(1000000)", show=False),
        Binding("enter", "choose", show=False),
    ]
    gap = 0  # how many of a row's lines are left blank

    @dataclass
    class Event(Message):
        rows: "Rows[Any]"

        @property
        def control(self) -> "Rows[Any]":
            return self.rows

    class Moved(Event):
        """The user moved the cursor."""

    class Chosen(Event):
        """The user chose a row: by enter or a double click; with `one_click`, by any click."""

    class NearEnd(Event):
        """The end of the list is near, so it is time to load more."""

    def __init__(
        self,
        draw: Callable[[T, int], Sequence[Content]],
        key: Callable[[T], Hashable] = id,
        *,
        lines: int = 1,
        one_click: bool = False,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.items: Sequence[T] = ()
        self.index = 0
        self.empty = ""
        self.lines = lines
        self._draw, self._key, self._one_click = draw, key, one_click
        self._drawn: dict[tuple[int, int], Sequence[Content]] = {}

    @property
    def current(self) -> T | None:
        return self.items[self.index] if self.items else None

    @property
    def shows_cursor(self) -> bool:
        return True

    def show(self, items: Sequence[T], empty: str = "", keep_place: bool = True) -> None:
        was = None if self.current is None else self._key(self.current)
        self.items, self.empty, before = items, empty, self.index
        self.virtual_size = Size(0, len(items) * self.lines)
        self.index = max(0, min(before, len(items) - 1)) if keep_place else 0
        if keep_place:
            self.index = next((n for n, i in enumerate(items) if self._key(i) == was), self.index)
        if self.index != before or not keep_place:
            self._reveal()
        self.redraw()

    def point_at(self, key: Hashable) -> bool:
        found = next((n for n, item in enumerate(self.items) if self._key(item) == key), None)
        if found is not None:
            self.index = found
            self.call_after_refresh(self._reveal)
            self.refresh()
        return found is not None

    def redraw(self) -> None:
        self._drawn.clear()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, style = self.scrollable_content_region.width, self.visual_style
        index, line = divmod(y + self.scroll_offset.y, self.lines)
        content = BLANK
        if index < len(self.items) and line < self.lines - self.gap:
            if (index, width) not in self._drawn:
                self._drawn[index, width] = self._draw(self.items[index], width - 2)
            is_current = index == self.index and self.shows_cursor
            edge = Content.styled("▌" if is_current else " ", "$primary")
            content = edge + self._drawn[index, width][line].truncate(width - 2, ellipsis=True)
            style = self.get_visual_style("rows--cursor") if is_current else style
        elif not self.items:
            content = " " + [*block(self.empty, width - 2, MUTED), *[BLANK] * (y + 1)][y]
        return Strip(content.render_segments(style)).adjust_cell_length(width, style.rich_style)

    def action_step(self, distance: int) -> None:
        index = max(0, min(self.index + distance, len(self.items) - 1))
        if index != self.index:
            self.index = index
            self._reveal()
            self.refresh()
            self.post_message(self.Moved(self))

    def action_leap(self, direction: int) -> None:
        self.action_step(direction * max(1, self.size.height // self.lines - 1))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def on_click(self, event: Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        index = (offset.y + self.scroll_offset.y) // self.lines
        if index < len(self.items):
            self.action_step(index - self.index)
            if event.chain == (1 if self._one_click else 2):
                self.action_choose()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if (new_value + self.size.height) // self.lines + _NEAR_END >= len(self.items):
            self.post_message(self.NearEnd(self))

    def _reveal(self) -> None:
        row = Region(0, self.index * self.lines, 1, self.lines)
        self.scroll_to_region(row, animate=False, immediate=True, force=True)
