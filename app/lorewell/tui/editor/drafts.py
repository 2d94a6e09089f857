"""Keeps the editor's unsaved text on the disk, where it outlives a closed terminal."""

import contextlib
import json
import secrets
import shutil
from dataclasses import asdict, dataclass, field

from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.locks import Busy, locked

_FILE = "draft.json"


@dataclass(frozen=True)
class Unsaved:
    name: str  # the page's path, or the title of a new one
    typed: str
    base: str = ""  # the file as the editor read it
    modified: float = 0
    new: dict[str, str] = field(default_factory=dict)  # how to make the page, if there is none
    key: str = ""


class Keeper:
    """One editor's draft. Its folder is locked meanwhile, so that no other app offers it."""

    def __init__(self, wiki: Wiki, key: str = "") -> None:
        self.key = key or secrets.token_hex(6)
        self._folder = wiki.drafts / self.key
        self._lock: contextlib.ExitStack | None = None

    def hold(self) -> None:
        if self._lock is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack = contextlib.ExitStack()
            stack.enter_context(locked(self._folder, 1))
            self._lock = stack

    def keep(self, unsaved: Unsaved) -> None:
        self.hold()
        (staged := self._folder / "next").write_text(json.dumps(asdict(unsaved)))
        staged.replace(self._folder / _FILE)

    def drop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()

    def release(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None


def left_behind(wiki: Wiki) -> list[Unsaved]:
    """The drafts that no editor has open."""
    found = []
    for file in sorted(wiki.drafts.glob(f"*/{_FILE}")):
        with contextlib.suppress(Busy, OSError, ValueError, TypeError), locked(file.parent, 0):
            found.append(Unsaved(**json.loads(file.read_text()) | {"key": file.parent.name}))
    return found
