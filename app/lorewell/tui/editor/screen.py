"""The editor. It never drops unsaved text unasked, nor writes over another's change."""

import asyncio
from dataclasses import asdict, replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual.app import ComposeResult
from textual.screen import ModalScreen

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import updates
from lorewell.memory.search import reader
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.editor.area import MarkdownArea, Offers
from lorewell.tui.editor.conflict import followed, page_at, settle
from lorewell.tui.editor.drafts import Keeper, Unsaved
from lorewell.tui.editor.finder import Finder
from lorewell.tui.editor.lines import shown, written
from lorewell.tui.editor.new_pages import NewPage
from lorewell.tui.jobs import DRAFTS
from lorewell.tui.keys import bindings
from lorewell.tui.text import BAD, GOOD, MUTED, WARN, joined, plain
from lorewell.tui.widgets.bars import KeyBar
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki.page import Page, parse_page

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_MAX_CHARS = 500_000  # The text area wraps every line before it shows any.


async def edit_page(app: "LorewellApp", path: str, line: int = 0) -> None:
    """Open a page in the editor, at this line of its body, or resume its draft."""
    if unsaved := next((draft for draft in app.drafts if draft.name == path), None):
        await resume(app, unsaved)
        return
    page = (await app.jobs.run(lambda memory: reader.show(memory, path))).page
    if len(page.text) > _MAX_CHARS:
        key = app.preferences.key("external")
        raise Invalid(f"{path} is too long for this editor. Press {key} to use your own.")
    if app.screen is app.view:  # The key may have been pressed again meanwhile.
        saved = await app.push_screen_wait(Editor(page.path, page.text, page, line=line))
        if saved and saved != page.path:
            app.show_page(saved)


async def resume(app: "LorewellApp", unsaved: Unsaved) -> None:
    """Reopen a draft on the page as it was then, so that any change since shows as a conflict."""
    app.drafts = [draft for draft in app.drafts if draft is not unsaved]
    app.view.refresh_bars()
    keeper = Keeper(app.wiki, unsaved.key)
    await app.jobs.run(lambda _: keeper.hold())
    if unsaved.new:
        editor = Editor(unsaved.name, "", new=NewPage(**cast(Any, unsaved.new)))
    else:
        page = parse_page(unsaved.name, unsaved.base.encode(), unsaved.modified)
        editor = Editor(page.path, page.text, page)
    editor.restore(unsaved.typed, keeper)
    if path := await app.push_screen_wait(editor):
        app.show_page(path)


class Editor(ModalScreen[str]):
    """Edits a page, or the body of a new one. Closes with the page's path."""

    app: "LorewellApp"
    DEFAULT_CSS = """
    Editor { background: $background; }
    Editor MarkdownArea { height: 1fr; }
    Editor MarkdownArea > .text-area--gutter { color: $muted 70%; }
    Editor MarkdownArea > .text-area--cursor-line { background: $surface; }
    Editor MarkdownArea > .text-area--cursor-gutter { background: $surface; color: $primary; }
    App:nocolor Editor MarkdownArea > .text-area--cursor { text-style: reverse; }
    """
    # With priority, they would overtake typing.
    BINDINGS: ClassVar = bindings("save", "close", "find_text", "replace")

    def __init__(
        self,
        name: str,
        text: str,
        page: Page | None = None,
        new: NewPage | None = None,
        line: int = 0,
    ) -> None:
        super().__init__()
        self.page = page
        self._new = new
        self.area = MarkdownArea(shown(text), name, Offers())
        self.finder = Finder(self.area)
        self._saved_text = self.area.text
        self._has_saved = False
        self._saving = asyncio.Lock()
        self._keeper = Keeper(self.app.wiki)
        self._restored: str | None = None
        body_lines = page.body.count("\n") if page else self.area.document.line_count - 1
        self._first_row = max(0, self.area.document.line_count - 1 - body_lines) + line
        self._starts_within = line > 0

    def restore(self, typed: str, keeper: Keeper) -> None:
        self._restored = typed
        self._keeper = keeper

    def compose(self) -> ComposeResult:
        yield self.area
        yield self.area.offers
        yield self.finder
        yield KeyBar()

    def on_mount(self) -> None:
        area = self.area
        if self._restored is not None:
            pairs = zip(area.document.lines, self._restored.split("\n"), strict=False)
            self._first_row = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            area.replace(self._restored, (0, 0), area.document.end)
        area.move_cursor((self._first_row, 0 if self.page else len(area.document[0])))
        if self._starts_within:
            self.call_after_refresh(area.scroll_cursor_to_top)
        self._label()

    def on_unmount(self) -> None:
        self._keeper.release()

    @property
    def is_dirty(self) -> bool:
        return self.area.text != self._saved_text

    def _label(self) -> None:
        problem = self.page.problem if self.page else ""
        saved = plain("saved" if self._has_saved else "", GOOD)
        saved = plain("has a problem", BAD) if problem else saved
        state = plain("● unsaved", WARN) if self.is_dirty else saved
        self.area.border_title = joined([plain(self.area.path), state])
        self.area.border_subtitle = plain(problem, BAD) or plain("[[ links to a page", MUTED)

    def on_text_area_changed(self) -> None:
        self._label()
        self._keep_draft()

    def _keep_draft(self) -> None:
        keeper = self._keeper
        page = self.page
        unsaved = Unsaved(self.area.path, self.area.text)
        if page:
            unsaved = replace(unsaved, base=page.text, modified=page.modified)
        elif self._new:
            unsaved = replace(unsaved, new=asdict(self._new))
        job = partial(keeper.keep, unsaved) if self.is_dirty else keeper.drop
        self.app.jobs.load(self, lambda _: job(), lambda _: None, DRAFTS)

    def on_rows_chosen(self) -> None:
        self.area.accept()

    def action_find_text(self) -> None:
        self.finder.open(replaces=False)

    def action_replace(self) -> None:
        self.finder.open(replaces=True)

    def action_find_next(self) -> None:
        self.finder.step(1)

    def action_find_previous(self) -> None:
        self.finder.step(-1)

    def action_replace_one(self) -> None:
        self.finder.replace_one()

    def action_replace_all(self) -> None:
        self.finder.replace_all()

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
        old = self.page
        new = self._new
        saved = list[Page]()
        page = await self.app.jobs.run(lambda memory: followed(memory, old)) if old else None
        text = written(page.text, typed) if page else typed

        def save(memory: Memory) -> str:
            if page is None and new:
                path = new.add(memory, text).path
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
        old = typed.split("\n")
        new = shown(page.text).split("\n")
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
        self._keep_draft()
        if page.problem:
            self.app.complain(f"Your text is on the disk, but {page.problem}.")

    async def may_leave(self) -> bool:
        if is_settled := await self._settle_text():
            await self.app.jobs.run(lambda _: self._keeper.drop(), DRAFTS)
        return is_settled

    async def _settle_text(self) -> bool:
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

        if self.finder.display:
            self.finder.close()
        else:
            self.app.jobs.start(self.app, steps)
