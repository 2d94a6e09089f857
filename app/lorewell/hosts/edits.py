"""The kinds of edit that Lorewell makes to a host's files. Each can be applied and reverted.

Applying twice changes nothing. Reverting is given the file as it was before the first install.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lorewell.hosts import documents
from lorewell.hosts.documents import Document, value_at
from lorewell.hosts.jsonc import Keys
from lorewell.hosts.launch import HOOK_PROGRAM

BEGIN = "<!-- lorewell:begin -->"
END = "<!-- lorewell:end -->"
_SEAL = re.compile(r"^.{0,5}Managed by Lorewell \((\w{12})\).*\n?", re.MULTILINE)


class NotOurs(Exception):
    """The file has our name, but someone else wrote or changed it."""


class Edit:
    def apply(self, name: str, text: str) -> str:
        raise NotImplementedError

    def revert(self, name: str, text: str, original: str) -> str:
        raise NotImplementedError


class DataEdit(Edit):
    """An edit to JSON or TOML."""

    def apply(self, name: str, text: str) -> str:
        self.add(document := documents.parse(name, text))
        return document.text

    def revert(self, name: str, text: str, original: str) -> str:
        document = documents.parse(name, text)
        untouched = document.text
        self.take_out(document, documents.parse(name, original).data)
        return text if document.text == untouched else document.text

    def add(self, document: Document) -> None:
        raise NotImplementedError

    def take_out(self, document: Document, original: dict[str, Any]) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Setting(DataEdit):
    keys: Keys
    value: Any

    def add(self, document: Document) -> None:
        documents.put(document, self.keys, self.value)

    def take_out(self, document: Document, original: dict[str, Any]) -> None:
        if not self.is_ours(value_at(document.data, self.keys)):
            return
        if (before := value_at(original, self.keys)) is None:
            documents.remove(document, self.keys, original)
        else:
            documents.put(document, self.keys, before)

    def is_ours(self, present: Any) -> bool:
        return bool(present == self.value)


class Server(Setting):
    """The edit that adds our MCP entry. Keys and variables that the user added to it stay."""

    def add(self, document: Document) -> None:
        present = value_at(document.data, self.keys)
        merged = (present if isinstance(present, dict) else {}) | self.value
        for key in ("env", "environment"):
            if isinstance(variables := value_at(present, (key,)), dict):
                theirs = {k: v for k, v in variables.items() if not k.startswith("LOREWELL_")}
                merged[key] = theirs | self.value.get(key, {})
        documents.put(document, self.keys, merged)

    def is_ours(self, present: Any) -> bool:
        return present is not None


class FormatVersion(Setting):
    """Adds a version key that the host demands, which stays while the file has anything else."""

    def add(self, document: Document) -> None:
        if value_at(document.data, self.keys) is None:
            super().add(document)

    def take_out(self, document: Document, original: dict[str, Any]) -> None:
        if len(document.data) == 1:
            super().take_out(document, original)


@dataclass(frozen=True)
class Member(DataEdit):
    """The edit that adds one value to a list."""

    keys: Keys
    value: Any

    def add(self, document: Document) -> None:
        if self.value not in self._members(document.data):
            documents.append(document, self.keys, self.value)

    def take_out(self, document: Document, original: dict[str, Any]) -> None:
        members = self._members(document.data)
        if self.value in members and self.value not in self._members(original):
            documents.remove(document, (*self.keys, members.index(self.value)), original)

    def _members(self, data: dict[str, Any]) -> list[Any]:
        return members if isinstance(members := value_at(data, self.keys), list) else []


@dataclass(frozen=True)
class Hook:
    keys: Keys  # of the list that it goes in
    handler: dict[str, Any]
    group: dict[str, Any] | None = None  # if the host wants handlers inside a group's `hooks`


@dataclass(frozen=True)
class Hooks(DataEdit):
    """The edit that adds our hooks.

    They are known by their command and updated where they stand, as Codex trusts by position.
    """

    root: str
    hooks: tuple[Hook, ...]

    def add(self, document: Document) -> None:
        kept = set()
        for hook in self.hooks:
            if (keys := self._place_of(hook, document)) is not None:
                documents.put(document, keys, hook.handler)
            else:
                entry = (
                    hook.handler if hook.group is None else hook.group | {"hooks": [hook.handler]}
                )
                documents.append(document, hook.keys, entry)
            kept.add(self._place_of(hook, document))
        self._remove(document, kept, {})

    def take_out(self, document: Document, original: dict[str, Any]) -> None:
        self._remove(document, set(), original)

    def handlers(self, data: dict[str, Any]) -> Iterator[tuple[Keys, str]]:
        """Yield the key path and the command of each of our hooks."""
        return _handlers(data.get(self.root), (self.root,))

    def _place_of(self, hook: Hook, document: Document) -> Keys | None:
        # Hosts with one list for all events name the event in the handler.
        label = next((key for key in ("event", "trigger") if key in hook.handler), "")
        matcher = (hook.group or {}).get("matcher")
        for keys, _ in self.handlers(document.data):
            same_event = value_at(document.data, (*keys, label)) == hook.handler.get(label)
            same_tools = not matcher or value_at(document.data, (*keys[:-2], "matcher")) == matcher
            if keys[: len(hook.keys)] == hook.keys and same_event and same_tools:
                return keys
        return None

    def _remove(self, document: Document, kept: set[Keys | None], original: dict[str, Any]) -> None:
        for keys, _ in reversed(list(self.handlers(document.data))):
            if keys in kept:
                continue
            in_group = len(keys) > 3 and keys[-2] == "hooks"
            alone = in_group and len(value_at(document.data, keys[:-1])) == 1
            documents.remove(document, keys[:-2] if alone else keys, original)


def _handlers(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, list):
        for number, item in enumerate(value):
            yield from _handlers(item, (*keys, number))
    elif isinstance(value, dict):
        command = value.get("command") or value_at(value, ("action", "command"))
        if isinstance(command, str) and re.search(rf"(?<![\w-]){HOOK_PROGRAM}'? ", command):
            yield keys, command
        else:
            for key, item in value.items():
                yield from _handlers(item, (*keys, key))


@dataclass(frozen=True)
class Block(Edit):
    """The edit that adds a marked block of lines to an instruction file."""

    body: str

    def apply(self, name: str, text: str) -> str:
        block = f"{BEGIN}\n{self.body.strip()}\n{END}\n"
        if span := _block_span(text):
            return text[: span[0]] + block + text[span[1] :]
        return text + ("" if not text else "\n" if text.endswith("\n") else "\n\n") + block

    def revert(self, name: str, text: str, original: str) -> str:
        return without_block(text)


def without_block(text: str) -> str:
    if (span := _block_span(text)) is None:
        return text
    before = text[: span[0]]
    return (before[:-1] if before.endswith("\n\n") else before) + text[span[1] :]


def _block_span(text: str) -> tuple[int, int] | None:
    marks = list(re.finditer(rf"^({BEGIN}|{END})[ \t\r]*$\n?", text, re.MULTILINE))
    if not marks:
        return None
    if [mark[1] for mark in marks] != [BEGIN, END]:
        raise ValueError(f"it should have one line {BEGIN} and, below it, one line {END}")
    return marks[0].start(), marks[1].end()


@dataclass(frozen=True)
class WholeFile(Edit):
    """The edit that writes a whole file, such as a skill or a plugin.

    Its last line holds a digest of the rest, so any edit makes it the user's.
    """

    content: str
    comment: str = "<!-- {} -->"

    def apply(self, name: str, text: str) -> str:
        if text and not _is_sealed(text):
            raise NotOurs
        seal = f"Managed by Lorewell ({_digest(self.content)}). Once edited, it is left alone."
        return f"{self.content}{self.comment.format(seal)}\n"

    def revert(self, name: str, text: str, original: str) -> str:
        if _is_sealed(text):
            return ""
        if _SEAL.search(text):
            raise NotOurs
        return text


def _is_sealed(text: str) -> bool:
    seal = _SEAL.search(text)
    return seal is not None and seal[1] == _digest(text[: seal.start()] + text[seal.end() :])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
