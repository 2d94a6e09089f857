"""A list that draws only the rows in sight, however many it holds."""

from bisect import bisect_right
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

from lorewell.tui.text import BLANK, MUTED, block, plain

T = TypeVar("T")
_NEAR_END = 5
_ROOMY = 32  # From this height, a blank line stands above a heading.


class Rows(ScrollView, Generic[T], can_focus=True):
    """A list. `draw` gives an item's lines for a width; `key` identifies it after a reload.

    `group` names the heading that an item stands under, if any.
    """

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
        group: Callable[[T], str] = lambda _: "",
        one_click: bool = False,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.items: Sequence[T] = ()
        self.index = 0
        self.empty = ""
        self.lines = lines
        self._draw = draw
        self._key = key
        self._one_click = one_click
        self._group = group
        self._tops = list[int]()
        self._ends = list[int]()  # of each item; between lies a heading
        self._drawn: dict[tuple[int, int], Sequence[Content]] = {}

    @property
    def current(self) -> T | None:
        return self.items[self.index] if self.items else None

    @property
    def shows_cursor(self) -> bool:
        return True

    def show(self, items: Sequence[T], empty: str = "", keep_place: bool = True) -> None:
        was = None if self.current is None else self._key(self.current)
        self.items = items
        self.empty = empty
        before = self.index
        self._measure()
        self.index = max(0, min(before, len(items) - 1)) if keep_place else 0
        if keep_place:
            self.index = next((n for n, i in enumerate(items) if self._key(i) == was), self.index)
        if self.index != before or not keep_place:
            self._reveal()
        self.redraw()

    def lines_of(self, item: T) -> int:
        return self.lines

    def _measure(self) -> None:
        self._tops = []
        self._ends = []
        group = ""
        y = 0
        is_roomy = self.app.size.height >= _ROOMY
        for item in self.items:
            was = group
            group = self._group(item)
            if group != was:
                y += 2 if y and is_roomy else 1
            self._tops.append(y)
            y += self.lines_of(item)
            self._ends.append(y)
        self.virtual_size = Size(0, y)

    def _index_at(self, y: int) -> int:
        """The item on this line of the whole list, or the one below a heading."""
        return bisect_right(self._ends, y)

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
        width = self.scrollable_content_region.width
        style = self.visual_style
        index = self._index_at(y + self.scroll_offset.y)
        content = BLANK
        if index < len(self.items):
            line = y + self.scroll_offset.y - self._tops[index]
            if (index, width) not in self._drawn:
                self._drawn[index, width] = self._draw(self.items[index], width - 2)
            drawn = self._drawn[index, width]
            if line == -1:
                content = " " + plain(self._group(self.items[index]), "bold $secondary")
            elif 0 <= line < len(drawn):
                is_current = index == self.index and self.shows_cursor
                edge = Content.styled("▌" if is_current else " ", "$primary")
                content = edge + drawn[line].truncate(width - 2, ellipsis=True)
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
        if self.items:
            y = self._tops[self.index] + direction * (self.size.height - self.lines)
            self.action_step(self._index_at(y) - self.index or direction)

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def on_click(self, event: Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        index = self._index_at(offset.y + self.scroll_offset.y)
        if index < len(self.items):
            self.action_step(index - self.index)
            if event.chain == (1 if self._one_click else 2):
                self.action_choose()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._index_at(int(new_value) + self.size.height) + _NEAR_END >= len(self.items):
            self.post_message(self.NearEnd(self))

    def _reveal(self) -> None:
        top = self._ends[self.index - 1] if self.index else 0
        row = Region(0, top, 1, self._ends[self.index] - top if self.items else 1)
        self.scroll_to_region(row, animate=False, immediate=True, force=True)
