"""Paths inside a wiki: relative, with forward slashes, and never leading out of it."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from lorewell_indexer.errors import Invalid

_MAX_SLUG_BYTES = 96
_MAX_NAME_BYTES = 255
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_UNPORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f\x7f\ud800-\udfff]|[. ]$')


def is_page(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_canvas(path: str) -> bool:
    return path[-7:].lower() == ".canvas"


def is_indexed(path: str) -> bool:
    """Whether the file is a page or a canvas, which is searched and read but never edited."""
    return is_page(path) or is_canvas(path)


def holds_links(path: str) -> bool:
    """Whether a move may have to rewrite the file."""
    return is_indexed(path) or path[-5:].lower() == ".base"


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:-3] if is_page(name) else name


def fold(name: str) -> str:
    """Normalise case and Unicode, so names match as they do on macOS, Windows and in Obsidian."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def slug(title: str) -> str:
    """A readable file name in the title's own script, valid on macOS and Windows too."""
    text = unicodedata.normalize("NFKC", title).lower()
    text = re.sub(r"(?<=[^\W\d])\+\+", "pp", re.sub(r"(?<=\b[a-z])#", "-sharp", text))
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text if c not in "'’")
    name = "-".join("".join(letters).split())
    name = name.encode()[:_MAX_SLUG_BYTES].decode(errors="ignore").rstrip("-")
    if not any(c.isalnum() for c in name):
        return "page"
    return f"{name}-page" if _WINDOWS_DEVICES.match(name) else name


def checked(path: str) -> str:
    """The path without `./` and doubled slashes, if it can name something in a wiki."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts or not parts or "\0" in path:
        raise Invalid(f"{path!r} is not a path inside the wiki. Give one such as global/note.md.")
    if hidden := next(filter(is_ignored, parts), None):
        raise Invalid(f"{hidden!r} is a name that Lorewell ignores. Choose another.")
    return "/".join(parts)


def check_portable(name: str) -> None:
    """Refuse a new file or folder name that another system could not hold."""
    if _UNPORTABLE.search(name) or _WINDOWS_DEVICES.match(name):
        raise Invalid(f"{name!r} is not a valid file name on every system. Choose another.")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise Invalid(f"A file name can have {_MAX_NAME_BYTES} bytes at most. Shorten it.")


def is_direct(root: Path, path: str) -> bool:
    """Whether the path is reached from the (resolved) root through no symbolic link."""
    file = os.path.join(root, path)
    return os.path.realpath(file) == file


def ignores_case(folder: Path) -> bool:
    """Whether the folder is on a disk that takes `a` and `A` for one name."""
    other = folder.with_name(folder.name.swapcase()) if folder.name else folder
    if other == folder:  # Its own name has no letters to try.
        return folder != folder.parent and ignores_case(folder.parent)
    return os.path.exists(other) and os.path.samefile(folder, other)


def is_missing(root: Path, path: str) -> bool:
    """Whether nothing has this path, so spelled. What cannot be looked at is not missing."""
    try:
        os.lstat(root / path)
        return ignores_case(root) and not _is_spelled_so(root, path)
    except (FileNotFoundError, NotADirectoryError):
        return not is_evicted(root, path)
    except OSError:
        return False


def is_evicted(root: Path, path: str) -> bool:
    """Whether iCloud has taken the file off this disk, and left a placeholder."""
    folder, name = os.path.split(root / path)
    return not os.path.lexists(root / path) and os.path.lexists(f"{folder}/.{name}.icloud")


def _is_spelled_so(root: Path, path: str) -> bool:
    folder = root
    for name in path.split("/"):
        spellings = {name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))}
        if spellings.isdisjoint(os.listdir(folder)):
            return False
        folder /= name
    return True


def respell_folders(root: Path, moves: Mapping[str, str]) -> None:
    """Finish moves that only change a folder's letter case, on a disk that ignores it."""
    for old, new in {(parent(old), parent(new)) for old, new in moves.items()}:
        while old != new and fold(old) == fold(new):
            with contextlib.suppress(OSError):
                if os.path.samefile(root / old, root / new):
                    os.rename(root / old, root / new)
            old = parent(old)
            new = parent(new)


def writable(root: Path, path: str) -> Path:
    if not is_direct(root, checked(path)):
        raise Invalid(f"{path} is behind a symbolic link, so it is read-only. Edit its target.")
    return root / path
