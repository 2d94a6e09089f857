"""A reader for pages and sessions that knows which words are selected or being read."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from textual.content import Content

from lorewell.tui.text import FOLD, source_line
from lorewell.tui.widgets.places import Place
from lorewell.tui.widgets.reader import Document, Reader, Stop
from lorewell_indexer.wiki.markdown.extracts import plain

if TYPE_CHECKING:  # These load the Markdown parser, which the first paint does without.
    from lorewell.memory.learning.suggestions import Picked
    from lorewell.memory.sessions.conversation import Part
    from lorewell.tui.widgets.conversation import Talk


@dataclass(frozen=True)
class Reading:
    """What a `PageReader` shows."""

    document: Document
    path: str = ""  # A session that is running may have no page yet.
    body: str = ""
    talk: "Talk | None" = None
    project: str = ""
    resume: str = ""  # the command that takes a session up again
    sought: str = ""  # the words that found it


class PageReader(Reader):
    reading = Reading(lambda _: ())
    _turn: "Part | None" = None  # the one that the keys have stepped to

    def open(
        self,
        reading: Reading,
        keep_place: bool = False,
        place: Place | None = None,
        stop: Stop | None = None,
    ) -> None:
        talk = reading.talk
        was = self.reading.talk
        if talk and was and keep_place:
            talk.opened = was.opened
        else:
            self._turn = None
        if talk and place and place.is_match:
            talk.opened.add(talk.part_at(place.line).line)
        self.reading = reading
        self.show(reading.document, keep_place, place, stop)

    def step(self, direction: int) -> None:
        """Go to the next turn, or to the one before."""
        if (talk := self.reading.talk) is None or not (turns := talk.turns):
            return
        turn = self._turn_in_sight
        line = self.line
        self.sought_text = ""
        if direction > 0:
            after = turn.line + 1 if turn else line
            self._turn = next((other for other in turns if other.line >= after), turns[-1])
        else:
            before = turn.line if turn else line
            self._turn = next((other for other in turns[::-1] if other.line < before), turns[0])
        self.show(self.reading.document, place=Place(self._turn.line))

    def toggle_folds(self) -> None:
        if talk := self.reading.talk:
            folds = {part.line for part in talk.parts if part.is_folded}
            talk.opened = set() if talk.opened >= folds else folds
            self.show(self.reading.document, keep_place=True)

    def find(self, text: str) -> None:
        """Find text, opening the folds that hold it."""
        super().find(text)
        if (talk := self.reading.talk) and (sought := text.strip().casefold()):
            folds = (part for part in talk.parts if part.is_folded)
            holding = {part.line for part in folds if sought in part.text.casefold()}
            if holding - talk.opened:
                talk.opened |= holding
                self.show(self.reading.document, keep_place=True, seeks=True)

    def on_reader_followed(self, message: Reader.Followed) -> None:
        if message.kind == FOLD and (talk := self.reading.talk):
            message.stop()
            talk.opened ^= {int(message.target)}
            self.show(self.reading.document, keep_place=True)

    def picked(self) -> "Picked":
        """Return the selected words, or else a match's line, or the turn or line being read."""
        from lorewell.memory.learning.suggestions import Picked
        from lorewell.memory.sessions.page_turns import HEADING
        from lorewell.memory.sessions.prompts import topics

        reading = self.reading
        turn = self._turn_in_sight
        words = self.screen.get_selected_text() or ""
        line = self.line
        if words and (selection := self.text_selection) and selection.start:
            numbers = map(source_line, self.lines[selection.start.y :])
            line = next((number for number in numbers if number is not None), line)
        elif turn and not self.has_match:
            line = turn.line
        elif self.has_match or reading.talk is None:
            lines = (HEADING.sub(r"\2", text) for text in reading.body.split("\n")[line:])
            words = next(filter(None, map(plain, lines)), "")
        words = words.replace("┃", " ")
        picked = reading.talk.picked(line, words) if reading.talk else Picked(words)
        return replace(picked, sought=topics(self.sought_text or reading.sought))

    @property
    def _turn_in_sight(self) -> "Part | None":
        turn = self._turn
        if turn and not self.is_laid_out:
            return turn
        return (
            turn if turn and any(turn.line <= n < turn.end for n in self.lines_in_sight) else None
        )

    def marked(self, number: int, line: Content) -> Content:
        turn = self._turn
        is_first = turn and source_line(line) == turn.line and not self.lines[number - 1].plain
        if turn and (is_first or (not number and source_line(line) == turn.line)):
            line = line.stylize("reverse")
        return super().marked(number, line)
