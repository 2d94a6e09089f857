"""Every change, with its before and after. Any but the first snapshot can be undone."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from textual.content import Content

from lorewell.memory.changes import history, undoing
from lorewell.memory.changes.history import Change
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import local_time
from lorewell.tui import text
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.jobs import WRITES
from lorewell.tui.keys import bindings
from lorewell.tui.screens.browser import Browser
from lorewell.tui.text import BLANK, MUTED, plain
from lorewell.tui.widgets.diffs import file_diff
from lorewell.tui.widgets.reader import Document

_KINDS = {"person": "$success", "agent": "$secondary", "outside": "$accent"}


class History(Browser[Change]):
    HELP_GROUPS = ("History",)
    BINDINGS: ClassVar = bindings("revert", "all_changes", "home")
    path = ""

    def narrow(self, path: str) -> None:
        self.path, self.rows.index = path, 0
        self.reload()

    def items(self, memory: Memory) -> Sequence[Change]:
        return history.history(memory, self.path, self.limit)

    def key(self, item: Change) -> str:
        return item.id

    def label(self) -> None:
        self.rows.border_title = plain(f"Changes to {self.path}" if self.path else "Changes")
        self.reader.border_title = plain(
            (self.rows.current and f"Change {self.rows.current.id}") or ""
        )

    def row(self, item: Change, width: int) -> list[Content]:
        is_undone = any(other.undoes == item.id for other in self.rows.items)
        summary = plain(item.summary, f"strike {MUTED}" if is_undone else "")
        age = plain(text.age(text.seconds_of(item.time), self.now), MUTED)
        actor = plain(item.credit, _KINDS.get(item.kind, MUTED))
        note = plain("undone" if is_undone else item.reason, MUTED)
        return [text.spread(summary, age, width), text.joined([actor, note])]

    def document(self, memory: Memory, item: Change) -> Document:
        files = history.files_changed(memory, item.id)
        when = local_time(item.time)
        actor = item.actor if item.actor == item.kind else f"{item.actor} ({item.kind})"
        actor = f"Written by {item.credit}" if item.author else actor
        facts = (actor, when, counted(len(files), "file"))

        def lines(width: int) -> Iterator[Content]:
            yield from text.wrapped(plain(item.summary, text.HEADING), width)
            yield from text.wrapped(text.joined(plain(fact, MUTED) for fact in facts), width)
            yield from text.block(item.reason, width, "italic")
            yield BLANK
            for file in files:
                yield from file_diff(file.path, file.before, file.after, width, file.moved_from)

        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "all_changes":
            return bool(self.path)
        return bool(self.rows.current) if action == "revert" else super().check_action(action, ())

    def action_revert(self) -> None:
        if change := self.rows.current:
            self.app.jobs.start(self.app, lambda: self._revert(change))

    async def _revert(self, change: Change) -> None:
        app = self.app
        planned = await app.jobs.run(lambda memory: undoing.preview(memory, change.id), WRITES)
        if removed := planned.removed:
            heading = f"Undoing this removes {counted(len(removed), 'page')}"
            if not await app.push_screen_wait(Ask(heading, "\n".join(removed), {"yes": "Remove"})):
                return
        await app.undo(change.id, confirmed=True)

    def action_all_changes(self) -> None:
        self.narrow("")
