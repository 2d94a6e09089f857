"""Finds pages that one history has erased and the other still holds.

`erase` keeps each commit's id and blanks its message. A blanked commit on one side, whose twin
on the other side touches more files, names those files as erased.
"""

import os
from collections import defaultdict

from lorewell.memory.sync.lineage import recorded_moves
from lorewell_indexer.wiki.git import Git

_BLANKED = "--grep=^Change a page that was later erased$"
_MARK = "/"  # No path starts with it.
_FORMAT = f"--format={_MARK}%at %an %(trailers:key=Lorewell-Change,valueonly,separator=%x20)"


def erased_from(git: Git, clean: str, other: str) -> set[str]:
    """The paths in `other` of the pages that were erased from `clean`."""
    if not (blanked := _touched(git, f"{other}..{clean}", _BLANKED)):
        return set()
    twins = _touched(git, f"{clean}..{other}")
    paths = {path for key, kept in blanked.items() for path in twins.get(key, set()) - kept}
    for old, new in recorded_moves(git, clean, other) if paths else ():
        if old in paths:
            paths.add(new)
    return paths


def _touched(git: Git, span: str, *filters: str) -> dict[str, set[str]]:
    """The files of each commit, by what identifies it even once it is rewritten."""
    shown = ("-z", "--name-only", "--no-renames", "--diff-merges=first-parent", _FORMAT)
    commits: dict[str, set[str]] = defaultdict(set)
    paths: set[str] = set()
    for word in os.fsdecode(git.run("log", *shown, *filters, span, "--")).split("\0"):
        if word.startswith(_MARK):
            paths = commits[word]
        elif word.strip():
            paths.add(word.removeprefix("\n"))
    return commits
