"""Folders from elsewhere whose pages are indexed, linked and edited together with a wiki's own.

Their paths are `.team/<name>/…`. A wiki ignores dot folders, so no file of its own has one.
"""

from pathlib import Path

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import checked
from lorewell_indexer.wiki.signatures import settled_signature, signature

MOUNTED = ".team"
_PREFIX = f"{MOUNTED}/"
# For SQL on the catalog: the test that a page is the wiki's own. `0` sorts just after `/`.
IS_OWN = f"(folder < '{_PREFIX}' OR folder >= '{MOUNTED}0')"


def is_mounted(path: str) -> bool:
    return path.startswith(_PREFIX)


def mount_of(path: str) -> str:
    """The mount that holds a path, as `.team/<name>`, or "" for a path of the wiki's own."""
    return "/".join(path.split("/", 2)[:2]) if is_mounted(path) else ""


def within_mount(path: str) -> str:
    return path.removeprefix(mount_of(path)).lstrip("/")


def checked_anywhere(path: str) -> str:
    """As `checked`, and a mounted path may pass through dot folders."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    is_plain = is_mounted(path) and ".." not in parts and "\0" not in path
    return "/".join(parts) if is_plain and len(parts) > 1 else checked(path)


class Mounts:
    """Maps a wiki's paths to files, and supplies its mounted pages. This base class has none."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def file(self, path: str) -> Path:
        return self.root / path

    def writable(self, path: str) -> Path:
        """The file of a mounted path, if it may be written."""
        raise Invalid(f"{path} is not in the wiki. Give a path such as global/note.md.")

    def scan(self, place: str) -> dict[str, int]:
        return {}

    def signature(self, path: str, settled: bool = False) -> int:
        return (settled_signature if settled else signature)(self.file(path).stat())

    def read(self, path: str) -> Page:
        raise FileNotFoundError(path)
