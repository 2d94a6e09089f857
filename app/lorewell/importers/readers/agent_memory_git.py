"""Reads agent-memory-git: `memories/YYYY/MM/<id>.md`, whose links use each memory's `name`."""

from lorewell.importers.notes import KINDS, Note, each_note
from lorewell.importers.records import GLOBAL, Found, Home, Record
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.wiki.paths import stem

_PROVENANCE: dict[str, str] = table_beside(__file__)


def read(source: Source) -> Found:
    if not (names := source.find(r"memories/\d{4}/\d\d/[^/]+\.md")):
        raise WrongFormat("it has no memories/YYYY/MM folder")
    yield from each_note(source, names, _record)


def _record(note: Note) -> Record:
    own_id = note.take("id") or stem(note.path)
    name = note.take("name")
    kind = note.take("type")
    made = note.table("source")
    home = Home("", made.get("git_remote", ""), made.get("git_root") or made.get("cwd", ""))
    fields = {
        "id": own_id,
        "type": KINDS.get(kind.lower(), kind),
        "supersedes": [f"[[{old}]]" for old in note.items("supersedes")],
        **{ours: made.pop(theirs, "") for theirs, ours in _PROVENANCE.items()},
        "source": made,
    }
    title = note.take("description") or name or note.title
    home = GLOBAL if note.take("scope").lower() == "global" else home
    fields |= note.header
    return Record(own_id, title, note.body, fields, home, name, note.path, (own_id, name))
