"""Makes keys apply in the order that they were pressed, however closely they arrive.

Textual inserts a letter at once, but runs a binding only when its key has bubbled up to the app,
and a dialog opens later still. So each key waits here for what the one before it has set off.
"""

import asyncio
from collections import deque

from textual.app import App
from textual.dom import DOMNode
from textual.events import Key, Paste
from textual.widgets import Input, TextArea

from lorewell.tui.jobs import DRAFTS, PAGE, READS, SEARCH, WRITES, Jobs

_EDITING_KEYS = ("backspace", "delete", "left", "right")
_PATIENCE_SECONDS = 2


class Typeahead:
    def __init__(self, app: App[str], jobs: Jobs) -> None:
        self._app, self._jobs = app, jobs
        self._waiting: deque[Key | Paste] = deque()
        self._released: Key | Paste | None = None
        self._feeder: asyncio.Task[None] | None = None
        self._field: DOMNode | None = None  # where the last key went, if it was a letter

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def admits(self, event: Key | Paste) -> bool:
        """Whether it is this event's turn. If not, it is posted to the app again when it is."""
        if event is not self._released and (self._waiting or not self._types_on(event)):
            self._waiting.append(event)
            if self._feeder is None or self._feeder.done():
                self._feeder = asyncio.create_task(self._feed())
            return False
        focused = self._app.focused
        is_typed = _is_letter(event) and isinstance(focused, Input | TextArea)
        self._field = focused if is_typed else None
        return True

    def _types_on(self, event: Key | Paste) -> bool:
        """Letters for one field share its queue, so they are in order already."""
        return _is_letter(event) and self._field is not None and self._field is self._app.focused

    async def _feed(self) -> None:
        while self._waiting and self._app.is_running:
            event = self._waiting[0]
            if not self._types_on(event):
                await self._settled(self._lanes_before(event))
            self._released = event
            self._app.post_message(event)
            await _drained(self._app)
            self._waiting.popleft()

    def _lanes_before(self, event: Key | Paste) -> list[str]:
        """The work that a key may act on. Typing in a field waits for no search and no page."""
        lanes = [READS, WRITES]
        is_editing = not isinstance(event, Key) or event.is_printable or event.key in _EDITING_KEYS
        if is_editing and isinstance(self._app.focused, Input | TextArea):
            return lanes
        is_stepping = isinstance(event, Key) and event.key in ("up", "down")
        return [*lanes, DRAFTS, SEARCH, *(() if is_stepping else (PAGE, f"layout {PAGE}"))]

    async def _settled(self, lanes: list[str]) -> None:
        app = self._app
        while app.is_running and app.screen_stack:
            screen = app.screen
            for _ in range(2):  # The key itself, and then the messages that its action posted.
                for node in (screen.focused or screen).ancestors_with_self:
                    await _drained(node)
            begun = self._jobs.begun_within(_PATIENCE_SECONDS, lanes)
            if begun:
                await asyncio.wait(begun, timeout=_PATIENCE_SECONDS)
            elif screen.is_active:
                return


def _is_letter(event: Key | Paste) -> bool:
    return isinstance(event, Key) and event.is_printable


async def _drained(node: DOMNode) -> None:
    """Wait until the node has handled the messages that it has now, or has closed."""
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        ends = [reached, node.task] if node.is_running and node.parent else [reached]
        await asyncio.wait(ends, timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
