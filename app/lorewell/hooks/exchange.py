"""What one event sets off: what is captured, what the agent is told, and what can wait."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lorewell.hosts.dialects import Dialect, Event
from lorewell.memory.admin.switches import is_on
from lorewell.memory.context import briefing, briefing_cache, recall, session_recall
from lorewell.memory.context.recall import Recalled, Recollection
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import cures, learner, reminders
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import capture, endings, injection_log, notices, session_store
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.text.agent_text import MAX_HOOK_BYTES, without_injected
from lorewell.memory.validity import usage
from lorewell_indexer.errors import Invalid, LorewellError


@dataclass
class Exchange:
    memory: Memory  # acting as the session's agent
    host: str
    dialect: Dialect
    event: Event
    key: str
    report: Callable[[Exception], None]  # for a failure that need not stop the answer
    later: list[Callable[[], object]] = field(default_factory=list)
    _has_briefed: bool = False

    def answer(self) -> str:
        memory, moment = self.memory, self.event.moment
        if not is_on(memory):
            if moment == "start":
                briefing_cache.mark(memory, False)
                briefing_cache.keep_last(memory, self.host, b"")
            return ""
        if self._writes:
            capture.note_activity(
                memory, self._folder, begins=moment == "start", prompts=bool(self._request)
            )
        match moment:
            case "start":
                return self._start()
            case "subagent":
                return self._logged(briefing.compose(memory))
            case "prompt":
                return self._prompt()
            case "tool" | "before_tool":
                return self._tool()
        self._pause()
        return ""

    def withdraw(self) -> None:
        """The hook gave up waiting, so what it was to say is still to be said."""
        injection_log.withdraw(self.memory, self.key)
        notices.withdraw(self.memory, self.key)
        if self._has_briefed:
            briefing_cache.mark(self.memory, False)

    @cached_property
    def _folder(self) -> str:
        return self.memory.caller.cwd or self.event.cwd

    @cached_property
    def _request(self) -> str:
        """The prompt, without what Lorewell or the host put in it."""
        is_prompt = self.event.moment == "prompt"
        return without_host_text(without_injected(self.event.text)) if is_prompt else ""

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.memory, self._folder)

    @cached_property
    def _writes(self) -> bool:
        # Events become pages later, with nobody there to refuse them.
        memory, caller = self.memory, self.memory.caller
        is_allowed = not caller.is_limited or memory.may_see_project(caller.project)
        return is_allowed and not caller.read_only and not memory.scopes.newer

    @property
    def _captures(self) -> bool:
        return self._writes and self._policy.switch().captured

    @property
    def _reminds(self) -> bool:
        return self._writes and not self.event.subagent

    @property
    def _is_heard(self) -> bool:
        return self.event.moment in self.dialect.hears

    def _start(self) -> str:
        if problem := self._policy.problem():
            self.report(Invalid(f"{problem}. Until then no file or command is captured."))
        if self.event.source in ("compact", "clear"):
            injection_log.compacted(self.memory)
        if not self._is_heard:
            briefing_cache.mark(self.memory, False)
            return ""
        text = self._brief(claims=self.event.source != "compact")
        self.later.append(self._keep_briefing)
        if self._writes and (other := endings.unfinished(self.memory)):
            self.later.append(lambda: endings.settle(self.memory, other.id))
        return text

    def _brief(self, claims: bool, size: int = MAX_HOOK_BYTES) -> str:
        """A session that has claimed a handoff is given that one again, and claims no other."""
        memory = self.memory
        handoff = handoffs.claimed_by_caller(memory)
        is_resumed = self.event.source == "resume"
        if claims and self._writes and (handoff is None or is_resumed):
            try:
                endings.catch_up(memory, only_here=True)
                self._attempt(lambda: learner.catch_up(memory, only_here=True))
                handoff = handoffs.claim(memory, self._folder)
            except (LorewellError, OSError) as error:
                self.report(error)
        self._has_briefed = True
        briefing_cache.mark(memory)
        return self._logged(briefing.compose(memory, handoff, claims, size, own_state=not claims))

    def _keep_briefing(self) -> None:
        output = self.dialect.output(self.event, briefing.compose(self.memory).text)
        briefing_cache.keep_last(self.memory, self.host, output)

    def _prompt(self) -> str:
        memory, prompt = self.memory, self._request
        self._record(capture.said(memory, "prompt", prompt))
        if not self._is_heard:
            return ""
        reminder = ""
        if prompt and self._reminds:
            reminder = reminders.on_prompt(memory, learner.scope_here(memory), prompt, self.key)
        size, opening, shown = MAX_HOOK_BYTES - len(reminder) - 4, "", self._in_context()
        if briefing_cache.is_owed(memory, if_unknown="start" not in self.dialect.hears):
            opening = self._brief(claims=True, size=size * 2 // 3)
            shown = injection_log.in_context(memory, self.event.subagent)
        found: list[Recalled] = []
        if prompt:
            found += self._for_prompt(prompt, shown)
            found += session_recall.for_question(memory, prompt) or self._earlier_work(shown)
        recalled = self._recalled(found, size - len(opening.encode()))
        return "\n\n".join(filter(None, (opening, recalled, reminder)))

    def _for_prompt(self, prompt: str, without: frozenset[str]) -> list[Recalled]:
        # A prompt that may not be captured may not be sent either.
        if self.memory.config.llm.advisor == "off" or not self._policy.switch().captured:
            return recall.for_prompt(self.memory, prompt, without)
        from lorewell.llm import advisor

        return recall.for_prompt(self.memory, prompt, without, advisor.for_prompt)

    def _tool(self) -> str:
        memory, use = self.memory, self.event.tool
        if use is None:
            return ""
        seen = capture.observed(memory, use, self._policy)
        has_run = self.event.moment == "tool"
        is_permitted = self._captures and capture.permitted(use, seen, self._policy)
        if has_run and is_permitted:
            self._record(seen)
        if not self._is_heard:
            return ""
        without, found, lines = self._in_context(), [], []
        for failure in (item for item in seen if item.kind == "failure" and has_run):
            line, page = self._cure(failure)
            lines += [line] if line else []
            found += recall.for_error(memory, failure.detail, without | {page})
        files = [item.text for item in seen if item.kind in session_store.FILE_KINDS]
        found += recall.for_files(memory, files, without, self._root)
        if is_permitted:
            lines += session_recall.overlap_lines(memory, files, self._root, self.key)
        if has_run and any(item.kind == "read" or item.searches for item in seen):
            found += self._earlier_work(without)
        commits = has_run and self._reminds and any(item.kind == "commit" for item in seen)
        reminder = reminders.on_commit(memory, self.key) if commits else ""
        return "\n\n".join(filter(None, (self._recalled(found, lines=lines), reminder)))

    def _cure(self, failure: capture.Observation) -> tuple[str, str]:
        memory = self.memory
        if not (memory.config.learning.enabled and cures.obstacle(failure.detail)):
            return "", ""
        if self._writes:  # The cure may have been found in a turn that is not over yet.
            self._attempt(lambda: learner.catch_up(memory, only_here=True))
        scope = learner.scope_here(memory.acting())
        return session_recall.cure_line(memory, scope, failure.text, failure.detail, self.key)

    def _earlier_work(self, without: frozenset[str]) -> list[Recalled]:
        """A subagent's reads say what it was sent to look at, and its parent does the work."""
        if self.event.subagent or not self._captures:
            return []
        return session_recall.for_earlier_work(self.memory, self._root, without)

    @cached_property
    def _root(self) -> str:
        """Where paths start. Of a session on another machine, only its first folder is known."""
        if identity := self.memory.identity:
            return str(identity.checkout or identity.folder)
        session = session_store.get(self.memory, self.memory.caller.session)
        folders = [folder for folder in (self._folder, session and session.folder) if folder]
        return os.path.commonpath(folders) if folders else ""

    def _pause(self) -> None:
        """The end of a turn or of the session, or a compaction, which is never held up."""
        memory, event = self.memory, self.event
        session = memory.caller.session
        if event.moment == "compact":
            injection_log.compacted(memory, event.subagent)
        elif event.moment == "answer":
            self._record(capture.said(memory, "answer", event.text))
        elif self._writes:
            session_store.update(memory, session, ended=True)
        if self._writes:
            may_be_last = event.moment == "answer" and not self.dialect.reports_end
            self.later.append(lambda: endings.settle(memory, session, hand_off=may_be_last))
            self.later.append(lambda: learner.learn_from_session(memory, session))
            if event.moment == "end":
                self.later.append(lambda: endings.release_unused(memory))
            if memory.config.llm.provider and event.moment in memory.config.llm.consolidate_at:
                self.later.append(self._queue_consolidation)
            if memory.wiki.watched:  # The session's page has just emptied the service's caches.
                self.later.append(lambda: briefing.compose(memory))

    def _queue_consolidation(self) -> None:
        from lorewell.llm import queue

        queue.offer(self.memory, self.memory.caller.session)

    def _record(self, seen: list[capture.Observation]) -> None:
        if self._captures:
            capture.record(self.memory, seen, self.event.id or self.key, bool(self.event.id))

    def _attempt(self, step: Callable[[], object]) -> None:
        try:
            step()
        except (LorewellError, OSError) as error:
            self.report(error)

    def _in_context(self) -> frozenset[str]:
        return injection_log.in_context(self.memory, self.event.subagent, but_key=self.key)

    def _recalled(
        self, found: list[Recalled], size: int = MAX_HOOK_BYTES, lines: Sequence[str] = ()
    ) -> str:
        told = recall.presented(self.memory, found, size, lines)
        if told.pages:
            entries = [page.entry for page in told.pages]
            self.later.append(lambda: usage.record_use(self.memory, entries))
        return self._logged(told)

    def _logged(self, told: Recollection) -> str:
        if self._is_heard:
            injection_log.log_given(self.memory, told.pages, self.key, self.event.subagent)
        return told.text
