"""Reads which of a checkout's folders hold the team's pages: the `[team]` table of its marker."""

import os
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.identity import MARKER, TEAM_TABLE, Identity, read_marker
from lorewell.memory.text.nearest import did_you_mean
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import split_items
from lorewell_indexer.wiki.paths import fold, is_direct, is_under

MAX_FOLDERS = 20
_KEYS = ("folder", "read")
_MAX_PATH_CHARS = 300


@dataclass(frozen=True)
class Layout:
    """The places that hold a team's pages. Paths are relative to `top`, the marker's folder."""

    top: Path
    folder: str = ""  # the one that Lorewell may write to
    read: tuple[str, ...] = ()  # folders and files that are read as they are
    problems: tuple[str, ...] = ()  # what the marker says that has no effect

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.folder, *self.read)))

    def is_writable(self, path: str) -> bool:
        is_kept = any(is_under(path, other) for other in self.read if is_under(other, self.folder))
        return bool(self.folder) and path.startswith(f"{self.folder}/") and not is_kept


def layout_for(identity: Identity, cwd: str) -> Layout | None:
    """The layout from the nearest marker in the checkout that has a `[team]` table."""
    if identity.checkout is None:
        return None
    here = Path(os.path.realpath(cwd))
    for folder in (here, *here.parents):
        if (layout := layout_at(folder)) or folder == identity.checkout:
            return layout
    return None


def layout_at(top: Path) -> Layout | None:
    file = top / MARKER
    if not os.path.isfile(file) or os.path.islink(file):
        return None
    marker = read_marker(file)
    if marker.problem:
        return Layout(top, problems=(f"It cannot be read: {marker.problem}.",))
    table = next((v for key, v in marker.settings.items() if key.lower() == TEAM_TABLE), None)
    if table is None:
        return None
    if not isinstance(table, dict):
        return Layout(top, problems=('team must be a table: [team], then folder = "docs/memory".',))
    given = {key.lower(): value for key, value in table.items()}
    problems = [
        f"[team] has no key {key[:80]}{did_you_mean(key, _KEYS)}"
        for key in list(given)[:MAX_FOLDERS]
        if key not in _KEYS
    ]

    def usable(written: object) -> str:
        try:
            return checked_place(top, written)
        except Invalid as error:
            problems.append(str(error))
            return ""

    folder = usable(given["folder"]) if "folder" in given else ""
    listed = given.get("read", [])
    listed = split_items(listed) if isinstance(listed, str) else listed
    listed = listed if isinstance(listed, list) else [listed]
    if len(listed) > MAX_FOLDERS:
        problems.append(f"read names over {MAX_FOLDERS} places, and the rest are left out.")
    read = dict.fromkeys(usable(written) for written in listed[:MAX_FOLDERS])
    return Layout(top, folder, tuple(p for p in read if p and p != folder), tuple(problems))


def checked_place(top: Path, written: object) -> str:
    """A path in its plain form, if it stays below `top` and clear of git's own files."""
    if not isinstance(written, str) or not written.isprintable() or len(written) > _MAX_PATH_CHARS:
        raise Invalid(f"{str(written)[:80]!r} is not a path in quotes.")
    text = written.strip().replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if text.startswith(("/", "~")) or text[1:2] == ":" or ".." in parts or not parts:
        raise Invalid(
            f"{written!r} is not below the folder of {MARKER}. Name one such as docs/adr."
        )
    if ".git" in map(fold, parts):
        raise Invalid(f"{written!r} belongs to git. Name another folder.")
    if not is_direct(top, path := "/".join(parts)):
        raise Invalid(f"{written!r} is behind a symbolic link, which is never followed.")
    return path
