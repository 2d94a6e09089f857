"""The list of pages: the recent ones, or the hits for what was typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from textual.content import Content

from lorewell.memory.core.index_jobs import is_indexed
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE, is_scope_file
from lorewell.memory.search import queries
from lorewell.memory.search.reach import EVERYTHING, Reach
from lorewell.memory.text.plurals import counted
from lorewell.tui import text
from lorewell.tui.library import filters
from lorewell.tui.library.scope_tree import ALL, TOP_LEVEL, Trail, folder_of, reach_of
from lorewell.tui.text import MUTED, plain
from lorewell.tui.widgets.rows import Rows
from lorewell_indexer.search.query import Query
from lorewell_indexer.search.snippets import matches
from lorewell_indexer.wiki.markdown.extracts import opening
from lorewell_indexer.wiki.markdown.extracts import plain as as_plain
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import parent

FIRST_ROWS = 20
ORDERS = {"recent": "Last changed", "created": "Last created", "title": "Title", "path": "Path"}
WAITING = "Waiting for you"
_MOST_WAITING = 3
_MOST_OF_A_KIND = 12
_ROOMY = 36
_LEAD_CHARS = 14
_VALUE_CHARS = 400
_NOT_TELLING = ("title", "tags", "type", "id", "created", "updated", "format")


@dataclass(frozen=True)
class Row:
    entry: Entry
    where: str
    extract: str
    parts: dict[str, float] = field(default_factory=dict)  # of its score, for a hit
    passage: str = ""
    group: str = ""  # the heading that it stands under
    is_brief: bool = False


@dataclass(frozen=True)
class Found:
    rows: list[Row] = field(default_factory=list)
    typed: str = ""
    tokens: frozenset[str] = frozenset()
    total: int | None = None  # a search does not count
    has_more: bool = False
    options: list[str] = field(default_factory=list)
    problem: str = ""
    is_wiki_empty: bool = False
    now: float = 0
    loosened: bool = False
    excluded: Sequence[str] = ()
    heading: str = ""  # where the tree's name for the list will not do


def find(memory: Memory, typed: str, trail: Trail, limit: int, order: str = "recent") -> Found:
    is_ready = is_indexed(memory)  # Asked first, it keeps this job from indexing.
    parsed = filters.parse(memory, typed, reach_of(memory, trail))
    if parsed.problem:
        return Found(typed=typed, options=parsed.options, problem=parsed.problem)
    if parsed.words.strip():
        limit = min(limit, queries.MAX_HITS)
        query = Query(parsed.words, typing=not parsed.words.endswith(" "))
        results = queries.search(memory, query, parsed.reach, limit, hurried=True)
        rows = [
            _row(memory, hit.entry, hit.snippet, hit.parts, hit.passage) for hit in results.hits
        ]
        has_more = len(rows) == limit < queries.MAX_HITS
        found = Found(rows, typed, results.tokens, None, has_more, parsed.options)
        return replace(found, now=memory.now(), loosened=results.loosened, excluded=parsed.excluded)
    reach = parsed.reach
    if not ("sessions" in trail or "session" in map(str.lower, reach.types)):
        reach = replace(reach, sessions=reach.archive)
    entries = queries.list_pages(memory, reach, limit, order=order)
    total = len(entries) if len(entries) < limit else queries.count_pages(memory, reach)
    has_more = len(entries) < total
    if not typed and (scope := memory.scopes.by_folder.get(folder_of(memory, trail) or "")):
        entries = memory.lookup.entries([scope.file]) + entries  # Its standing guidance.
    bodies = memory.lookup.bodies(e.path for e in entries if not e.fields.text("description"))
    rows = [_row(memory, e, e.fields.text("description") or _opening(e, bodies)) for e in entries]
    heading = ""
    if trail == ALL and not typed and (own := _project_rows(memory)):
        listed = {row.entry.path for row in own}
        rest = "Recent notes" if order in ("recent", "created") else "Notes"
        rows = own + [replace(row, group=rest) for row in rows if row.entry.path not in listed]
        heading = f"Memory of {memory.project.project}" if memory.project else "This project"
    is_empty = is_ready and not (rows or typed) and not _has_any_page(memory)
    found = Found(rows, typed, frozenset(), total, has_more, parsed.options, "", is_empty)
    return replace(found, now=memory.now(), excluded=parsed.excluded, heading=heading)


def _project_rows(memory: Memory) -> list[Row]:
    from lorewell.memory.recall.project_memory import project_memory  # It loads YAML.

    if (own := project_memory(memory, _MOST_OF_A_KIND)) is None:
        return []
    groups = {
        "Where the work stands": own.work,
        WAITING: own.waiting[:_MOST_WAITING],
        "Rules and guards": own.rules,
        "Decisions": own.decisions,
    }
    rows = (replace(_row(memory, e, ""), group=g, is_brief=True) for g in groups for e in groups[g])
    here = memory.project.label if memory.project else ""
    return [replace(row, where="") if row.where == here else row for row in rows]


def _has_any_page(memory: Memory) -> bool:
    reaches = (EVERYTHING, Reach(all=True, archive=True))
    return any(queries.list_pages(memory, reach, 1) for reach in reaches)


def _opening(entry: Entry, bodies: dict[str, str]) -> str:
    """How the body starts or, for a page that is made of properties, their values."""
    if start := opening(bodies.get(entry.path, ""), entry.title):
        return start
    keys = (key for key in entry.fields if key not in _NOT_TELLING)
    values = (value for key in keys for value in entry.fields.each(key) if "://" not in value)
    return as_plain(" · ".join(values)[:_VALUE_CHARS])


def stated_type(entry: Entry) -> str:
    """Return the type that a page's header states, or nothing."""
    return entry.type if entry.fields.get("type") else ""


def _row(
    memory: Memory,
    entry: Entry,
    extract: str,
    parts: dict[str, float] | None = None,
    passage: str = "",
) -> Row:
    place = memory.scopes.place(entry.path)
    where = (
        place.scope.label
        if place.scope
        else parent(entry.path).removeprefix(ARCHIVE).strip("/") or TOP_LEVEL.lower()
    )
    where = f"archive: {where}" if place.archived else where
    return Row(entry, where, entry.problem or extract, parts or {}, passage)


def _brief_title(entry: Entry) -> str:
    from lorewell.memory.sessions.session_pages import undated

    return "Standing guidance" if is_scope_file(entry.path) else undated(entry.title)


def _brief_note(row: Row, age: Content) -> Content:
    """Return a brief row's note: what sets it apart under its heading, or else its age."""
    if row.entry.fields.flag("guard"):
        return plain("guard", f"bold {text.WARN}")
    return plain(row.where, MUTED) or age


class Results(Rows[Row]):
    def __init__(self) -> None:
        super().__init__(
            self._row,
            lambda row: row.entry.path,
            lines=3,
            group=lambda row: row.group,
            id="results",
            classes="pane",
        )
        self.found = Found()
        self.selected: dict[str, Entry] = {}
        self.order = "recent"
        self.is_compact = False
        self._place = ""

    def present(self, found: Found, place: str, empty: str, keep_place: bool) -> None:
        self.found = found
        self._place = place
        self.show(found.rows, empty, keep_place)
        self.label()

    def lines_of(self, item: Row) -> int:
        return 1 if item.is_brief else self.lines

    def on_mount(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        """Set the rows apart where there is room."""
        gap = int(self.app.size.height >= _ROOMY and not self.is_compact)
        if (lines := 1 if self.is_compact else 3 + gap) != self.lines:
            self.lines = lines
            self.show(self.items, self.empty)
            if self.current:
                self.point_at(self.current.entry.path)

    def label(self) -> None:
        found = self.found
        hits = f"{len(found.rows):,}{'+' if found.has_more else ''} found"
        if found.loosened:
            hits += " without the quotes"
        count = hits if found.total is None else counted(found.total, "page")
        if found.excluded:
            count += f" without {', '.join(found.excluded)}"
        self.border_title = plain(self._place)
        selected = plain(f"{len(self.selected)} selected" if self.selected else "", "bold $success")
        is_sorted = found.total is not None and self.order != "recent"
        order = plain(f"by {ORDERS[self.order].lower()}" if is_sorted else "")
        self.border_subtitle = text.joined([selected, plain(count), order])

    def _row(self, row: Row, width: int) -> list[Content]:
        entry = row.entry
        tokens = self.found.tokens
        mark = Content.styled("✓ " if entry.path in self.selected else "", "bold $success")
        pin = Content.styled("★ " if entry.pinned else "", "$warning")
        title = mark + pin + text.highlighted(plain(entry.title, "bold"), tokens)
        moment = entry.created if self.order == "created" else entry.updated
        age = plain(text.age(moment, self.found.now), MUTED)
        if row.is_brief:
            return [
                text.spread(mark + pin + plain(_brief_title(entry)), _brief_note(row, age), width)
            ]
        if self.is_compact:
            where = plain(
                row.where if title.cell_length + len(row.where) + 7 < width else "", MUTED
            )
            return [text.spread(title, where + age.pad_left(5 - len(age)), width)]
        kind = "guidance" if is_scope_file(entry.path) else stated_type(entry)
        tags = plain(" ".join(f"#{tag}" for tag in entry.tags), MUTED)
        facts = text.joined([plain(kind, text.type_style(kind)), plain(row.where, MUTED), tags])
        extract = plain(row.extract, text.BAD if entry.problem else "$foreground 80%")
        first = next(iter(matches(extract.plain, tokens)), (0, 0)) if tokens else (0, 0)
        if first[1] > width - 2:
            start = extract.plain.find(" ", first[0] - _LEAD_CHARS, first[0]) + 1 or first[0]
            extract = "…" + extract[start:]
        return [
            text.spread(title, age, width),
            facts,
            text.highlighted(extract[: 2 * width], tokens),
        ]
