"""The state of one hook event being answered: its facts, what was told, and deferred work."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lorewell.hosts.dialects import Dialect
from lorewell.hosts.events import Event
from lorewell.memory.briefing import briefing_cache
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs
from lorewell.memory.recall import past_work, recall
from lorewell.memory.recall.recall import Recalled, Recollection, Told
from lorewell.memory.sessions import capture, injection_log, notices, session_store
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.text.agent_text import MAX_HOOK_BYTES, one_line
from lorewell_indexer.errors import LorewellError

_UNANNOUNCED = ("pointer", "mentioned")


@dataclass
class Exchange:
    here: Memory  # acting as the session's agent, in its current folder
    places: list[tuple[Memory, str]]  # where the event takes place, as `places_of` gives them
    host: str
    dialect: Dialect
    event: Event
    key: str
    report: Callable[[Exception], None]  # for a failure that need not stop the answer
    later: list[Callable[[], object]] = field(default_factory=list)
    news: list[str] = field(default_factory=list)  # what the person is told of it
    has_briefed: bool = False
    claimed: handoffs.Handoff | None = None  # for this very answer
    holds: str = ""  # what a guard refuses, if anything: a command or an edit
    room: int = MAX_HOOK_BYTES  # what the answer may still take

    @property
    def memory(self) -> Memory:
        """The `Memory` that acts as the agent in the event's main place."""
        return self.places[0][0]

    @cached_property
    def folder(self) -> str:
        return self.here.caller.cwd or self.event.cwd

    @property
    def root(self) -> str:
        """The folder that paths start from. Of a remote session, only its first folder is known."""
        if identity := self.memory.identity:
            return str(identity.checkout or identity.folder)
        session = session_store.get(self.memory, self.memory.caller.session)
        folders = [folder for folder in (self.folder, session and session.folder) if folder]
        return os.path.commonpath(folders) if folders else ""

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.here, self.folder)

    @cached_property
    def writes(self) -> bool:
        # Events become pages later, with nobody there to refuse them.
        memory = self.memory
        caller = self.memory.caller
        is_allowed = not caller.is_limited or memory.may_see_project(caller.project)
        return is_allowed and not caller.read_only and not memory.scopes.newer

    @property
    def captures(self) -> bool:
        if not (self.writes and self.policy.switch().captured):
            return False
        return self.memory is self.here or Policy(self.memory).switch().captured

    @property
    def is_heard(self) -> bool:
        return self.event.moment in self.dialect.hears

    def record(self, seen: Sequence[capture.Observation]) -> None:
        if self.captures:
            capture.record(self.memory, seen, self.event.id or self.key, bool(self.event.id))

    def attempt(self, step: Callable[[], object]) -> None:
        try:
            step()
        except (LorewellError, OSError) as error:
            self.report(error)

    def given(self, *triggers: injection_log.Trigger) -> frozenset[str]:
        """Return the pages in the agent's context: given for these triggers, or else whole."""
        but_key = self._earlier_delivery
        return injection_log.in_context(self.memory, self.event.subagent, but_key, triggers)

    def known(self) -> past_work.Known:
        """The sessions and commits that the agent has been told of."""
        return past_work.known_to(self.memory, self.event.subagent, self._earlier_delivery)

    @property
    def _earlier_delivery(self) -> str:
        """The event key to ignore when looking up what the agent has been given.

        An earlier delivery of this event does not count, but a part of this answer does.
        """
        return self.key if self.room == MAX_HOOK_BYTES else ""

    def recalled(
        self,
        found: list[Recalled],
        spare: int = 0,
        lines: Sequence[str] = (),
        past: Sequence[Told] = (),
    ) -> str:
        """Format and log what was recalled, leaving `spare` bytes for what follows."""
        told = recall.presented(self.memory, found, max(0, self.room - spare), lines, past)
        titles = [
            f"“{one_line(p.entry.title, 60)}”" for p in told.pages if p.trigger not in _UNANNOUNCED
        ]
        if titles:
            deed = f"held this {self.holds} once for" if self.holds else "recalled"
            self.news.append(f"{deed} {', '.join(titles)}")
        return self.logged(told)

    def logged(self, told: Recollection) -> str:
        if self.is_heard or self.holds:
            injection_log.log_given(self.memory, told.pages, self.key, self.event.subagent)
        return self.said(told.text)

    def said(self, text: str) -> str:
        self.room -= len(text.encode()) + 2 if text else 0
        return text

    def withdraw(self) -> None:
        """Undo the records of this answer, as the hook gave up waiting and never delivered it."""
        injection_log.withdraw(self.memory, self.key)
        notices.withdraw(self.memory, self.key)
        if self.has_briefed:
            briefing_cache.mark(self.memory, False)
        if self.claimed:
            handoffs.release(self.memory, handoffs.get(self.memory, self.claimed.id))
