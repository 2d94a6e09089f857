"""Themes are TOML files: those that come with Lorewell, and the user's in `<home>/themes`."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from textual.color import Color, ColorParseError
from textual.theme import Theme

from lorewell_indexer.errors import Invalid

DEFAULT = "dark"
_COLOURS = (
    *("background", "surface", "panel", "foreground", "muted"),
    *("primary", "secondary", "accent", "success", "warning", "error"),
)


def load_themes(home: Path) -> tuple[dict[str, Theme], list[str]]:
    """The themes by name, and what is wrong with each file that was left out."""
    tables = dict(_built_in())
    problems = []
    for file in sorted((home / "themes").glob("*.[tT][oO][mM][lL]")):
        try:
            tables[file.stem.lower()] = _completed(tomllib.loads(file.read_text("utf-8-sig")))
        except (OSError, ValueError, Invalid) as error:
            problems.append(f"{file}: {error}. Correct it there.")
    return {name: _theme(name, table) for name, table in tables.items()}, problems


@cache
def _built_in() -> dict[str, dict[str, Any]]:
    found = sorted((files("lorewell_data") / "themes").iterdir(), key=lambda file: file.name)
    return {f.name[:-5]: tomllib.loads(f.read_text()) for f in found if f.name.endswith(".toml")}


def _completed(table: dict[str, Any]) -> dict[str, Any]:
    """The theme, with what it leaves out taken from the dark or the light one."""
    is_dark = table.pop("dark", True)
    if not isinstance(is_dark, bool):
        raise Invalid("dark must be true or false")
    for key, value in table.items():
        if key not in _COLOURS:
            raise Invalid(f"there is no colour {key} (there are {', '.join(_COLOURS)})")
        try:
            table[key] = Color.parse(str(value).strip().lower()).hex6
        except ColorParseError:
            raise Invalid(f'{key} must be a colour such as "#8aa9ff"') from None
    return _built_in()["dark" if is_dark else "light"] | table


def _theme(name: str, table: dict[str, Any]) -> Theme:
    colours = {key: table[key] for key in _COLOURS if key != "muted"}
    variables = {
        "muted": table["muted"],
        "scrollbar": table["panel"],
        "scrollbar-hover": table["muted"],
        "scrollbar-active": table["primary"],
        "scrollbar-background": table["background"],
        "scrollbar-background-hover": table["background"],
        "scrollbar-background-active": table["background"],
        "block-cursor-foreground": table["background"],
        "input-selection-background": f"{table['primary']} 35%",
    }
    return Theme(name, dark=table["dark"], variables=variables, **colours)
