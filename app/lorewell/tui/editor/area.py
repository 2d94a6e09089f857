"""A text area that colours Markdown, continues lists, and offers pages after `[[`."""

import re
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.content import Content
from textual.events import Key, Paste
from textual.widgets import TextArea

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import queries, reader
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.data_files import table_beside
from lorewell.tui.editor.lines import shown
from lorewell.tui.jobs import SEARCH
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows
from lorewell.tui.widgets.text_field import character_after, character_before
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.markdown.document import Document
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import fold
from lorewell_indexer.wiki.relink import wikilink

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

Offer = tuple[str, str]  # a page's title, and the link to it
_OFFERS = 6
_ROWS_ABOVE = 2
_OPEN_LINK = re.compile(r"\[\[([^\[\]|]{0,200})$")
_ITEM = re.compile(
    r"(?P<lead>[ \t]*+(?>(?:> ?)*)[ \t]*+)"
    r"(?P<mark>(?:[-*+]|(?P<number>\d{1,9})[.)]) ++(?P<box>\[[^\]]\] )?)?"
)
_NOT_IN_A_LINK = re.compile(r"[\[\]|#^]")
_BODY_STYLES = [(re.compile(pattern), style) for pattern, style in table_beside(__file__).items()]
_HEADER_KEY = re.compile(r"^[^\s:]++:")


class Offers(Rows[Offer]):
    can_focus = False
    DEFAULT_CSS = """
    Offers {
        display: none; overlay: screen; position: absolute; constrain: inside inflect;
        width: 64; max-width: 100%; border: round $accent; background: $surface;
    }
    """

    def __init__(self) -> None:
        super().__init__(self._row, one_click=True, classes="-led")

    @staticmethod
    def _row(offer: Offer, width: int) -> list[Content]:
        link = plain(offer[1][2:-2], MUTED).truncate(width // 2, ellipsis=True)
        return [spread(plain(offer[0]), link, width)]


class MarkdownArea(TextArea):
    app: "LorewellApp"

    def __init__(self, text: str, path: str, offers: Offers) -> None:
        self._regions: list[str] | None = None
        super().__init__(text, show_line_numbers=True, tab_behavior="focus", classes="pane")
        self.path = path
        self.offers = offers
        self.cursor_blink = False

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        colours = self.app.theme_variables
        regions = self._regions = self._regions or _regions(self.document.lines)
        region = regions[line_index] if line_index < len(regions) else ""
        if region == "header":
            line.stylize(colours["muted"])
            line.highlight_regex(_HEADER_KEY, colours["secondary"])
        elif region == "code":
            line.stylize(colours["success"])
        else:
            for pattern, style in _BODY_STYLES:
                line.highlight_regex(pattern, style.format_map(colours))
        return line

    def get_cursor_left_location(self) -> tuple[int, int]:
        row, column = self.cursor_location
        if column:
            return row, character_before(self.document[row], column)
        return super().get_cursor_left_location()

    def get_cursor_right_location(self) -> tuple[int, int]:
        row, column = self.cursor_location
        if column < len(self.document[row]):
            return row, character_after(self.document[row], column)
        return super().get_cursor_right_location()

    def move_cursor(self, location: tuple[int, int], *args: Any, **options: Any) -> None:
        """Move the cursor, never into the middle of a character as a click or a step may ask."""
        row, column = self.clamp_visitable(location)
        line = self.document[row]
        column = character_before(line, column + 1) if column < len(line) else column
        super().move_cursor((row, column), *args, **options)

    def on_text_area_changed(self) -> None:
        regions = self._regions
        self._regions = _regions(self.document.lines)
        if regions != self._regions:
            self.notify_style_update()  # Drops the lines that were drawn with the old regions.
            self.refresh()

    def on_paste(self, event: Paste) -> None:
        event.text = shown(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def on_text_area_selection_changed(self) -> None:
        begun = self._begun_link()
        path = self.path
        if begun is not None and "#" in begun:
            text = self.text
            self.app.jobs.load(self, lambda m: _headings(m, path, text, begun), self._offer, SEARCH)
        elif begun is not None or self.offers.display:
            self.app.jobs.load(self, lambda m: _offers(m, path, begun), self._offer, SEARCH)

    def _begun_link(self) -> str | None:
        row, column = self.cursor_location
        found = _OPEN_LINK.search(self.document[row][max(0, column - 202) : column])
        return found[1] if found and self.selection.is_empty else None

    def _offer(self, offers: list[Offer]) -> None:
        self.offers.display = bool(offers) and self._begun_link() is not None
        self.offers.styles.height = height = len(offers) + 2
        x, y = self.cursor_screen_offset
        below = y + 1 + height < self.screen.size.height
        self.offers.styles.offset = (max(0, x - 4), y + 1 if below else y - height)
        self.offers.show(offers, keep_place=False)

    def on_key(self, event: Key) -> None:
        if self.offers.display and event.key in ("up", "down", "enter", "tab", "escape"):
            if event.key in ("up", "down"):
                self.offers.action_step(-1 if event.key == "up" else 1)
            elif event.key == "escape":
                self.offers.display = False
            else:
                self.accept()
        elif event.key in ("tab", "shift+tab"):
            self._indent(outwards=event.key != "tab")
        elif event.key != "enter" or not self._continue_list():
            return
        event.stop()
        event.prevent_default()

    def _item(self) -> re.Match[str] | None:
        """The marks that make the cursor's line a list's item or a quotation."""
        row = self.cursor_location[0]
        found = _ITEM.match(self.document[row])
        is_prose = not _regions(self.document.lines)[row]
        return found if found and found[0].strip() and is_prose else None

    def _continue_list(self) -> bool:
        """Start the next item or, on an empty one, end the list."""
        (row, column), item = self.cursor_location, self._item()
        if item is None or column < item.end() or not self.selection.is_empty:
            return False
        lead = item["lead"]
        mark = item["mark"] or ""
        if not item.string[item.end() :].strip():
            self.replace(lead if mark and ">" in lead else "", (row, 0), (row, len(item.string)))
            return True
        if item["box"]:
            mark = f"{mark[:-4]}[ ] "
        if number := item["number"]:
            mark = f"{int(number) + 1}{mark.removeprefix(number)}"
        self.insert(f"\n{lead}{mark}")
        return True

    def _indent(self, outwards: bool) -> None:
        row = self.cursor_location[0]
        item = self._item()
        if item and item["mark"]:
            lead = item["lead"]
            step = "\t" if "\t" in lead else " " * (len(item["mark"]) - len(item["box"] or ""))
            self.replace(
                lead.removesuffix(step) if outwards else lead + step, (row, 0), (row, len(lead))
            )
        elif not outwards:
            self.insert("  ")

    def scroll_cursor_to_top(self) -> None:
        top = self.wrapped_document.location_to_offset(self.cursor_location).y
        self.scroll_to(y=top - _ROWS_ABOVE, animate=False)

    def accept(self) -> None:
        (row, column), begun = self.cursor_location, self._begun_link()
        self.offers.display = False
        if begun is not None and self.offers.current:
            rest = re.match(r"[^\[\]|]*\]\]", self.document[row][column:])
            start = (row, column - len(begun) - 2)
            end = (row, column + (rest.end() if rest else 0))
            self.move_cursor(self.replace(shown(self.offers.current[1]), start, end).end_location)


def _offers(memory: Memory, source: str, begun: str | None) -> list[Offer]:
    if begun is None:
        return []
    reach = Reach(all=True, without=frozenset([source]))
    if begun.strip():
        hits = queries.search(
            memory, Query(begun, typing=True, literal=True), reach, 3 * _OFFERS, hurried=True
        ).hits
        entries = sorted(
            (hit.entry for hit in hits), key=lambda e: begun.lower() not in e.title.lower()
        )
    else:
        entries = queries.list_pages(memory, reach, _OFFERS)
    resolver = reader.resolver(memory)
    return [(entry.title, wikilink(resolver, source, entry.path)) for entry in entries[:_OFFERS]]


def heading_link(name: str, heading: str) -> str:
    return f"[[{name}#{' '.join(_NOT_IN_A_LINK.sub(' ', heading).split())}]]"


def _headings(memory: Memory, source: str, text: str, begun: str) -> list[Offer]:
    """Offer headings: after `[[Page#` that page's, and after `[[#` those of the edited text."""
    name, _, typed = begun.partition("#")
    if not name:
        body = parse_page("page.md", text.encode()).body
    elif path := reader.resolver(memory).resolve(source, name, True):
        body = memory.lookup.bodies([path]).get(path, "")
    else:
        return []
    titles = dict.fromkeys(heading.title for heading in Document(body).outline)
    return [
        (title, heading_link(name, title))
        for title in titles
        if title and fold(typed.strip()) in fold(title)
    ][:_OFFERS]


def _regions(lines: list[str]) -> list[str]:
    """Classify each line as "header", "code" or neither."""
    has_header = lines[:1] == ["---"] and "---" in lines[1:]
    regions = ["header"] * (lines.index("---", 1) + 1 if has_header else 0)
    in_code = False
    for line in lines[len(regions) :]:
        is_fence = line.lstrip().startswith(("```", "~~~"))
        regions.append("code" if in_code or is_fence else "")
        in_code ^= is_fence
    return regions
