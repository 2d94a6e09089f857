"""Every action, by its name in `[tui.keys]`. The footer, the help and the palette read this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType

from lorewell.memory.text.data_files import table_beside


@dataclass(frozen=True)
class Action:
    keys: str
    title: str
    footer: str = ""  # its name in the footer, if it has a place there
    letter: str = ""  # what runs it in the menu of actions
    runs: str = ""  # the Textual action behind it, if that is not `action_<name>`


GROUPS = {
    group: {name: Action(**fields) for name, fields in actions.items()}
    for group, actions in table_beside(__file__).items()
}
ACTIONS = {name: action for group in GROUPS.values() for name, action in group.items()}
PAGE_ACTIONS = tuple(GROUPS["The page, or the selected pages"])
_KEY_NAMES = {
    "question_mark": "?",
    "slash": "/",
    "number_sign": "#",
    "plus": "+",
    "exclamation_mark": "!",
    "full_stop": ".",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "up": "↑",
    "down": "↓",
    "escape": "esc",
    "left": "←",
    "right": "→",
    "delete": "del",
}


def bindings(*names: str, priority: bool = False, on: str = "") -> list[BindingType]:
    """Key bindings that run `action_<name>`. With priority they work in a text field too."""
    return [
        Binding(
            ACTIONS[name].keys,
            f"{on}.{name}" if on else ACTIONS[name].runs or name,
            ACTIONS[name].footer,
            show=bool(ACTIONS[name].footer),
            priority=priority,
            id=name,
        )
        for name in names
    ]


def spelled(key: str) -> str:
    """A key as the screen shows it, such as `^e` or `alt+←`."""
    *modifiers, name = key.strip().split("+")
    name = name.upper() if name[:1] == "f" and name[1:].isdigit() else _KEY_NAMES.get(name, name)
    return f"^{name}" if modifiers == ["ctrl"] else "+".join([*modifiers, name])
