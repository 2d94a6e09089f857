"""The shape of most screens: a list, and beside it the item under the cursor."""

from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.tui.jobs import LIST, PAGE
from lorewell.tui.view import View
from lorewell.tui.widgets.reader import Document, Reader
from lorewell.tui.widgets.rows import Rows

T = TypeVar("T")
_FIRST_ROWS = 50


class Browser(View, Generic[T]):
    AUTO_FOCUS = "Rows"
    ROW_LINES = 2
    LOADS_MORE = True  # as the list is scrolled, and not all at once
    SCOPED_CSS = False
    DEFAULT_CSS = """
    #browser { layout: horizontal; }
    #browser > Rows { width: 2fr; max-width: 60; }
    #browser > Reader { width: 3fr; }
    .-narrow #browser { layout: vertical; }
    .-narrow #browser > Rows { width: 1fr; max-width: 100%; height: 2fr; }
    .-narrow #browser > Reader { width: 1fr; height: 3fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self.row, self.key, lines=self.ROW_LINES, group=self.group, classes="pane")
        self.reader = self.new_reader()
        self.limit = _FIRST_ROWS
        self.now = 0.0
        self._shown: Hashable = None

    def new_reader(self) -> Reader:
        return Reader(id=PAGE, classes="pane")

    @property
    def empty(self) -> str:
        """What an empty list says."""
        return "Nothing yet."

    def items(self, memory: Memory) -> Sequence[T]:
        """The list's items: at least `limit`, if there are so many. Runs in a thread."""
        raise NotImplementedError

    def key(self, item: T) -> Hashable:
        raise NotImplementedError

    def group(self, item: T) -> str:
        """The heading that the item stands under, if any."""
        return ""

    def row(self, item: T, width: int) -> Sequence[Content]:
        raise NotImplementedError

    def document(self, memory: Memory, item: T) -> Document:
        """What the reading pane shows for an item. Runs in a thread."""
        raise NotImplementedError

    def label(self) -> None:
        """Set the titles of the panes, after the list or the cursor has changed."""

    def body(self) -> ComposeResult:
        yield Container(self.rows, self.reader, id="browser")

    def on_mount(self) -> None:
        self.rows.show([], "Loading…")

    def reload(self) -> None:
        def show(result: tuple[Sequence[T], float]) -> None:
            items, self.now = result
            self.rows.show(items, self.empty, keep_place=self.rows.index > 0)
            self.on_rows_moved()

        self.app.jobs.load(self, lambda m: (self.items(m), m.now()), show, LIST)

    def on_rows_moved(self) -> None:
        self.label()
        self.refresh_bindings()
        self.read(self.rows.current)

    def read(self, item: T | None) -> None:
        """Fill the reading pane."""

        def load(memory: Memory) -> Document:
            return (lambda _: ()) if item is None else self.document(memory, item)

        def show(document: Document) -> None:
            self.reader.show(document, keep_place=self.shows_again(item))

        self.app.jobs.load(self, load, show, PAGE)

    def shows_again(self, item: T | None) -> bool:
        """Note that the item is being shown. Returns whether it was the last one shown too."""
        was = self._shown
        self._shown = None if item is None else self.key(item)
        return was == self._shown

    def on_rows_chosen(self) -> None:
        self.choose()

    def choose(self) -> None:
        self.reader.focus()

    def on_rows_near_end(self) -> None:
        if self.LOADS_MORE and len(self.rows.items) >= self.limit:
            self.limit *= 2
            self.reload()

    def action_home(self) -> None:
        if self.focused is self.reader:
            self.rows.focus()
        else:
            super().action_home()
