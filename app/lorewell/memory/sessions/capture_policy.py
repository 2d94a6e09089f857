"""Decides what may be captured: the switches, and the paths to leave out."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lorewell.memory.core.identity import MARKER, Marker, nearest_marker
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.placement import own_project
from lorewell.memory.pages.updates import set_header
from lorewell.memory.search.reach import known_project
from lorewell.memory.settings.config import config_file
from lorewell.memory.text import globs
from lorewell.memory.text.redaction import printable
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import FALSE_WORDS, split_items
from lorewell_indexer.wiki.paths import fold

_MARKERS = (MARKER, ".ai-memory.toml")
_MAX_PATTERNS = 128
_MAX_PATTERN_CHARS = 1024
_HOME_VARIABLE = re.compile(r"^\$(?:HOME|\{HOME\})(?=/)")
_PATH_IN_PROSE = re.compile(r"[\w~./@-]{3,300}")


@dataclass(frozen=True)
class Rules:
    """The capture rules of one file. With a `problem`, nothing that names a path is captured."""

    source: str
    root: str
    patterns: tuple[str, ...] = ()
    enabled: bool = True
    problem: str = ""


@dataclass(frozen=True)
class Verdict:
    captured: bool
    reason: str
    source: str = ""  # the file that decides it
    pattern: str = ""


class Policy:
    """The capture rules that apply to one caller.

    `folder` is where the agent works, which may be on another machine.
    """

    def __init__(self, memory: Memory, folder: str = "") -> None:
        self._local = memory.caller.is_local
        self._by_folder: dict[str, list[Rules]] = {}
        self._verdicts: dict[str, Verdict] = {}
        self.folder = folder or memory.caller.cwd
        identity = memory.identity
        settings = memory.config.capture
        project = memory.project
        root = str(identity.checkout or identity.folder) if identity else self.folder
        self.root = root
        source = str(config_file(memory.wiki.home))
        self.rules = [Rules(source, root, tuple(settings.ignore_paths), settings.enabled)]
        if project and (project.fields.word("capture") or "true") in FALSE_WORDS:
            self.rules.append(Rules(project.file, root, enabled=False))
        self.rules += self._rules_near(self.folder)

    def cover(self, root: str) -> None:
        """Hold another checkout of this repository, such as one that is gone, to the same rules."""
        if root != self.root:
            own = [
                rules
                for rules in self.rules + self._rules_near(self.root)
                if rules.root == self.root
            ]
            self.rules += [replace(rules, root=root) for rules in own]

    def switch(self) -> Verdict:
        """Whether anything at all is captured here."""
        return _switch(self.rules)

    def problem(self) -> str:
        return next((f"{r.source}: {r.problem}" for r in self.rules if r.problem), "")

    def check(self, path: str) -> Verdict:
        """Decide whether a path may be captured. In another repository, its rules apply too."""
        if path not in self._verdicts:
            spellings, every = self._rules_for(path)
            switch = _switch(every)
            self._verdicts[path] = _by_patterns(every, spellings) if switch.captured else switch
        return self._verdicts[path]

    def ignores(self, path: str) -> bool:
        """Whether `ignore_paths` leaves it out, with capture on or off."""
        if not any(rules.patterns or rules.problem for rules in self.rules):
            return False
        spellings, every = self._rules_for(path)
        return not _by_patterns(every, spellings).captured

    def is_named_in(self, text: str) -> bool:
        """Whether a text names a path that is left out."""
        if not any(rules.patterns for rules in self.rules):
            return False
        words = (word.rstrip(".") for word in _PATH_IN_PROSE.findall(text))
        return any(self.ignores(word) for word in {*words} if "/" in word or "." in word)

    def absolute(self, path: str, entered: str = "") -> str:
        """Make a path absolute. `entered` is the folder that a command changed to first."""
        parts = (self._expanded(printable(part)) for part in (entered, path))
        return os.path.normpath(os.path.join(self.folder, *parts))

    def _expanded(self, path: str) -> str:
        path = _HOME_VARIABLE.sub("~", path)
        return os.path.expanduser(path) if self._local and path.startswith("~/") else path

    def resolved(self, path: str) -> str:
        """As `absolute`, but a file of the checkout is named by its real folder."""
        full = self.absolute(path)
        folder, name = os.path.split(full)
        real = os.path.join(os.path.realpath(folder), name) if self._local else full
        return real if Path(real).is_relative_to(self.root or "/") else full

    def _rules_for(self, path: str) -> tuple[set[str], list[Rules]]:
        full = self.absolute(path)
        spellings = {full, os.path.realpath(full)} if self._local else {full}
        near = [r for spelling in spellings for r in self._rules_near(os.path.dirname(spelling))]
        return spellings, list(dict.fromkeys(self.rules + near))

    def _rules_near(self, folder: str) -> list[Rules]:
        if self._local and folder not in self._by_folder:
            start = Path(os.path.realpath(folder))
            markers = (nearest_marker(start, (name,)) for name in _MARKERS)
            self._by_folder[folder] = [_rules_of(marker) for marker in markers if marker]
        return self._by_folder.get(folder, [])


def set_capture(memory: Memory, on: bool, project: str = "") -> str:
    """Turn capture on or off for a project, on every machine, and return its name."""
    with memory.change(f"Turn capture {'on' if on else 'off'}") as draft:
        scope = known_project(memory, project) if project else own_project(memory, draft)
        if scope is None:
            raise Invalid("This folder belongs to no project. Name one with --project.")
        draft.note.summary += f" for {scope.project}"
        set_header(draft, scope.file, {"capture": None if on else "false"})
        return scope.project


def _switch(every: list[Rules]) -> Verdict:
    off = next((rules for rules in every if not rules.enabled), None)
    if off is None:
        return Verdict(True, "capture is on")
    return Verdict(False, "capture is off" + (off.problem and f", as {off.problem}"), off.source)


def _by_patterns(every: list[Rules], spellings: set[str]) -> Verdict:
    for rules in every:
        if rules.problem:
            return Verdict(False, f"the rules cannot be read: {rules.problem}", rules.source)
        for pattern in rules.patterns:
            if any(_covers(rules.root, pattern, spelling) for spelling in spellings):
                return Verdict(False, f"it matches {pattern}", rules.source, pattern)
    return Verdict(True, "no pattern in ignore_paths matches it")


def _rules_of(marker: Marker) -> Rules:
    source = str(marker.file)
    root = str(marker.file.parent)
    table = _lowered(marker.settings).get("capture", {})
    if marker.problem or not isinstance(table, dict):
        return Rules(source, root, problem=marker.problem or "[capture] must be a table")
    table = _lowered(table)
    patterns = table.get("ignore_paths", [])
    enabled = table.get("enabled", True)
    patterns = split_items(patterns) if isinstance(patterns, str) else patterns
    unknown = sorted(table.keys() - {"ignore_paths", "enabled"})
    problem = ""
    if unknown and marker.file.name == MARKER:
        problem = f"[capture] has ignore_paths and enabled, but no {unknown[0]}"
    elif not isinstance(enabled, bool):
        problem = "enabled must be true or false"
    elif not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
        problem = "ignore_paths must be a list of patterns in quotes"
    elif len(patterns) > _MAX_PATTERNS or any(len(p) > _MAX_PATTERN_CHARS for p in patterns):
        problem = f"ignore_paths takes {_MAX_PATTERNS} patterns of {_MAX_PATTERN_CHARS} characters"
    return Rules(source, root, () if problem else tuple(patterns), enabled is True, problem)


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


def _covers(root: str, pattern: str, path: str) -> bool:
    """Whether an ignore pattern matches a path.

    In doubt it matches: `/x` is tried both from the root and from `/`.
    """
    pattern = os.path.expanduser(pattern) if pattern.startswith("~/") else pattern
    pattern = os.path.normpath(f"{root}/{pattern}") if pattern.startswith("../") else pattern
    spellings = []
    if Path(path).is_relative_to(root or "/"):
        spellings.append(path.removeprefix(root))
    if pattern.startswith(("/", "**/")) or "/" not in pattern.rstrip("/"):
        # Under the root, the folders above it are not for a bare name to match.
        spellings += [path] if pattern.startswith("/") or not spellings else []
    paths = (fold(spelling).lstrip("/") for spelling in spellings)
    return bool(globs.matching([fold(pattern).rstrip("/")], paths))
