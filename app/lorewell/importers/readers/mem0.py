"""Reads mem0: `get_all` results, OpenMemory's export, the plugin's Markdown, and `history.db`."""

import re
from functools import partial

from lorewell.importers.notes import first_line, parse_note
from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.core.page_types import TYPES
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import split_items

_LISTS = ("results", "memories", "data")
_TYPES = {
    "user_preference": "preference",
    "anti_pattern": "gotcha",
    "convention": "rule",
    "task_learning": "learning",
}
_BOOKKEEPING = ("hash", "score", "structured_attributes", "category_ids", "archived_at")
_BLOCK = re.compile(r"^(?=---\nid:)", re.MULTILINE)
_EXPORT_NAME = re.compile(r"mem0-export-(.+)-\d{4}-\d\d-\d\d\.md")


def read(source: Source) -> Found:
    exports = source.find(r"(?!config\.)[^/]+\.jsonl?")
    texts = source.find(r"mem0-export[^/]*\.md", ".md")
    databases = source.find(r"history\.db", ".db")
    if not (exports or texts or databases):
        raise WrongFormat("it has no JSON file, mem0-export file or history.db")
    for name in exports:
        yield from source.left.each_of(name, source.items(name), partial(_entry, source, name))
    for name in texts:
        with source.left.guard(name):
            named = _EXPORT_NAME.fullmatch(source.file(name).name)
            blocks = filter(str.strip, _BLOCK.split(source.text(name)))
            yield from source.left.each(name, blocks, partial(_block, named[1] if named else ""))
    for name in databases:
        with source.left.guard(name):
            yield from source.left.each(name, _history(source, name), _record)


def _entry(source: Source, name: str, item: Json) -> Found:
    """Read a memory, or an answer of the API or the command line that holds a list of them."""
    key = next((key for key in _LISTS if isinstance(item.get(key), list | dict)), None)
    if key is None or "memory" in item:
        yield _record(item)
        return
    if isinstance(item[key], dict):
        yield from _entry(source, name, item[key])
        return
    # OpenMemory lists its categories and apps apart.
    tables = ("categories", "apps")
    names = {row["id"]: row["name"] for table in tables for row in item.get(table) or ()}
    yield from source.left.each(name, item[key], lambda memory: _record(_with_names(memory, names)))
    source.left.add_other_lists(name, item, key, *tables, "memory_categories")
    if item.get("next"):
        source.left.add(
            f"the pages after {name}", "it is one page of a list; import the others too"
        )


def _with_names(memory: Json, names: dict[str, str]) -> Json:
    if "category_ids" not in memory:
        return memory
    categories = [names[key] for key in memory["category_ids"] if key in names]
    return memory | {
        "categories": categories,
        "agent_id": names.get(memory.pop("app_id", "")),
        "app_id": None,
    }


def _block(project: str, text: str) -> Record | Skip:
    note = parse_note("memory.md", text)
    own = {"id": note.header.pop("id"), "app_id": project, "memory": note.body}
    own |= {key: note.take(key) for key in ("created_at", "categories")}
    return _record(own | {"metadata": note.header})


def _history(source: Source, name: str) -> list[Json]:
    """Read each memory's last state from `history.db`, which does not say whose it is."""
    memories: dict[str, Json] = {}
    with source.database(name) as database:
        if not database.execute("PRAGMA table_info(history)").fetchall():
            raise Invalid("it has no table named history")
        for row in database.execute("SELECT * FROM history ORDER BY rowid"):
            first = {"id": row["memory_id"], "created_at": row["created_at"]}
            memory = memories.setdefault(row["memory_id"], first)
            memory["memory"] = row["new_memory"] or row["old_memory"]
            memory["updated_at"] = row["updated_at"]
            memory["state"] = "deleted" if row["is_deleted"] else ""
    return list(memories.values())


def _record(memory: Json) -> Record | Skip:
    body = (
        memory.pop("content" if "state" in memory and "content" in memory else "memory")
    ).strip()
    key = memory["id"]
    state = memory.pop("state", "")
    if state == "deleted":
        return Skip(key, "it was deleted in mem0")
    if not body:
        return Skip(key, "it is empty")
    metadata = memory.pop("metadata", None) or {}
    kind = str(metadata.get("type") or "").lower()
    tags = memory.pop("categories", None) or []
    kind = _TYPES.get(kind, kind)
    if kind in TYPES:
        del metadata["type"]
    project = (
        memory.pop("app_id", "") or metadata.pop("project", "") or metadata.pop("project_id", "")
    )
    fields = {
        "type": kind if kind in TYPES else "fact",
        "tags": split_items(tags) if isinstance(tags, str) else tags,
        "files": metadata.pop("files", None),
        "created": moment(memory.pop("created_at", "")),
        "updated": moment(memory.pop("updated_at", "")),
        "expires": moment(memory.pop("expiration_date", "")),
        "agent": memory.pop("agent_id", ""),
        "session": memory.pop("run_id", ""),
        "metadata": metadata,
    }
    others = {name: value for name, value in memory.items() if name not in _BOOKKEEPING}
    home = Home(str(project)) if project else GLOBAL
    is_retired = state in ("archived", "paused")
    return Record(key, first_line(body), body, others | fields, home, archived=is_retired)
