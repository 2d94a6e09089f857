"""Finds the wikilinks and Markdown links in a page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from lorewell_indexer.wiki.markdown import without_code
from lorewell_indexer.wiki.paths import fold, stem

_WIKILINK = re.compile(r"(?<!\\)\[\[([^\[\]\n\0|#]*+)(#[^\[\]\n|]*+)?(?:\|([^\[\]\n]*+))?\]\]")
_DESTINATION = r"(?:<([^<>\n\0]{1,1000})>|((?>(?:[^\s()<\0]|\([^\s()]{0,200}\)){1,1000})))"
_TITLE = r"""(?:[ \t]++(?:"[^"\n]{0,500}"|'[^'\n]{0,500}'))?[ \t]*+"""
_INLINE = re.compile(rf"(?<!\\)\]\([ \t]*+{_DESTINATION}{_TITLE}\)")
_DEFINITION = re.compile(
    rf"^ {{0,3}}\[[^\^\[\]\n][^\[\]\n]*+\]:[ \t]*+{_DESTINATION}{_TITLE}\r?$", re.M
)
_URL = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
# In a wikilink a colon may also qualify a name, so only what cannot be a name counts as a URL.
_WIKI_URL = re.compile(r"[a-z][a-z0-9+.-]*://|(?:mailto|tel|data|javascript|urn|file):", re.I)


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

    @property
    def name(self) -> str:
        """The folded file name that it asks for."""
        return fold(stem(self.target.rstrip("/")))


def find_links(text: str) -> list[Link]:
    """The links in a whole page, header included, in order."""
    if "[[" not in text and "](" not in text and "]:" not in text:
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
            links += _scan(text[node.start : node.end], node.start, str(key.value).lower(), quote)
    links += body_links(text[header.body_start :], header.body_start)
    return sorted(links, key=lambda link: link.start)


def body_links(body: str, offset: int = 0) -> list[Link]:
    if not (("[[" in body and _WIKILINK.search(body)) or "](" in body or "]:" in body):
        return []
    return sorted(_scan(without_code(body), offset, "", ""), key=lambda link: link.start)


def _scan(text: str, offset: int, key: str, quote: str) -> Iterator[Link]:
    def unescaped(target: str) -> str:
        return target.replace("''", "'") if quote == "'" else target

    for found in _WIKILINK.finditer(text):
        written = found[1].rstrip("\\").strip()  # In a table the label's bar is escaped.
        if written and not _WIKI_URL.match(written):
            start = offset + found.start(1) + found[1].index(written)
            anchor, label = (found[2] or "#")[1:].rstrip("\\"), found[3] or ""
            yield Link(
                unescaped(written), start, start + len(written), True, anchor, label, key, quote
            )
    for mark, pattern in (("](", _INLINE), ("]:", _DEFINITION)):
        for found in pattern.finditer(text) if mark in text else ():
            group = 1 if found[1] else 2
            written, _, anchor = found[group].partition("#")
            if written and not _URL.match(written):
                start = offset + found.start(group)
                target = unquote(unescaped(written))
                around = "<" if found[1] else quote
                yield Link(
                    target, start, start + len(written), False, unquote(anchor), "", key, around
                )
