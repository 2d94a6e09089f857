"""A page as it is read: its title, its properties, what to be wary of, and its body."""

from collections.abc import Iterator, Set

from textual.content import Content

from lorewell.hosts.resuming import resume_command
from lorewell.memory.core.authorship import is_rule
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.learning.shaping import SOURCE, source_of
from lorewell.memory.search.linked import Linked, Source
from lorewell.memory.search.reach import superseded
from lorewell.memory.sessions.conversation import conversation_of
from lorewell.memory.sessions.injection_log import list_injections
from lorewell.memory.text.times import local_time
from lorewell.memory.validity import staleness
from lorewell.memory.validity.expiry import expired
from lorewell.tui import text
from lorewell.tui.library.details import detailed_keys
from lorewell.tui.library.results import stated_type
from lorewell.tui.text import BAD, BLANK, MUTED, WARN, plain, wrapped
from lorewell.tui.widgets.conversation import Talk
from lorewell.tui.widgets.markdown import Layout
from lorewell.tui.widgets.page_reader import Reading
from lorewell.tui.widgets.places import Place
from lorewell_indexer.search.analysis import tokens as tokens_of
from lorewell_indexer.wiki.header import read_header
from lorewell_indexer.wiki.page import Page

_ADDRESS_CHARS = 48
_MOST_HELD = 3
_NO_GUIDANCE = "Standing guidance written here reaches every agent session in this scope."


def page_reading(memory: Memory, page: Page, source: Source, tokens: Set[str]) -> Reading:
    layout = Layout(Linked(memory), tokens)
    is_guidance = is_scope_file(page.path)
    kind = "standing guidance" if is_guidance else stated_type(page)
    kind = "" if "[[" in page.fields.text("type") else kind  # It is among the properties.
    properties = [*_properties(memory, page, layout), *_use(memory, page)]
    talk = _talk(memory, page, source, layout)
    said = page.fields.text
    setting = [plain(said(key), MUTED) for key in ("branch", "agent") if talk]
    guard = plain("guard" if page.fields.flag("guard") else "", f"bold {WARN}")
    tags = (text.link(plain(f"#{tag}", "$secondary"), "tag", tag) for tag in page.tags)
    pinned = plain("★ pinned" if page.pinned else "", WARN)
    named = plain(kind, text.type_style(kind))
    facts = text.joined([named, *setting, guard, pinned, Content(" ").join(tags)])
    warnings = list(_warnings(memory, page))

    def top(width: int) -> Iterator[Content]:
        yield from wrapped(text.highlighted(plain(page.title, text.HEADING), tokens), width)
        yield from wrapped(facts, width) if facts else ()
        if (description := said("description")) and not talk:
            yield from wrapped(
                text.highlighted(plain(description, f"italic {MUTED}"), tokens), width
            )
        for style, warning in warnings:
            lines = wrapped(plain(warning, style), width - 2)
            yield from text.hanging(Content.styled("! ", f"bold {style}"), lines)
        yield BLANK
        if properties:
            yield from text.labelled(properties, width)
            yield from (Content.styled("─" * width, "$panel"), BLANK) if source.blocks else ()
        if is_guidance and not source.blocks:
            yield from text.block(_NO_GUIDANCE, width, MUTED)

    def lines(width: int) -> Iterator[Content]:
        yield from top(width)
        yield from talk.lines(width) if talk else layout.lines(source, width)

    scope = memory.scopes.place(page.path).scope
    resume = resume_command(said("agent"), said("session"), said("folder")) if talk else ""
    return Reading(lines, page.path, page.body, talk, scope.project if scope else "", resume)


def _talk(memory: Memory, page: Page, source: Source, layout: Layout) -> Talk | None:
    if page.type != "session" or not (conversation := conversation_of(page.body, source.blocks)):
        return None
    return Talk(conversation, source, layout, page.fields.text("agent"), page.created)


def _use(memory: Memory, page: Page) -> Iterator[tuple[str, Content]]:
    """Yield rows on a page's source and, for a rule, when it was last given and what it held."""
    if session := source_of(memory, page):
        yield "From", text.page_link(session.title, session.path)
    if not (memory.scopes.place(page.path).scope and is_rule(page.fields)):
        return
    given = list_injections(memory, path=page.path)
    now = memory.now()
    yield "Last given", plain(text.ago(given[0].time, now) if given else "not yet", MUTED)
    for held in [one for one in given if one.trigger == "guard"][:_MOST_HELD]:
        what = plain(held.reason.removeprefix("it held "))
        yield "Held", text.joined([what, plain(text.ago(held.time, now), MUTED)])


def match_in(page: Page, passage: str, tokens: Set[str]) -> Place | None:
    """Find the passage's line with most of the query's words. None if the title has as many."""
    if not passage or (start := page.body.find(passage)) < 0:
        return None
    counts = [len(tokens & set(tokens_of(line))) for line in passage.split("\n")]
    if len(tokens & set(tokens_of(page.title))) >= max(*counts, 1):
        return None
    return Place(page.body.count("\n", 0, start) + counts.index(max(counts)), is_match=True)


def _properties(memory: Memory, page: Page, layout: Layout) -> Iterator[tuple[str, Content]]:
    """Yield the header's keys as spelled, with their values, except those shown elsewhere."""
    placed = {"title", "tags", "tag", "description", "pinned"}
    placed |= set() if "[[" in page.fields.text("type") else {"type"}
    placed |= detailed_keys(memory, page)
    placed |= {SOURCE} if source_of(memory, page) else set()
    pairs = () if page.problem else read_header(page.text).pairs
    spellings = {str(key.value).lower(): str(key.value) for key, _ in pairs}
    for key, value in page.fields.items():
        if key not in placed and key in spellings:
            items = (
                " ".join(item.split()) for item in ([value] if isinstance(value, str) else value)
            )
            shown = text.joined(_value(layout, page.path, item) for item in items)
            yield plain(spellings[key]).plain, shown or plain("–", MUTED)


def _value(layout: Layout, path: str, item: str) -> Content:
    value = layout.value(path, local_time(item))
    is_address = item.startswith(("http://", "https://")) and " " not in item
    return value.truncate(_ADDRESS_CHARS, ellipsis=True) if is_address else value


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
