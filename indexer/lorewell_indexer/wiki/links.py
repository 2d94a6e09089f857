"""Finds the wikilinks and Markdown links in a page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lorewell_indexer.wiki.markdown.finding import rough_targets, targets_in, targets_in_value
from lorewell_indexer.wiki.markdown.syntax import MAY_BE_LINK, Target
from lorewell_indexer.wiki.paths import fold, stem

if TYPE_CHECKING:
    from lorewell_indexer.wiki.page import Entry


@dataclass(frozen=True, slots=True)
class Link:
    """A link. `start` and `end` span its target alone, as written, in the page's text."""

    target: str
    start: int
    end: int
    wiki: bool
    anchor: str = ""
    label: str = ""
    key: str = ""  # the header key that holds it
    quote: str = ""  # what encloses it: a YAML quote, or "<"
    is_path: bool = False  # it is a whole path from the wiki's root, and no shorter name will do


def names_asked(target: str) -> tuple[str, str]:
    """The folded names that a link may mean. The part before a colon may name a project."""
    name = fold(stem(target.rstrip("/")))
    return name, name.rpartition(":")[2]


def names_of(entry: "Entry") -> set[str]:
    """The folded names by which a link may refer to a page."""
    names = (entry.path, entry.title, entry.fields.text("id"), *entry.fields.aliases)
    return {fold(stem(name)) for name in names}


def find_links(text: str, dialect: str = "") -> list[Link]:
    """The links in a whole page, header included, in order."""
    if not MAY_BE_LINK.search(text):
        return []
    from lorewell_indexer.wiki.header import BrokenHeader, no_header, read_header

    try:
        header = read_header(text)
    except BrokenHeader:
        header = no_header(text)
    links: list[Link] = []
    for key, value in header.pairs:
        for node in value.items or (value,):
            quote = node.style if node.style in ("'", '"') else ""
            written = text[node.start : node.end]
            name = str(key.value).lower()
            targets = targets_in_value(written, dialect)
            links += (_link(target, written, node.start, name, quote) for target in targets)
    return links + body_links(text[header.body_start :], header.body_start, dialect)


def body_links(body: str, offset: int = 0, dialect: str = "") -> list[Link]:
    return [_link(target, body, offset) for target in targets_in(body, dialect)]


def rough_links(body: str, dialect: str) -> list[Link]:
    return [_link(target, body, 0) for target in rough_targets(body, dialect)]


def _link(target: Target, text: str, offset: int, key: str = "", quote: str = "") -> Link:
    start, end = target.span or (0, 0)
    name = target.name.replace("''", "'") if quote == "'" else target.name
    around = "<" if not target.wiki and text[start - 1] == "<" else quote
    where = (offset + start, offset + end)
    return Link(name, *where, target.wiki, target.anchor, target.label, key, around)
