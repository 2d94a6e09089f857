"""Reads and replaces a user's file so that its BOM, line ends, mode and links survive."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path

from lorewell.client.atomic import write_atomically

_BOM = "\ufeff"


def read(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def as_text(data: bytes | None) -> str:
    """Decode a file as UTF-8, dropping a BOM and converting CRLF unless line ends are mixed."""
    try:
        text = (data or b"").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None
    return text.replace("\r\n", "\n") if _uses_crlf(data) else text


def as_bytes(text: str, like: bytes | None) -> bytes:
    mark = _BOM if like and like.startswith(_BOM.encode()) else ""
    return (mark + (text.replace("\n", "\r\n") if _uses_crlf(like) else text)).encode()


def _uses_crlf(data: bytes | None) -> bool:
    return data is not None and 0 < data.count(b"\r\n") == data.count(b"\n")


def replace(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file atomically, or in place if it has hard links.

    `file` is a real path, so a symbolic link to it stays one. `mode` is for a new file.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists() and file.stat().st_nlink > 1:
        file.write_bytes(data)
    else:
        write_atomically(file, data, mode)


def missing_folders(file: Path) -> list[Path]:
    """List the folders above a file that do not exist yet, deepest first."""
    return [folder for folder in file.parents if not folder.exists()]


def can_write(file: Path) -> bool:
    folder = next(folder for folder in file.parents if folder.exists())
    is_free = not file.exists() or os.access(file, os.W_OK)
    return is_free and folder.is_dir() and os.access(folder, os.W_OK)


def shown(file: Path) -> str:
    home = Path.home().resolve()
    return f"~/{file.relative_to(home)}" if file.is_relative_to(home) else str(file)


@dataclass(frozen=True)
class Change:
    file: Path
    before: bytes | None  # None for no file
    after: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> str:
        sides = (self.before, self.after)
        before, after = (as_text(data).splitlines() for data in sides)
        old, new = (os.devnull if data is None else str(self.file) for data in sides)
        return "\n".join(difflib.unified_diff(before, after, old, new, n=2, lineterm=""))
