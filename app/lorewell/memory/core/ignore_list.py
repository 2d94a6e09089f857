"""Keeps the `ignore` setting in the wiki too, so that losing the home exposes nothing."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from lorewell.client.atomic import write_atomically
from lorewell.memory.core.state import State
from lorewell_indexer.wiki.ignoring import lines_of

FILE = ".lorewellignore"
_HEADING = "# What Lorewell neither indexes, records nor syncs. Delete a line to lift it."
_COPIED = "ignore:copied"  # in local state: the patterns that this home has put in the file


class IgnoreList:
    def __init__(self, root: Path, state: State) -> None:
        self._file = root / FILE
        self._state = state

    def patterns(self, setting: Sequence[str]) -> list[str]:
        """The ignore patterns: those that another home or the owner put in the file, then ours."""
        if not (listed := self._listed()):
            return list(setting)
        own = {*self._state.get(_COPIED, []), *setting}
        return [*(pattern for pattern in listed if pattern not in own), *setting]

    def remember(self, setting: Sequence[str]) -> None:
        """Copy the setting into `.lorewellignore`. Call it only where the wiki may be written."""
        wanted = self.patterns(setting)
        if wanted == self._listed():
            return
        with contextlib.suppress(OSError):  # On a read-only disk, the setting still holds.
            if wanted:
                write_atomically(str(self._file), "\n".join([_HEADING, *wanted, ""]).encode())
            else:
                self._file.unlink()
            self._state.set(_COPIED, list(setting))

    def _listed(self) -> list[str]:
        return [line for line in lines_of(self._file) if line.strip() and line != _HEADING]
