"""A page as it is read: its title, what to be wary of, and its body."""

from collections.abc import Iterator, Set
from itertools import chain

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.search.linked import Linked, Source
from lorewell.memory.search.reach import superseded
from lorewell.memory.validity import staleness
from lorewell.memory.validity.expiry import expired
from lorewell.tui import text
from lorewell.tui.text import BAD, BLANK, MUTED, WARN, plain, wrapped
from lorewell.tui.widgets.markdown import Layout
from lorewell.tui.widgets.reader import Document
from lorewell_indexer.wiki.page import Page

_NO_GUIDANCE = "Standing guidance written here reaches every agent session in this scope."


def page_document(memory: Memory, page: Page, source: Source, tokens: Set[str]) -> Document:
    layout = Layout(Linked(memory), tokens)
    is_guidance = is_scope_file(page.path)
    kind = "standing guidance" if is_guidance else page.type
    tags = (text.link(plain(f"#{tag}", "$secondary"), "tag", tag) for tag in page.tags)
    pinned = plain("★ pinned" if page.pinned else "", WARN)
    facts = text.joined([plain(kind, text.type_style(kind)), pinned, Content(" ").join(tags)])
    warnings = list(_warnings(memory, page))

    def top(width: int) -> Iterator[Content]:
        yield from wrapped(text.highlighted(plain(page.title, text.HEADING), tokens), width)
        yield from wrapped(facts, width)
        if description := page.fields.text("description"):
            yield from wrapped(
                text.highlighted(plain(description, f"italic {MUTED}"), tokens), width
            )
        for style, warning in warnings:
            lines = wrapped(plain(warning, style), width - 2)
            yield from text.hanging(Content.styled("! ", f"bold {style}"), lines)
        yield BLANK
        if is_guidance and not source.blocks:
            yield from text.block(_NO_GUIDANCE, width, MUTED)

    return lambda width: chain(top(width), layout.lines(source, width))


def _warnings(memory: Memory, page: Page) -> Iterator[tuple[str, str]]:
    place = memory.scopes.place(page.path)
    if page.problem:
        yield BAD, f"This file has a problem: {page.problem}."
    if place.archived:
        yield WARN, "Archived: agents get it only when they ask for the archive."
    if page.path in expired(memory):
        yield WARN, "Expired: agents are no longer told of it."
    if page.path in superseded(memory):
        yield WARN, "Replaced by a newer page: agents are no longer told of it."
    for caution in staleness.cautions(memory, [page]).get(page.path, []):
        if staleness.is_warning(caution):  # The basis is among the details.
            yield WARN, caution[:1].upper() + caution[1:]
