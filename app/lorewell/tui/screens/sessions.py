"""Sessions by day, each read as a conversation, and the notes that wait for the next one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

from textual.content import Content

from lorewell.hosts.resuming import resume_command
from lorewell.memory.core.memory import Memory
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.mail.handoffs import Handoff
from lorewell.memory.mail.messages import Message
from lorewell.memory.search.linked import Linked, Source
from lorewell.memory.sessions import injection_log, listing, liveness, session_pages, summaries
from lorewell.memory.sessions.conversation import conversation_of
from lorewell.memory.sessions.session_store import Session
from lorewell.memory.sessions.summaries import Summary
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.times import day_heading, local_clock
from lorewell.tui import text
from lorewell.tui.jobs import PAGE
from lorewell.tui.keys import bindings
from lorewell.tui.reading_keys import TURN_ACTIONS, ReadingKeys
from lorewell.tui.screens.browser import Browser
from lorewell.tui.screens.simulator import Simulator, told_lines
from lorewell.tui.text import BLANK, FOLD, GOOD, HEADING, MUTED, WARN, joined, plain, wrapped
from lorewell.tui.widgets.conversation import Talk
from lorewell.tui.widgets.markdown import Layout, text_lines
from lorewell.tui.widgets.page_reader import PageReader, Reading
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.markdown.document import Document
from lorewell_indexer.wiki.markdown.extracts import opening

_POLL_SECONDS = 2  # What hooks capture is in the local database, which sends no event.
_LIVE = "Running now"
_WAITING = "Waiting for an agent"
_MARKS = {"● live": f"bold {GOOD}", "handoff": WARN, "message": "$secondary"}
_MOST_LIVE = 20
_TOLD = -1  # the fold that lists what a session was told


@dataclass(frozen=True)
class Item:
    source: Session | Handoff | Message
    group: str
    title: str
    outcome: str
    mark: str
    facts: tuple[str, ...]
    time: float


class Sessions(Browser[Item], ReadingKeys):
    HELP_GROUPS = ("Sessions", "Reading")
    ROW_LINES = 3
    DEFAULT_CSS = """
    Sessions.-narrow #browser > Reader, Sessions.-narrow.-reading #browser > Rows { display: none; }
    Sessions.-narrow.-reading #browser > Reader { display: block; }
    """
    BINDINGS: ClassVar = bindings(
        "remember", *TURN_ACTIONS, "resume", "all_projects", "simulate", "dismiss_note", "visit"
    )
    reader: PageReader
    _project = ""
    _shows_all = False
    _summaries: dict[tuple[str, int, float], Summary]

    @property
    def page_reader(self) -> PageReader:
        return self.reader

    def new_reader(self) -> PageReader:
        return PageReader(id=PAGE, classes="pane")

    @property
    def empty(self) -> str:
        return "No sessions yet. Connect your agents in Settings, and they appear as they run."

    def on_mount(self) -> None:
        self._summaries = {}
        self.set_interval(_POLL_SECONDS, lambda: self.reload() if self.is_active else None)

    def items(self, memory: Memory) -> Sequence[Item]:
        self._project = memory.project.project if memory.project else ""
        is_narrowed = bool(self._project) and not self._shows_all
        listed = listing.list_sessions(memory, not is_narrowed, self.limit)
        ran = [self._session(memory, session) for session in listed]
        latest = listing.list_sessions(memory, True, _MOST_LIVE)
        live = [self._session(memory, s) for s in latest if not liveness.is_over(s, memory.now())]
        waiting = sorted(_notes(memory), key=lambda item: -item.time)
        return live + waiting + [item for item in ran if item.group != _LIVE]

    def _session(self, memory: Memory, session: Session) -> Item:
        if (key := (session.id, session.latest, session.last)) not in self._summaries:
            self._summaries[key] = summaries.of_session(memory, session)
        said = self._summaries[key]
        is_over = liveness.is_over(session, memory.now())
        group, mark = (
            (day_heading(session.last, memory.now()), "") if is_over else (_LIVE, "● live")
        )
        facts = (session.project or session.folder, said.branch, said.host)
        return Item(session, group, said.request, said.outcome, mark, facts, session.last)

    def key(self, item: Item) -> str:
        return item.source.id

    def group(self, item: Item) -> str:
        return item.group

    def label(self) -> None:
        item = self.rows.current
        where = self._project if self._project and not self._shows_all else "all projects"
        self.rows.border_title = plain(f"Sessions in {where}")
        self.reader.border_title = type(item.source).__name__ if item else ""

    def row(self, item: Item, width: int) -> list[Content]:
        is_dated = item.group not in (_LIVE, _WAITING)
        when = local_clock(item.time) if is_dated else text.age(item.time, self.now)
        mark = plain(item.mark, _MARKS.get(item.mark, ""))
        return [
            text.spread(plain(item.title, "bold"), plain(when if item.time else "", MUTED), width),
            plain(item.outcome, "$foreground 80%"),
            joined([mark, *(plain(fact, MUTED) for fact in item.facts)]),
        ]

    def read(self, item: Item | None) -> None:
        def show(reading: Reading) -> None:
            self.reader.open(reading, keep_place=self.shows_again(item))
            self.refresh_bindings()

        self.app.jobs.load(self, lambda memory: _reading(memory, item), show, PAGE)

    def choose(self) -> None:
        self.add_class("-reading")
        super().choose()

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self.reader, "-reading")

    def action_home(self) -> None:
        self.remove_class("-reading")
        super().action_home()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.rows.current
        reading = self.reader.reading
        if action == "dismiss_note":
            return bool(item and not isinstance(item.source, Session))
        if action == "all_projects":
            return bool(self._project)
        if action in ("resume", "visit"):
            return bool(reading.resume if action == "resume" else reading.path)
        if action in ("remember", *TURN_ACTIONS) and not self.reader.display:
            return False
        return super().check_action(action, parameters)

    def action_all_projects(self) -> None:
        self._shows_all = not self._shows_all
        self.reload()

    def action_resume(self) -> None:
        self.app.copy(self.reader.reading.resume, self.reader.reading.resume)

    def action_visit(self) -> None:
        self.app.show_page(self.reader.reading.path)

    def action_dismiss_note(self) -> None:
        if (item := self.rows.current) is None:
            return

        def withdraw(memory: Memory) -> str:
            if isinstance(item.source, Message):
                with memory.change(f"Withdraw message {item.source.id}"):
                    messages.pop(memory.acting(project=item.source.to), item.source.id)
            else:
                handoffs.cancel(memory, item.source.id)
            return f"Withdrew the {item.mark}"

        self.app.jobs.start(self.app, lambda: self.app.change(withdraw))

    def action_simulate(self) -> None:
        source = self.rows.current and self.rows.current.source
        folder = source.folder if isinstance(source, Session) and source.local else ""
        self.app.push_screen(Simulator(folder or self.app.caller.cwd))


def _notes(memory: Memory) -> Iterator[Item]:
    for handoff in handoffs.list_handoffs(memory, all=True):
        facts = (handoff.project or "global", f"from {handoff.creator}")
        gist = opening(handoff.body, handoff.title)
        yield Item(handoff, _WAITING, handoff.title, gist, "handoff", facts, handoff.created)
    for project in memory.scopes.projects:
        for message in messages.inbox(memory.acting(project=project.project)):
            sent = Fields(created=message.created).time("created")
            route = f"{message.sender or message.agent} → {message.to}"
            title = message.subject or message.body[:200]
            gist = opening(message.body, "")
            time = sent.timestamp() if sent else 0
            yield Item(message, _WAITING, title, gist, "message", (route,), time)


def _reading(memory: Memory, item: Item | None) -> Reading:
    if item is None:
        return Reading(lambda _: ())
    if isinstance(source := item.source, Session):
        return _session_reading(memory, item, source)
    facts = (*item.facts, "waiting for an agent")
    return Reading(lambda width: chain(_top(item, facts, width), text_lines(source.body, width)))


def _session_reading(memory: Memory, item: Item, session: Session) -> Reading:
    given = injection_log.list_injections(memory, session.id)[::-1]
    told = [(g.title, g.path, g.trigger, g.reason) for g in given]
    path = next((page.path for page in reversed(listing.pages_of(memory, session.id))), "")
    body = session_pages.digest(memory, session)
    document = Document(body)
    source = Source(path, document, document.blocks)
    conversation = conversation_of(body, document.blocks)
    layout = Layout(Linked(memory))
    opened = {_TOLD} if item.group == _LIVE else set()
    talk = None
    if conversation:
        talk = Talk(conversation, source, layout, session.agent, session.last, opened)
    facts = (*item.facts, session.model, f"began {text.ago(session.started, memory.now())}")

    def lines(width: int) -> Iterator[Content]:
        yield from _top(item, facts, width)
        if told:
            is_open = talk is None or _TOLD in talk.opened
            gist = f"{'▾' if is_open else '▸'} It was told of {counted(len(told), 'page')}"
            yield text.link(plain(gist, MUTED), FOLD, str(_TOLD))
            yield from told_lines(told, width) if is_open else ()
            yield BLANK
        yield from talk.lines(width) if talk else layout.lines(source, width)

    resume = resume_command(session.agent, session.id, session.folder) if session.local else ""
    return Reading(lines, path, body, talk, session.project, resume)


def _top(item: Item, facts: Sequence[str], width: int) -> Iterator[Content]:
    yield from wrapped(plain(item.title, HEADING), width)
    yield from wrapped(joined(plain(fact, MUTED) for fact in facts), width)
    yield BLANK
