"""The editor. It never drops unsaved text unasked, nor writes over another's change."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import updates
from lorewell.memory.search import reader
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.editor.area import MarkdownArea, Offers
from lorewell.tui.editor.conflict import page_at, settle
from lorewell.tui.editor.lines import shown, written
from lorewell.tui.keys import bindings
from lorewell.tui.text import GOOD, MUTED, WARN, joined, plain
from lorewell.tui.widgets.bars import KeyBar
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.page import Page

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

Create = Callable[[Memory, str], updates.Receipt]
_MAX_CHARS = 500_000  # The text area wraps every line before it shows any.


async def edit_page(app: "LorewellApp", path: str) -> None:
    page = (await app.jobs.run(lambda memory: reader.show(memory, path))).page
    if len(page.text) > _MAX_CHARS:
        key = app.preferences.key("external")
        raise Invalid(f"{path} is too long for this editor. Press {key} to use your own.")
    await app.push_screen_wait(Editor(page.path, page.text, page))


class Editor(ModalScreen[str]):
    """Edits a page, or the body of one that `create` will make. Closes with the page's path."""

    app: "LorewellApp"
    DEFAULT_CSS = """
    Editor { background: $background; }
    Editor MarkdownArea { height: 1fr; }
    Editor MarkdownArea > .text-area--gutter { color: $muted 70%; }
    Editor MarkdownArea > .text-area--cursor-line { background: $surface; }
    Editor MarkdownArea > .text-area--cursor-gutter { background: $surface; color: $primary; }
    App:nocolor Editor MarkdownArea > .text-area--cursor { text-style: reverse; }
    """
    BINDINGS: ClassVar = bindings("save", "close")  # With priority, they would overtake typing.

    def __init__(
        self, name: str, text: str, page: Page | None = None, create: Create | None = None
    ) -> None:
        super().__init__()
        self.page, self._create = page, create
        self.area = MarkdownArea(shown(text), name, Offers())
        self._saved_text = self.area.text
        self._has_saved = False
        self._saving = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield self.area
        yield self.area.offers
        yield KeyBar()

    def on_mount(self) -> None:
        body_lines = self.page.body.count("\n") if self.page else self.area.document.line_count - 1
        row = self.area.document.line_count - 1 - body_lines
        self.area.move_cursor((row, 0 if self.page else len(self.area.document[0])))
        self._label()

    @property
    def is_dirty(self) -> bool:
        return self.area.text != self._saved_text

    def _label(self) -> None:
        saved = plain("saved" if self._has_saved else "", GOOD)
        state = plain("● unsaved", WARN) if self.is_dirty else saved
        self.area.border_title = joined([plain(self.area.path), state])
        self.area.border_subtitle = Content.styled("[[ links to a page", MUTED)

    def on_text_area_changed(self) -> None:
        self._label()

    def on_rows_chosen(self) -> None:
        self.area.accept()

    def action_save(self) -> None:
        self.app.jobs.start(self.app, self._save)

    async def _save(self) -> bool:
        async with self._saving:
            typed = self.area.text
            if self.page and not self.is_dirty:
                return True
            if saved := await self._write(typed):
                self._adopt(saved, typed)
            return saved is not None

    async def _write(self, typed: str) -> Page | None:
        page, create, saved = self.page, self._create, list[Page]()
        text = written(page.text, typed) if page else typed

        def save(memory: Memory) -> str:
            if page is None and create:
                path = create(memory, text).path
            elif page and page_at(memory, page.path):
                path = updates.save_text(memory, page.path, text, page.revision).path
            else:
                raise NotFound("The page is gone.")
            saved.append(reader.read(memory, path))
            return f"Saved {path}"

        try:
            await self.app.change(save)
        except (updates.Stale, NotFound):
            if page is None:
                raise
            return await settle(self.app, page, text)
        return saved[0]

    def _adopt(self, page: Page, typed: str) -> None:
        """Show the page as saved, which may have a stamped header or another's lines."""
        old, new = typed.split("\n"), shown(page.text).split("\n")
        shortest = min(len(old), len(new))
        tail = next((n for n in range(shortest) if old[~n] != new[~n]), shortest)
        head = len(old) - tail
        if old != new and self.area.text == typed and not tail:
            self.area.replace("\n".join(new), (0, 0), self.area.document.end)
        elif old != new and tail and self.area.document.lines[:head] == old[:head]:
            start = "".join(f"{line}\n" for line in new[: len(new) - tail])
            self.area.replace(start, (0, 0), (head, 0))
        elif old != new:  # Those lines were typed in meanwhile, so the next save shows both.
            page = replace(page, revision="outdated")
        self.page, self.area.path, self._saved_text = page, page.path, "\n".join(new)
        self._has_saved = True
        self._label()

    async def may_leave(self) -> bool:
        async with self._saving:  # A save may be on its way.
            if not self.is_dirty:
                return True
        answers = {"save": "Save", "discard": "Discard"}
        question = Ask("Unsaved changes", f"Save your changes to {self.area.path}?", answers)
        answer = await self.app.push_screen_wait(question)
        return await self._save() if answer == "save" else answer == "discard"

    def action_close(self) -> None:
        async def steps() -> None:
            if await self.may_leave() and self.is_active:
                self.dismiss(self.page.path if self.page else "")

        self.app.jobs.start(self.app, steps)
