"""Reads any folder of Markdown, and Basic Memory, whose links may also use a `permalink`."""

import re

from lorewell.hosts.files import shown
from lorewell.importers.notes import Note, each_note
from lorewell.importers.records import Found, Record
from lorewell.importers.sources import Source, WrongFormat
from lorewell_indexer.wiki.fields import split_items
from lorewell_indexer.wiki.paths import stem

_ADDRESS = re.compile(r"(?<![(`<\w])memory://([\w/-]++)")


def read(source: Source) -> Found:
    def record(note: Note) -> Record:
        aliases = note.header.get("aliases") or []
        names = tuple(map(str, split_items(aliases) if isinstance(aliases, str) else aliases))
        # By its whole path, so that another folder's README is not taken for an update.
        key = shown(source.file(note.path))
        return Record(
            key, note.title, note.body, note.header, None, stem(note.path), note.path, names
        )

    if not (names := source.find(r"[^/]+\.md")):
        raise WrongFormat("it has no .md file")
    yield from each_note(source, names, record)


def read_basic_memory(source: Source) -> Found:
    found = list(each_note(source, source.find(r"[^/]+\.md"), _basic_record))
    if not any(isinstance(item, Record) and "permalink" in item.fields for item in found):
        raise WrongFormat("no note in it has a permalink, so use `import markdown`")
    yield from found


def _basic_record(note: Note) -> Record:
    permalink = str(note.header.get("permalink") or "")
    names = (permalink, permalink.partition("/")[2])
    body = _ADDRESS.sub(r"[[\1]]", note.body)
    return Record(permalink or note.path, note.title, body, note.header, None, "", note.path, names)
