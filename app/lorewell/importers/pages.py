"""Turns a record into a page's text, and tells later whether either has changed."""

from collections.abc import Mapping

from lorewell.importers.records import Record, flat, moment
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import clean_fields, new_id
from lorewell.memory.pages.seals import REVISION, digest
from lorewell.memory.text.times import stamp_of
from lorewell.memory.validity import tiers
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import MAX_TITLE_CHARS

_OURS = ("title", "origin", REVISION, "captured")
_DATES = ("created", "updated")
_DEFAULTS = {"status": "active", "pinned": "false", "priority": "5"}
_SHORTEST_ID = 8
_MAX_KEYS = 200


def record_digest(record: Record) -> str:
    return digest([record.title, record.body, flat(record.fields)])


def title_of(memory: Memory, record: Record) -> str:
    title = " ".join(memory.redact(whole(record.title)[: 10 * MAX_TITLE_CHARS]).split())
    return title[:MAX_TITLE_CHARS] or "Untitled"


def page_text(memory: Memory, record: Record, origin: str, known_id: str) -> str:
    """Render a record as a page. A value that would be misread is kept under `source_KEY`."""
    given = flat(record.fields)
    body = memory.redact(whole(record.body))
    header: dict[str, Value | None] = {"id": "", "title": title_of(memory, record), "type": "note"}
    for number, (written, value) in enumerate(given.items()):
        key = "_".join(memory.redact(whole(written)).lower().split())[:80] or "key"
        value = whole(value) if isinstance(value, str) else [whole(item) for item in value]
        is_unfit = key in _OURS or (key == "id" and not _is_free_id(memory, value, known_id))
        names = [f"source_{key}"] if is_unfit else [key, f"source_{key}"]
        if cleaned := number < _MAX_KEYS and _cleaned(memory, names, value):
            header |= {k: v for k, v in cleaned.items() if v != _DEFAULTS.get(k)}
        else:
            body += "\n\n" + memory.redact(f"{key}: {value}")
    header["id"] = known_id or header["id"] or new_id(memory.now())
    for key in _DATES:
        header[key] = moment(header.get(key))
    if not (header["created"] or header.get("date")):
        header["created"] = header["updated"] or record.modified or stamp_of(memory.now())
    return new_page(header | _lease(memory, header) | {"origin": origin}, body)


def whole(text: str) -> str:
    """Replace lone surrogates, which JSON can hold and no UTF-8 file can."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _cleaned(memory: Memory, names: list[str], value: Value) -> dict[str, Value | None]:
    for name in names:
        try:
            return clean_fields(memory, {name: value})
        except Invalid:
            continue
    return {}


def _is_free_id(memory: Memory, value: Value, known_id: str) -> bool:
    if known_id or not isinstance(value, str):
        return value == known_id
    return len(value) >= _SHORTEST_ID and not memory.lookup.having(["id"], value)


def _lease(memory: Memory, header: Mapping[str, Value | None]) -> dict[str, Value]:
    """Start the life of a short-lived page with no set end, or it would arrive expired."""
    tier = header.get("tier") or header.get("type")
    if tier not in ("short", "mid", "session") or header.get("expires"):
        return {}
    life = tiers.life_of(str(tier), memory.config.lifetime)
    return {} if life == tiers.NEVER else {"kept_until": stamp_of(memory.now() + life)}
