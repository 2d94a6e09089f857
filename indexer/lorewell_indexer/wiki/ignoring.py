"""Matches paths against patterns as git matches them against `.gitignore` files."""

import itertools
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Stands above each pattern that Lorewell adds to the owner's `info/exclude`.
OUR_LINE = "# Lorewell: these hold your prompts"


class IgnoreRules:
    """Ignore patterns, folder by folder. `patterns_in` takes a folder with its closing slash."""

    def __init__(
        self, patterns_in: Callable[[str], Sequence[str]], ignores_case: bool = False
    ) -> None:
        self._patterns_in = patterns_in
        self._ignores_case = ignores_case
        self._patterns: dict[str, tuple[str, ...]] = {}
        self._folders: dict[str, bool] = {}

    def matches(self, path: str) -> bool:
        """Whether the path is ignored, or lies in a folder that is."""
        names = path.removesuffix("/").split("/")
        folders = ["", *itertools.accumulate(f"{name}/" for name in names[:-1])]
        for depth, folder in enumerate(folders[1:], 1):
            if folder not in self._folders:
                self._folders[folder] = self._decision(folder, folders[:depth])
            if self._folders[folder]:
                return True
        return self._decision(path, folders)

    def _decision(self, path: str, folders: list[str]) -> bool:
        """Whether the path is ignored, by the nearest folder that has a pattern for it."""
        for folder in reversed(folders):
            if folder not in self._patterns:
                self._patterns[folder] = tuple(map(self._spelled, self._patterns_in(folder)))
            if spec := _compiled(self._patterns[folder], for_folders=path.endswith("/")):
                name = self._spelled(path.removeprefix(folder).removesuffix("/"))
                if (decision := spec.check_file(name).include) is not None:
                    return decision
        return False

    def _spelled(self, text: str) -> str:
        return text.lower() if self._ignores_case else text


def listed_rules(patterns: Sequence[str], ignores_case: bool = False) -> IgnoreRules:
    """Ignore rules from one list of patterns, relative to the wiki's root."""
    return IgnoreRules(lambda folder: () if folder else patterns, ignores_case)


def git_rules(root: Path, exclude: Path | None, ignores_case: bool = False) -> IgnoreRules:
    """Ignore rules from the `.gitignore` files at and under the root, and from `info/exclude`."""

    def patterns_in(folder: str) -> list[str]:
        lines = lines_of(exclude) if exclude and not folder else []
        weaker = [line for above, line in itertools.pairwise(["", *lines]) if above != OUR_LINE]
        return weaker + lines_of(root / folder / ".gitignore")

    return IgnoreRules(patterns_in, ignores_case)


def lines_of(file: Path) -> list[str]:
    try:
        return file.read_text("utf-8-sig", "surrogateescape").split("\n")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return []
    except PermissionError:  # What it protects is unknown, so it protects all.
        return ["*"] if os.path.exists(file) else []


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...], for_folders: bool) -> "GitIgnoreSpec | None":
    """Compile the patterns. A folder is matched by name, as a file is, so `!*/` works as in git."""
    rules = [line for line in patterns if line.strip() and not line.startswith("#")]
    if for_folders:
        rules = [rule.rstrip().removesuffix("/") for rule in rules]
    if not rules:
        return None
    from pathspec import GitIgnoreSpec  # Slow to load, and most wikis ignore nothing.

    def is_valid(rule: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([rule])
        except ValueError:  # To git, such a line matches nothing.
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, rules))
