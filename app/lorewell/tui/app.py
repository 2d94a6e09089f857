"""The app: its screens, its notices, and the threads that keep it up to date with the wiki."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

from textual.app import App
from textual.events import Event, InputEvent, Key, Paste
from textual.filter import LineFilter, NoColor
from textual.message import Message

from lorewell import tuning
from lorewell.memory.core.caller import ALL_PERSONAS, Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.text.redaction import printable
from lorewell.tui import preferences
from lorewell.tui.jobs import DRAFTS, WRITES, Jobs
from lorewell.tui.keys import bindings
from lorewell.tui.library.screen import Library
from lorewell.tui.typeahead import Typeahead
from lorewell.tui.view import View
from lorewell_indexer.errors import LorewellError, Refused

if TYPE_CHECKING:
    from lorewell.background.threads import Runtime
    from lorewell.tui.editor.drafts import Unsaved

_POLL_SECONDS = 1.0


# Each screen is imported when it is first shown, so that the first paint waits for none.
def _sessions() -> View:
    from lorewell.tui.screens.sessions import Sessions

    return Sessions()


def _code() -> View:
    from lorewell.tui.screens.code import Code

    return Code()


def _review() -> View:
    from lorewell.tui.screens.review import Review

    return Review()


def _history() -> View:
    from lorewell.tui.screens.history import History

    return History()


def _overview() -> View:
    from lorewell.tui.screens.overview import Overview

    return Overview()


def _settings() -> View:
    from lorewell.tui.settings.screen import Settings

    return Settings()


@runtime_checkable
class _AsksBeforeLeaving(Protocol):
    async def may_leave(self) -> bool: ...


class LorewellApp(App[str]):
    """The app. It exits with what to open next: nothing, "demo", or another wiki's folder."""

    TITLE = "Lorewell"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    DEFAULT_MODE = "library"
    MODES: ClassVar = {
        "library": Library,
        "activity": _sessions,
        "review": _review,
        "history": _history,
        "overview": _overview,
        "settings": _settings,
        "code": _code,
    }
    BINDINGS: ClassVar = bindings("quit", priority=True)

    class WikiChanged(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, type(self))

    class Indexing(Message):
        def __init__(self, done: int, total: int) -> None:
            super().__init__()
            self.done = done
            self.total = total

    def __init__(self, wiki: Wiki, caller: Caller, demo: bool = False) -> None:
        super().__init__()
        self.wiki = wiki
        self.caller = caller
        self.demo = demo
        self.jobs = Jobs(self.memory, self.complain)
        self.typeahead = Typeahead(self, self.jobs)
        self.runtime: Runtime | None = None
        self.trouble = ""  # why nothing can be written to the wiki's folder
        self.drafts: list[Unsaved] = []  # left by an editor that was never closed
        self.progress: dict[str, tuple[int, int]] = {}  # done and total, of long work
        self.mode = ""  # hybrid or keyword, once it is known
        self.waiting = 0  # proposals
        self.undoable: list[str] = []
        self.preferences = preferences.read_preferences(wiki.home)
        self.painted = asyncio.Event()
        self._no_colour = NoColor()
        self._last_input = 0.0
        for theme in list(self.available_themes):
            self.unregister_theme(theme)
        preferences.apply(self, self.preferences)

    def memory(self) -> Memory:
        """The owner's Memory, which sees every persona unless the app was started as one."""
        return begin_request(
            self.wiki, replace(self.caller, persona=self.caller.persona or ALL_PERSONAS)
        )

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Strip all colour under NO_COLOR, where Textual would still use shades of grey."""
        return [self._no_colour] if self.no_color else super().get_line_filters()

    def refresh_css(self, animate: bool = True) -> None:
        """Refresh the styles, but skip Textual's needless second parse as it starts."""
        if self.painted.is_set():
            super().refresh_css(animate)
        else:
            self.stylesheet.apply(self)

    @property
    def view(self) -> View:
        """The screen under any dialogs."""
        return next(screen for screen in self.screen_stack if isinstance(screen, View))

    async def on_event(self, event: Event) -> None:
        if isinstance(event, InputEvent):
            self._last_input = time.monotonic()
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            if not self.typeahead.admits(event):
                return
            if isinstance(self.screen, View):
                self.screen.before_key(event)
        await super().on_event(event)

    def on_ready(self) -> None:
        self.painted.set()

    def begin(self) -> None:
        """Start the background work. The first pages are on the screen by now."""
        self.jobs.start(self, self._follow)
        self.find_drafts()
        self.set_interval(_POLL_SECONDS, self.check_preferences)
        self.set_interval(_POLL_SECONDS, self._check_folder)
        self.set_interval(_POLL_SECONDS, self._follow_checkout)
        self.set_interval(_POLL_SECONDS, lambda: tuning.collect_if_paused(self._last_input))

    async def _follow(self) -> None:
        def catch_up(memory: Memory) -> "Runtime":
            from lorewell.background.threads import Runtime

            self.wiki.refresh(lambda *counts: self._post(self.Indexing(*counts)))
            return Runtime(
                self.wiki, chores=False, on_change=lambda: self._post(self.WikiChanged())
            )

        try:
            self.runtime = await self.jobs.run(catch_up, "indexing")
        finally:
            self.progress.pop("indexing", None)
        self.runtime.start()
        self.view.reload()
        self.refresh_status(use_model=True)

    def find_drafts(self) -> None:
        def read(memory: Memory) -> "list[Unsaved]":
            from lorewell.tui.editor import drafts

            return drafts.left_behind(memory.wiki)

        def show(found: "list[Unsaved]") -> None:
            if found != self.drafts:
                self.drafts = found
                self.view.refresh_bars()

        self.jobs.load(self, read, show, DRAFTS)

    def _check_folder(self) -> None:
        def show(trouble: str) -> None:
            if trouble != self.trouble:
                self.trouble = trouble
                self.view.refresh_bars()
                if not trouble:
                    self.view.reload()

        closely = bool(self.trouble)
        self.jobs.load(self, lambda memory: memory.wiki.write_problem(closely), show, "folder")

    async def _follow_checkout(self) -> None:
        """Check the team's folders for changes, as no watcher covers them.

        A change there reaches us through the runtime.
        """
        if self.runtime:
            await asyncio.to_thread(self._look_at_checkout)

    def _look_at_checkout(self) -> None:
        with contextlib.suppress(LorewellError):  # The next job tells of it.
            self.memory()  # Each request begins by following the checkout.

    def _post(self, message: Message) -> None:
        if self.is_running:
            self.post_message(message)

    def on_lorewell_app_indexing(self, message: Indexing) -> None:
        if message.done and self.runtime is None:
            self.progress["indexing"] = (message.done, message.total)
            self.view.refresh_bars()
            self.view.reload()

    def on_lorewell_app_wiki_changed(self) -> None:
        if self.screen_stack:
            self.view.reload()
            self.refresh_status()

    def refresh_status(self, use_model: bool = False) -> None:
        def read(memory: Memory) -> tuple[str, int]:
            from lorewell.memory.changes import inbox
            from lorewell.memory.core.index_jobs import search_mode

            if use_model and self.runtime:
                self.runtime.note_caller(self.caller)
            mode = search_mode(memory)[0] if use_model else ""
            return mode, inbox.count(memory)

        async def steps() -> None:
            mode, self.waiting = await self.jobs.run(read, "status")
            self.mode = mode or self.mode
            self.view.refresh_bars()

        self.jobs.start(self, steps)

    def check_preferences(self) -> None:
        def apply(new: preferences.Preferences) -> None:
            old = self.preferences
            self.preferences = new
            if new != old:
                preferences.apply(self, new, old)

        self.jobs.load(self, lambda m: preferences.read_preferences(m.wiki.home), apply, "config")

    def complain(self, text: str) -> None:
        """Show an error, once however often it comes."""
        if all(shown.message != printable(text) for shown in self._notifications):
            self.notify(printable(text), severity="error", timeout=10, markup=False)

    def action_help_quit(self) -> None:
        self.clear_notifications()
        self.notify(f"{self.preferences.key('quit')} quits.", timeout=3, markup=False)

    def copy(self, text: str, what: str) -> None:
        self.copy_to_clipboard(printable(text))
        self.tell(f"Copied {what}.")

    def tell(self, text: str, change: str = "") -> None:
        """Show a notice. With a change's id, it offers to undo that change."""
        if change:
            self.undoable.append(change)
        self.view.announce(text, undoable=bool(change))

    async def change(self, job: Callable[[Memory], str]) -> None:
        """Run a job that changes the wiki, and show the text that it returns as a notice."""

        def carry_out(memory: Memory) -> tuple[str, str]:
            if trouble := self.wiki.write_problem():
                raise Refused(trouble)
            with memory.change() as draft:
                notice = job(memory)
            return notice, draft.outcome.change

        try:
            self.tell(*await self.jobs.run(carry_out, WRITES))
        except Held as held:
            self.trouble = str(held)
            self.view.refresh_bars()
            raise
        self.view.reload()

    async def undo(self, change: str, confirmed: bool = False) -> None:
        from lorewell.memory.changes.undoing import undo

        undone, _ = await self.jobs.run(lambda memory: undo(memory, change, confirmed), WRITES)
        self.undoable = [other for other in self.undoable if other != change]
        self.tell(f"Undone: {undone.summary}")
        self.view.reload()

    async def go(self, mode: str) -> Any:
        await self.switch_mode(mode)
        return self.view

    def show_page(self, path: str) -> None:
        async def steps() -> None:
            (await self.go("library")).visit(path)

        self.jobs.start(self, steps)

    async def action_quit(self) -> None:
        async def steps() -> None:
            for screen in reversed(self.screen_stack):
                if isinstance(screen, _AsksBeforeLeaving) and not await screen.may_leave():
                    return
            self.exit()

        self.jobs.start(self, steps)

    def on_unmount(self) -> None:
        self.jobs.close()
        if self.runtime:
            self.runtime.stop()
