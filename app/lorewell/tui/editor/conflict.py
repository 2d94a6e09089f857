"""When a page changed while it was being edited: shows both versions, and loses neither."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.content import Content

from lorewell.memory.changes import history
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import rescue, updates
from lorewell.memory.search import reader
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.text import BLANK, block
from lorewell.tui.widgets.diffs import diff
from lorewell_indexer.wiki.page import Page

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_BOTH = "Both keeps theirs, and saves yours as a page beside it."
_MERGE = "The two edits touch different lines, so Merge keeps both in one page."
_YOURS = "Yours replaces theirs, which stays in History."


def page_at(memory: Memory, path: str) -> Page | None:
    return reader.read(memory, path) if memory.wiki.file(path).is_file() else None


def followed(memory: Memory, page: Page) -> Page:
    """The page as it was read, under the path that it has now."""
    if memory.wiki.file(page.path).is_file():
        return page
    history.record_outside_edits(memory.wiki)
    return replace(page, path=rescue.moved_to(memory, page) or page.path)


async def settle(app: "LorewellApp", base: Page, mine: str) -> Page | None:
    """Ask how to resolve an edit conflict, and save.

    Returns the page that then holds the user's text, or None if they went back to editing.
    """
    while True:
        try:
            return await _ask_and_save(app, base, mine)
        except updates.Stale:  # It changed once more while they were choosing.
            continue


async def _ask_and_save(app: "LorewellApp", base: Page, mine: str) -> Page | None:
    theirs = await app.jobs.run(lambda memory: page_at(memory, base.path))
    merged = await app.jobs.run(
        lambda memory: rescue.combined(memory, base, mine, theirs) if theirs else None
    )
    answer = await app.push_screen_wait(_question(base.path, mine, theirs, bool(merged)))
    if answer is None:
        return None
    saved: list[Page] = []

    def save(memory: Memory) -> str:
        history.record_outside_edits(memory.wiki)
        if theirs is None or answer == "both":
            path = rescue.save_beside(memory, base.path, mine).path
        else:
            text = merged if merged and answer == "merge" else mine
            path = updates.save_text(memory, base.path, text, theirs.revision).path
        saved.append(reader.read(memory, path))
        return f"Saved {path}"

    await app.change(save)
    return saved[0]


def _question(path: str, mine: str, theirs: Page | None, can_merge: bool) -> Ask:
    if theirs is None:
        text = f"{path} was moved or deleted while you were editing. Save your text there again?"
        return Ask("The page is gone", text, {"both": "Save"})

    def document(width: int) -> Iterator[Content]:
        yield from block(" ".join([_MERGE, _BOTH, _YOURS] if can_merge else [_BOTH, _YOURS]), width)
        yield BLANK
        yield from diff(theirs.text, mine, width, ("Theirs, on the disk", "Yours"), side_by_side=0)

    answers = ({"merge": "Merge"} if can_merge else {}) | {"both": "Both", "yours": "Yours"}
    return Ask(f"Changed while you were editing: {path}", document, answers, large=True)
