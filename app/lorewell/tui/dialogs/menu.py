"""Lists actions, each with the letter that runs it."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.content import Content
from textual.events import Key

from lorewell.tui.dialogs.base import Dialog
from lorewell.tui.keys import ACTIONS
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows


class Menu(Dialog[str]):
    """`keys` has the name of each action, with any other key that runs it. It answers a name."""

    AUTO_FOCUS = "Rows"
    DEFAULT_CSS = "Menu Rows { height: auto; max-height: 100%; }"
    hint = "a letter, or ↑↓ and enter · esc closes"

    def __init__(self, heading: str, keys: Mapping[str, str]) -> None:
        super().__init__(heading)
        self._keys = keys
        self.rows: Rows[str] = Rows(self._draw, one_click=True)

    def body(self) -> ComposeResult:
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(list(self._keys))

    def on_key(self, event: Key) -> None:
        for name in self._keys:
            if event.character == ACTIONS[name].letter:
                event.stop()
                self.answer(name)

    def on_rows_chosen(self) -> None:
        self.answer(self.rows.current)

    def _draw(self, name: str, width: int) -> list[Content]:
        action = ACTIONS[name]
        label = Content.assemble((f"{action.letter}  ", "bold $accent"), action.title)
        return [spread(label, plain(self._keys[name], MUTED), width)]
