"""Profiles: separate wikis, of which one is active."""

import itertools
import os
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lorewell.client import locations
from lorewell.memory.admin.wikis import activate, active_folder, create_wiki
from lorewell.memory.core.scopes import scope_name
from lorewell.memory.core.state import State
from lorewell.memory.core.wiki import local_folder
from lorewell.memory.settings import config_edits
from lorewell.memory.settings.config import load_config
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from lorewell_indexer.wiki.paths import fold

DEFAULT = "default"
_FIRST_WORDS = "amber brisk calm clear deep early fair gentle keen mellow quiet silver steady warm"
_SECOND_WORDS = "alder brook cedar dune fern grove harbor heron meadow otter ridge spring vale wren"


@dataclass(frozen=True)
class Profile:
    name: str
    folder: str
    active: bool


def list_profiles(home: Path) -> list[Profile]:
    """List the profiles, and an active wiki that has none, so that a switch never loses it."""
    folders = {name: _real(folder) for name, folder in load_config(home).profiles.items()}
    active = _real(active_folder(home))
    if active not in folders.values() and active.is_dir():
        names = (DEFAULT if n == 1 else f"{DEFAULT}-{n}" for n in itertools.count(1))
        folders = {next(name for name in names if name not in folders): active, **folders}
    return [Profile(name, str(folder), folder == active) for name, folder in folders.items()]


def add(
    home: Path,
    name: str = "",
    folder: Path | None = None,
    fill: Callable[[Path], object] | None = None,
) -> Profile:
    """Add a profile without activating it: a new wiki, an adopted folder, or one `fill` makes."""
    known = list_profiles(home)
    taken = {fold(profile.name) for profile in known}
    name = scope_name(name) if name else _generated(taken)
    if name in taken:
        raise Conflict(f"There is already a profile {name}. Choose another name.")
    root = _real(str(folder or f"~/lorewell-{name}"))
    if root.exists() and not root.is_dir():
        raise Invalid(f"{root} is a file. Name a folder.")
    for other in known:
        if root.is_relative_to(other.folder) or Path(other.folder).is_relative_to(root):
            raise Conflict(
                f"{root} overlaps {other.folder}, the wiki of profile {other.name}. "
                "Choose a separate folder."
            )
    if fill:
        fill(root)
    elif not root.exists() or not any(root.iterdir()):
        create_wiki(root, home)
    _save(home, [*known, added := Profile(name, str(root), root == _real(active_folder(home)))])
    return added


def use(home: Path, name: str, moves_running: bool = False) -> Profile:
    profile = _known(home, name)
    if not Path(profile.folder).is_dir():
        raise NotFound(f"{profile.folder} is missing. Restore it, or remove the profile.")
    _save(home, list_profiles(home))
    staying = Path(locations.staying_folder(str(home)))
    if moves_running:
        shutil.rmtree(staying, ignore_errors=True)
    else:
        _hold_sessions(home, staying)
    activate(Path(profile.folder), home)
    return Profile(profile.name, profile.folder, True)


def remove(home: Path, name: str) -> Profile:
    """Remove a profile from the settings. Its folder stays."""
    profile = _known(home, name)
    if profile.active:
        raise Conflict(f"{profile.name} is the active profile. Switch to another first.")
    config_edits.store(home, ["profiles", profile.name], None)
    return profile


def _hold_sessions(home: Path, staying: Path) -> None:
    """Tie the active wiki's unended sessions to it, or a work session would go on in another."""
    staying.mkdir(mode=0o700, exist_ok=True)
    if (root := _real(active_folder(home))).is_dir():
        state = State(local_folder(home, root) / "state.db")
        for (session,) in state.database.rows("SELECT id FROM sessions WHERE local AND NOT ended"):
            if not (file := staying / locations.key(session)).exists():
                file.write_bytes(os.fsencode(root))


def _save(home: Path, profiles: list[Profile]) -> None:
    saved = load_config(home).profiles
    for profile in profiles:
        if profile.name not in saved:
            config_edits.store(home, ["profiles", profile.name], profile.folder)


def _known(home: Path, name: str) -> Profile:
    known = list_profiles(home)
    for profile in known:
        if fold(profile.name) in (fold(name), "-".join(fold(name).split())):
            return profile
    names = ", ".join(profile.name for profile in known) or "none yet"
    raise NotFound(f"There is no profile {name!r}. The profiles: {names}.")


def _generated(taken: set[str]) -> str:
    names = {f"{a}-{b}" for a in _FIRST_WORDS.split() for b in _SECOND_WORDS.split()} - taken
    if not names:
        raise Invalid("Every generated name is taken. Give one.")
    return random.choice(sorted(names))


def _real(folder: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))
