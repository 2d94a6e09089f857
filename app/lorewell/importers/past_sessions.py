"""Learns from imported transcripts as from captured sessions."""

import heapq

from lorewell.memory.changes import provisional
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import learner
from lorewell.memory.learning.lessons import Origin
from lorewell.memory.sessions.session_store import Event
from lorewell_indexer.index.index import Progress

_MAX_EVENTS = 100_000  # held until the import is saved. The latest sessions stay
_TELLING = ("prompt", "reply", "refusal", "command", "failure", "edited", "wrote")


class PastSessions:
    def __init__(self) -> None:
        self._sessions: list[tuple[float, int, str, list[Event]]] = []
        self._added = self._events = 0

    def add(self, session_id: str, events: list[Event]) -> None:
        if telling := [event for event in events if event.kind in _TELLING]:
            self._added = self._added + 1
            self._events = self._events + len(telling)
            heapq.heappush(self._sessions, (telling[0].time, self._added, session_id, telling))
        while self._events > _MAX_EVENTS:
            self._events -= len(heapq.heappop(self._sessions)[-1])

    def learn(self, memory: Memory, imported: list[str], progress: Progress | None) -> list[str]:
        """Learn from the sessions that became these pages, oldest first. Return the new pages."""
        if not (self._sessions and memory.config.learning.enabled):
            return []
        before = {entry.path for entry in provisional.waiting(memory)}
        paths = set(imported)
        for number, (_, _, session_id, events) in enumerate(sorted(self._sessions)):
            if progress:
                progress(number, len(self._sessions))
            page = next(
                (p for p in memory.lookup.having(["session"], session_id) if p in paths), ""
            )
            if page and (scope := memory.scopes.place(page).scope):
                # Where the import is run says nothing of where the session was.
                own = memory.acting(cwd="", kind="upkeep", name="import", session=session_id)
                entry = memory.lookup.entry(page)
                folder = entry.fields.text("folder") if entry else ""
                learner.learn_from_events(own, Origin(scope, session_id, folder, page), events)
        return [entry.path for entry in provisional.waiting(memory) if entry.path not in before]
