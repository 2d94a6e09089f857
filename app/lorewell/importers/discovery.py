"""Finds the stores on this machine that could be imported."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from lorewell.importers.formats import FORMATS
from lorewell.importers.readers.built_in import gemini_memories


@dataclass(frozen=True)
class Store:
    format: str
    path: Path
    title: str


def found_stores() -> list[Store]:
    """The stores that are in their usual places. It stops at the first file of each."""
    stores = []
    for kind in FORMATS.values():
        with contextlib.suppress(OSError, ValueError):
            if (place := kind.usual_place()) and (
                any(any(place.glob(sign)) for sign in kind.signs)
                or (kind.name == "gemini" and gemini_memories((place / "GEMINI.md").read_text()))
            ):
                stores.append(Store(kind.name, place, kind.title))
    return stores
