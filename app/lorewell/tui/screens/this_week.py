"""The overview's account of what memory did this week, with a link to each page that it names."""

from collections import Counter
from collections.abc import Iterator, Sequence

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.plurals import counted
from lorewell.memory.upkeep.week import week
from lorewell.tui import text
from lorewell.tui.text import GOOD, MUTED, WARN, joined, page_link, plain
from lorewell.tui.widgets.reader import Document

_CAUSES: dict[str, str] = table_beside(__file__)
_LABEL = 12
Named = tuple[str, str, int]  # a title, its path, and how many times


def this_week(memory: Memory) -> Document:
    found = week(memory)
    causes = ", ".join(f"{n:,} {_CAUSES.get(c, c)}" for c, n in found.by_trigger.items())
    recalled = f"{counted(len(found.recalled), 'page')} in {counted(found.sessions, 'session')}"
    learned = (
        f"{len(found.saved):,} saved by agents, {len(found.learned):,} picked up from sessions"
    )
    new = [*found.learned, *found.saved]
    guards = Counter((injection.title, injection.path) for injection in found.held)
    parts: list[tuple[str, str, str, list[Named]]] = [
        (
            "Recalled",
            "$primary",
            f"{recalled}: {causes}" if causes else "No page was given to an agent.",
            [(entry.title, entry.path, times) for entry, times in found.recalled],
        ),
        (
            "Learned",
            GOOD,
            f"{counted(len(new), 'page')}: {learned}" if new else "Agents added no page.",
            [(entry.title, entry.path, 1) for entry in new],
        ),
        (
            "Held",
            WARN,
            f"{counted(len(found.held), 'command')}, by guards"
            if guards
            else "No guard held a command.",
            [(*guard, times) for guard, times in guards.most_common()],
        ),
        (
            "Never used",
            "$secondary",
            f"{counted(len(found.unused), 'page')} over a week old; is:unused lists them"
            if found.unused
            else "None that is over a week old.",
            [(entry.title, entry.path, 1) for entry in found.unused],
        ),
    ]

    def lines(width: int) -> Iterator[Content]:
        for name, style, summary, pages in parts:
            said = text.wrapped(plain(summary, "" if pages else MUTED), width - _LABEL)
            named = [_line_of(pages, width - _LABEL)] if pages else []
            label = Content.styled(name.ljust(_LABEL), f"bold {style}")
            yield from text.hanging(label, [*said, *named])

    return lines


def _line_of(pages: Sequence[Named], width: int) -> Content:
    """As many of the pages as fit on one line."""
    line = text.BLANK
    shown = list[Content]()
    for title, path, times in pages:
        link = page_link(title, path).truncate(width - 20, ellipsis=True)
        shown.append(link + plain((f"({times})" if times > 1 else ""), MUTED).pad_left(times > 1))
        left = len(pages) - len(shown)
        longer = joined([*shown, plain(f"{left:,} more" if left else "", MUTED)])
        if line and longer.cell_length > width:
            break
        line = longer
    return line
