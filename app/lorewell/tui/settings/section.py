"""One titled group of settings. Enter or a click changes the one under the cursor."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding
from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.tui.keys import bindings
from lorewell.tui.text import GOOD, MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_NAME_WIDTH = 20


@dataclass(frozen=True)
class Setting:
    name: str
    value: Content
    change: Callable[[], Awaitable[object]]
    note: str = ""


def on_or_off(is_on: bool) -> Content:
    return plain("● on", GOOD) if is_on else plain("○ off", MUTED)


class Section(Rows[Setting]):
    """A group of settings. To add one, give it `TITLE` and `settings`; list it in `SECTIONS`."""

    app: "LorewellApp"
    TITLE: ClassVar[str]
    EMPTY: ClassVar[str] = ""
    LINES: ClassVar[int] = 1
    DEFAULT_CSS = """
    Section { height: auto; }
    """
    BINDINGS: ClassVar = [
        *bindings("change"),
        Binding("space", "choose", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(
            self.row, lambda s: s.name, lines=self.LINES, one_click=True, classes="pane"
        )
        self.border_title = self.TITLE

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def settings(self, memory: Memory) -> Sequence[Setting]:
        """The section's rows. Runs in a thread."""
        raise NotImplementedError

    def row(self, setting: Setting, width: int) -> list[Content]:
        name = plain(setting.name).truncate(max(_NAME_WIDTH, len(setting.name) + 2), pad=True)
        return [spread(name + plain(setting.note, MUTED), setting.value, width)]

    def reload(self) -> None:
        self.app.jobs.load(
            self, self.settings, lambda rows: self.show(rows, self.EMPTY), "settings"
        )

    def on_rows_chosen(self) -> None:
        if self.current:
            self.app.jobs.start(self.app, self.current.change)

    def action_step(self, distance: int) -> None:
        """Move the cursor, running on into the next section."""
        if abs(distance) == 1 and not 0 <= self.index + distance < len(self.items):
            other = self.screen.focus_next() if distance > 0 else self.screen.focus_previous()
            if isinstance(other, Section):
                other.index = 0 if distance > 0 else max(0, len(other.items) - 1)
        else:
            super().action_step(distance)
