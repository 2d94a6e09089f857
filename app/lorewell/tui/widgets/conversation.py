"""Lays a session out as a conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from textual.content import Content

from lorewell.memory.learning.suggestions import Picked
from lorewell.memory.search.linked import Source
from lorewell.memory.sessions.conversation import Conversation, Exchange, Part
from lorewell.tui import text
from lorewell.tui.text import BLANK, FOLD, MUTED, WARN, from_line, hanging, plain
from lorewell.tui.widgets.markdown import Layout

_USERS = "$accent"
_USERS_EDGE = Content.styled("┃ ", _USERS)
_INDENT = Content("  ")


@dataclass
class Talk:
    """A conversation on the screen. `opened` has the first line of each fold that is open."""

    conversation: Conversation
    source: Source
    layout: Layout
    agent: str
    day: float
    opened: set[int] = field(default_factory=set)

    @property
    def parts(self) -> list[Part]:
        return [part for exchange in self.conversation.exchanges for part in exchange.parts]

    @property
    def turns(self) -> list[Part]:
        """The parts that the turn keys stop at: all that the user said, and each answer."""
        return [part for part in self.parts if part.is_users or part.kind == "answer"]

    def part_at(self, line: int) -> Part:
        parts = self.parts
        return next((part for part in parts if line < part.end), parts[-1])

    def picked(self, line: int, words: str = "") -> Picked:
        """These words, or else all of the part at this line, with the turns around them."""
        turns = [exchange.turn for exchange in self.conversation.exchanges]
        part = self.part_at(line)
        return Picked(words or part.text, part.is_users, turns, self.conversation.exchange_at(line))

    def lines(self, width: int) -> Iterator[Content]:
        if preface := list(self.conversation.preface):
            yield from self.layout.lines(replace(self.source, blocks=preface), width)
            yield BLANK
        for exchange in self.conversation.exchanges:
            was_users: bool | None = None
            for part in exchange.parts:
                if part.is_users or was_users is not False:
                    yield from_line(self._speaker(exchange, part), part.line)
                was_users = part.is_users
                edge = _USERS_EDGE if part.is_users else _INDENT
                yield from hanging(edge, self._part(part, width - 2), edge)
                yield BLANK

    def _speaker(self, exchange: Exchange, part: Part) -> Content:
        if not part.is_users:
            return plain(self.agent or "Agent", "bold $secondary")
        clock = plain(exchange.local_clock(self.day), MUTED)
        return text.joined([plain("You", f"bold {_USERS}"), clock, _decision_mark(part)])

    def _part(self, part: Part, width: int) -> Iterator[Content]:
        mark = BLANK if part.is_users else _decision_mark(part)
        is_open = part.line in self.opened
        if part.is_folded:
            room = width - mark.cell_length - (3 if mark else 0)
            gist = plain(f"{'▾' if is_open else '▸'} {part.gist}", MUTED)
            fold = text.link(gist.truncate(room, ellipsis=True), FOLD, str(part.line))
            yield from_line(text.joined([fold, mark]), part.line)
        elif part.label or mark:
            label = text.joined([plain(part.label, MUTED), mark])
            yield from (from_line(line, part.line) for line in text.wrapped(label, width))
        if is_open or not part.is_folded:
            yield from self.layout.lines(replace(self.source, blocks=list(part.blocks)), width)


def _decision_mark(part: Part) -> Content:
    return plain("◆ decision" if part.is_decision else "", f"bold {WARN}")
