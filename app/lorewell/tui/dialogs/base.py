"""The frame of every dialog, and the simplest one: a question with a few answers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Click, Key
from textual.screen import ModalScreen
from textual.widgets import Button

from lorewell.tui.keys import bindings
from lorewell.tui.text import block, plain
from lorewell.tui.widgets.reader import Document, Reader

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A window that asks for one answer. Closing it without an answer gives None."""

    app: "LorewellApp"
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Dialog { align: center middle; }
    Dialog > #frame {
        width: 76; max-width: 96%; height: auto; max-height: 92%; padding: 0 1;
        background: $background; border: round $primary;
        border-title-style: bold; border-subtitle-color: $muted;
    }
    Dialog Reader, Dialog Rows { background: $background; }
    Dialog .buttons { height: 1; margin-top: 1; align-horizontal: right; dock: bottom; }
    Dialog .buttons Button { margin-left: 2; min-width: 8; }
    """
    BINDINGS: ClassVar = bindings("close")
    hint = "esc closes"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = plain(self.heading)
            frame.border_subtitle = plain(self.hint)
            yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def answer(self, value: T | None) -> None:
        if self.is_active:  # A second key press may be queued behind the first.
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.action_close()


class TextDialog(Dialog[T]):
    """A dialog whose text the arrow keys scroll, wherever the focus is."""

    BINDINGS: ClassVar = [
        Binding("up", "scroll(-1)", show=False),
        Binding("down", "scroll(1)", show=False),
        Binding("pageup", "scroll(-10)", show=False),
        Binding("pagedown", "scroll(10)", show=False),
    ]

    def action_scroll(self, lines: int) -> None:
        self.query_one(Reader).scroll_relative(y=lines, animate=False)


class Ask(TextDialog[str]):
    """A question. The first letter of a label in `answers` chooses it; Enter takes the first."""

    AUTO_FOCUS = "Button"
    DEFAULT_CSS = """
    Ask > #frame { padding-top: 1; }
    Ask Reader { height: auto; max-height: 65vh; margin-bottom: 1; }
    Ask.-large > #frame { width: 140; }
    """
    BINDINGS: ClassVar = [
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]

    def __init__(
        self, heading: str, text: str | Document, answers: Mapping[str, str], large: bool = False
    ) -> None:
        super().__init__(heading)
        self._document = (lambda width: block(text, width)) if isinstance(text, str) else text
        self._answers = {**answers, "cancel": "Cancel" if answers else "Close"}
        self.set_class(large, "-large")

    def body(self) -> ComposeResult:
        reader = Reader(id="question")
        reader.can_focus = False
        yield reader
        with Horizontal(classes="buttons"):
            for name, label in self._answers.items():
                yield Button(Content(label).stylize("underline", 0, 1), name=name, compact=True)

    def on_mount(self) -> None:
        self.query_one(Reader).show(self._document)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.answer(None if event.button.name == "cancel" else event.button.name)

    def on_key(self, event: Key) -> None:
        for name, label in self._answers.items():
            if event.key == label[0].lower():
                event.stop()
                self.answer(None if name == "cancel" else name)
