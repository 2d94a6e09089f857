"""Runs an action by its name."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from lorewell.tui import setting_up
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.keys import ACTIONS, GROUPS
from lorewell.tui.view import View

Command = Callable[[], Awaitable[object]]


async def run_command(view: View) -> None:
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
    await _run(view, "Commands", choices + [Choice(*other) for other in others.items()])


async def run_one_of(view: View, heading: str, names: Iterable[str]) -> None:
    await _run(view, heading, _actions(view, names))


def _actions(view: View, names: Iterable[str]) -> list[Choice[Command]]:
    app, key = view.app, view.app.preferences.key
    return [
        Choice(action.title, partial(app.run_action, action.runs or name, owner), key(name))
        for name in names
        for action, owner in [(ACTIONS[name], app if name == "quit" else view)]
        if (action.runs or hasattr(owner, f"action_{name}")) and owner.check_action(name, ())
    ]


async def _run(view: View, heading: str, choices: list[Choice[Command]]) -> None:
    if command := await view.app.push_screen_wait(Picker(heading, choices)):
        await command()
