"""Obsidian's `.canvas` files: JSON that places cards of Markdown, and other files, on a board."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.links import Link, body_links

# Every string is matched, so that nothing within one is taken for a key.
_STRING = r'"((?>(?:[^"\\]++|\\.)*))"'
_PAIR = re.compile(rf"{_STRING}(?:\s*+:\s*+{_STRING})?")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.S)


def canvas_body(text: str) -> str:
    """What a canvas says, as Markdown, from top to bottom."""
    canvas = read_canvas(text)
    nodes = sorted(_items(canvas, "nodes"), key=lambda n: (_number(n, "y"), _number(n, "x")))
    labels = (f"→ {label}" for edge in _items(canvas, "edges") if (label := _text(edge, "label")))
    body = "\n\n".join(filter(None, (*map(_card, nodes), *labels)))
    return body.encode(errors="replace").decode()  # JSON can spell half a character.


def read_canvas(text: str) -> dict[str, Any]:
    try:
        canvas = json.loads(text.removeprefix("\ufeff").strip() or "{}")
    except json.JSONDecodeError as error:
        raise Invalid(f"it is not a canvas: {error.msg} at line {error.lineno}") from None
    except (ValueError, RecursionError):
        canvas = None
    if not isinstance(canvas, dict):
        raise Invalid("it is not a canvas, which is a JSON object")
    return canvas


def canvas_links(text: str) -> Iterator[Link]:
    """A canvas's file nodes and the links on its cards, with their positions in the JSON."""
    read_canvas(text)
    for pair in _PAIR.finditer(text):
        if pair[2] and pair[1] in ("file", "background"):
            yield Link(json.loads(f'"{pair[2]}"'), *pair.span(2), True, is_path=True)
        elif pair[2] and pair[1] == "text" and (links := body_links(json.loads(f'"{pair[2]}"'))):
            places = [*(c.start() for c in _CHARACTER.finditer(text, *pair.span(2))), pair.end(2)]
            for link in links:
                yield replace(link, start=places[link.start], end=places[link.end])


def _card(node: dict[str, Any]) -> str:
    if file := _text(node, "file"):
        return f"[[{file.removesuffix('.md')}{_text(node, 'subpath')}]]"
    if label := _text(node, "label"):
        return f"## {label}"
    return _text(node, "text") or _text(node, "url")


def _items(canvas: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = canvas.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(item: dict[str, Any], key: str) -> str:
    return value if isinstance(value := item.get(key), str) else ""


def _number(item: dict[str, Any], key: str) -> float:
    return value if isinstance(value := item.get(key), int | float) else 0
