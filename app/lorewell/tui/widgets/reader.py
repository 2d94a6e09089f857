"""Shows a document of any length. Lines are laid out in a thread, as the reader nears them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.content import Content
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from lorewell.tui.keys import bindings
from lorewell.tui.text import BLANK, source_line

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

Document = Callable[[int], Iterable[Content]]  # its lines, for a width
_AHEAD = 60
_ALL = 10**9


class Stop(NamedTuple):
    line: int
    start: int
    end: int
    to: tuple[str, str, str]


class Reader(ScrollView, can_focus=True):
    app: "LorewellApp"
    ALLOW_SELECT = False
    DEFAULT_CSS = "Reader { overflow-x: hidden; scrollbar-gutter: stable; padding-left: 1; }"
    BINDINGS: ClassVar = bindings("follow", "next_link", "previous_link")

    @dataclass
    class Followed(Message):
        kind: str
        target: str
        anchor: str

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines: list[Content] = []
        self._document: Document = lambda _: ()
        self._rest: Iterator[Content] | None = None  # None when finished or being read
        self._stops: list[Stop] = []
        self._stop: Stop | None = None
        self._laid_out_for = 0
        self._sought: int | None = None

    def show(self, document: Document, keep_place: bool = False, line: int | None = None) -> None:
        """Show a document, from a line of its source if one is given."""
        self._document, self._rest, self._sought = document, None, line
        self._laid_out_for = width = self._width
        top = self.scroll_offset.y if keep_place else 0
        wanted, sought = top + self.size.height + _AHEAD, line

        def lay_out(_: object) -> tuple[Iterator[Content], list[Content], int]:
            rest, lines, start = iter(document(width)), [], top
            for line in rest if sought is not None else ():
                lines.append(line)
                if (number := source_line(line)) is not None and number >= (sought or 0):
                    start = len(lines) - 1
                    break
            return rest, lines + list(islice(rest, wanted)), start

        def replace(result: tuple[Iterator[Content], list[Content], int]) -> None:
            rest, lines, start = result
            stop, self.lines, self._stops, self._sought = self._stop, [], [], None
            self._extend(rest, lines)
            self._stop = stop if keep_place and stop in self._stops else None
            if start or self.scroll_y:
                self.call_after_refresh(self.scroll_to, y=start, animate=False, immediate=True)
            self._links_changed()

        if width > 0:
            self.app.jobs.load(self, lay_out, replace, f"layout {self.id}")

    @property
    def _width(self) -> int:
        return self.size.width - 2

    def _extend(self, rest: Iterator[Content], lines: list[Content]) -> None:
        for number, line in enumerate(lines, len(self.lines)):
            self._stops += _marks(number, line)
        self.lines += lines
        self._rest = rest if lines else None
        self.virtual_size = Size(0, len(self.lines))
        self.refresh()

    def _read_on(self, count: int, then: Callable[[], object] = lambda: None) -> None:
        rest, self._rest = self._rest, None
        if rest is None:
            then()
            return

        def extend(lines: list[Content]) -> None:
            self._extend(rest, lines)
            self.call_after_refresh(then)

        self.app.jobs.load(self, lambda _: list(islice(rest, count)), extend, f"layout {self.id}")

    def on_resize(self) -> None:
        if self._width != self._laid_out_for:
            self.show(self._document, keep_place=True, line=self._sought)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value + self.size.height + _AHEAD // 2 > len(self.lines):
            self._read_on(4 * _AHEAD)

    def action_scroll_end(self) -> None:
        self._read_on(_ALL, lambda: self.scroll_end(animate=False))

    def render_line(self, y: int) -> Strip:
        number, style = y + self.scroll_offset.y, self.visual_style
        line = self.lines[number] if number < len(self.lines) else BLANK
        if (stop := self._stop) and stop.line == number and self.has_focus:
            line = line.stylize("bold reverse", stop.start, stop.end)
        strip = Strip(line.render_segments(style))
        return strip.adjust_cell_length(self.size.width, style.rich_style)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "follow":
            return self._stop is not None
        return bool(self._stops) if action.endswith("_link") else True

    def action_next_link(self, direction: int = 1) -> None:
        top = self.scroll_offset.y
        in_sight = [stop for stop in self._stops if top <= stop.line < top + self.size.height]
        if self._stop in in_sight:
            index = self._stops.index(self._stop) + direction
        else:
            index = next((n for n, stop in enumerate(self._stops) if stop.line >= top), -1)
        self._stop = stop = self._stops[index % len(self._stops)]
        self.scroll_to_region(Region(0, stop.line, 1, 1), animate=False, immediate=True)
        self.refresh()
        self._links_changed()

    def action_previous_link(self) -> None:
        self.action_next_link(-1)

    def action_follow(self) -> None:
        if self._stop:
            self.post_message(self.Followed(*self._stop.to))

    def on_click(self, event: Click) -> None:
        if to := event.style.meta.get("to"):
            self.post_message(self.Followed(*to))

    def _links_changed(self) -> None:
        if self.has_focus:
            self.refresh_bindings()


def _marks(number: int, line: Content) -> list[Stop]:
    spans = ((s, s.style.meta) for s in line.spans if isinstance(s.style, Style))
    return sorted(Stop(number, s.start, s.end, meta["to"]) for s, meta in spans if "to" in meta)
