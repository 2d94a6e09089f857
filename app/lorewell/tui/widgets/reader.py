"""Shows a document of any length. Lines are laid out in a thread, as the reader nears them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from textwrap import dedent
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.content import Content
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip
from textual.style import Style

from lorewell.tui.keys import bindings
from lorewell.tui.text import BLANK, MATCH, WARN, source_line
from lorewell.tui.widgets.places import Piece, Place, occurrences, place_of, seek

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

Document = Callable[[int], Iterable[Content]]  # its lines, for a width
_AHEAD = 60


class Stop(NamedTuple):
    line: int
    start: int
    end: int
    to: tuple[str, str, str]


class Reader(ScrollView, can_focus=True):
    app: "LorewellApp"
    DEFAULT_CSS = "Reader { overflow-x: hidden; scrollbar-gutter: stable; padding-left: 1; }"
    BINDINGS: ClassVar = bindings("follow", "next_link", "previous_link")

    @dataclass
    class Followed(Message):
        kind: str
        target: str
        anchor: str

    class Changed(Message):
        """Posted when the reader scrolls or its matches change."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines: list[Content] = []
        self.stop: Stop | None = None  # the link that enter would follow
        self.found: list[list[Piece]] = []
        self.found_index = 0
        self._document: Document = lambda _: ()
        self._rest: Iterator[Content] | None = None  # None when finished or being read
        self._is_whole = False
        self._stops: list[Stop] = []
        self._laid_out_for = 0
        self._sought: Place | None = None  # until the reader scrolls away from it
        self.sought_text = ""
        self._found_in: dict[int, list[tuple[int, Piece]]] = {}  # by row
        self._goes_to_end = False

    @property
    def place(self) -> Place | None:
        return self._sought or place_of(self.lines, self.scroll_offset.y)

    @property
    def lines_in_sight(self) -> list[int]:
        """The lines of the source that are on the screen."""
        top = self.scroll_offset.y
        numbers = map(source_line, self.lines[top : top + self.size.height])
        return [number for number in numbers if number is not None]

    @property
    def line(self) -> int:
        """The line of the source that is being read: of a match, a chosen link, or the top."""
        top = self.scroll_offset.y
        sought = self._sought
        rows = [self.found[self.found_index][0].row] if self.found else []
        for row in (*rows, *([self.stop.line] if self.stop else [])):
            if top <= row < top + self.size.height:
                return source_line(self.lines[row]) or 0
        if sought and sought.is_match:
            return sought.line
        return next(iter(self.lines_in_sight), 0) if top else 0

    @property
    def has_match(self) -> bool:
        """Whether `line` is that of a search's match."""
        if not self.found:
            return bool(self._sought and self._sought.is_match)
        return 0 <= self.found[self.found_index][0].row - self.scroll_offset.y < self.size.height

    @property
    def is_laid_out(self) -> bool:
        return self._is_whole or self._rest is not None

    @property
    def shows_the_end(self) -> bool:
        return self._is_whole and self.scroll_offset.y + self.size.height >= len(self.lines)

    def show(
        self,
        document: Document,
        keep_place: bool = False,
        place: Place | None = None,
        stop: Stop | None = None,
        seeks: bool = False,
    ) -> None:
        """Show a document: from a place in its source if one is given, and with a link chosen.

        With `seeks`, it goes on to the text that is being found.
        """
        if keep_place:
            place = place or self.place
        self._document = document
        self._rest = None
        self._is_whole = False
        self._sought = place
        self._laid_out_for = width = self._width
        height = self.size.height
        top = self.scroll_offset.y if keep_place else 0

        def lay_out(_: object) -> tuple[Iterator[Content], list[Content], int, bool]:
            rest = iter(document(width))
            lines, start = seek(rest, place, height) if place else ([], top)
            wanted = max(0, start - len(lines)) + height + _AHEAD
            more = list(islice(rest, wanted))
            return rest, lines + more, start, len(more) < wanted

        def replace(result: tuple[Iterator[Content], list[Content], int, bool]) -> None:
            rest, lines, start, is_whole = result
            self.lines = []
            self._stops = []
            self._goes_to_end = False
            self._extend(rest, lines, is_whole)
            self.stop = self._nearest(self.stop if keep_place else stop)
            self._scroll_to_row(start)
            self._sought = place
            self._look(moves=seeks)
            self._read_on()
            self._links_changed()

        if width > 0:
            self.app.jobs.load(self, lay_out, replace, f"layout {self.id}")

    def _nearest(self, stop: Stop | None) -> Stop | None:
        """The same link, wherever a new layout has put it."""
        if stop is None:
            return None
        same = (other for other in self._stops if other.to == stop.to)
        return min(
            same, key=lambda o: (abs(o.line - stop.line), abs(o.start - stop.start)), default=None
        )

    @property
    def _width(self) -> int:
        return self.size.width - 2

    def _scroll_to_row(self, row: int) -> None:
        self.scroll_to(y=row, animate=False, immediate=True, force=True)

    def _extend(self, rest: Iterator[Content], lines: list[Content], is_whole: bool) -> None:
        for number, line in enumerate(lines, len(self.lines)):
            self._stops += _marks(number, line)
        self.lines += lines
        self._rest = None if is_whole else rest
        self._is_whole = is_whole
        self.virtual_size = Size(0, len(self.lines))
        self.refresh()

    def _read_on(self) -> None:
        """Lay out more, if more is wanted and none is on its way."""
        wants_all = self._goes_to_end or bool(self.sought_text)
        is_near = self.scroll_y + self.size.height + _AHEAD // 2 > len(self.lines)
        if (rest := self._rest) is None or not (wants_all or is_near):
            return
        self._rest, count = None, max(4 * _AHEAD, len(self.lines) if wants_all else 0)

        def extend(lines: list[Content]) -> None:
            self._extend(rest, lines, len(lines) < count)
            self._look(moves=not self.found)
            if self._goes_to_end and self._is_whole:
                self.action_scroll_end()
            self._read_on()

        self.app.jobs.load(self, lambda _: list(islice(rest, count)), extend, f"layout {self.id}")

    def on_resize(self) -> None:
        if self._width != self._laid_out_for or self._sought:
            self.show(self._document, keep_place=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        was_pushed_up = self.max_scroll_y <= new_value < old_value  # as the pane grew taller
        if (self._rest or self._is_whole) and not was_pushed_up:
            self._sought = None
        self._read_on()
        self.post_message(self.Changed())

    def action_scroll_end(self) -> None:
        self._goes_to_end = not self._is_whole
        if self._is_whole:
            self._scroll_to_row(len(self.lines))
        self._read_on()

    def find(self, text: str) -> None:
        """Highlight the text's matches, and go to the first one from the top of the view."""
        self.sought_text = text.strip()
        self._look(moves=True)
        self._read_on()

    def find_next(self, direction: int) -> None:
        if self.found:
            self.found_index = (self.found_index + direction) % len(self.found)
            row = self.found[self.found_index][0].row
            top = self.scroll_offset.y
            if not top <= row < top + self.size.height:
                self._scroll_to_row(row - self.size.height // 3)
        self.refresh()
        self.post_message(self.Changed())

    def _look(self, moves: bool) -> None:
        self.found = occurrences(self.lines, self.sought_text)
        self._found_in = {}
        for index, pieces in enumerate(self.found):
            for piece in pieces:
                self._found_in.setdefault(piece.row, []).append((index, piece))
        if moves or self.found_index >= len(self.found):
            below = (n for n, (p, *_) in enumerate(self.found) if p.row >= self.scroll_offset.y)
            self.found_index = next(below, 0)
        if moves:
            self.find_next(0)
        else:
            self.post_message(self.Changed())

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """The text as it is shown, less the padding of code and tables."""
        parts = (
            line.plain[span[0] : None if span[1] < 0 else span[1]].rstrip()
            for number, line in enumerate(self.lines)
            if (span := selection.get_span(number))
        )
        return dedent("\n".join(parts)), "\n"

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y
        style = self.visual_style
        line = self.marked(number, self.lines[number]) if number < len(self.lines) else BLANK
        strip = Strip(line.render_segments(style))
        return strip.adjust_cell_length(self.size.width, style.rich_style).apply_offsets(0, number)

    def marked(self, number: int, line: Content) -> Content:
        """A row with its matches, the chosen link and the selection marked."""
        for index, piece in self._found_in.get(number, ()):
            mark = f"bold reverse {WARN}" if index == self.found_index else f"underline {MATCH}"
            line = line.stylize(mark, piece.start, piece.end)
        if (stop := self.stop) and stop.line == number and self.has_focus:
            line = line.stylize("bold reverse", stop.start, stop.end)
        if self.text_selection and (span := self.text_selection.get_span(number)):
            line = line.stylize("reverse", span[0], len(line) if span[1] < 0 else span[1])
        return line

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "follow":
            return self.stop is not None
        return bool(self._stops) if action.endswith("_link") else True

    def action_next_link(self, direction: int = 1) -> None:
        top = self.scroll_offset.y
        in_sight = [stop for stop in self._stops if top <= stop.line < top + self.size.height]
        if self.stop in in_sight:
            index = self._stops.index(self.stop) + direction
        else:
            index = next((n for n, stop in enumerate(self._stops) if stop.line >= top), -1)
        self.stop = stop = self._stops[index % len(self._stops)]
        self.scroll_to_region(Region(0, stop.line, 1, 1), animate=False, immediate=True)
        self.refresh()
        self._links_changed()

    def action_previous_link(self) -> None:
        self.action_next_link(-1)

    def action_follow(self) -> None:
        if self.stop:
            self.post_message(self.Followed(*self.stop.to))

    def on_click(self, event: Click) -> None:
        if to := event.style.meta.get("to"):
            self.post_message(self.Followed(*to))

    def text_select_all(self) -> None:
        """A double click selects nothing, as only a part of the document may be laid out."""

    def _links_changed(self) -> None:
        if self.has_focus:
            self.refresh_bindings()


def _marks(number: int, line: Content) -> list[Stop]:
    spans = ((s, s.style.meta) for s in line.spans if isinstance(s.style, Style))
    return sorted(Stop(number, s.start, s.end, meta["to"]) for s, meta in spans if "to" in meta)
