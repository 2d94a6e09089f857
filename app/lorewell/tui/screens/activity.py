"""Sessions as they happen, what each was told and why, and the notes that wait for the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.mail.messages import Message
from lorewell.memory.sessions import injection_log, listing, liveness, session_pages
from lorewell.memory.sessions.session_store import Session
from lorewell.tui import text
from lorewell.tui.keys import bindings
from lorewell.tui.screens.browser import Browser
from lorewell.tui.screens.simulator import Simulator, told_lines
from lorewell.tui.text import BLANK, GOOD, HEADING, MUTED, WARN, joined, plain, wrapped
from lorewell.tui.widgets.markdown import text_lines
from lorewell.tui.widgets.reader import Document
from lorewell_indexer.wiki.fields import Fields

_POLL_SECONDS = 2  # What hooks capture is in the local database, which sends no event.


@dataclass(frozen=True)
class Item:
    source: Session | Handoff | Message
    title: str
    kind: str
    facts: tuple[str, ...]
    time: float


_STYLES = {"● live": f"bold {GOOD}", "handoff": WARN, "message": "$secondary"}


class Activity(Browser[Item]):
    HELP_GROUPS = ("Activity",)
    BINDINGS: ClassVar = bindings("simulate", "dismiss_note")
    _titles: dict[tuple[str, int], str]

    @property
    def empty(self) -> str:
        return "No sessions yet. Connect your agents in Settings, and they appear as they run."

    def on_mount(self) -> None:
        self._titles = {}
        self.set_interval(_POLL_SECONDS, lambda: self.reload() if self.is_active else None)

    def items(self, memory: Memory) -> Sequence[Item]:
        ran = [self._session(memory, s) for s in listing.list_sessions(memory, True, self.limit)]
        waiting = [
            Item(h, h.title, "handoff", (h.project or "global", f"from {h.creator}"), h.created)
            for h in handoffs.list_handoffs(memory, all=True)
        ]
        for project in memory.scopes.projects:
            for m in messages.inbox(memory.acting(project=project.project)):
                sent = Fields(created=m.created).time("created")
                route = f"{m.sender or m.agent} → {m.to}"
                waiting.append(
                    Item(
                        m,
                        m.subject or m.body[:200],
                        "message",
                        (route,),
                        sent.timestamp() if sent else 0,
                    )
                )
        live = [item for item in ran if item.kind != "session"]
        return (
            live + sorted(waiting, key=lambda i: -i.time) + [i for i in ran if i.kind == "session"]
        )

    def _session(self, memory: Memory, session: Session) -> Item:
        if (key := (session.id, session.latest)) not in self._titles:
            self._titles[key] = session_pages.title_of(memory, session)
        kind = "session" if liveness.is_over(session, memory.now()) else "● live"
        facts = (session.agent, session.project or session.folder)
        return Item(session, self._titles[key], kind, facts, session.last)

    def key(self, item: Item) -> str:
        return item.source.id

    def label(self) -> None:
        self.rows.border_title = "Sessions, handoffs and messages"
        self.reader.border_title = (
            type(self.rows.current.source).__name__ if self.rows.current else ""
        )

    def row(self, item: Item, width: int) -> list[Content]:
        age = plain(text.age(item.time, self.now) if item.time else "", MUTED)
        facts = [
            plain(item.kind, _STYLES.get(item.kind, MUTED)),
            *(plain(f, MUTED) for f in item.facts),
        ]
        return [text.spread(plain(item.title), age, width), joined(facts)]

    def document(self, memory: Memory, item: Item) -> Document:
        source, told, page = item.source, None, None
        if isinstance(source, Session):
            given = injection_log.list_injections(memory, source.id)[::-1]
            told = [(g.title, g.path, g.trigger, g.reason) for g in given]
            page, body = (
                next(reversed(listing.pages_of(memory, source.id)), None),
                session_pages.digest(memory, source),
            )
            facts = (*item.facts, source.model, f"began {text.ago(source.started, memory.now())}")
        else:
            body, facts = source.body, (*item.facts, "waiting for an agent")

        def lines(width: int) -> Iterator[Content]:
            yield from wrapped(plain(item.title, HEADING), width)
            own_page = text.page_link("its page", page.path) if page else BLANK
            yield from wrapped(joined([*(plain(fact, MUTED) for fact in facts), own_page]), width)
            yield BLANK
            if told is not None:
                yield plain("What it was told, and why", "bold $secondary")
                yield from told_lines(told, width)
                yield BLANK
            yield from text_lines(body, width)

        return lines

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.rows.current
        if action == "dismiss_note":
            return bool(item and not isinstance(item.source, Session))
        return super().check_action(action, parameters)

    def action_dismiss_note(self) -> None:
        if (item := self.rows.current) is None:
            return

        def withdraw(memory: Memory) -> str:
            if isinstance(item.source, Message):
                with memory.change(f"Withdraw message {item.source.id}"):
                    messages.pop(memory.acting(project=item.source.to), item.source.id)
            else:
                handoffs.cancel(memory, item.source.id)
            return f"Withdrew the {item.kind}"

        self.app.jobs.start(self.app, lambda: self.app.change(withdraw))

    def action_simulate(self) -> None:
        source = self.rows.current and self.rows.current.source
        folder = source.folder if isinstance(source, Session) and source.local else ""
        self.app.push_screen(Simulator(folder or self.app.caller.cwd))
