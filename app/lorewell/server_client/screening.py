"""Cuts a host's event down to what the server needs, and redacts that, before it leaves."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lorewell.hosts.dialects import Dialect, read_event
from lorewell.hosts.events import Event
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.redaction import printable
from lorewell_indexer.wiki.private import without_private

_END_CHARS = 24_000
# A secret that a cut has halved would not be recognised, so this much beside the cut goes too.
_MARGIN_CHARS = 4000
_MAX_KEYS = 60


def screened(memory: Memory, dialect: Dialect, payload: bytes, name: str) -> dict[str, Any]:
    """Drop the fields that do not affect the event, such as file contents, and redact the rest."""
    fields: dict[str, Any] = json.loads(payload.decode("utf-8-sig", "replace"))

    def reading() -> Event:
        event = read_event(dialect, json.dumps(fields).encode(), name)
        is_file_tool = event.tool and not event.tool.command
        return (
            replace(event, tool=replace(event.tool, output=""))
            if event.tool and is_file_tool
            else event
        )

    whole = reading()
    tables = [fields]
    for table in tables:
        for key in sorted(table, key=lambda key: -len(str(table[key])))[:_MAX_KEYS]:
            value = table.pop(key)
            if reading() != whole:
                table[key] = value
                tables += [value] if isinstance(value, dict) else []
    cleaned: dict[str, Any] = _mapped(lambda text: redacted_ends(memory, text), fields)
    return cleaned


def redacted(memory: Memory, value: Any) -> Any:
    """A JSON value with no secret in any of its texts."""
    return _mapped(memory.redact, value)


def redacted_ends(memory: Memory, text: str) -> str:
    text = without_private(printable(text))  # Before a cut can part a section from its tags.
    if len(text) <= 2 * _END_CHARS:
        return memory.redact(text)
    head = memory.redact(text[:_END_CHARS])
    tail = memory.redact(text[-_END_CHARS:])
    return f"{head[:-_MARGIN_CHARS]}\n{tail[_MARGIN_CHARS:]}"


def _mapped(change: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(change, item) for item in value]
    return change(value) if isinstance(value, str) else value
