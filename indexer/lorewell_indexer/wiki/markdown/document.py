"""A parsed body. Its blocks are read at once, and the text within each when it is asked for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from markdown_it.token import Token

from lorewell_indexer.wiki.markdown.blocks import Block, parse_blocks, walk
from lorewell_indexer.wiki.markdown.parser import PARSER
from lorewell_indexer.wiki.markdown.syntax import Target, address_target
from lorewell_indexer.wiki.paths import fold

# A longer paragraph is read in pieces, which bounds the memory that it takes.
MAX_PIECE_CHARS = 16_000
_LINE_END = re.compile(r"\r\n?|\n")
_SIZE = re.compile(r"(?:^|\|)\s*+(\d{1,4})(?:x\d{1,4})?$")
_TASK_MARKS = {" ": "☐", "x": "✓", "X": "✓", "-": "✗", "/": "◐", ">": "→", "<": "←"}


class Heading(NamedTuple):
    block: Block
    title: str  # as plain text
    anchor: str  # as GitHub makes it


class Document:
    def __init__(self, body: str, dialect: str = "") -> None:
        self.body = body.replace("\0", "\ufffd")
        self._env: dict[str, Any] = {"dialect": dialect}
        blocks = parse_blocks(self.body, self._env)
        # Footnotes go last, numbered in the order of their definitions.
        self.blocks = sorted(blocks, key=lambda block: block.kind == "footnote")
        self.footnotes: dict[str, Block] = {}
        if "footnotes" in self._env:
            for number, note in enumerate((b for b in walk(blocks) if b.kind == "footnote"), 1):
                note.number = number
                self.footnotes.setdefault(note.info, note)

    def inline(self, text: str) -> Iterator[Token]:
        """The tokens of a block's text. Those of links, images and embeds have a `target`."""
        for _, tokens in self.pieces(text):
            yield from tokens

    def pieces(
        self, text: str, holding: re.Pattern[str] | None = None
    ) -> Iterator[tuple[int, list[Token]]]:
        """The offset and tokens of each piece of a text, or of each with a match of `holding`."""
        start = 0
        while start < len(text):
            end = _piece_end(text, start)
            if holding is None or holding.search(text, start, end):
                tokens = PARSER.inline.parse(text[start:end], PARSER, self._env, [])
                for token in tokens:
                    if token.type in ("link_open", "image") and "target" not in token.meta:
                        address = token.attrs.get("href", token.attrs.get("src", ""))
                        token.meta["target"] = address_target(str(address))
                yield start, tokens
            start = end

    def value(self, text: str) -> Iterator[Token]:
        """The tokens of a header's value, which is text as written unless it holds a link."""
        if "[[" in text or "](" in text or text.startswith(("http://", "https://")):
            return self.inline(text)
        return iter([Token("text", "", 0, content=text)])

    def plain(self, text: str) -> str:
        """A block's text without its markup."""
        return plain_text(self.inline(text))

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset in the body of each line, and then of the body's end."""
        return [0, *(end.end() for end in _LINE_END.finditer(self.body)), len(self.body)]

    @cached_property
    def outline(self) -> list[Heading]:
        headings = []
        used = Counter[str]()
        for block in walk(self.blocks):
            if block.kind == "heading":
                title = " ".join(self.plain(block.text).split())
                anchor = name = github_anchor(title)
                while used[anchor]:
                    anchor = f"{name}-{used[name]}"
                    used[name] += 1
                used[anchor] += 1
                headings.append(Heading(block, title, anchor))
        return headings

    @cached_property
    def anchors(self) -> dict[int, str]:
        """Each heading's anchor, by its line."""
        return {heading.block.line: heading.anchor for heading in self.outline}

    def find(self, anchor: str) -> Block | None:
        """The block that a link's anchor names: `Heading`, `Outer#Inner`, `a-heading` or `^id`.

        `^^label` is a footnote."""
        if anchor.startswith("^^"):
            return self.footnotes.get(anchor[2:])
        if anchor.startswith("^"):
            return self._by_id.get(anchor[1:].lower())
        if exact := self._by_anchor.get(anchor):
            return exact
        found: Block | None = None
        for name in filter(None, anchor.split("#")):
            alike = self._by_letters.get(_letters(name), ())
            if not (found := next((b for b in alike if not found or b.line > found.line), None)):
                break
        return found

    def section(self, anchor: str) -> list[Block]:
        """What an embed of this anchor shows: everything, a heading with its text, or a block."""
        if not anchor:
            return self.blocks
        if (first := self.find(anchor)) is None:
            return []
        if first.kind == "item":
            return [Block("bullets", first.line, first.end, children=[first])]
        if anchor.startswith("^") or not any(block is first for block in self.blocks):
            return [first]
        section = [first]
        for block in self.blocks:
            if block.line > first.line and block.kind != "footnote":
                if block.kind == "heading" and block.number <= first.number:
                    break
                section.append(block)
        return section

    def without_title(self, title: str) -> list[Block]:
        """The blocks, less an opening heading that only repeats the page's title."""
        first = next((block for block in self.blocks if block.kind != "comment"), None)
        is_title = first and (first.kind, first.number) == ("heading", 1)
        if first and is_title and title in (first.text, self.plain(first.text)):
            return [block for block in self.blocks if block is not first]
        return self.blocks

    @cached_property
    def _by_id(self) -> dict[str, Block]:
        return {b.id.lower(): b for b in reversed(list(walk(self.blocks))) if b.id}

    @cached_property
    def _by_anchor(self) -> dict[str, Block]:
        return {heading.anchor: heading.block for heading in self.outline}

    @cached_property
    def _by_letters(self) -> dict[str, list[Block]]:
        found: dict[str, list[Block]] = {}
        for heading in self.outline:
            for name in {_letters(heading.title), _letters(heading.block.text)}:
                found.setdefault(name, []).append(heading.block)
        return found


def github_anchor(title: str) -> str:
    kept = (c for c in title.lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def label_of(token: Token) -> str:
    """The text to show for a wikilink, an embed or an image."""
    target: Target = token.meta["target"]
    label = plain_text(token.children or ()) if token.type == "image" else target.label
    if token.type != "wikilink":
        label = _SIZE.sub("", label).strip()
    place = (part.strip().removeprefix("^") for part in target.anchor.split("#"))
    name = target.url or target.name
    name = name if token.type == "wikilink" else name.rstrip("/").rpartition("/")[2][:200]
    return label or " › ".join(filter(None, (name, *place)))


def width_of(token: Token) -> int:
    """The width that `![[picture.png|300]]` asks for, or 0."""
    size = _SIZE.search(token.content if token.type == "image" else token.meta["target"].label)
    return int(size[1]) if size else 0


def task_mark(state: str) -> str:
    return _TASK_MARKS.get(state, state)


def plain_text(tokens: Iterable[Token]) -> str:
    return "".join(map(_plain, tokens))


def _plain(token: Token) -> str:
    if token.type in ("wikilink", "embed", "image"):
        return label_of(token) if "target" in token.meta else ""
    if token.type in ("softbreak", "hardbreak", "br"):
        return "\n"
    if token.type == "tag":
        return f"#{token.content}"
    return {"comment": "", "aside_open": " (", "aside_close": ")"}.get(token.type, token.content)


def _letters(title: str) -> str:
    """A heading's letters and digits alone, as Obsidian and GitHub drop punctuation in links."""
    return "".join(filter(str.isalnum, fold(title))) or title.strip()


def _piece_end(text: str, start: int) -> int:
    limit = start + MAX_PIECE_CHARS
    if limit >= len(text):
        return len(text)
    cuts = (text.rfind(mark, limit - MAX_PIECE_CHARS // 2, limit) for mark in ("\n", " [[", " "))
    return next((cut for cut in cuts if cut >= 0), limit)
