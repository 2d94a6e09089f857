"""The page in view, its details, and the trail of links that led to it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.widgets import Input

from lorewell.memory.core.memory import Memory
from lorewell.tui.jobs import PAGE
from lorewell.tui.keys import bindings
from lorewell.tui.text import BAD, MUTED, block, joined, plain
from lorewell.tui.widgets.page_reader import PageReader, Reading
from lorewell.tui.widgets.places import MAX_FOUND, Place
from lorewell.tui.widgets.reader import Document, Reader, Stop
from lorewell.tui.widgets.text_field import TextField
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import Page

if TYPE_CHECKING:
    from lorewell.memory.search.linked import Source
    from lorewell.tui.app import LorewellApp

_TYPING_DELAY = 0.12  # While keys keep coming, only the list follows them.
_DETAILS_DELAY = 0.15  # They cost several searches, so they wait for a pause in the typing.


@dataclass(frozen=True)
class Why:
    """Why a page is a search hit: the query's tokens, its rank, its score and the passage."""

    tokens: Set[str] = frozenset()
    rank: int = 0
    parts: Mapping[str, float] = field(default_factory=dict)
    passage: str = ""
    typed: str = ""


class _Visit(NamedTuple):
    path: str
    place: Place | None = None
    stop: Stop | None = None


class FindField(TextField):
    BINDINGS: ClassVar = [
        *bindings("find_next", "find_previous", on="screen"),
        Binding("escape", "screen.leave", show=False),
    ]


class PagePane(Container):
    app: "LorewellApp"
    DEFAULT_CSS = """
    PagePane #sheet > FindField { display: none; padding: 0 2; background: $surface; }
    PagePane.-finding #sheet > FindField { display: block; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.reader = PageReader(id="page", classes="pane")
        self.details = Reader(id="details", classes="pane")
        self.details.border_title = "Details"
        self.finder = FindField(placeholder="Find in this page", compact=True)
        self.path = ""
        self.page: Page | None = None
        self.source: Source | None = None
        self.behind: list[_Visit] = []
        self.ahead: list[_Visit] = []
        self._why = Why()
        self._awaited: tuple[_Visit, str, bool] | None = None  # asked for, and not shown yet
        self._shown: tuple[str, Why] | None = None

    def compose(self) -> ComposeResult:
        yield Vertical(self.reader, self.finder, id="sheet")
        yield self.details

    def preview(self, path: str, why: Why, typing: bool) -> None:
        """Show a page from the list, which starts a new trail."""
        self.behind = []
        self.ahead = []
        self._why = why
        was = self._shown
        is_same = was is not None and was[0] == path and was[1].tokens == why.tokens
        self._show(_Visit(path), keep_place=is_same, delay=_TYPING_DELAY * typing)

    def hold(self) -> None:
        """Put off drawing the page, which would only delay the new list that is on its way."""
        for lane in (PAGE, "details"):
            self.workers.cancel_group(self, lane)

    def visit(self, path: str, heading: str = "", place: Place | None = None) -> None:
        if path == self.path and not (heading or place):
            self.reload()
            return
        self.behind = [*self.behind, self._here] if self.path else []
        self.ahead = []
        self._why = self._why if path == self.path else Why(self._why.tokens)
        self._show(_Visit(path, place), heading)

    def turn(self, backwards: bool) -> None:
        source, other = (self.behind, self.ahead) if backwards else (self.ahead, self.behind)
        other.append(self._here)
        self._why = Why(self._why.tokens)
        self._show(source.pop())

    def reload(self, path: str = "") -> None:
        """Read the page again. `path` is where it has gone, if it moved."""
        if self._awaited and not path:
            self._show(*self._awaited)
        else:
            self._show(_Visit(path or self.path), keep_place=True)

    @property
    def _here(self) -> _Visit:
        return _Visit(self.path, self.reader.place, self.reader.stop)

    def find(self) -> None:
        self.add_class("-finding")
        self.screen.set_focus(self.finder)
        self.reader.find(self.finder.value)

    def stop_finding(self) -> None:
        """Close the find field.

        The matches stay marked while the page is being read, for keys that act on one.
        """
        self.remove_class("-finding")
        if self.reader.sought_text and self.screen.focused is not self.reader:
            self.reader.find("")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.has_class("-finding"):
            self.reader.find(event.value)

    def on_reader_changed(self, event: Reader.Changed) -> None:
        event.stop()
        reader = self.reader
        count = len(self.reader.found)
        found = plain(f"{reader.found_index + 1} of {count:,}{'+' * (count == MAX_FOUND)}", "bold")
        if not count:
            is_missed = self.has_class("-finding") and self.finder.value.strip()
            found = plain("not found" if is_missed else "", BAD)
        share = ""
        if self.page and reader.scroll_offset.y:
            last = max(reader.lines_in_sight, default=0) / (self.page.body.count("\n") + 1)
            share = "end" if reader.shows_the_end else f"{last:.0%}"
        if (label := joined([found, plain(share)])) or reader.border_subtitle:
            reader.border_subtitle = label or None

    def _show(
        self, to: _Visit, heading: str = "", keep_place: bool = False, delay: float = 0
    ) -> None:
        self.path = path = to.path
        why = self._why
        self._awaited = (to, heading, keep_place)

        def read(memory: Memory) -> "tuple[Page | None, Source | None, Reading, Place | None]":
            from lorewell.memory.search import linked, reader
            from lorewell.tui.library.preview import match_in, page_reading

            if not path:
                return None, None, Reading(lambda _: ()), None
            try:
                if not memory.wiki.file(path).is_file():  # Or a namesake would be read.
                    raise NotFound(f"{path} is no longer there.")
                page = reader.read(memory, path)
            except NotFound as error:
                cause = str(error)
                return None, None, Reading(lambda width: block(cause, width, MUTED)), None
            source = linked.source_of(page)
            place = to.place
            if heading and (sought := source.document.find(heading)):
                place = Place(sought.line, exact=sought.kind == "footnote")
            elif not (place or keep_place):
                place = match_in(page, why.passage, why.tokens)
            reading = page_reading(memory, page, source, why.tokens)
            return page, source, replace(reading, sought=why.typed), place

        def show(result: "tuple[Page | None, Source | None, Reading, Place | None]") -> None:
            self.page, self.source, reading, place = result
            self._shown = (path, why)
            self._awaited = None
            self.reader.border_title = plain(path)
            self.reader.open(reading, keep_place, place, to.stop)
            if self.has_focus_within:
                self.refresh_bindings()
            self._describe(self.page, keep_place)

        if not keep_place:
            self.screen.clear_selection()
            self.reader.sought_text = ""
        self.app.jobs.load(self, read, show, PAGE, delay)

    def _describe(self, page: Page | None, keep_place: bool) -> None:
        why = self._why

        def describe(memory: Memory) -> Document:
            from lorewell.tui.library.details import details_document

            return details_document(memory, page, why.rank, why.parts) if page else lambda _: ()

        if not keep_place and self.details.lines:
            self.details.show(lambda _: ())
        self.app.jobs.load(
            self, describe, lambda d: self.details.show(d, keep_place), "details", _DETAILS_DELAY
        )
