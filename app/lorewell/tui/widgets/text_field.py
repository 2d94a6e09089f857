"""A one-line field that edits as a shell does, a whole character at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.events import Key
from textual.widgets import Input

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

# Each key, with the name of the action that it runs in a field.
SHELL_KEYS = {
    "ctrl+a": "home",
    "ctrl+e": "end",
    "ctrl+b": "cursor_left",
    "ctrl+f": "cursor_right",
    "alt+b": "cursor_left_word",
    "alt+f": "cursor_right_word",
    "ctrl+h": "delete_left",
    "ctrl+d": "delete_right",
    "ctrl+k": "delete_right_all",
    "ctrl+u": "delete_left_all",
    "ctrl+w": "delete_left_word",
    "alt+backspace": "delete_left_word",
    "ctrl+backspace": "delete_left_word",
    "alt+d": "delete_right_word",
    "ctrl+y": "yank",
    "ctrl+t": "transpose",
}
_KILLS = ("delete_right_all", "delete_left_all", "delete_left_word", "delete_right_word")


def character_before(line: str, column: int) -> int:
    """The column where the character that ends at this one starts."""
    return max((edge for edge in _edges(line, column) if edge < column), default=0)


def character_after(line: str, column: int) -> int:
    return next((edge for edge in _edges(line, column + 1) if edge > column), len(line))


def _edges(line: str, until: int) -> Iterator[int]:
    """The columns between characters. An emoji or an accented letter may be several code points."""
    import regex

    for character in regex.finditer(r"\X", line):
        yield character.end()
        if character.end() >= until:
            return


class TextField(Input):
    app: "LorewellApp"
    _killed = ""

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Textual drops a consumed key's binding, and with it the other key that the user gave it.
        if self._edits_with(key) and key not in self.app.preferences.freed_keys:
            return True
        return super().check_consume_key(key, character)

    def _edits_with(self, key: str) -> bool:
        if key == "ctrl+d" and not self.value:  # As in a shell, it then means something else.
            return False
        return key in SHELL_KEYS and key not in self.app.preferences.own_keys

    async def on_key(self, event: Key) -> None:
        if not self._edits_with(event.key):
            return
        event.stop()
        event.prevent_default()
        action = SHELL_KEYS[event.key]
        before = self.value
        await self.run_action(action)
        if action in _KILLS and (count := len(before) - len(self.value)):
            self._killed = before[self.cursor_position : self.cursor_position + count]

    def action_yank(self) -> None:
        self.replace(self._killed, *self.selection)

    def action_transpose(self) -> None:
        text = self.value
        end = character_after(text, self.cursor_position)
        middle = character_before(text, end)
        start = character_before(text, middle)
        if self.cursor_position:
            self.replace(text[middle:end] + text[start:middle], start, end)

    def action_cursor_left(self, select: bool = False) -> None:
        self._move(character_before(self.value, self.cursor_position), select, min(self.selection))

    def action_cursor_right(self, select: bool = False) -> None:
        self._move(character_after(self.value, self.cursor_position), select, max(self.selection))

    def _move(self, column: int, select: bool, selections_edge: int) -> None:
        if select:
            self.selection = self.selection._replace(end=column)
        else:
            self.cursor_position = column if self.selection.is_empty else selections_edge

    def action_delete_left(self) -> None:
        if self.selection.is_empty:
            self.action_cursor_left(select=True)
        self.delete_selection()

    def action_delete_right(self) -> None:
        if self.selection.is_empty:
            self.action_cursor_right(select=True)
        self.delete_selection()
