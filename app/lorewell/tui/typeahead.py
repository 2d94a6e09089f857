"""Makes keys apply in the order that they were pressed, however closely they arrive.

Textual inserts a letter at once, but runs a binding only when its key has bubbled up to the app,
and a dialog opens later still. So each key waits here for what the one before it has set off.
"""

import asyncio
from collections import deque
from itertools import takewhile

from textual.app import App
from textual.dom import DOMNode
from textual.events import Key, Paste
from textual.widgets import Input, TextArea

from lorewell.tui.jobs import DRAFTS, LIST, PAGE, READS, SEARCH, TREE, WRITES, Jobs

_EDITING_KEYS = ("backspace", "delete", "left", "right")
_PATIENCE_SECONDS = 2


class Typeahead:
    def __init__(self, app: App[str], jobs: Jobs) -> None:
        self._app = app
        self._jobs = jobs
        self._waiting: deque[Key | Paste] = deque()
        self._released: list[Key | Paste] = []
        self._feeder: asyncio.Task[None] | None = None
        self._field: DOMNode | None = None  # the one that the last key edited
        self._was_letter = False

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def admits(self, event: Key | Paste) -> bool:
        """Whether it is this event's turn. If not, it is posted to the app again when it is."""
        if event not in self._released and (self._waiting or not self._types_on(event)):
            self._waiting.append(event)
            if self._feeder is None or self._feeder.done():
                self._feeder = asyncio.create_task(self._feed())
            return False
        self._field = self._app.focused if self._edits(event) else None
        self._was_letter = _is_letter(event)
        return True

    def _types_on(self, event: Key | Paste) -> bool:
        """Whether this letter follows another into one field, whose queue keeps them in order."""
        return self._was_letter and _is_letter(event) and self._edits_on(event)

    def _edits_on(self, event: Key | Paste) -> bool:
        return self._edits(event) and self._field is self._app.focused

    def _edits(self, event: Key | Paste) -> bool:
        is_editing = not isinstance(event, Key) or event.is_printable or event.key in _EDITING_KEYS
        return is_editing and isinstance(self._app.focused, Input | TextArea)

    async def _feed(self) -> None:
        while self._waiting and self._app.is_running:
            event = self._waiting[0]
            batch = [event]
            if self._types_on(event):
                batch = list(takewhile(_is_letter, self._waiting))
            elif self._edits_on(event):
                await self._bubbled()
            else:
                await self._settled(self._lanes_before(event))
            self._released = batch
            for event in batch:
                self._app.post_message(event)
            await _drained(self._app)
            for _ in batch:
                self._waiting.popleft()

    def _lanes_before(self, event: Key | Paste) -> list[str]:
        """Return the job lanes that a key waits for, as it may act on their work.

        Typing in a field waits for no search and no page.
        """
        lanes = [READS, WRITES]
        if self._edits(event):
            return lanes
        is_stepping = isinstance(event, Key) and event.key in ("up", "down")
        lanes += [DRAFTS, TREE, SEARCH, LIST]
        return lanes if is_stepping else [*lanes, PAGE, f"layout {PAGE}"]

    async def _settled(self, lanes: list[str]) -> None:
        app = self._app
        while app.is_running and app.screen_stack:
            screen = app.screen
            progress = self._jobs.progress  # Steps that go on meanwhile may yet open a dialog.
            await self._bubbled()
            await self._bubbled()  # Now the messages that the key's action posted.
            begun = self._jobs.begun_within(_PATIENCE_SECONDS, lanes)
            if begun:
                await asyncio.wait(begun, timeout=_PATIENCE_SECONDS)
            elif screen.is_active and progress == self._jobs.progress:
                return

    async def _bubbled(self) -> None:
        for screen in self._app.screen_stack[-1:]:
            for node in (screen.focused or screen).ancestors_with_self:
                await _drained(node)


def _is_letter(event: Key | Paste) -> bool:
    return isinstance(event, Key) and event.is_printable


async def _drained(node: DOMNode) -> None:
    """Wait until the node has handled the messages that it has now, or has closed."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        ends = [reached, node.task] if node.is_running and node.parent else [reached]
        await asyncio.wait(ends, timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
