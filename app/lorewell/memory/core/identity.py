"""Works out what a folder belongs to: its checkout, its remote and its marker file."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from lorewell.memory.core.git_files import GitFiles, read_text
from lorewell.memory.core.remotes import names_of
from lorewell.memory.text.nearest import did_you_mean

MARKER = ".lorewell.toml"
TEAM_TABLE = "team"
# The keys that hold a name, then those of tables, whose own modules check them further.
_NAME_KEYS = ("project", "workspace", "persona")
_TABLE_KEYS = ("capture", "capture.enabled", "capture.ignore_paths", TEAM_TABLE)
_MAX_FILE_BYTES = 65_536


@dataclass(frozen=True)
class Marker:
    """A marker file. One that cannot be read says why, and claims nothing."""

    file: Path
    settings: dict[str, Any] = field(default_factory=dict)
    problem: str = ""

    def text(self, key: str) -> str:
        value = next((value for name, value in self.settings.items() if name.lower() == key), "")
        return str(value).strip() if _is_name(value) else ""

    def mistakes(self) -> list[str]:
        """Describe each key that has no effect, with the likely cause."""
        known = (*_NAME_KEYS, *_TABLE_KEYS)
        found = []
        for key, value in self.settings.items():
            if key.lower() not in known:
                found.append(f"there is no key {key[:80]}{did_you_mean(key, known)}")
            elif key.lower() in _NAME_KEYS and not _is_name(value):
                found.append(f"{key} must be a name in quotes")
        return found


@dataclass(frozen=True)
class Identity:
    folder: Path  # the main checkout, else the marker's folder, else the folder itself
    checkout: Path | None = None  # this worktree's top
    git_folder: Path | None = None  # this worktree's own
    common_folder: Path | None = None  # shared by all the worktrees
    remotes: tuple[str, ...] = ()  # the names of its one remote
    marker: Marker | None = None

    @property
    def remote(self) -> str:
        return self.remotes[0] if self.remotes else ""

    @property
    def repository(self) -> str:
        """The folder that stands for it in all its worktrees. A loose folder has none."""
        is_marked = self.marker and self.marker.file.parent == self.folder
        return str(self.folder / self.part) if self.checkout or is_marked else ""

    @property
    def top(self) -> Path:
        """Where its project starts in this worktree."""
        return (self.checkout or self.folder) / self.part

    @property
    def outer(self) -> "Identity | None":
        """The checkout of which this one is a submodule."""
        if not (self.checkout and self.common_folder and "modules" in self.common_folder.parts):
            return None
        outer = identify(str(self.checkout.parent))
        is_inside = outer.common_folder and self.common_folder.is_relative_to(outer.common_folder)
        return outer if is_inside else None

    @property
    def name(self) -> str:
        return self.remote.rpartition("/")[2] or self.folder.name

    @property
    def part(self) -> str:
        """The subfolder of the checkout that a marker makes a project of its own, if any."""
        if self.marker and self.checkout and self.marker.text("project"):
            folder = self.marker.file.parent
            if self.checkout in folder.parents:
                return folder.relative_to(self.checkout).as_posix()
        return ""

    @property
    def git(self) -> GitFiles | None:
        if self.checkout and self.git_folder and self.common_folder:
            return GitFiles(self.checkout, self.git_folder, self.common_folder)
        return None

    def head(self) -> tuple[str, str]:
        """The branch and the commit that are checked out, where known."""
        return self.git.head() if self.git else ("", "")

    def past_heads(self) -> set[str]:
        """The commits that this clone has lately had checked out, by git's own log of them."""
        if (git := self.git) is None:
            return set()
        moves = (move for files in {git, replace(git, own=git.common)} for move in files.moves())
        return {git.head()[1], *(move.commit for move in moves)} - {""}


def identify(cwd: str) -> Identity:
    start = Path(os.path.realpath(cwd))
    marker = nearest_marker(start)
    for top in (start, *start.parents):
        # A home kept in git for its dotfiles is not the project of everything in it.
        if is_too_broad(top) or (git := _git_folder(top)) is None:
            continue
        common = Path(os.path.realpath(git / read_text(git / "commondir").strip()))
        main = common.parent if common.name == ".git" else top if common == git else common
        remotes = names_of(GitFiles(top, git, common).remote_url(), common)
        return Identity(main, top, git, common, remotes, marker)
    names_it = marker and not is_too_broad(marker.file.parent)
    return Identity(marker.file.parent if marker and names_it else start, marker=marker)


def nearest_marker(start: Path, names: tuple[str, ...] = (MARKER,)) -> Marker | None:
    """The nearest marker file at or above a folder.

    One that only names a team's folders is skipped, so as not to hide the user's own above it."""
    for folder in (start, *start.parents):
        for name in names:
            if os.path.isfile(file := os.path.join(folder, name)):
                marker = read_marker(Path(file))
                if [key.lower() for key in marker.settings] != [TEAM_TABLE]:
                    return marker
    return None


def is_too_broad(folder: Path) -> bool:
    """Whether it is the home folder or one above it, which hold too much to be a project."""
    return folder in _home_and_above(os.path.expanduser("~"))


@lru_cache(maxsize=1)
def _home_and_above(home: str) -> frozenset[Path]:
    real = Path(os.path.realpath(home))
    return frozenset((real, *real.parents))


def _is_name(value: object) -> bool:
    return type(value) in (str, int)


def read_marker(file: Path) -> Marker:
    try:
        if file.stat().st_size > _MAX_FILE_BYTES:
            return Marker(file, problem="it is over 64 KiB")
        return Marker(file, tomllib.loads(file.read_text("utf-8-sig")))
    except UnicodeDecodeError:
        return Marker(file, problem="it is not saved as UTF-8")
    except (OSError, ValueError, RecursionError) as error:
        return Marker(file, problem=str(error))


def _git_folder(top: Path) -> Path | None:
    git = top / ".git"
    if os.path.isfile(git):
        return Path(os.path.realpath(top / read_text(git).removeprefix("gitdir:").strip()))
    return git if os.path.lexists(git / "HEAD") else None
