"""A few labelled fields. When saving fails, the form stays open and says why."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Button, Input, Select, Static

from lorewell.tui.dialogs.base import Ask, Dialog
from lorewell.tui.keys import bindings
from lorewell.tui.text import BAD, plain
from lorewell.tui.widgets.text_field import TextField
from lorewell_indexer.errors import LorewellError

Values = dict[str, str]


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    hint: str = ""
    choices: Sequence[str] = ()


class Form(Dialog[Values]):
    """Fields whose values go to `submit`. With `guarded`, closing with unsaved ones asks first."""

    AUTO_FOCUS = "Input"
    DEFAULT_CSS = """
    Form > #frame { padding: 1 1 0 1; }
    Form.-large > #frame { width: 120; }
    Form VerticalScroll { height: auto; max-height: 65vh; }
    Form .field { height: 1; }
    Form .field:focus-within > .name { color: $primary; text-style: bold; }
    Form .name { width: 14; color: $muted; }
    Form .field > Input, Form .field > Select { width: 1fr; }
    Form .field > Input, Form .field > Select { padding: 0 1; background: $surface; }
    Form #problem { height: auto; }
    """
    BINDINGS: ClassVar = [
        *bindings("save"),
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]
    hint = "tab next field · enter accepts · esc closes"

    def __init__(
        self,
        heading: str,
        fields: Sequence[Field],
        submit: Callable[[Values], Awaitable[object]],
        verb: str = "Save",
        guarded: bool = False,
    ) -> None:
        super().__init__(heading)
        self._submit = submit
        self._verb = verb
        self._guarded = guarded
        self._fields = fields
        self._controls = {field.name: _control(field) for field in fields}
        self._initial = {field.name: plain(field.value).plain for field in fields}
        self._saving = False

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for field in self._fields:
                with Horizontal(classes="field"):
                    yield Static(plain(field.label), classes="name")
                    yield self._controls[field.name]
        yield Static(id="problem")
        with Horizontal(classes="buttons"):
            yield Button(self._verb, name="save", compact=True)
            yield Button("Cancel", compact=True)

    @property
    def values(self) -> Values:
        return {name: str(control.value).strip() for name, control in self._controls.items()}

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_save() if event.button.name else self.action_close()

    @on(Input.Submitted)
    def action_save(self) -> None:
        async def steps() -> None:
            try:
                await self._submit(values := self.values)
            except LorewellError as error:
                self.query_one("#problem", Static).update(plain(error, BAD))
            else:
                self.answer(values)
            finally:
                self._saving = False

        if not self._saving:
            self._saving = True
            self.app.jobs.start(self.app, steps)

    async def may_leave(self) -> bool:
        if not self._guarded or self.values == self._initial:
            return True
        question = Ask("Unsaved changes", "Close the form without saving?", {"yes": "Discard"})
        return bool(await self.app.push_screen_wait(question))

    def action_close(self) -> None:
        async def steps() -> None:
            if await self.may_leave():
                self.answer(None)

        self.app.jobs.start(self.app, steps)


def _control(field: Field) -> Input | Select[str]:
    value = plain(field.value).plain
    if not field.choices:
        return TextField(value, field.hint, compact=True, select_on_focus=False)
    options = [(plain(c or "—"), c) for c in dict.fromkeys([*field.choices, value])]
    return Select(options, value=value, allow_blank=False, compact=True)
