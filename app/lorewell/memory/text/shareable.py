"""Redacts text for a team: beyond secrets, whatever tells of this machine."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.text.redaction import MARK, Redactor

# A name such as `ubuntu` or `dev` is also a word, and tells nothing.
_TELLING_HOST = re.compile(r"(?=.*[\d.-]).{5,}|.{12,}")


@dataclass(frozen=True)
class Shareable(Redactor):
    """A path in the checkout becomes relative to it, and another in the home starts with `~`."""

    checkout: str = ""

    @classmethod
    def like(cls, other: Redactor, checkout: Path | None) -> "Shareable":
        return cls(other.custom, other.allowed, checkout=str(checkout or ""))

    def __call__(self, text: str, replaces: str = "") -> str:
        home = os.path.expanduser("~")
        folders = [
            (self.checkout, "", "."),
            *((h, "~/", "~") for h in (os.path.realpath(home), home)),
        ]
        for folder, opening, alone in folders:
            if folder.strip("/") and folder in text:
                start = rf"(?<![\w.~-]){re.escape(folder)}"
                text = re.sub(rf"{start}/(?=[\w.*])", opening, text)
                text = re.sub(rf"{start}(?![\w-]|\.\w)", alone, text)
        for name in (host := socket.gethostname(), host.partition(".")[0]):
            if _TELLING_HOST.fullmatch(name):
                text = re.sub(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", f"{MARK}host]", text)
        return super().__call__(text)
