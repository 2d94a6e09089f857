"""Finds and replaces text in the editor."""

import re
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Static, TextArea
from textual.widgets.text_area import Selection

from lorewell.memory.text.plurals import counted
from lorewell.tui.keys import bindings
from lorewell.tui.text import BAD, MUTED, plain
from lorewell.tui.widgets.text_field import TextField, character_after, character_before


class _Sought(TextField):
    BINDINGS: ClassVar = bindings("find_next", "find_previous", on="screen")


class _Replacement(TextField):
    BINDINGS: ClassVar = [
        *bindings("replace_one", "replace_all", on="screen"),
        Binding("down", "screen.find_next", show=False),
        Binding("up", "screen.find_previous", show=False),
    ]


class Finder(Horizontal):
    """The find and replace bar. Letter case counts only when the sought text has a capital."""

    DEFAULT_CSS = """
    Finder { display: none; height: 1; }
    Finder > TextField { width: 1fr; margin-right: 1; padding: 0 1; background: $surface; }
    Finder > Static { width: 16; }
    """

    def __init__(self, area: TextArea) -> None:
        super().__init__()
        self._area = area
        self._count = Static()
        self._sought = _Sought(placeholder="Find", compact=True)
        self._replacement = _Replacement(placeholder="Replace with", compact=True)

    def compose(self) -> ComposeResult:
        yield from (self._sought, self._replacement, self._count)

    def open(self, replaces: bool) -> None:
        was_open, self.display, self._replacement.display = self.display, True, replaces
        selected = self._area.selected_text
        if selected and "\n" not in selected and not was_open:
            self._sought.value = selected
        has_sought = replaces and was_open and self._sought.value
        self.screen.set_focus(self._replacement if has_sought else self._sought)

    def close(self) -> None:
        self.display = False
        self.screen.set_focus(self._area)

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if event.input is self._sought and self.display:
            self.step(0)

    def step(self, direction: int) -> None:
        """Select the next match, or the one before. With 0, the one at the cursor will do."""
        if not (matches := self._matches()):
            self._count.update(plain("not found" if self._sought.value else "", BAD))
            return
        here = min(self._area.selection)
        is_on_one = Selection(here, max(self._area.selection)) in matches
        number = sum(match.start < here for match in matches)
        number = (number + (direction if is_on_one else min(direction, 0))) % len(matches)
        self._area.selection = matches[number]
        self._area.scroll_cursor_visible()
        self._count.update(plain(f"{number + 1} of {len(matches):,}", MUTED))

    def replace_one(self) -> None:
        area = self._area
        if area.selection in self._matches():
            area.move_cursor(area.replace(self._replacement.value, *area.selection).end_location)
        self.step(0)

    def replace_all(self) -> None:
        """Replace every match as one edit, so that one undo takes it back."""
        area = self._area
        matches = self._matches()
        lines = list(area.document.lines)
        for (row, start), (_, end) in reversed(matches):
            lines[row] = lines[row][:start] + self._replacement.value + lines[row][end:]
        if matches:
            here = min(area.selection)
            area.history.checkpoint()
            area.replace("\n".join(lines), (0, 0), area.document.end)
            area.move_cursor(here)
        self._count.update(plain(f"{counted(len(matches), 'place')} changed", MUTED))

    def _matches(self) -> list[Selection]:
        if not (sought := self._sought.value):
            return []
        pattern = re.compile(re.escape(sought), re.IGNORECASE if sought == sought.lower() else 0)
        return [
            Selection((row, found.start()), (row, found.end()))
            for row, line in enumerate(self._area.document.lines)
            for found in pattern.finditer(line)
            if line.isascii() or all(_is_edge(line, column) for column in found.span())
        ]


def _is_edge(line: str, column: int) -> bool:
    """Whether the column lies between two characters, and not within one."""
    return not column or character_after(line, character_before(line, column)) == column
