"""Text for the screen. Whatever came from a page or an agent enters through `plain` or `block`."""

import os
from collections.abc import Iterable, Iterator, Set
from datetime import datetime

from rich.cells import cell_len
from textual.content import Content, Span
from textual.style import Style

from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.redaction import printable

MUTED = "$muted"
GOOD = "$success"
WARN = "$warning"
BAD = "$error"
HEADING = "bold $primary"
FOLD = "fold"  # the kind of link that opens or closes a part of a conversation
BLANK = Content("")
MATCH = "bold $warning"
_AGES = ((31_536_000, "y"), (2_592_000, "mo"), (86_400, "d"), (3600, "h"), (60, "m"))
_TYPE_COLOURS: dict[str, str] = table_beside(__file__)
_LONGEST_LINE = 4000


def plain(text: object, style: str = "") -> Content:
    """One line that is never read as markup and cannot drive the terminal."""
    return Content.styled(" ".join(printable(str(text)).split()), style)


def block(text: str, width: int, style: str = "") -> Iterator[Content]:
    """Text with its own line breaks and indentation, wrapped."""
    for line in printable(text).splitlines():
        yield from wrapped(Content.styled(line.expandtabs(4), style), width)


def wrapped(content: Content, width: int) -> Iterator[Content]:
    if content.cell_length <= width and "\n" not in content.plain:
        yield content
        return
    for start in range(0, len(content), _LONGEST_LINE):
        yield from content[start : start + _LONGEST_LINE].wrap(max(width, 4))


def hanging(
    label: Content, lines: Iterable[Content], rest: Content | None = None
) -> Iterator[Content]:
    """Prefix the first line with a label, and the others with `rest` or an indent."""
    rest = Content(" " * label.cell_length) if rest is None else rest
    for number, line in enumerate(lines):
        yield (rest if number else label) + line


def labelled(rows: Iterable[tuple[str, Content]], width: int) -> Iterator[Content]:
    """A table of names and values, without the rows that have no value."""
    kept = [(name, value) for name, value in rows if value]
    longest = min(max((cell_len(name) for name, _ in kept), default=0), max(10, width // 3))
    for name, value in kept:
        label = Content.styled(name, MUTED).truncate(longest, ellipsis=True, pad=True) + "  "
        yield from hanging(label, wrapped(value, width - longest - 2))


def joined(parts: Iterable[Content], separator: str = " · ") -> Content:
    return Content.styled(separator, MUTED).join(part for part in parts if part)


def spread(left: Content, right: Content, width: int) -> Content:
    """Make a line with one text at each end, truncating the left one to fit."""
    room = max(1, width - right.cell_length - bool(right))
    return left.truncate(room, ellipsis=True, pad=True) + (" " if right else "") + right


def link(label: Content, kind: str, target: str, anchor: str = "") -> Content:
    """Clickable text. The target travels as data, never as the text of an action."""
    return label.stylize(Style.from_meta({"to": (kind, target, anchor)}))


def from_line(line: Content, number: int) -> Content:
    """Note which line of a page's body, counted from 0, this one shows."""
    return line.stylize_before(Style.from_meta({"line": number}))


def source_line(line: Content) -> int | None:
    """Return the body line that `from_line` noted. None for a gap, or text not from the body."""
    metas = (span.style.meta for span in line.spans if isinstance(span.style, Style))
    return next((meta["line"] for meta in metas if "line" in meta), None)


def page_link(title: str, path: str) -> Content:
    return link(plain(title, "$accent"), "page", path)


def highlighted(content: Content, tokens: Set[str]) -> Content:
    if not tokens:
        return content
    from lorewell_indexer.search.snippets import matches

    return content.add_spans([Span(*span, MATCH) for span in matches(content.plain, tokens)])


def type_style(page_type: str) -> str:
    return _TYPE_COLOURS.get(page_type, MUTED)


def age(moment: float, now: float) -> str:
    """The distance in time, either way, such as `3d`."""
    seconds = abs(now - moment)
    return next((f"{int(seconds // n)}{unit}" for n, unit in _AGES if seconds >= n), "now")


def ago(moment: float, now: float) -> str:
    distance = age(moment, now)
    if distance == "now":
        return "just now"
    return f"{distance} ago" if moment < now else f"in {distance}"


def seconds_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def bar(share: float, width: int, style: str = "$primary") -> Content:
    filled = max(share > 0, round(min(share, 1) * width))
    return Content.assemble(("━" * filled, style), ("─" * (width - filled), "$panel"))


def short_path(path: object) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{str(path)[len(home) :]}" if f"{path}/".startswith(f"{home}/") else str(path)
