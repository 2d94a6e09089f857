"""Repairs JSON that holds a lone surrogate, as a chat that was cut in mid-emoji does."""

import io
import re
from typing import IO, Any

# An escaped backslash and a whole pair are matched too, so that neither is taken for a half.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_PAIR_BYTES = 12


class WholeCharacters(io.RawIOBase):
    """A stream that replaces each lone surrogate with U+FFFD. Every escape keeps its length."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._held = b""
        self._ready = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready and (data := self._held + (more := self._stream.read(1 << 16))):
            end = len(data)
            # Stop where no escape is under way.
            while more and (last := data.rfind(b"\\", max(0, end - _PAIR_BYTES), end)) >= 0:
                end = last
            self._held = data[end:]
            self._ready = _ESCAPE.sub(lambda e: rb"\ufffd" if e[1] else e[0], data[:end])
        given = self._ready[: len(buffer)]
        self._ready = self._ready[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)
