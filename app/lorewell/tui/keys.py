"""Every action, by its name in `[tui.keys]`. The footer, the help and the palette read this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Action:
    keys: str
    title: str
    footer: str = ""  # its name in the footer, if it has a place there


GROUPS = {
    "Everywhere": {
        "help": Action("question_mark,f1", "Show the keys", "Help"),
        "palette": Action("ctrl+p", "Run a command by name", "Commands"),
        "undo": Action("ctrl+z", "Undo the last change"),
        "library": Action("f2", "Go to Library"),
        "activity": Action("f3", "Go to Activity"),
        "review": Action("f4", "Go to Review"),
        "history": Action("f5", "Go to History"),
        "overview": Action("f6", "Go to Overview"),
        "settings": Action("f7", "Go to Settings"),
        "quit": Action("ctrl+q", "Quit", "Quit"),
    },
    "Library": {
        "open": Action("enter", "Open the page", "Open"),
        "leave": Action("escape", "Back to the search, then clear it", "Back"),
        "back": Action("alt+left", "Go back to the page before", "Last page"),
        "forward": Action("alt+right", "Go forward again"),
        "scopes": Action("ctrl+l", "Choose a scope in the tree", "Scopes"),
        "select": Action("ctrl+s", "Select or unselect the page", "Select"),
        "select_all": Action("shift+f8", "Select all listed pages, or none"),
        "new": Action("ctrl+n", "Write a new page", "New"),
        "actions": Action("ctrl+k", "List what can be done with the page", "Actions"),
    },
    "The page, or the selected pages": {
        "edit": Action("ctrl+e", "Edit", "Edit"),
        "header": Action("ctrl+f", "Edit the header in a form"),
        "external": Action("ctrl+o", "Edit in $EDITOR"),
        "obsidian": Action("ctrl+g", "Open in Obsidian"),
        "move": Action("ctrl+r", "Move", "Move"),
        "rename": Action("shift+f6", "Rename"),
        "retag": Action("ctrl+t", "Change tags"),
        "pin": Action("ctrl+y", "Pin or unpin"),
        "archive": Action("f8", "Archive or restore"),
        "merge": Action("f9", "Merge into one page"),
        "delete": Action("shift+delete", "Delete"),
        "page_history": Action("shift+f5", "Show its history"),
    },
    "Reading": {
        "next_link": Action("right", "Go to the next link", "Next link"),
        "previous_link": Action("left", "Go to the link before"),
        "follow": Action("enter", "Follow the link", "Follow"),
    },
    "Editor and forms": {
        "save": Action("ctrl+s", "Save", "Save"),
        "close": Action("escape", "Close", "Close"),
    },
    "Activity": {
        "simulate": Action("w", "What would an agent see?", "What would an agent see?"),
        "dismiss_note": Action("x", "Withdraw the handoff or message", "Withdraw"),
    },
    "Review": {
        "keep": Action("k", "Keep the proposal", "Keep"),
        "discard": Action("x", "Discard the proposal", "Discard"),
        "fix": Action("f", "Fix the finding", "Fix"),
        "visit": Action("o", "Open the page in the library", "Open page"),
    },
    "Settings": {
        "change": Action("enter", "Change the setting", "Change"),
    },
    "History": {
        "revert": Action("u", "Undo this change", "Undo this change"),
        "all_changes": Action("escape", "Show the changes to all pages", "All pages"),
    },
}
ACTIONS = {name: action for group in GROUPS.values() for name, action in group.items()}
PAGE_ACTIONS = tuple(GROUPS["The page, or the selected pages"])
_KEY_NAMES = {"question_mark": "?", "escape": "esc", "left": "←", "right": "→", "delete": "del"}


def bindings(*names: str, priority: bool = False, on: str = "") -> list[BindingType]:
    """Key bindings that run `action_<name>`. With priority they work in a text field too."""
    return [
        Binding(
            ACTIONS[name].keys,
            f"{on}.{name}" if on else name,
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
