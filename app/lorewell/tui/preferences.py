"""Applies the theme and the keys from the config, and again whenever a file is saved."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from textual.theme import Theme

from lorewell.memory.settings.config import Tui, config_file, load_config
from lorewell.tui.keys import ACTIONS, spelled
from lorewell.tui.themes import DEFAULT, load_themes
from lorewell_indexer.errors import Invalid

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp


@dataclass(frozen=True)
class Preferences:
    themes: dict[str, Theme]
    theme: str
    keys: dict[str, str]
    problems: list[str]

    def key(self, action: str) -> str:
        return spelled(self.keys.get(action, ACTIONS[action].keys).split(",")[0])

    @cached_property
    def own_keys(self) -> frozenset[str]:
        """The keys that the user has bound to an action."""
        return frozenset(key for keys in self.keys.values() for key in keys.split(","))

    @cached_property
    def freed_keys(self) -> frozenset[str]:
        """The usual keys of the actions that the user has rebound."""
        return frozenset(key for action in self.keys for key in ACTIONS[action].keys.split(","))


def read_preferences(home: Path) -> Preferences:
    themes, problems = load_themes(home)
    try:
        chosen = load_config(home).tui
    except Invalid as error:
        chosen = Tui()
        problems = [*problems, str(error)]
    theme = chosen.theme.lower() or DEFAULT
    if theme not in themes:
        problems.append(
            f"{config_file(home)}: there is no theme {theme}. Choose from {', '.join(themes)}."
        )
    keys = {}
    for action, written in chosen.keys.items():
        names = [
            name.strip() if len(name) == 1 else name.strip().lower() for name in written.split(",")
        ]
        if action not in ACTIONS:
            problems.append(f"{config_file(home)}: there is no action {action}. Help lists them.")
        elif not all(names):
            problems.append(f'{config_file(home)}: give {action} a key, such as "ctrl+e".')
        else:
            keys[action] = ",".join(names)
    return Preferences(themes, theme if theme in themes else DEFAULT, keys, problems)


def apply(app: "LorewellApp", new: Preferences, old: Preferences | None = None) -> None:
    for theme in new.themes.values():
        app.register_theme(theme)
    if old is None:  # Setting it the usual way would parse every style twice at the start.
        app.set_reactive(type(app).theme, new.theme)
        app.stylesheet.set_variables(app.get_css_variables())
    elif old.theme != new.theme:
        app.theme = new.theme
    elif old.themes.get(app.theme) != new.themes.get(app.theme):
        app.mutate_reactive(type(app).theme)
    if new.keys != (old.keys if old else {}):
        app.set_keymap(new.keys)
    for problem in new.problems:
        if old is None or problem not in old.problems:
            app.complain(problem)
