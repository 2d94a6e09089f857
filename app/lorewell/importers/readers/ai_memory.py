"""Reads ai-memory: `wiki/<workspace>/<project>/`, with each folder's name in its `_meta.md`."""

import re
from functools import partial

from lorewell.importers.notes import Note, each_note, read_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip
from lorewell.importers.sources import Source, WrongFormat
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.wiki.paths import parent, stem

_TYPES = {"session summary": "session", "runbook": "procedure", "concept": "fact"}
# Before 2.0, only its folder gave a page's type.
_FOLDERS = ("sessions", "_rules", "gotchas", "decisions", "procedures", "concepts", "runbooks")
_LEDGER = re.compile(r"log(-\d{4}-\d\d)?\.md")
_LEFT: dict[str, str] = table_beside(__file__)


def read(source: Source) -> Found:
    names = source.find(r"[^/]+\.md")
    metas = dict[str, Note]()
    for name in names:
        if stem(name) in ("_meta", "index"):
            with source.left.guard(name):
                note = read_note(source, name)
                if stem(name) == "_meta" or "okf_version" in note.header:
                    metas.setdefault(parent(name), note)
    projects = {f: m for f, m in metas.items() if m.header.keys() & {"project", "okf_version"}}
    if not projects:
        raise WrongFormat("no _meta.md in it names a project")
    for folder, meta in projects.items():
        workspace = str(metas.get(parent(folder), meta).header.get("workspace", "default"))
        name = meta.take("project")
        prefix = f"{folder}/".lstrip("/")
        home = Home(name, "", meta.take("repo_path"), "" if workspace == "default" else workspace)
        # An exported bundle may not name its project.
        filed = GLOBAL if name == "_global" else home if name else None
        convert = partial(_record, prefix, workspace, name or source.file(folder).name, filed)
        yield from each_note(source, (n for n in names if n.startswith(prefix)), convert)


def _record(
    prefix: str, workspace: str, project: str, home: Home | None, note: Note
) -> Record | Skip:
    inside = note.path.removeprefix(prefix)
    path = f"{project}/{inside}"
    if "okf_version" in note.header:
        return Skip(path, "it only lists the other files")
    if _LEDGER.fullmatch(inside) and not note.header:
        return Skip(path, "it is a ledger of events")
    for pattern, reason in _LEFT.items():
        if re.fullmatch(pattern, inside):
            return Skip(path, reason)
    written = note.take("type").lower()
    kind = note.take("kind").lower()
    if not written and (top := inside.partition("/")[0]) in _FOLDERS:
        written = top.lstrip("_").removesuffix("s")
    made = note.table("generated")
    tags = note.items("tags")
    tier = note.take("tier").lower()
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
