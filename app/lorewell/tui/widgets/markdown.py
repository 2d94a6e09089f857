"""Lays Markdown out as lines. A long page is parsed a part at a time, as it is read."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode as Node
from textual.content import Content

from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.redaction import printable
from lorewell.tui.text import BAD, BLANK, GOOD, MUTED, block, hanging, highlighted, link, wrapped

Resolve = Callable[[str, bool], str | None]  # a link's target, and whether it is a wikilink
_PART_CHARS, _MAX_PART_CHARS = 4000, 16_000
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n|#]*+)(?:#([^\[\]\n|]*+))?(?:\|([^\[\]\n]*+))?\]\]")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_CALLOUT = re.compile(r"\[!(\w+)\][+-]?")
_HEADINGS = {"h1": "bold $primary", "h2": "bold $secondary"}
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}
_CODE_COLOURS: dict[str, str] = table_beside(__file__)
_MAX_COLOURED_CHARS = 4000


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or not (found[1] or found[2]):
        return False
    if not silent:
        state.push("wikilink", "", 0).meta = {"parts": found.groups("")}
    state.pos = found.end()
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    return parser


def _parts(body: str) -> Iterator[str]:
    """Cut long text into parts: between blocks where that can be, else anywhere."""
    lines: list[str] = []
    size, fence, opener = 0, "", ""
    for whole in body.split("\n"):
        for start in range(0, len(whole) or 1, _MAX_PART_CHARS):
            line = whole[start : start + _MAX_PART_CHARS]
            is_break = not fence and lines and not lines[-1].strip() and line[:1].strip()
            if size > (_PART_CHARS if is_break else _MAX_PART_CHARS):
                yield "\n".join(lines)
                lines, size = [opener] if fence else [], 0
            if found := _FENCE.match(line):
                if not fence:
                    fence, opener = found[1], line
                elif found[1].startswith(fence):
                    fence = ""
            lines.append(line)
            size += len(line) + 1
    yield "\n".join(lines)


class Layout:
    def __init__(self, resolve: Resolve = lambda *_: None, tokens: Set[str] = frozenset()) -> None:
        self._resolve, self._tokens = cache(resolve), tokens

    def lines(self, body: str, width: int) -> Iterator[Content]:
        references: dict[str, Any] = {}
        for number, part in enumerate(_parts(body)):
            if number:
                yield BLANK
            try:
                tree = Node(_parser().parse(printable(part), references))
                yield from self._blocks(tree.children, width)
            except RecursionError:  # Emphasis can nest without limit.
                yield from block(part, width)

    def _blocks(self, nodes: Sequence[Node], width: int, tight: bool = False) -> Iterator[Content]:
        for number, node in enumerate(nodes):
            if number and not tight:
                yield BLANK
            yield from self._block(node, max(width, 8))

    def _block(self, node: Node, width: int) -> Iterator[Content]:
        if node.type == "heading":
            title = self._text(node).stylize_before(_HEADINGS.get(node.tag, "bold"))
            yield from wrapped(link(title, "heading", title.plain.casefold()), width)
        elif node.type in ("bullet_list", "ordered_list"):
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                mark = Content.styled("• " if node.tag == "ul" else f"{number}. ", "$primary")
                lines = self._blocks(item.children, width - len(mark), tight=True)
                yield from hanging(mark, lines if item.children else [BLANK])
        elif node.type == "blockquote":
            edge = Content.styled("┃ ", "$secondary")
            yield from hanging(edge, self._blocks(node.children, width - 2), edge)
        elif node.type in ("fence", "code_block"):
            for line in _coloured(node.content.rstrip("\n").expandtabs(4), node.info):
                for piece in line.fold(width - 2):
                    padded = " " + piece.truncate(width - 1, pad=True)
                    yield padded.stylize_before("on $surface")
        elif node.type == "table":
            yield from self._table(node, width)
        elif node.type == "hr":
            yield Content.styled("─" * width, "$panel")
        else:
            yield from wrapped(self._text(node), width)

    def _table(self, node: Node, width: int) -> Iterator[Content]:
        rows = [
            [self._text(c) for c in row.children] for part in node.children for row in part.children
        ]
        widths = [max(4, *(c.cell_length for c in column)) for column in zip(*rows, strict=False)]
        limit = width
        while limit > 4 and sum(min(w, limit) + 2 for w in widths) - 2 > width:
            limit -= 1
        widths = [min(w, limit) for w in widths]
        for number, row in enumerate(rows):
            cells = [list(wrapped(cell, w)) for cell, w in zip(row, widths, strict=False)]
            for n in range(max(map(len, cells))):
                pieces = (cell[n] if n < len(cell) else BLANK for cell in cells)
                padded = (p.truncate(w, pad=True) for p, w in zip(pieces, widths, strict=False))
                yield Content("  ").join(padded).stylize_before("" if number else "bold")
            if not number:
                yield Content.styled("  ".join("─" * w for w in widths), "$panel")

    def _text(self, node: Node) -> Content:
        return highlighted(self._inline(node), self._tokens)

    def _inline(self, node: Node) -> Content:
        if node.type == "text":
            return _words(node)
        if node.type in ("softbreak", "hardbreak"):
            return Content(" " if node.type == "softbreak" else "\n")
        if node.type == "code_inline":
            return Content.styled(node.content.expandtabs(1), "$secondary on $surface")
        if node.type == "wikilink":
            target, anchor, label = (part.rstrip("\\").strip() for part in node.meta["parts"])
            name = label or " › ".join(filter(None, (target, anchor)))
            return self._link(Content(name.expandtabs(1)), target, anchor, True)
        inner = BLANK.join(self._inline(child) for child in node.children)
        if node.type == "image":
            return Content.assemble("▣ ", inner or "image").stylize(MUTED)
        if node.type == "link":
            address = str(node.attrs["href"])
            if _is_url(address):
                return link(inner.stylize("underline $primary"), "url", address)
            target, _, anchor = map(unquote, address.partition("#"))
            return self._link(inner, target, anchor.replace("-", " "), False)
        return inner.stylize(_EMPHASIS[node.type]) if node.type in _EMPHASIS else inner

    def _link(self, label: Content, target: str, anchor: str, wiki: bool) -> Content:
        path = self._resolve(target, wiki) if target else ""
        if path is None:
            return link(label.stylize(f"italic {BAD}"), "missing", target)
        return link(label.stylize("underline $accent"), "page", path, anchor)


def _is_url(address: str) -> bool:
    try:
        return bool(urlsplit(address).scheme)
    except ValueError:
        return True


def _words(node: Node) -> Content:
    # A character reference such as `&#x202e;` is only now the character itself.
    text = printable(node.content).expandtabs(1)
    if node.previous_sibling is None:
        if text[:4].lower() in ("[ ] ", "[x] "):
            return Content.assemble(("☐ ", MUTED) if text[1] == " " else ("✓ ", GOOD), text[4:])
        if found := _CALLOUT.match(text):
            return Content.assemble(
                (f"{found[1].title()}:", "bold $secondary"), text[found.end() :]
            )
    return Content(text)


def _coloured(code: str, language: str) -> list[Content]:
    if language.strip() and len(code) <= _MAX_COLOURED_CHARS:
        from rich.syntax import Syntax

        if lexer := Syntax("", language.split()[0]).lexer:
            pieces = (
                Content.styled(text, next(filter(None, map(_CODE_COLOURS.get, kind)), ""))
                for kind, text in lexer.get_tokens(code)
            )
            return BLANK.join(pieces).split(allow_blank=True)[:-1]  # The lexer ends the last line.
    return [Content(line) for line in code.split("\n")]
