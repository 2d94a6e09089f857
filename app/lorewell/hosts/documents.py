"""A host's settings file as data that can be changed in place, be it JSON or TOML."""

import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from lorewell.hosts.jsonc import JsonDocument, Keys


class TomlDocument:
    def __init__(self, text: str) -> None:
        self.text = text
        self.data = tomllib.loads(text)

    def put(self, keys: Keys, value: Any) -> None:
        try:
            self._put(keys, value)
        except ValueError:
            if not isinstance(value, dict):
                raise
            # Among dotted keys, a table with a heading would take in the keys below it.
            self._put(keys, _inline(value))

    def _put(self, keys: Keys, value: Any) -> None:
        document, parent = self._open(keys)
        if isinstance(parent, InlineTable) and isinstance(value, dict):
            value = _inline(value)
        if isinstance(parent, list) and keys[-1] == len(parent):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        self._save(document)

    def remove(self, keys: Keys) -> None:
        document, parent = self._open(keys)
        comments = _closing_comments(parent[keys[-1]])
        del parent[keys[-1]]
        before = self.text
        self._save(document)
        # tomlkit counts the comments above the next table as part of the one removed.
        if comments and self.text.count(comments) < before.count(comments):
            following = before[before.rfind(comments) + len(comments) :]
            kept = self.text.removesuffix(following) if self.text.endswith(following) else self.text
            self.text = kept + comments + self.text[len(kept) :]

    def _open(self, keys: Keys) -> tuple[tomlkit.TOMLDocument, Any]:
        document = tomlkit.parse(self.text if self.text[-1:] in "\n" else self.text + "\n")
        parent: Any = document
        for key in keys[:-1]:
            parent = parent[key]
        return document, parent

    def _save(self, document: tomlkit.TOMLDocument) -> None:
        data = tomllib.loads(text := tomlkit.dumps(document))
        if _filled(data) != _filled(document.unwrap()):
            raise ValueError("its tables are laid out in a way that cannot be edited safely")
        self.text = text
        self.data = data


Document = JsonDocument | TomlDocument


def parse(name: str, text: str) -> Document:
    return TomlDocument(text) if name.endswith(".toml") else JsonDocument(text)


def value_at(data: Any, keys: Keys) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        if isinstance(data, list) and isinstance(key, int):
            data = data[key] if key < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def put(document: Document, keys: Keys, value: Any) -> None:
    """Set a value, making its parents and touching no more than what differs."""
    present = value_at(document.data, keys)
    if present == value:
        return
    parent = value_at(document.data, keys[:-1])
    if isinstance(present, dict) and isinstance(value, dict):
        for key in value:
            put(document, (*keys, key), value[key])
        for key in present.keys() - value.keys():
            document.remove((*keys, key))
    elif parent is None:
        put(document, keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value})
    elif isinstance(parent, list if isinstance(keys[-1], int) else dict):
        document.put(keys, value)
    else:
        kind = "a list" if isinstance(keys[-1], int) else "a table of keys"
        raise ValueError(f"`{'.'.join(map(str, keys[:-1]))}` should be {kind}")


def append(document: Document, keys: Keys, value: Any) -> None:
    present = value_at(document.data, keys)
    put(document, (*keys, len(present) if isinstance(present, list) else 0), value)


def remove(document: Document, keys: Keys, original: dict[str, Any]) -> None:
    """Remove a value, with the parents that hold nothing else and were not in `original`."""
    while (
        len(keys) > 1
        and len(value_at(document.data, keys[:-1])) == 1
        and value_at(original, keys[:-1]) is None
    ):
        keys = keys[:-1]
    document.remove(keys)


def _inline(values: dict[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update({k: _inline(v) if isinstance(v, dict) else v for k, v in values.items()})
    return table


def _closing_comments(item: Any) -> str:
    lines = item.as_string().splitlines(keepends=True) if hasattr(item, "as_string") else []
    count = len(lines)
    while count and lines[count - 1].lstrip()[:1] in ("", "#"):
        count -= 1
    return "".join(lines[count:]).lstrip("\n")


def _filled(data: Any) -> Any:
    """The value without its empty tables and lists, which TOML may leave unwritten."""
    if not isinstance(data, dict):
        return data
    inner = {key: _filled(value) for key, value in data.items()}
    return {key: value for key, value in inner.items() if value not in ({}, [])}
