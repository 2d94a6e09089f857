"""The overview's counts and charts."""

from collections.abc import Iterator, Mapping

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import count_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import session_store
from lorewell.memory.text.plurals import counted
from lorewell.memory.upkeep import statistics
from lorewell.tui import text
from lorewell.tui.text import MUTED, WARN, plain
from lorewell.tui.widgets.reader import Document

DAYS = 30
_DAY = 86_400
_BLOCKS = " ▁▂▃▄▅▆▇█"
_MAX_BARS = 16
_LABEL = 14


def figures(memory: Memory) -> dict[str, Document]:
    found = statistics.statistics(memory)
    totals = {
        "in force": (found.pages, "$primary"),
        "pinned": (found.pinned, "$foreground"),
        "to review": (found.proposals, WARN),
        "flagged or stale": (found.flagged + found.stale, WARN),
        "expired": (found.expired, "$foreground"),
        "superseded": (found.superseded, "$foreground"),
        "archived": (found.archived, "$foreground"),
    }
    parts = [
        Content.assemble((f"{number:,}", f"bold {style if number else MUTED}"), (f" {name}", MUTED))
        for name, (number, style) in totals.items()
    ]
    return {
        "totals": lambda width: _flowed(parts, width),
        "pulse": _pulse(memory),
        "types": lambda width: _bars(found.by_type, width, by_type=True),
        "projects": lambda width: _bars(found.by_scope, width),
    }


def _flowed(parts: list[Content], width: int) -> Iterator[Content]:
    line = parts[0]
    for part in parts[1:]:
        if line.cell_length + 3 + part.cell_length > width:
            yield line
            line = part
        else:
            line += "   " + part
    yield line


def _bars(counts: Mapping[str, int], width: int, by_type: bool = False) -> Iterator[Content]:
    shown = list(counts.items())[:_MAX_BARS]
    most = max(counts.values(), default=0)
    indent = min(18, max(map(len, counts), default=0))
    digits = len(f"{most:,}")
    for name, count in shown:
        style = text.type_style(name) if by_type else "$primary"
        label = plain(name).truncate(indent, ellipsis=True, pad=True)
        yield (
            label
            + f" {count:>{digits},} "
            + text.bar(count / most, width - indent - digits - 2, style)
        )
    if len(counts) != len(shown) or not counts:
        yield plain(f"and {len(counts) - len(shown)} more" if counts else "No pages yet.", MUTED)


def _pulse(memory: Memory) -> Document:
    now = memory.now()
    starts = [now - days * _DAY for days in range(DAYS, 0, -1)]
    since = [count_pages(memory, Reach(all=True, since=start)) for start in starts]
    pages = [count - later for count, later in zip(since, [*since[1:], 0], strict=True)]
    ran = [session.last for session in session_store.active_since(memory, starts[0])]
    runs = [sum(start < last <= start + _DAY for last in ran) for start in starts]

    def lines(width: int) -> Iterator[Content]:
        step = max(1, (width - _LABEL) // DAYS)
        yield from _sparkline(pages, counted(sum(pages), "page"), step, "$primary")
        yield from _sparkline(runs, counted(sum(runs), "session"), step, "$secondary")
        yield " " * _LABEL + text.spread(
            plain(f"{DAYS} days ago", MUTED), plain("today", MUTED), step * DAYS
        )

    return lines


def _sparkline(counts: list[int], label: str, step: int, style: str) -> Iterator[Content]:
    """A bar chart two rows high, which makes sixteen levels."""
    levels = [-(-16 * count // max(*counts, 1)) for count in counts]
    for floor, name in ((8, ""), (0, label)):
        cells = (
            Content.styled(
                (_BLOCKS[max(0, min(8, level - floor))] if level or floor else "▁")
                * (step - 1 or 1),
                style if level else "$panel",
            )
            for level in levels
        )
        yield Content(name.ljust(_LABEL)) + Content(" " if step > 1 else "").join(cells)
