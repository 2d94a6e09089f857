"""Lays a conversation out as session pages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lorewell.importers.records import GLOBAL, Found, Home, Record, Skip, moment

_PART_CHARS = 200_000


def conversation(
    key: str,
    title: str,
    turns: Iterable[tuple[str, str]],
    fields: dict[str, Any],
    home: Home = GLOBAL,
) -> Found:
    """A conversation as session pages. `turns` are speakers with what they said."""
    blocks = [f"**{who}:**\n\n{quoted(text.strip())}" for who, text in turns if text.strip()]
    yield from session_pages(key, title, blocks, fields, home)


def session_pages(
    key: str, title: str, blocks: list[str], fields: dict[str, Any], home: Home
) -> Found:
    """Make session pages of blocks.

    They get the long tier, so that upkeep does not archive them at once.
    """
    if not blocks:
        yield Skip(title or key, "it has no messages")
    day = moment(fields.get("created"))[:10]
    for number, body in enumerate(_parts(blocks), 1):
        name = title or "Conversation"
        part_key = key
        if number > 1:
            name = f"{name} (part {number})"
            part_key = f"{key}#{number}"
        header = {"type": "session", "tier": "long", **fields}
        yield Record(part_key, name, body, header, home, f"{day} {name}")


def _parts(blocks: list[str]) -> Iterator[str]:
    """Pack blocks into pages. None is cut, since half of a secret would not be recognised."""
    part: list[str] = []
    size = 0
    for block in blocks:
        if part and size + len(block) > _PART_CHARS:
            yield "\n\n".join(part)
            part = []
            size = 0
        part.append(block)
        size += len(block)
    if part:
        yield "\n\n".join(part)


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any within it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(text: str) -> str:
    """Quote a message, so that no heading or open fence of it reaches the rest of the page."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
