"""Edits a page's header or body, leaving every other byte as it was."""

import re
from collections.abc import Mapping

import yaml

from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.fields import LIST_KEYS, Value
from lorewell_indexer.wiki.header import BrokenHeader, Header, Node, no_header, read_header
from lorewell_indexer.wiki.markdown.finding import headings
from lorewell_indexer.wiki.page import plain_lines

# These stay text for every YAML reader, even when they look like a number or a date.
_TEXT_KEYS = LIST_KEYS | {"title", "id", "description", "commit", "confirmed", "session", "branch"}
_TYPED = re.compile(
    r"true|false|-?(0|[1-9]\d*)(\.\d+)?|\d{4}-\d\d-\d\d([T ]\d[\d:.]*\d(Z| ?[+-]\d[\d:]*\d)?)?"
)
_DAY_LINK = re.compile(r"\[\[[\d-]+\]\]")
_PLAIN = re.compile(r"[\w/~(][^\[\]{}#]*(?<![\s:])")
_RESOLVER = yaml.resolver.Resolver()


def new_page(fields: Mapping[str, Value | None], body: str) -> str:
    """The text of a new page. Fields with no value are left out."""
    lines = "".join(f"{_pair(key, value)}\n" for key, value in fields.items() if value)
    return f"---\n{lines}---\n{_with_ends(body, chr(10))}"


def set_fields(text: str, changes: Mapping[str, Value | None]) -> str:
    """Set header keys. None removes one."""
    for key, value in changes.items():
        text = _set_field(text, key, value)
    return text


def replace_body(text: str, body: str) -> str:
    header = read_header(text)
    if plain_lines(text[header.body_start :]).rstrip("\n") == plain_lines(body).rstrip("\n"):
        return text
    head = text[: header.body_start]
    newline = _newline(text)
    body = _with_ends(body, newline)
    if header.present:
        return _ended(head, newline) + body
    return head + body


def append(text: str, addition: str) -> str:
    if not addition.strip():
        return text
    newline = _newline(text)
    return _ended(text, newline) + _with_ends(addition, newline)


def replace_section(text: str, heading: str, content: str) -> str:
    """Replace what stands under a heading, its subsections included."""
    try:
        start = read_header(text).body_start
    except BrokenHeader:
        start = no_header(text).body_start
    found = headings(text[start:])
    marks, title = re.fullmatch(r"(?:(#+)\s+)?(.*)", heading.strip(), re.S).groups("")  # type: ignore[union-attr]
    level = [h for h in found if not marks or h.level == len(marks)]
    matches = [h for h in level if h.title == title]
    matches = matches or [h for h in level if h.title.casefold() == title.casefold()]
    if len(matches) != 1:
        listed = "; ".join(f"{'#' * h.level} {h.title}" for h in found[:50]) or "none"
        if matches:
            raise Invalid(f"{len(matches)} headings read {heading!r}. Replace the body instead.")
        raise NotFound(f"No heading reads {heading!r}. The page's headings: {listed}.")
    section = matches[0]
    later = (h.start for h in found if h.start > section.start and h.level <= section.level)
    begin = start + section.end
    end = start + next(later, len(text) - start)
    old = text[begin:end]
    newline = _newline(text)
    # The blank lines around the content belong to the page's layout, so they stay.
    before = old[: len(old) - len(old.lstrip("\r\n"))] if old.strip() else ""
    after = old[len(old.rstrip("\r\n")) :] if old.strip() else newline + old
    written = plain_lines(content).strip("\n").replace("\n", newline)
    return _ended(text[:begin], newline) + before + written + after + text[end:]


def _set_field(text: str, key: str, value: Value | None) -> str:
    if not key.strip() or not key.isprintable():
        raise Invalid(f"{key!r} cannot be a header key.")
    header = read_header(text)
    pair = header.find(key)
    if (pair[1].value if pair else None) == value:
        return text
    newline = _newline(text)
    if pair is None:
        assert value is not None
        margin = _margin(text, header.pairs[0][0].start) if header.pairs else ""
        line = margin + _pair(key, value) + newline
        line = line if header.present else f"---{newline}{line}---{newline}"
        edited = text[: header.end] + line + text[header.end :]
    elif value is None:
        start = pair[0].start - len(_margin(text, pair[0].start))
        edited = text[:start] + text[text.index("\n", pair[1].end) + 1 :]
    else:
        edited = _replace_value(text, pair[0], pair[1], value, newline)
    _verify(header, edited, str(pair[0].value) if pair else key, value)
    return edited


def _replace_value(text: str, key: Node, old: Node, value: Value, newline: str) -> str:
    name = str(key.value).lower()
    if old.style == "-" and isinstance(value, list) and value:
        return _replace_block_list(text, name, old, value, newline)
    if old.style == "[" and isinstance(value, list):
        spelled = {str(item.value): text[item.start : item.end] for item in old.items}
        written = f"[{', '.join(spelled.get(v) or _scalar(name, v, True) for v in value)}]"
    elif isinstance(value, str) and old.style in ("'", '"'):
        written = _quoted(value, old.style)
    elif isinstance(value, str) and all(_DAY_LINK.fullmatch(str(v)) for v in (old.value, value)):
        written = value  # A link to a daily note stays without quotes.
    else:
        written = _written(name, value)
    colon = text.index(":", key.end) + 1
    if old.start == old.end:
        return f"{text[:colon]} {written}{text[colon:]}"
    if "\n" in text[colon : old.start]:
        comment = text[colon : text.index("\n", colon)].rstrip("\r")
        return f"{text[:colon]} {written}{comment}{text[text.index(newline[0], old.end) :]}"
    return text[: old.start] + written + text[old.end :]


def _replace_block_list(text: str, name: str, old: Node, values: list[str], newline: str) -> str:
    """Rewrite a YAML block list. Kept items keep their lines, and the comments on or above them."""
    start = old.start - len(_margin(text, old.start))
    start = text.rfind("\n", 0, start + 1) + 1 if text[start] != "\n" else start
    margin = re.match(r" *", text[start:]).group()  # type: ignore[union-attr]
    lines: dict[str, str] = {}
    end = start
    for item in old.items:
        begin = end
        end = text.index("\n", item.end) + 1
        lines.setdefault(str(item.value), text[begin:end])
    block = (lines.pop(v, "") or f"{margin}- {_scalar(name, v)}{newline}" for v in values)
    return text[:start] + "".join(block) + text[end:]


def _verify(before: Header, edited: str, key: str, value: Value | None) -> None:
    """Raise unless the edit changed only that key. Unusual layouts, such as JSON, can fail this."""
    wanted = {str(name.value): node.value for name, node in before.pairs} | {key: value}
    try:
        found = {str(name.value): node.value for name, node in read_header(edited).pairs}
    except BrokenHeader:
        found = None
    if found != {name: kept for name, kept in wanted.items() if kept is not None}:
        raise Invalid(f"{key!r} cannot be changed safely in this header. Edit the file by hand.")


def _pair(key: str, value: Value) -> str:
    return f"{_scalar('title', key)}: {_written(key.lower(), value)}"


def _written(key: str, value: Value) -> str:
    if isinstance(value, str):
        return _scalar(key, value)
    return f"[{', '.join(_scalar(key, item, True) for item in value)}]"


def _scalar(key: str, value: str, in_brackets: bool = False) -> str:
    if key not in _TEXT_KEYS and _TYPED.fullmatch(value) and not in_brackets:
        return value
    plain = (
        _PLAIN.fullmatch(value)
        and value.isprintable()
        and ": " not in value
        and not (in_brackets and re.search(r"[,:?]", value))
        and _RESOLVER.resolve(yaml.ScalarNode, value, (True, False)).endswith(":str")  # type: ignore[no-untyped-call]
    )
    return value if plain else _quoted(value, '"')


def _quoted(value: str, quote: str) -> str:
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in escaped) + '"'


def _margin(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _newline(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def _ended(text: str, newline: str) -> str:
    return text if text in ("", "\ufeff") or text.endswith(("\n", "\r")) else text + newline


def _with_ends(text: str, newline: str) -> str:
    return _ended(plain_lines(text), "\n").replace("\n", newline)
