"""The page in view, its details, and the trail of links that led to it."""

from collections.abc import Mapping, Set
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical

from lorewell.memory.core.memory import Memory
from lorewell.tui.text import MUTED, block, plain
from lorewell.tui.widgets.reader import Document, Reader
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import Page

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_TYPING_DELAY = 0.12  # While keys keep coming, only the list follows them.
_DETAILS_DELAY = 0.15  # They cost several searches, so they wait for a pause in the typing.


class PagePane(Vertical):
    app: "LorewellApp"

    def __init__(self) -> None:
        super().__init__()
        self.reader = Reader(id="page", classes="pane")
        self.details = Reader(id="details", classes="pane")
        self.details.border_title = "Details"
        self.path = ""
        self.page: Page | None = None
        self.behind: list[str] = []
        self.ahead: list[str] = []
        self._tokens: Set[str] = frozenset()
        self._ranking: tuple[int, Mapping[str, float]] = (0, {})

    def compose(self) -> ComposeResult:
        yield self.reader
        yield self.details

    def preview(
        self, path: str, tokens: Set[str], rank: int, parts: Mapping[str, float], typing: bool
    ) -> None:
        """Show a page from the list, which starts a new trail."""
        self.behind, self.ahead = [], []
        self._tokens, self._ranking = tokens, (rank, parts)
        self._show(path, delay=_TYPING_DELAY * typing)

    def hold(self) -> None:
        """Put off drawing the page, which would only delay the new list that is on its way."""
        for lane in ("page", "details"):
            self.workers.cancel_group(self, lane)

    def visit(self, path: str, heading: str = "") -> None:
        if path != self.path:
            self.behind, self.ahead = [*self.behind, self.path] if self.path else [], []
            self._ranking = (0, {})
        self._show(path, heading)

    def turn(self, backwards: bool) -> None:
        source, other = (self.behind, self.ahead) if backwards else (self.ahead, self.behind)
        other.append(self.path)
        self._ranking = (0, {})
        self._show(source.pop())

    def reload(self, path: str = "") -> None:
        """Read the page again. `path` is where it has gone, if it moved."""
        self._show(path or self.path)

    def _show(self, path: str, heading: str = "", delay: float = 0) -> None:
        keep_place, self.path, tokens = path == self.path and not heading, path, self._tokens

        def read(memory: Memory) -> tuple[Page | None, Document, int | None]:
            from lorewell.memory.search import linked, reader
            from lorewell.tui.library.preview import page_document

            if not path:
                return None, lambda _: (), None
            try:
                if not memory.wiki.file(path).is_file():  # Or a namesake would be read.
                    raise NotFound(f"{path} is no longer there.")
                page = reader.read(memory, path)
            except NotFound as error:
                cause = str(error)
                return None, lambda width: block(cause, width, MUTED), None
            source = linked.source_of(page)
            sought = source.document.find(heading) if heading else None
            line = sought.line if sought else None
            return page, page_document(memory, page, source, tokens), line

        def show(result: tuple[Page | None, Document, int | None]) -> None:
            self.page, document, line = result
            self.reader.border_title = plain(path)
            self.reader.show(document, keep_place, line)
            self._describe(self.page, keep_place)

        self.app.jobs.load(self, read, show, "page", delay)

    def _describe(self, page: Page | None, keep_place: bool) -> None:
        ranking = self._ranking

        def describe(memory: Memory) -> Document:
            from lorewell.tui.library.details import details_document

            return details_document(memory, page, *ranking) if page else lambda _: ()

        if not keep_place and self.details.lines:
            self.details.show(lambda _: ())
        self.app.jobs.load(
            self, describe, lambda d: self.details.show(d, keep_place), "details", _DETAILS_DELAY
        )
