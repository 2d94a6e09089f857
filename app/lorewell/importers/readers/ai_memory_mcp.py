"""Reads the JSON that ai-memory-mcp's `export` prints."""

from collections import defaultdict
from functools import partial

from lorewell.importers.notes import first_line
from lorewell.importers.records import GLOBAL, Found, Home, Record, moment
from lorewell.importers.sources import Json, Source, WrongFormat

_RELATIONS = ("supersedes", "contradicts", "derived_from")


def read(source: Source) -> Found:
    if not (names := source.find(r"[^/]+\.json", ".json")):
        raise WrongFormat("it has no JSON file")
    for name in names:
        yield from source.left.each_of(name, source.items(name), partial(_export, source, name))


def _export(source: Source, name: str, export: Json) -> Found:
    def note(link: Json) -> None:
        key = link["relation"] if link["relation"] in _RELATIONS else "related"
        links[link["source_id"]][key].append(f"[[{link['target_id']}]]")

    memories = export["memories"]
    links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    list(source.left.each(f"{name}, links", export.get("links") or (), note))
    yield from source.left.each(name, memories, lambda memory: _record(memory, links[memory["id"]]))
    source.left.add_other_lists(name, export, "memories", "links", "excludes")


def _record(memory: Json, links: dict[str, list[str]]) -> Record:
    title = memory.pop("title")
    body = memory.pop("content")
    space = memory.pop("namespace")
    metadata = memory.get("metadata") or {}
    fields = {
        "created": memory.pop("created_at", ""),
        "updated": memory.pop("updated_at", ""),
        "expires": moment(memory.pop("expires_at", "")),
        "basis": "human" if memory.get("source") == "user" else "",
        "agent": metadata.pop("agent_id", ""),
    }
    home = GLOBAL if space.lower() == "global" else Home(space)
    key = str(memory["id"])
    return Record(
        key, title or first_line(body), body, memory | fields | links, home, "", f"{key}.md", (key,)
    )
