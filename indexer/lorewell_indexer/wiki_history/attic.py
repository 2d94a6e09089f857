"""Stores the history of files that stay out of git: old versions, and each change's note."""

import json
import os
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path

from lorewell_indexer.wiki.page import revision_of
from lorewell_indexer.wiki.paths import slug, stem
from lorewell_indexer.wiki_history.note import Note

_LOCAL_SUMMARY = "Change pages that stay on their machine"


class Attic:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, data: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / revision_of(data)).write_bytes(data)

    def version(self, revision: str) -> bytes | None:
        file = self.folder / revision
        return file.read_bytes() if revision.isalnum() and file.is_file() else None

    def revisions(self) -> list[str]:
        return [file.name for file in self.folder.glob("*") if not file.suffix]

    def drop(self, revision: str) -> None:
        (self.folder / revision).unlink(missing_ok=True)

    def save(self, note: Note) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (draft := self.folder / f"{note.id}.new").write_text(json.dumps(asdict(note)))
        draft.replace(self.folder / f"{note.id}.json")

    def change_ids(self) -> set[str]:
        return {file.stem for file in self.folder.glob("*.json")}

    def note(self, change_id: str) -> Note | None:
        file = self.folder / f"{change_id}.json"
        if not change_id.isalnum() or not os.path.isfile(file):
            return None
        try:
            return Note(**json.loads(file.read_text()))
        except ValueError:  # Cut short by a crash. Git's own note stands in.
            return None


def public_note(note: Note, shared: Collection[str]) -> Note:
    """The note for git, which names the `shared` files at most and says nothing of local ones."""
    moves = {old: new for old, new in note.moves.items() if not {old, new} & note.local.keys()}
    words = set(slug(note.summary).split("-"))
    names_local = any(words >= set(slug(stem(path)).split("-")) for path in note.local)
    if moves and not names_local:  # A folder was moved, with some local files in it.
        return replace(note, moves=moves)
    summary = f"Change {named(shared)}" if shared else _LOCAL_SUMMARY
    return replace(note, summary=summary, reason="", moves=moves)


def named(paths: Collection[str]) -> str:
    return next(iter(paths)) if len(paths) == 1 else f"{len(paths)} files"
