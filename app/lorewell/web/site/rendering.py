"""Markdown as HTML that can do nothing: no raw HTML, and nothing loaded from another host."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from markdown_it.token import Token
from markupsafe import Markup, escape

from lorewell.memory.search.linked import Embed, Embedder, Linked, Source
from lorewell.web.site.files import is_served, media_kind
from lorewell_indexer.search.snippets import matches, snippet
from lorewell_indexer.wiki.markdown.blocks import Block, callout_tone
from lorewell_indexer.wiki.markdown.document import (
    Document,
    github_anchor,
    label_of,
    plain_text,
    task_mark,
    width_of,
)
from lorewell_indexer.wiki.markdown.syntax import Target

Url = Callable[..., str]  # as `Frame.url`
# A longer page is shown as plain text.
MAX_RENDERED_CHARS = 150_000
_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_PAIRS = {"strong": "strong", "em": "em", "s": "s", "mark": "mark", "aside": "small"}
_LEAVES = {
    "code_inline": Markup("<code>{}</code>"),
    "key": Markup("<kbd>{}</kbd>"),
    "maths": Markup('<span class="maths">{}</span>'),
}
_CONTAINERS = {"bullets": "ul", "quote": "blockquote", "table": "table"}


@dataclass(frozen=True)
class Rendered:
    html: Markup
    outline: list[tuple[int, str, str]]  # each heading's level, anchor and text
    title_anchor: str = ""  # of the heading that was left out, as it repeats the title


class Renderer:
    """Renders Markdown as HTML for one request."""

    def __init__(self, linked: Linked, url: Url) -> None:
        self._linked = linked
        self._url = url
        self._embedder = Embedder(linked)

    def body(self, path: str, body: str, title: str = "") -> Rendered:
        if len(body) > MAX_RENDERED_CHARS:
            return Rendered(Markup('<pre class="plain">{}</pre>').format(body), [])
        document = self._linked.parsed(path, body)
        source = Source(path, document, document.without_title(title))
        left_out = {b.line for b in document.blocks} - {b.line for b in source.blocks}
        shown = (h for h in document.outline if h.block.line not in left_out)
        outline = [(heading.block.number, heading.anchor, heading.title) for heading in shown]
        title_anchor = "".join(document.anchors[line] for line in left_out)
        return Rendered(self.blocks(source, source.blocks), outline, title_anchor)

    def value(self, path: str, text: str) -> Markup:
        """A header's value, with its links."""
        document = Document("")
        return self._inline(Source(path, document, []), document.value(text))

    def blocks(self, source: Source, blocks: Iterable[Block]) -> Markup:
        return Markup("\n").join(self._block(source, block) for block in blocks)

    def _block(self, source: Source, block: Block) -> Markup:
        kind = block.kind
        name = None if source.within else _id_of(source.document, block)
        if kind in ("comment", "definition"):
            return Markup()
        if kind == "paragraph":
            return Markup("\n").join(self._paragraph(source, block, name))
        if kind == "rule":
            return Markup("<hr>")
        if kind == "code":
            return _element("pre", _element("code", escape(block.text)), id=name)
        if kind == "maths":
            return _element("pre", escape(block.text), "maths", id=name)
        if kind == "heading":
            return _element(f"h{block.number}", self._text(source, block), id=name)
        if kind == "table":
            rows = (self._row(source, row, not n) for n, row in enumerate(block.children))
            return _element("table", Markup("\n").join(rows), id=name)
        inner = self.blocks(source, block.children)
        if kind == "callout":
            title = self._text(source, block)
            style = f"callout {callout_tone(block.info)}"
            if not block.fold:
                return _element("div", _element("p", title, "title") + inner, style, id=name)
            inner = _element("summary", title, "title") + inner
            return _element("details", inner, style, id=name, open=block.fold == "+")
        if kind == "item":
            box = _element("span", escape(task_mark(block.info)), "box") if block.info else Markup()
            return _element("li", box + inner, "task" if box else "", id=name)
        if kind == "footnote":
            inner = _element("span", escape(f"{block.number}.")) + _element("div", inner)
            return _element("div", inner, "footnote", id=name)
        if kind == "numbers":
            return _element("ol", inner, id=name, start=str(block.number))
        return _element(_CONTAINERS[kind], inner, id=name)

    def _paragraph(self, source: Source, block: Block, name: str | None) -> Iterator[Markup]:
        for part in self._embedder.parts(source, block.text):
            if isinstance(part, Embed):
                title = _element("p", self._leaf(source, part.token), "title")
                inner = self.blocks(part.source, part.source.blocks)
                yield _element("div", title + inner, "embed", id=name)
            elif (text := self._inline(source, part)) and block.tight and not name:
                yield text
            elif text:
                yield _element("span" if block.tight else "p", text, id=name)
            name = None

    def _row(self, source: Source, row: Block, is_head: bool) -> Markup:
        tag = "th" if is_head else "td"
        cells = (_element(tag, self._text(source, cell), cell.info) for cell in row.children)
        return _element("tr", Markup().join(cells))

    def _text(self, source: Source, block: Block) -> Markup:
        return self._inline(source, source.document.inline(block.text))

    def _inline(self, source: Source, tokens: Iterable[Token]) -> Markup:
        pieces: list[str] = []
        links = 0  # that are open. A browser would not nest them.
        for token in tokens:
            name = token.type.rpartition("_")[0]
            if not token.nesting:
                pieces.append(self._leaf(source, token, in_link=links > 0))
            elif name != "link":
                tag = Markup(f"<{_PAIRS[name]}>" if token.nesting > 0 else f"</{_PAIRS[name]}>")
                pieces += (plain_text([token]), tag)[:: -token.nesting]
            elif (links := links + token.nesting) == 0:
                pieces.append(Markup("</a>"))
            elif links == token.nesting:
                pieces.append(_opening("a", self._link(source, token.meta["target"])))
        return Markup().join(pieces)

    def _leaf(self, source: Source, token: Token, in_link: bool = False) -> Markup:
        kind = token.type
        if kind in ("softbreak", "hardbreak", "br"):
            return Markup("<br>\n")
        if kind in _LEAVES:
            return _LEAVES[kind].format(token.content)
        text = escape(plain_text([token]))
        if kind in ("embed", "image"):
            if media := self._media(source, token):
                return media
            text = Markup("▣ ") + (text or "image")
        elif kind == "footnote_ref":
            note = source.document.footnotes[token.meta["label"]]
            page = self._url("pages", source.path) if source.within else ""
            number = escape(note.number)
            link = _element("a", number, href=f"{page}#{_id_of(source.document, note)}")
            return _element("sup", number if in_link else link)
        if kind == "tag":
            return _element("a", text, "tag", href=self._url("search", tag=token.content))
        if "target" in token.meta and not in_link:
            return _opening("a", self._link(source, token.meta["target"])) + text + Markup("</a>")
        return text

    def _media(self, source: Source, token: Token) -> Markup:
        """Render an attachment as an image, audio or video element.

        A picture elsewhere stays a link: loading it would tell its host who reads the page.
        """
        kind, path = self._linked.follow(source.path, token.meta["target"])
        if kind != "file" or not (tag := media_kind(path)):
            return Markup()
        address = self._url("files", path)
        label = label_of(token)
        if tag != "img":
            return _element(tag, escape(label), src=address, controls=True, preload="none")
        width = str(width_of(token) or "")
        return _opening("img", {"src": address, "alt": label, "width": width, "loading": "lazy"})

    def _link(self, source: Source, target: Target) -> dict[str, str | bool | None]:
        kind, address = self._linked.follow(source.path, target)
        if kind == "url" and _EXTERNAL.match(address):
            return {"href": address, "rel": "noopener noreferrer nofollow", "class": "external"}
        if kind == "url" or (kind == "file" and not is_served(address)):
            return {"class": "inert", "title": f"This site does not open {address[:200]}"}
        if kind == "missing":
            return {"class": "missing", "title": "Nothing here goes by this name"}
        if kind == "file":
            return {"href": self._url("files", address)}
        is_here = address == source.path and target.anchor and not source.within
        page = "" if is_here else self._url("pages", address)
        if not target.anchor:
            return {"href": page}
        document = self._linked.document(source, address)
        block = document and document.find(target.anchor)
        name = _id_of(document, block) if document and block else github_anchor(target.anchor)
        link: dict[str, str | bool | None] = {"href": f"{page}#{quote(name or '')}"}
        if self._linked.lacks(source, address, target.anchor):
            link |= {"class": "missing", "title": "That page has no such heading or block"}
        return link


def extract(text: str, wanted: frozenset[str]) -> Markup:
    """A line from where a page matched, with the words marked."""
    text = snippet(text, wanted)
    pieces: list[str] = []
    done = 0
    for start, end in matches(text, wanted):
        pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, text[done:]])


def _id_of(document: Document, block: Block) -> str | None:
    if block.kind == "heading":
        return document.anchors[block.line]
    if block.kind == "footnote":
        return f"fn:{block.number}"
    return f"^{block.id.lower()}" if block.id else None


def _opening(tag: str, attributes: dict[str, str | bool | None]) -> Markup:
    written = (
        f" {name}" if value is True else f' {name}="{escape(value)}"'
        for name, value in attributes.items()
        if value
    )
    return Markup(f"<{tag}{''.join(written)}>")


def _element(tag: str, inner: Markup, style: str = "", **attributes: str | bool | None) -> Markup:
    return _opening(tag, {"class": style, **attributes}) + inner + Markup(f"</{tag}>")
