"""Reads the knowledge graph of the reference MCP memory server, as a page for each entity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lorewell.hosts.files import shown
from lorewell.importers.homes import home_of_file
from lorewell.importers.records import GLOBAL, Found, Record, moment
from lorewell.importers.sources import Json, Source, WrongFormat
from lorewell.memory.core.page_types import TYPES
from lorewell.memory.pages.seals import digest
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.paths import fold, slug

_LINE = re.compile(rb'"type": ?"(entity|relation)"')
_WHOLE_GRAPH = re.compile(rb'\W*+(entities|relations)"')
_LIST = re.compile(rb"[^\w{]*?\[")
_NOT_IN_LABEL = str.maketrans("[]|\n", "()/ ")


@dataclass
class _Entity:
    name: str
    kind: str = ""
    observations: list[str] = field(default_factory=list)
    relations: list[tuple[str, str]] = field(default_factory=list)  # how, and to what
    others: Json = field(default_factory=dict)  # keys that the server's forks add


def is_graph(file: Path) -> bool:
    with file.open("rb") as stream:
        return bool(_LINE.search(stream.read(4096)))


def read(source: Source) -> Found:
    if not (names := source.find(r"[^/]*(memory|graph)[^/]*\.jsonl?", "")):
        raise WrongFormat("it has no memory.jsonl or memory.json")
    for name in names:
        graph: dict[str, _Entity] = {}
        with source.left.guard(name):
            for place, item in _items(source, name):
                with source.left.guard(place):
                    _take(graph, item)
        yield from _records(source, name, graph)
        if not graph:
            source.left.add(name, "it holds no entity")


def _items(source: Source, name: str) -> Iterator[tuple[str, Json]]:
    """The lines of the server's file, or the entries of a list or of what `read_graph` returned."""
    opening = source.data(name, 100)
    keys = ["entities", "relations"] if _WHOLE_GRAPH.match(opening) else []
    if not (keys or _LIST.match(opening)):
        yield from source.lines(name)
        return
    items = (item for key in keys or [""] for item in source.items(name, key))
    for number, item in enumerate(items, 1):
        yield f"{name}, entry {number}", item


def _take(graph: dict[str, _Entity], item: Json) -> None:
    def entity(name: str) -> _Entity:
        return graph.setdefault(fold(name.strip()), _Entity(name.strip()))

    if "relationType" in item:
        # The server lets a relation start at an entity that it does not hold.
        relation = item["relationType"].replace("_", " "), item["to"].strip()
        entity(item["from"]).relations.append(relation)
    elif item.keys() & {"entityType", "observations"}:
        said = item.pop("observations", None) or []
        kind = item.pop("entityType", None) or ""
        texts = [str(text).strip() for text in ([said] if isinstance(said, str) else said)]
        found = entity(item.pop("name"))
        found.kind = found.kind or str(kind)
        found.observations += texts
        found.others |= {key: value for key, value in item.items() if key != "type"}
    else:
        raise Invalid("it is neither an entity nor a relation")


def _records(source: Source, name: str, graph: dict[str, _Entity]) -> Found:
    def link(target: str) -> str:
        label = target.translate(_NOT_IN_LABEL)
        return f"[[{paths[fold(target)]}|{label}]]" if fold(target) in graph else label

    file = source.file(name)
    store = shown(file.with_suffix(""))  # The server renames memory.json to memory.jsonl.
    home = home_of_file(file) or GLOBAL
    made = moment(source.modified(name))
    paths = {key: f"{slug(key)}-{digest([store, key])}" for key in graph}
    for key, entity in graph.items():
        facts = ["- " + text.replace("\n", "\n  ") for text in dict.fromkeys(entity.observations)]
        ties = [f"- {how} {link(target)}" for how, target in dict.fromkeys(entity.relations)]
        body = "\n".join(facts + (["", "## Relations", "", *ties] if ties else [])).strip()
        is_type = entity.kind.lower() in TYPES
        fields: Json = {"type": entity.kind.lower() if is_type else "fact"}
        fields |= {"tags": [slug(entity.kind)] if entity.kind and not is_type else []}
        path = f"{paths[key]}.md"
        yield Record(
            f"{store}#{key}",
            entity.name,
            body,
            entity.others | fields,
            home,
            "",
            path,
            modified=made,
        )
