"""The keys, with those of the present screen first."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from lorewell.tui.dialogs.base import Dialog
from lorewell.tui.keys import GROUPS
from lorewell.tui.text import BLANK, HEADING, MUTED, block, plain, spread
from lorewell.tui.widgets.reader import Reader

_FILTERS = {
    "type:decision": "Pages of a type",
    "tag:checkout": "Pages with a tag",
    "project:shop": "One project's pages",
    "since:7d": "Changed since a date, or within a time",
    "is:pinned": "Or expired, stale, superseded, archived",
}
_BASICS = (
    "Type to search, ↑ ↓ to choose, enter to read. Tab goes to the next pane, "
    "and everything can be clicked. Every change can be undone."
)
_REBINDING = 'The last column names each action for config.toml: under [tui.keys], pin = "ctrl+b".'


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
            yield from block(_BASICS, width)
            for group in self._groups:
                yield from (BLANK, plain(group, HEADING))
                for name, action in GROUPS[group].items():
                    yield row(preferences.key(name), action.title, name, width)
                if group == "Library":
                    yield from (BLANK, plain("Filters, which tab completes", HEADING))
                    yield from (row(*example, "", width) for example in _FILTERS.items())
            yield BLANK
            yield from block(_REBINDING, width, MUTED)

        self.query_one(Reader).show(document)
