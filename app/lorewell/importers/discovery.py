"""Finds the stores on this machine, and in the current repository, that could be imported."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lorewell.importers.formats import FORMATS, Format
from lorewell.importers.readers.mcp_memory import is_graph
from lorewell.importers.readers.memory_folders import gemini_memories
from lorewell.importers.usual_places import current_repository
from lorewell.memory.core.identity import is_too_broad
from lorewell.memory.text.data_files import table_beside

_IN_REPOSITORY: dict[str, dict[str, str]] = table_beside(__file__)


@dataclass(frozen=True)
class Store:
    format: str
    path: Path
    title: str
    paths: list[Path]  # all that it is made of
    command: str  # that imports it


def found_stores() -> list[Store]:
    """The stores that are in their usual places. It stops at the first file of each."""
    stores: dict[tuple[str, str], Store] = {}
    for kind, place, title in _candidates():
        with contextlib.suppress(OSError, ValueError):
            if place.exists() and _holds_memories(kind, place):
                usual = kind.usual_places()
                command = f"lorewell import {kind.name}"
                if place in usual:
                    store = Store(kind.name, place, title, usual, command)
                else:
                    store = Store(kind.name, place, title, [place], f"{command} {_as_typed(place)}")
                stores.setdefault((kind.name, os.path.realpath(store.paths[0])), store)
    return list(stores.values())


def _candidates() -> Iterator[tuple[Format, Path, str]]:
    for kind in FORMATS.values():
        yield from ((kind, place, kind.title) for place in kind.places())
    if not is_too_broad(top := current_repository()):
        for name, titles in _IN_REPOSITORY.items():
            yield from ((FORMATS[name], top / path, title) for path, title in titles.items())


def _holds_memories(kind: Format, place: Path) -> bool:
    if any(any(place.glob(sign)) for sign in kind.signs):
        return True
    if kind.name == "gemini":
        return bool(
            gemini_memories((place / "GEMINI.md" if place.is_dir() else place).read_text("utf-8"))
        )
    return is_graph(place) if kind.name == "mcp-memory" else place.is_file() and not kind.signs


def _as_typed(place: Path) -> str:
    is_near = place.is_relative_to(current_repository())
    return shlex.quote(os.path.relpath(place) if is_near else str(place))
