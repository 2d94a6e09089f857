"""Runs an action that is chosen by its name, or by its letter in a menu."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content
from textual.events import Key

from lorewell.tui import setting_up
from lorewell.tui.dialogs.base import Dialog
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.keys import ACTIONS, GROUPS, spelled
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from lorewell.tui.view import View

Command = Callable[[], Awaitable[object]]


async def run_command(view: "View") -> None:
    app = view.app
    names = [name for group in (*view.HELP_GROUPS, "Everywhere") for name in GROUPS[group]]
    others: dict[str, Command] = {
        "Change the theme": partial(setting_up.choose_theme, app),
        "Connect agents": partial(setting_up.connect_agents, app),
        "Fetch the embedding model": partial(setting_up.fetch_model, app),
    }
    if not app.demo:
        others["Open the demo"] = partial(setting_up.open_demo, app)
    choices = _actions(view, (name for name in names if name != "palette"))
    choices += [Choice(*other) for other in others.items()]
    if command := await app.push_screen_wait(Picker("Commands", choices)):
        await command()


async def run_one_of(view: "View", heading: str, names: Iterable[str]) -> None:
    """Offer those of these actions that can run now, each by its letter."""
    active = {b.binding.id: spelled(key) for key, b in reversed(view.active_bindings.items())}
    possible = (name for name in names if view.check_action(name, ()))
    menu = Menu(heading, {name: active.get(name, "") for name in possible})
    if name := await view.app.push_screen_wait(menu):
        await view.app.run_action(name, view)


def _actions(view: "View", names: Iterable[str]) -> list[Choice[Command]]:
    app = view.app
    key = view.app.preferences.key
    return [
        Choice(action.title, partial(app.run_action, action.runs or name, owner), key(name))
        for name in names
        for action, owner in [(ACTIONS[name], app if name == "quit" else view)]
        if (action.runs or hasattr(owner, f"action_{name}")) and owner.check_action(name, ())
    ]


class Menu(Dialog[str]):
    """A menu of actions that answers with the chosen one's name.

    `keys` has the name of each action, with any other key that runs it.
    """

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
