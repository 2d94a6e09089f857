"""Reads Kiki's exported entries, and the files of its older store."""

import re

from lorewell.importers.notes import KINDS, Note, each_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Source, WrongFormat
from lorewell_indexer.wiki.paths import stem

_WORKSPACE = re.compile(r"(?:^|/)wd_([^/]+)_[0-9a-f]{12}(?:/|$)")
_PERSONA = re.compile(r"/personas/([^/]+)/(?:entries|inbox)/")


def read(source: Source) -> Found:
    names = source.find(r"[^/]+\.md")
    found = list(each_note(source, names, lambda note: _record(note, f"{source.root}/{note.path}")))
    if not any(isinstance(item, Record) for item in found):
        raise WrongFormat("no file in it is a Kiki entry")
    yield from found


def _record(note: Note, file: str) -> Record | Skip:
    is_entry = str(note.header.get("id")).startswith("m_") and "status" in note.header
    if not (note.take("format").startswith("kiki-memory") or is_entry):
        return Skip(note.path, "it is not a Kiki entry")
    scope, basis, validity, made = map(note.table, ("scope", "basis", "validity", "source"))
    own_id = note.take("id")
    kind = note.take("type")
    status = note.take("status").lower()
    if status == "pending":
        return Skip(note.path, "it was never approved")
    workspace = _WORKSPACE.search(scope.get("workspaceId", "") if scope else file)
    home = Home(workspace[1]) if workspace else GLOBAL if scope.get("kind") != "workspace" else None
    note.table("origin")  # It repeats the id and the revision.
    fields = {
        "id": "" if own_id == "new" else own_id,
        "type": KINDS.get(kind.lower(), kind),
        "status": "" if status == "archived" else status,
        "created": moment(day[1]) if (day := re.match(r"m_(\d{8})_", own_id)) else "",
        "basis": basis.get("kind"),
        "basis_note": basis.get("note"),
        "refs": basis.get("refs"),
        "check": validity.get("check"),
        "check_until": validity.get("until"),
        "source_persona": scope.get("personaId") or next(iter(_PERSONA.findall(file)), ""),
        "session": made.pop("session", ""),
        "source": made | {"revision": note.take("revision")},
        **{key: [f"[[{i}]]" for i in note.items(key)] for key in ("supersedes", "superseded_by")},
    }
    key = str(fields["id"] or stem(note.path))
    fields |= note.header
    archived = status == "archived"
    return Record(key, note.title, note.body, fields, home, "", note.path, (key,), archived)
