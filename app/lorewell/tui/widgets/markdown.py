"""Lays Markdown out as lines, each of which knows the line of the body that it came from."""

from collections.abc import Iterable, Iterator, Sequence, Set

from markdown_it.token import Token
from textual.content import Content, Span
from textual.style import Style

from lorewell.memory.search.linked import Embed, Embedder, Linked, Source
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.text.redaction import printable
from lorewell.tui.text import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    WARN,
    from_line,
    hanging,
    highlighted,
    link,
    wrapped,
)
from lorewell.tui.text import block as text_block
from lorewell_indexer.wiki.markdown.blocks import Block, callout_tone
from lorewell_indexer.wiki.markdown.document import Document, label_of, plain_text, task_mark

_STYLES: dict[str, dict[str, str]] = table_beside(__file__)
_MAX_COLOURED_CHARS = 4000


def text_lines(body: str, width: int) -> Iterator[Content]:
    """Lay out a body for review, with its links not followed and its comments not hidden."""
    document = Document(body)
    return Layout(Linked(), comments=True).lines(Source("", document, document.blocks), width)


class Layout:
    """Lays out Markdown, highlighting a query's `tokens`. A comment that holds one is shown."""

    def __init__(
        self, linked: Linked, tokens: Set[str] = frozenset(), comments: bool = False
    ) -> None:
        self.linked = linked
        self.tokens = tokens
        self.comments = comments

    def lines(self, source: Source, width: int) -> Iterator[Content]:
        """Yield a page's lines lazily, so it is laid out as it is read. See `text.source_line`."""
        return _Blocks(self, source, Embedder(self.linked)).all(source.blocks, width)

    def value(self, path: str, text: str) -> Content:
        """A header's value on the page at `path`, with its links."""
        source = Source(path, document := Document(""), [])
        return self.inline(source, document.value(text))

    def inline(self, source: Source, tokens: Iterable[Token]) -> Content:
        pieces: list[Content] = []
        spans: list[Span] = []
        opened: list[tuple[int, Token]] = []
        length = 0
        for token in tokens:
            piece = self._piece(source, token)
            if token.nesting > 0:
                opened.append((length, token))
            elif token.nesting < 0 and opened:
                start, opening = opened.pop()
                end = length + len(piece)
                spans += (Span(start, end, style) for style in self._styles(source, opening))
            pieces.append(piece)
            length += len(piece)
        return highlighted(BLANK.join(pieces).add_spans(spans), self.tokens)

    def shows(self, comment: str) -> bool:
        return self.comments or bool(highlighted(Content(comment), self.tokens).spans)

    def _piece(self, source: Source, token: Token) -> Content:
        kind = token.type
        if kind == "footnote_ref":
            note = source.document.footnotes[token.meta["label"]]
            label = Content.styled(f"[{note.number}]", "$accent")
            return link(label, "page", source.path, f"^^{note.info}")
        shown = token.content if kind == "comment" and self.shows(token.content) else ""
        # A character reference such as `&#x202e;` is only now the character itself.
        words = printable(shown or plain_text([token])).expandtabs(1)
        if kind in ("wikilink", "embed", "image"):
            label = Content(words if kind == "wikilink" else f"▣ {words or 'image'}")
            styles = self._styles(source, token)
            return label.add_spans([Span(0, len(label), style) for style in styles])
        text = Content.styled(words, _STYLES["inline"].get(kind, ""))
        return link(text, "tag", token.content) if kind == "tag" else text

    def _styles(self, source: Source, token: Token) -> list[str | Style]:
        if (target := token.meta.get("target")) is None:
            return [_STYLES["inline"][token.type.removesuffix("_open")]]
        kind, address = self.linked.follow(source.path, target)
        to = Style.from_meta({"to": (kind, printable(address), target.anchor)})
        if kind == "page" and self.linked.lacks(source, address, target.anchor):
            return [f"italic underline {WARN}", to]
        if kind != "missing":
            return [f"underline {'$primary' if kind == 'url' else '$accent'}", to]
        is_file = token.type in ("embed", "image") and "." in address  # No new page would mend it.
        return [f"italic {BAD}"] if is_file else [f"italic {BAD}", to]


class _Blocks:
    def __init__(self, layout: Layout, source: Source, embedder: Embedder) -> None:
        self._layout = layout
        self._source = source
        self._embedder = embedder

    def all(self, blocks: Sequence[Block], width: int, tight: bool = False) -> Iterator[Content]:
        last: Block | None = None
        for block in blocks:
            for number, line in enumerate(self._block(block, max(width, 8))):
                if not number and last and not (tight or last.kind == block.kind == "footnote"):
                    yield BLANK
                last = block
                yield line

    def _block(self, block: Block, width: int) -> Iterator[Content]:
        kind = block.kind
        if kind == "paragraph":
            yield from self._paragraph(block, width)
        elif kind == "heading":
            style = _STYLES["headings"].get(str(block.number), "bold")
            yield from self._at(block.line, wrapped(self._text(block).stylize_before(style), width))
        elif kind in ("bullets", "numbers"):
            for number, item in enumerate(block.children, block.number):
                mark = Content.styled("• " if kind == "bullets" else f"{number}. ", "$primary")
                if item.info:
                    box = printable(f"{task_mark(item.info)} ")
                    task = Content.styled(box, GOOD if item.info in "xX" else MUTED)
                    mark = task if kind == "bullets" else mark + task
                yield from self._hung(mark, item, width)
        elif kind == "footnote":
            yield from self._hung(Content.styled(f"[{block.number}] ", MUTED), block, width)
        elif kind in ("quote", "callout"):
            yield from self._quote(block, width)
        elif kind == "code":
            yield from self._code(block, width)
        elif kind == "table":
            yield from self._table(block, width)
        elif kind == "rule":
            yield from self._at(block.line, [Content.styled("─" * width, "$panel")])
        elif kind == "maths" or (kind == "comment" and self._layout.shows(block.text)):
            for number, line in enumerate(block.text.split("\n"), block.line):
                lines = text_block(line or " ", width, _STYLES["inline"][kind])
                yield from self._at(number, (highlighted(s, self._layout.tokens) for s in lines))

    def _paragraph(self, block: Block, width: int) -> Iterator[Content]:
        number = block.line
        for part in self._embedder.parts(self._source, block.text):
            if isinstance(part, Embed):
                yield from self._at(number, self._embed(part, width))
                continue
            for line in self._layout.inline(self._source, part).split(allow_blank=True):
                if line.plain.strip():
                    yield from self._at(min(number, block.end - 1), wrapped(line, width))
                number += 1

    def _embed(self, embed: Embed, width: int) -> Iterator[Content]:
        edge = Content.styled("│ ", "$accent")
        source = embed.source
        name = Content.styled(printable(label_of(embed.token)), "underline $accent")
        title = link(name, "page", source.path, embed.token.meta["target"].anchor)
        lines = _Blocks(self._layout, source, self._embedder).all(source.blocks, width - 2)
        yield from hanging(edge, wrapped(title, width - 2), edge)
        yield from hanging(edge, lines, edge)

    def _hung(self, mark: Content, block: Block, width: int) -> Iterator[Content]:
        lines = hanging(mark, self.all(block.children, width - mark.cell_length, tight=True))
        yield next(lines, None) or next(self._at(block.line, [mark]))
        yield from lines

    def _quote(self, block: Block, width: int) -> Iterator[Content]:
        colour = _STYLES["callouts"][callout_tone(block.info)] if block.info else "$secondary"
        edge = Content.styled("┃ ", colour)
        if block.kind == "callout":
            title = wrapped(self._text(block).stylize_before(f"bold {colour}"), width - 2)
            yield from self._at(block.line, hanging(edge, title, edge))
        yield from hanging(edge, self.all(block.children, width - 2), edge)

    def _code(self, block: Block, width: int) -> Iterator[Content]:
        lines = _coloured(printable(block.text).rstrip("\n").expandtabs(4), block.info)
        is_fenced = block.end - block.line > block.text.count("\n")
        for number, line in enumerate(lines, block.line + is_fenced):
            pieces = highlighted(line, self._layout.tokens).fold(width - 2)
            padded = (" " + piece.truncate(width - 1, pad=True) for piece in pieces)
            yield from self._at(number, (p.stylize_before("on $surface") for p in padded))

    def _table(self, block: Block, width: int) -> Iterator[Content]:
        rows = [[self._text(cell) for cell in row.children] for row in block.children]
        widths = [
            max(4, *(line.cell_length for cell in column for line in cell.split(allow_blank=True)))
            for column in zip(*rows, strict=False)
        ]
        limit = width
        while limit > 4 and sum(min(w, limit) + 2 for w in widths) - 2 > width:
            limit -= 1
        widths = [min(w, limit) for w in widths]
        for number, row in enumerate(rows):
            cells = [list(wrapped(cell, w)) for cell, w in zip(row, widths, strict=False)]
            for n in range(max(map(len, cells))):
                pieces = (cell[n] if n < len(cell) else BLANK for cell in cells)
                padded = (p.truncate(w, pad=True) for p, w in zip(pieces, widths, strict=False))
                line = Content("  ").join(padded).stylize_before("" if number else "bold")
                yield from self._at(block.children[number].line, [line])
            if not number:
                yield Content.styled("  ".join("─" * w for w in widths), "$panel")

    def _text(self, block: Block) -> Content:
        return self._layout.inline(self._source, self._source.document.inline(block.text))

    def _at(self, number: int, lines: Iterable[Content]) -> Iterator[Content]:
        """Tag lines with their source line. An embedded page's take that of the embedding line."""
        return (line if self._source.within else from_line(line, number) for line in lines)


def _coloured(code: str, language: str) -> list[Content]:
    if language and len(code) <= _MAX_COLOURED_CHARS:
        from rich.syntax import Syntax

        if lexer := Syntax("", language).lexer:
            pieces = (
                Content.styled(text, next(filter(None, map(_STYLES["code"].get, kind)), ""))
                for kind, text in lexer.get_tokens(code)
            )
            return BLANK.join(pieces).split(allow_blank=True)[:-1]  # The lexer ends the last line.
    return [Content(line) for line in code.split("\n")]
