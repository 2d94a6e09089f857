"""The keys, with those of the present screen first."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from lorewell.memory.text.data_files import table_beside
from lorewell.tui.dialogs.base import Dialog
from lorewell.tui.keys import GROUPS
from lorewell.tui.text import BLANK, HEADING, MUTED, block, plain, spread
from lorewell.tui.widgets.reader import Reader

_TEXT = table_beside(__file__)


class Help(Dialog[None]):
    DEFAULT_CSS = "Help > #frame { height: 92%; }"
    BINDINGS: ClassVar = [Binding("question_mark,f1,q", "close", show=False)]
    hint = "↑↓ scroll · esc closes"

    def __init__(self, first: Sequence[str]) -> None:
        super().__init__("Help")
        self._groups = list(dict.fromkeys([*first, *GROUPS]))

    def body(self) -> ComposeResult:
        yield Reader(id="help")

    def on_mount(self) -> None:
        preferences = self.app.preferences

        def row(key: str, title: str, name: str, width: int) -> Content:
            left = Content.styled(key.ljust(15), "bold $accent") + title
            return spread(left, plain(name, MUTED), width)

        def document(width: int) -> Iterator[Content]:
            yield from block(_TEXT["basics"], width)
            for group in self._groups:
                yield from (BLANK, plain(group, HEADING))
                for name, action in GROUPS[group].items():
                    yield row(preferences.key(name), action.title, name, width)
                if group == "Library":
                    yield from (BLANK, plain("Filters, which tab completes", HEADING))
                    yield from (
                        row(typed, use, "", width) for typed, use in _TEXT["filters"].items()
                    )
            yield BLANK
            yield from block(_TEXT["rebinding"], width, MUTED)

        self.query_one(Reader).show(document)
