"""Edits JSON, comments and trailing commas allowed, by splicing: all other text stays as it is."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Keys = tuple[str | int, ...]
_GAP = re.compile(r"(?>(?:\s++|//[^\n]*+|/\*.*?\*/)*)", re.DOTALL)
_SCALARS = json.JSONDecoder()
_MAX_DEPTH = 100


@dataclass
class _Node:
    start: int
    end: int = 0
    value: Any = None
    children: list["_Node"] = field(default_factory=list)
    key: str | int = 0
    lead: int = 0  # where its key starts, or itself in a list
    comma: int | None = None  # the one that follows it


class JsonDocument:
    """A JSON object with comments, edited in place. Bad text raises `ValueError` with its line."""

    def __init__(self, text: str) -> None:
        self._load(text if _gap(text, 0) < len(text) else _ended(text) + "{}\n")

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = self._root.value
        return data

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, whose parent must exist. An index just past the end of a list appends."""
        parent = self._find(keys[:-1])
        if (node := _child(parent, keys[-1])) is None:
            self._add(parent, keys[-1], value)
        else:
            written = self._written(value, self._indent_at(node.lead))
            self._splice((node.start, node.end, written))

    def remove(self, keys: Keys) -> None:
        parent = self._find(keys[:-1])
        node = self._find(keys)
        text = self.text
        start = len(text[: node.lead].rstrip())
        rest_of_line = text[node.end :].partition("\n")[0].strip(" \t\r,")
        if rest_of_line and "\n" in text[start : node.lead]:
            start = node.lead  # What follows must not join a comment on the line above.
        cuts = [(start, node.end, "")]
        comma = node.comma
        if comma is None and len(parent.children) > 1:
            comma = parent.children[-2].comma
        if comma is not None:
            cuts.append((comma, comma + 1, ""))
        self._splice(*cuts)
        parent = self._find(keys[:-1])
        if not self.text[parent.start + 1 : parent.end - 1].strip():
            self._splice((parent.start + 1, parent.end - 1, ""))

    def _add(self, parent: _Node, key: str | int, value: Any) -> None:
        text = self.text
        last = parent.children[-1] if parent.children else None
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        at = len(text[: parent.end - 1].rstrip())
        if last and "\n" not in text[parent.start : parent.end]:
            member = " " + label + json.dumps(value, ensure_ascii=False)
        else:
            outer = self._indent_at(parent.start)
            indent = self._indent_at(last.lead) if last else outer + self._step
            member = f"\n{indent}{label}{self._written(value, indent)}"
            if not last and "\n" not in text[at : parent.end]:
                member += f"\n{outer}"
        if last is None:
            self._splice((at, at, member))
        elif last.comma is not None:
            self._splice((at, at, member + ","))
        else:
            self._splice((last.end, at, "," + text[last.end : at] + member))

    @property
    def _step(self) -> str:
        members = self._root.children
        return (self._indent_at(members[0].lead) if members else "") or "  "

    def _indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", "\n" + indent)

    def _find(self, keys: Keys) -> _Node:
        node = self._root
        for key in keys:
            child = _child(node, key)
            assert child is not None
            node = child
        return node

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _load(self, text: str) -> None:
        root = _parse(text, _gap(text, 0), 0)
        if not isinstance(root.value, dict):
            raise json.JSONDecodeError("Expecting an object", text, root.start)
        if (end := _gap(text, root.end)) < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
        self.text = text
        self._root = root


def _child(parent: _Node, key: str | int) -> _Node | None:
    """The member with this key or index. Of a repeated key, the last counts."""
    return next((child for child in reversed(parent.children) if child.key == key), None)


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def _gap(text: str, at: int) -> int:
    match = _GAP.match(text, at)
    return match.end() if match else at


def _parse(text: str, start: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _SCALARS.raw_decode(text, start)
        return _Node(start, end, value)
    if depth > _MAX_DEPTH:
        raise json.JSONDecodeError("Nested too deeply", text, start)
    children: list[_Node] = []
    at = _gap(text, start + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        lead = at
        key, at = _key(text, at) if closer == "}" else (len(children), at)
        children.append(child := _parse(text, at, depth + 1))
        child.key = key
        child.lead = lead
        at = _gap(text, child.end)
        if text.startswith(",", at):
            child.comma = at
            at = _gap(text, at + 1)
    members = {child.key: child.value for child in children}
    return _Node(start, at + 1, members if closer == "}" else list(members.values()), children)


def _key(text: str, at: int) -> tuple[str | int, int]:
    """The key, and where its value starts."""
    if not text.startswith('"', at):
        raise json.JSONDecodeError("Expecting a key in double quotes", text, at)
    key, end = _SCALARS.raw_decode(text, at)
    if not text.startswith(":", colon := _gap(text, end)):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _gap(text, colon + 1)
