"""ai-memory: `wiki/<workspace>/<project>/`, with each folder's name in its `_meta.md`."""

import re
from functools import partial

from lorewell.importers.notes import Note, each_note, needed_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.wiki.paths import parent, stem

_TYPES = {"session summary": "session", "runbook": "procedure", "concept": "fact"}
_LEFT: dict[str, str] = table_beside(__file__)


def read(source: Source) -> Found:
    names = source.find(r"[^/]+\.md")
    metas = {parent(n): needed_note(source, n) for n in names if stem(n) == "_meta"}
    projects = {folder: meta for folder, meta in metas.items() if "project" in meta.header}
    if not projects:
        raise WrongFormat("no _meta.md in it names a project")
    for folder, meta in projects.items():
        workspace = metas.get(parent(folder), meta).header.get("workspace", "default")
        name = meta.header["project"]
        home = Home(name, "", meta.take("repo_path"), "" if workspace == "default" else workspace)
        prefix = f"{folder}/".lstrip("/")
        convert = partial(_record, prefix, workspace, GLOBAL if name == "_global" else home)
        yield from each_note(source, (n for n in names if n.startswith(prefix)), convert)


def _record(prefix: str, workspace: str, home: Home, note: Note) -> Record | Skip:
    inside = note.path.removeprefix(prefix)
    path = f"{home.project or '_global'}/{inside}"
    for pattern, reason in _LEFT.items():
        if re.fullmatch(pattern, inside):
            return Skip(path, reason)
    written, kind = note.take("type").lower(), note.take("kind").lower()
    made, tags, tier = note.table("generated"), note.items("tags"), note.take("tier").lower()
    files = [
        file if isinstance(file, dict) else {"path": file} for file in note.items("source_files")
    ]
    description, summary, stale = map(note.take, ("description", "summary", "stale_after"))
    fields = {
        "type": _TYPES.get(kind or written, kind or written),
        "description": description or summary,
        "summary": summary if description not in ("", summary) else "",
        "tags": tags,
        "files": [file["path"] for file in files],
        "confirmed": files[0].get("commit", "")[:12] if files else "",
        "status": "superseded" if "superseded" in tags else note.take("status"),
        "tier": {"working": "mid", "semantic": "long", "procedural": "long"}.get(tier),
        "source_tier": tier,
        "expires": (expires := note.take("expires_at")),
        "check_until": "" if expires else stale,
        "created": made.pop("at", ""),
        "session": note.take("session_id"),
        "generated": made,
    }
    key = f"{workspace}/{path}"
    return Record(key, note.title, note.body, fields | note.header, home, stem(inside), path)
