"""The search field. The arrow keys steer the list, so the hands need not leave it."""

from typing import ClassVar

from textual.binding import Binding
from textual.events import Key, Paste
from textual.geometry import Size
from textual.reactive import Reactive

from lorewell.tui.keys import bindings
from lorewell.tui.library.filters import KEYS, completed
from lorewell.tui.text import BAD, MUTED, joined, plain
from lorewell.tui.widgets.text_field import TextField

_SHOWN_OPTIONS = 8


class SearchBox(TextField):
    DEFAULT_CSS = """
    SearchBox, SearchBox:focus { padding: 0 1; background-tint: transparent; }
    """
    BINDINGS: ClassVar = [
        *bindings("open", on="screen"),
        Binding("up", "screen.step(-1)", show=False),
        Binding("down", "screen.step(1)", show=False),
        Binding("pageup", "screen.step(-8)", show=False),
        Binding("pagedown", "screen.step(8)", show=False),
    ]

    # Its width is fixed, so a key need not lay out the whole screen, as it does for any Input.
    virtual_size = Reactive(Size(0, 0))

    def __init__(self) -> None:
        filters = " ".join(f"{key}:" for key in KEYS)
        super().__init__(
            placeholder=f"Type to search, or filter with {filters}",
            select_on_focus=False,
            classes="pane",
        )
        self.cursor_blink = False
        self._options: list[str] = []

    def offer(self, options: list[str], problem: str = "") -> None:
        """Show what tab would complete the text to."""
        self._options = options
        finished = completed(self.value, options)
        names = options[:_SHOWN_OPTIONS] or (
            finished.split()[-1:] if finished != self.value else []
        )
        shown = joined(plain(name, MUTED if n else "bold $accent") for n, name in enumerate(names))
        hint = plain(problem, BAD) if problem else shown and plain("tab", "bold") + " " + shown
        if hint or self.border_subtitle:
            self.styles.border_subtitle_align = "left"
            self.border_subtitle = hint or None

    def on_paste(self, event: Paste) -> None:
        event.text = plain(event.text).plain  # A field would keep only its first line.

    async def on_key(self, event: Key) -> None:
        if event.character in ("?", "/") and not self.value:  # By habit: help, and search.
            event.stop()
            event.prevent_default()
            if event.character == "?":
                await self.run_action("screen.help")
        elif (
            event.key == "tab" and (finished := completed(self.value, self._options)) != self.value
        ):
            event.stop()
            self.value = finished
            self.cursor_position = len(finished)
