"""The outline of the page in view, and what can be copied from it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import reader
from lorewell.memory.text.plurals import counted
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.editor.area import heading_link
from lorewell.tui.library.page_pane import PagePane
from lorewell.tui.widgets.places import Place
from lorewell_indexer.wiki.markdown.blocks import walk
from lorewell_indexer.wiki.relink import wikilink

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_MAX_CODE_BLOCKS = 200
Copied = tuple[str, str]  # the text, and what the notice calls it


async def choose_heading(app: "LorewellApp", pane: PagePane) -> None:
    source = pane.source
    line = pane.reader.line
    outline = await app.jobs.run(lambda _: source.document.outline if source else [])
    if not outline:
        app.tell("This page has no headings.")
        return
    top = min(heading.block.number for heading in outline)
    choices = [Choice(h.title, Place(h.block.line), depth=h.block.number - top) for h in outline]
    here = max(0, sum(heading.block.line <= line for heading in outline) - 1)
    if place := await app.push_screen_wait(Picker("Outline", choices, start=here)):
        pane.visit(pane.path, place=place)


async def copy_part(app: "LorewellApp", pane: PagePane) -> None:
    page = pane.page
    source = pane.source
    if page is None or source is None:
        return
    selected = pane.screen.get_selected_text()
    line = pane.reader.line
    in_sight = pane.reader.lines_in_sight
    resume = pane.reader.reading.resume

    def parts(memory: Memory) -> Iterator[Choice[Copied]]:
        codes = [block for block in walk(source.blocks) if block.kind == "code"]
        near = [b for b in codes if any(b.line <= number < b.end for number in in_sight)]
        far = [b for b in codes[:_MAX_CODE_BLOCKS] if b not in near]
        link = wikilink(reader.resolver(memory), "", page.path)
        above = [h.title for h in source.document.outline if 0 < line >= h.block.line]
        if selected:
            yield Choice("Selection", (selected, "the selection"), selected[:200])
        if resume:
            yield Choice("Command that resumes it", (resume, resume), resume)
        yield from (_code(block.text) for block in near)
        yield Choice("Wikilink", (link, link), link)
        if above:
            deep = heading_link(link[2:-2], above[-1])
            yield Choice("Wikilink to this heading", (deep, deep), deep)
        yield Choice("Path", (page.path, "the path"), page.path)
        file = str(memory.wiki.file(page.path))
        yield Choice("Full path", (file, "the full path"), file)
        body = page.body.strip("\n")
        yield Choice(
            "Body", (body, "the body"), f"{counted(len(body.splitlines()), 'line')} of Markdown"
        )
        yield from (_code(block.text) for block in far)

    choices = await app.jobs.run(lambda memory: list(parts(memory)))
    if chosen := await app.push_screen_wait(Picker("Copy", choices)):
        app.copy(*chosen)


def _code(text: str) -> Choice[Copied]:
    code = text.rstrip("\n")  # With its line end, a pasted command would run at once.
    lines = code.strip().split("\n")
    return Choice(f"Code: {lines[0][:200]}", (code, "the code"), counted(len(lines), "line"))
