"""ai-memory-mcp: the JSON that its `export` prints."""

from collections import defaultdict
from typing import Any

from lorewell.importers.notes import first_line
from lorewell.importers.records import GLOBAL, Found, Home, Record, moment
from lorewell.importers.sources import Source, WrongFormat

_RELATIONS = ("supersedes", "contradicts", "derived_from")


def read(source: Source) -> Found:
    count = 0
    for name in source.find(r"[^/]+\.json", ".json"):
        links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for link in source.items(name, "links"):
            key = link["relation"] if link["relation"] in _RELATIONS else "related"
            links[link["source_id"]][key].append(f"[[{link['target_id']}]]")
        for memory in source.items(name, "memories"):
            count += 1
            yield _record(memory, links[memory["id"]])
    if not count:
        raise WrongFormat("it has no JSON file with a list of memories")


def _record(memory: dict[str, Any], links: dict[str, list[str]]) -> Record:
    title, body, space = memory.pop("title"), memory.pop("content"), memory.pop("namespace")
    metadata = memory.get("metadata") or {}
    fields = {
        "created": memory.pop("created_at", ""),
        "updated": memory.pop("updated_at", ""),
        "expires": moment(memory.pop("expires_at", "")),
        "basis": "human" if memory.get("source") == "user" else "",
        "agent": metadata.pop("agent_id", ""),
    }
    home, key = GLOBAL if space.lower() == "global" else Home(space), str(memory["id"])
    return Record(
        key, title or first_line(body), body, memory | fields | links, home, "", f"{key}.md", (key,)
    )
