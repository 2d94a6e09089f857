"""Reads the tables of words that come with Lorewell."""

import tomllib
from pathlib import Path
from typing import Any


def table_beside(module_file: str) -> dict[str, Any]:
    """The TOML file that has the same name and folder as a module."""
    return tomllib.loads(Path(module_file).with_suffix(".toml").read_text("utf-8"))
