"""Shows what an agent would be told in a folder, for a prompt, without recording anything."""

import os
from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from lorewell.memory.admin import switches
from lorewell.memory.briefing import briefing
from lorewell.memory.core.memory import Memory
from lorewell.memory.text.data_files import table_beside
from lorewell.tui import text
from lorewell.tui.dialogs.base import TextDialog
from lorewell.tui.text import BAD, BLANK, MUTED, block, plain
from lorewell.tui.widgets.reader import Document, Reader
from lorewell.tui.widgets.text_field import TextField

_DELAY = 0.15
_TRIGGERS: dict[str, str] = table_beside(__file__)


def told_lines(told: Sequence[tuple[str, str, str, str]], width: int) -> Iterator[Content]:
    """List what an agent was told: each page's title and path, its trigger, and the reason."""
    rows = [
        (
            _TRIGGERS.get(trigger, trigger),
            text.joined([_named(title, path), plain(reason, MUTED)]),
        )
        for title, path, trigger, reason in told
    ]
    yield from text.labelled(rows, width) if rows else [plain("No page.", MUTED)]


def _named(title: str, path: str) -> Content:
    """Format a title as a link to its page, or as plain text for a commit, which has no page."""
    return text.page_link(title, path) if "." in path else plain(f"{path} {title}")


class Simulator(TextDialog[None]):
    AUTO_FOCUS = "#prompt"
    DEFAULT_CSS = """
    Simulator > #frame { width: 120; height: 92%; padding-top: 1; }
    Simulator Horizontal { height: 1; }
    Simulator Static { width: 9; padding-left: 1; color: $muted; }
    Simulator Horizontal > Input { width: 1fr; padding: 0 1; }
    Simulator Reader { margin-top: 1; }
    """
    hint = "↑↓ scroll · tab next field · esc closes"

    def __init__(self, folder: str) -> None:
        super().__init__("What would an agent see?")
        self.folder = TextField(text.short_path(folder), compact=True, select_on_focus=False)
        self.prompt = TextField(placeholder="Type what you would ask", compact=True, id="prompt")

    def body(self) -> ComposeResult:
        yield Horizontal(Static("Folder"), self.folder)
        yield Horizontal(Static("Prompt"), self.prompt)
        yield Reader(id="told")

    def on_input_changed(self) -> None:
        folder = os.path.abspath(os.path.expanduser(self.folder.value.strip()))
        prompt = self.prompt.value
        persona = self.app.caller.persona

        def ask(memory: Memory) -> Document:
            if not os.path.isdir(folder):
                return lambda width: block(f"There is no folder {folder}", width, BAD)
            return _answer(memory.acting(cwd=folder, persona=persona), prompt)

        self.app.jobs.load(self, ask, self.query_one(Reader).show, "simulator", _DELAY)

    def on_reader_followed(self, message: Reader.Followed) -> None:
        self.answer(None)
        self.app.show_page(message.target)


def _answer(memory: Memory, prompt: str) -> Document:
    told = briefing.preview(memory, prompt)
    project = memory.project
    pages = sorted(told.pages, key=lambda given: given.trigger == "briefing")
    facts = (
        f"Project {project.project}" if project else "No project here yet",
        f"{len(told.text):,} characters" if switches.is_on(memory) else "memory is switched off",
    )

    def lines(width: int) -> Iterator[Content]:
        yield text.joined(plain(fact, "bold $secondary") for fact in facts)
        if prompt.strip() and all(given.trigger == "briefing" for given in pages):
            yield plain("The prompt recalls no further page.", MUTED)
        yield from told_lines(
            [(g.entry.title, g.entry.path, g.trigger, g.reason) for g in pages], width
        )
        yield from (BLANK, plain("Word for word", "bold $secondary"))
        yield from block(told.text or "Nothing.", width, MUTED)

    return lines
