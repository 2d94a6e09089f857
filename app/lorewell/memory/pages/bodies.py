"""Takes out of a given body what belongs in the header, or what another argument has said."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import PROVENANCE
from lorewell_indexer.wiki.fields import LIST_KEYS, Fields, Value
from lorewell_indexer.wiki.header import BrokenHeader, read_header
from lorewell_indexer.wiki.paths import fold

_OPENING_HEADING = re.compile(r"\s*+#{1,6}[ \t]++([^\r\n]*+)(?>(?:[ \t]*+\r?\n)*)")


@dataclass
class Content:
    """What a caller gave for a page. The remarks tell them of anything that was not used."""

    body: str
    fields: dict[str, Value | None]
    remarks: list[str] = field(default_factory=list)


def without_header(
    memory: Memory, body: str, fields: Mapping[str, Value | None], existing: Fields
) -> Content:
    """Move a header at the top of the body into the fields. Those given outright prevail."""
    content = Content(body, dict(fields))
    try:
        header = read_header(body)
    except BrokenHeader as error:
        content.remarks.append(f"The top of the body was kept as text, as {error}.")
        return content
    if not header.present:
        return content
    content.body = body[header.body_start :].lstrip("\r\n")
    stamped = ("id", *PROVENANCE) if memory.caller.kind == "agent" else ("id", "updated")
    own = header.fields()
    given = Fields({k.lower(): v for k, v in fields.items() if v})
    unused = []
    for key, value in own.items():
        if not value or (value == existing.get(key) and key not in given):
            continue
        if key in given and key in LIST_KEYS:
            content.fields[key] = [*given.each(key), *own.each(key)]
        elif key in stamped or (key in given and given.word(key) != own.word(key)):
            unused.append(key)
        elif key not in given:
            content.fields[key] = value
    if unused:
        content.remarks.append(f"Not taken from the body's own header: {', '.join(unused)}.")
    return content


def opening_heading(body: str) -> str:
    found = _OPENING_HEADING.match(body)
    return found[1].strip() if found else ""


def without_heading(body: str, heading: str) -> str:
    """Drop a first line that only repeats the page's title, or the section's heading."""
    found = _OPENING_HEADING.match(body)
    is_repeat = found and fold(found[1].strip()) == fold(heading.strip().lstrip("#").strip())
    return body[found.end() :] if found and is_repeat else body
