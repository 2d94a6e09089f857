"""Remembers which files were wired for which hosts, and keeps their backups."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lorewell.client import locations
from lorewell.hosts import files
from lorewell_indexer.errors import Invalid


@dataclass
class Entry:
    uses: list[str] = field(default_factory=list)  # each is HOST:PART
    original: str = ""  # the backup from before the first install; nothing if we made the file


class Ledger:
    def __init__(self) -> None:
        self.home = Path(locations.home())
        self.file = self.home / "installed.json"
        self.backups = self.home / "backups"
        try:
            stored = json.loads(files.read(self.file) or '{"files": {}, "folders": []}')
            self.entries = {Path(file): Entry(**entry) for file, entry in stored["files"].items()}
            self.folders = {Path(folder) for folder in stored["folders"]}  # those that we made
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Invalid(f"{self.file} is damaged. Delete it and try again.") from None

    def original(self, file: Path) -> bytes | None:
        entry = self.entries.get(file)
        return files.read(self.backups / entry.original) if entry and entry.original else None

    def back_up(self, file: Path, data: bytes) -> str:
        """Keep a copy of a settings file. It can hold keys, so only the owner may read it."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}-{file.name}"
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.replace(self.backups / name, data, 0o600)
        return name

    def save(self) -> None:
        stored = {
            "files": {str(file): asdict(e) for file, e in sorted(self.entries.items()) if e.uses},
            "folders": sorted(str(folder) for folder in self.folders if folder.is_dir()),
        }
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.replace(self.file, json.dumps(stored, indent=2).encode(), 0o600)
