"""Lists, in the wiki, what has been imported: a listed record with no page was forgotten."""

import secrets

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import IMPORTS
from lorewell.memory.pages.seals import digest
from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.paths import fold


class Ledger:
    """What was imported. Each import adds its own file, so two machines never edit the same one."""

    def __init__(self, memory: Memory, format: str) -> None:
        self._wiki, self._format = memory.wiki, format
        files = (memory.wiki.root / IMPORTS).glob(f"{format}-*.txt")
        texts = (file.read_text("utf-8-sig", errors="replace") for file in files)
        self._known = {line.strip() for text in texts for line in text.splitlines()}
        self._new: list[str] = []

    def has(self, origin: str) -> bool:
        return not self._known.isdisjoint(self._line(origin, local) for local in (False, True))

    def add(self, origin: str, path: str) -> None:
        self._new.append(self._line(origin, self._wiki.is_local(path)))

    def write(self, draft: Draft) -> None:
        if self._new:
            name = f"{IMPORTS}/{self._format}-{secrets.token_hex(4)}.txt"
            draft.write(name, "".join(f"{line}\n" for line in self._new))

    def _line(self, origin: str, local: bool) -> str:
        """A page that does not sync is not forgotten on the machines that never had it."""
        return digest(fold(origin)) + (f" {self._wiki.machine}" if local else "")
