"""Chooses one of many by typing a few of its letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content, Span
from textual.widgets import Input

from lorewell.tui.dialogs.base import Dialog
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows
from lorewell.tui.widgets.text_field import TextField

T = TypeVar("T")


@dataclass(frozen=True)
class Choice(Generic[T]):
    label: str
    value: T
    note: str = ""
    depth: int = 0


def fuzzy(typed: str, label: str) -> list[int] | None:
    """Where the typed letters stand in the label: together if they can, else in order."""
    typed = typed.lower()
    label = label.lower()
    if (start := label.find(typed)) >= 0:
        return list(range(start, start + len(typed)))
    places = [-1]
    for letter in typed.replace(" ", ""):
        places.append(label.find(letter, places[-1] + 1))
        if places[-1] < 0:
            return None
    return places[1:]


class Picker(Dialog[T]):
    """A list to choose from. `invent` adds a choice from the text; `preview` follows the cursor."""

    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Picker > #frame { height: 20; }
    Picker Input { margin-bottom: 1; padding: 0 1; }
    """
    BINDINGS: ClassVar = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("pageup", "step(-10)", show=False),
        Binding("pagedown", "step(10)", show=False),
    ]
    hint = "↑↓ choose · enter accepts · esc closes"

    def __init__(
        self,
        heading: str,
        choices: Sequence[Choice[T]],
        invent: Callable[[str], Choice[T] | None] = lambda _: None,
        preview: Callable[[T], object] = lambda _: None,
        start: int = 0,
    ) -> None:
        super().__init__(heading)
        self._choices = choices
        self._invent = invent
        self._preview = preview
        self._typed = ""
        self._start = start
        self.rows: Rows[Choice[T]] = Rows(self._draw, one_click=True, classes="-led")
        self.rows.can_focus = False

    def body(self) -> ComposeResult:
        yield TextField(placeholder="Type to narrow the list", compact=True)
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self._choices, "Nothing to choose from.")
        if self._start:
            self.rows.point_at(id(self._choices[self._start]))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._typed = typed = event.value.strip()
        ranked = [
            ((places[-1] - places[0], places[0]) if places else (0, 0), choice)
            for choice in self._choices
            if (places := fuzzy(typed, choice.label)) is not None
        ]
        found = [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]
        if typed and (new := self._invent(typed)) and new.label not in (c.label for c in found):
            found.append(new)
        self.rows.show(found, "Nothing matches.", keep_place=False)
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        if self.rows.current:
            self._preview(self.rows.current.value)

    @on(Input.Submitted)
    @on(Rows.Chosen)
    def _accept(self) -> None:
        if self.rows.current:
            self.answer(self.rows.current.value)

    def action_step(self, distance: int) -> None:
        self.rows.action_step(distance)

    def _draw(self, choice: Choice[T], width: int) -> list[Content]:
        label = plain(choice.label)
        spans = [Span(n, n + 1, "bold $warning") for n in fuzzy(self._typed, label.plain) or ()]
        note = plain(choice.note, MUTED).truncate(width // 2, ellipsis=True)
        return [spread("  " * choice.depth + label.add_spans(spans), note, width)]
