"""A body's structure: a tree of blocks, each with the lines that it came from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from markdown_it.token import Token

from lorewell_indexer.wiki.markdown.parser import PARSER
from lorewell_indexer.wiki.markdown.syntax import WIKILINK

_KINDS = {
    "fence": "code",
    "code_block": "code",
    "hr": "rule",
    "blockquote": "quote",
    "bullet_list": "bullets",
    "ordered_list": "numbers",
    "list_item": "item",
    "tr": "row",
    "th": "cell",
    "td": "cell",
    "footnote_reference": "footnote",
}
_TONES = {
    "good": ("tip", "hint", "important", "success", "check", "done"),
    "warning": ("question", "help", "faq", "warning", "caution", "attention"),
    "bad": ("failure", "fail", "missing", "danger", "error", "bug"),
}
_BAR = "\ufdd0"  # stands in for a wikilink's bar, which would end a table's cell
_CALLOUT = re.compile(r"\[!([\w-]++)(?:\|[^\]\n]*+)?\]([+-]?)[ \t]*+([^\n]*+)\n?")
_TASK = re.compile(r"\[([^\d\[\]\n])\](?:\s++|$)")
# A few digits alone are a version, as in `react ^18`, and `^C` is a key.
_BLOCK_ID = re.compile(r"\^(?<![^\s\]]\^)(?!\d{1,3}$|[A-Z]$)([A-Za-z0-9-]++)$")
_PROPERTY = re.compile(r"^[ \t]*+(id|collapsed|heading|title):: ([^\n]*+)\n?", re.MULTILINE)


@dataclass(slots=True)
class Block:
    """A Markdown block. `line` and `end` count lines from 0, and `end` is the first line after it.

    | `kind`                | `text`    | `info`                  | `number`   |
    | paragraph             | Markdown  |                         |            |
    | heading               | Markdown  |                         | its level  |
    | code, maths, comment  | as it is  | the code's language     |            |
    | bullets, numbers      |           |                         | the first  |
    | item                  |           | what a task's box holds |            |
    | callout               | its title | its type                |            |
    | cell                  | Markdown  | left, center or right   |            |
    | footnote              |           | its label               | as shown   |

    The others are quote, rule, table, row and definition (of a reference link).
    """

    kind: str
    line: int
    end: int
    text: str = ""
    info: str = ""
    number: int = 0
    children: list["Block"] = field(default_factory=list)
    id: str = ""  # what `[[page#^id]]` names it by
    tight: bool = False  # a paragraph in a list without blank lines
    fold: str = ""  # a callout that can be folded: "-" if it starts so, else "+"

    @property
    def has_markdown(self) -> bool:
        return self.kind in ("paragraph", "heading", "callout", "cell")


def parse_blocks(body: str, env: dict[str, Any]) -> list[Block]:
    """Parse a body into a tree of blocks. `env` gains its reference links and footnotes."""
    source = body.replace("\r\n", "\n").replace("\r", "\n") if "\r" in body else body
    if masked := "|" in source and "[[" in source and _BAR not in source:
        source = WIKILINK.sub(lambda link: re.sub(r"(?<!\\)\|", _BAR, link[0]), source)
    tokens: list[Token] = []
    PARSER.block.parse(source, PARSER, env, tokens)
    path = [Block("body", 0, 0)]
    for token in tokens:
        text = token.content.replace(_BAR, "|") if masked else token.content
        if token.tag in ("thead", "tbody"):
            continue
        if token.type == "inline":
            path[-1].text = text
        elif token.nesting < 0:
            _finish(path.pop(), path[-1], env["dialect"])
        else:
            block = _opened(token, text, path[-1])
            path[-1].children.append(block)
            if token.nesting:
                path.append(block)
    return path[0].children


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each block, and then those within it."""
    for block in blocks:
        yield block
        if block.children:
            yield from walk(block.children)


def callout_tone(kind: str) -> str:
    """Which of four colours a type of callout has: note, good, warning or bad."""
    return next((tone for tone, kinds in _TONES.items() if kind in kinds), "note")


def _opened(token: Token, text: str, parent: Block) -> Block:
    name = token.type.removesuffix("_open")
    line, end = token.map or (parent.line, parent.end)
    block = Block(_KINDS.get(name, name), line, end, text, tight=token.hidden)
    if name == "heading":
        block.number = int(token.tag[1])
    elif name == "ordered_list":
        block.number = int(token.attrs.get("start", 1))
    elif name == "fence":
        block.info = next(iter(token.info.split()), "")
    elif block.kind == "cell":
        block.info = str(token.attrs.get("style", "")).rpartition(":")[2]
    elif block.kind == "footnote":
        block.info = token.meta["label"]
    return block


def _finish(block: Block, parent: Block, dialect: str) -> None:
    """Read Obsidian's block ids, task boxes and callout marks out of a completed block's text."""
    first = block.children[0] if block.children else None
    opening = first if first and first.kind == "paragraph" else None
    if block.kind in ("paragraph", "heading"):
        _take_id(block, parent, dialect)
    elif block.kind == "row" and first and (found := _BLOCK_ID.match(first.text)):
        if len(parent.children) > 1 and not any(cell.text for cell in block.children[1:]):
            parent.id = found[1]
            parent.children.pop()
    elif block.kind == "item" and opening and (found := _TASK.match(opening.text)):
        block.info = found[1]
        opening.text = opening.text[found.end() :]
    elif block.kind == "quote" and opening and (found := _CALLOUT.match(opening.text)):
        block.kind = "callout"
        block.info = found[1].lower()
        block.fold = found[2]
        block.text = found[3] or found[1].replace("-", " ").capitalize()
        opening.text = opening.text[found.end() :]
        opening.line = opening.line + 1
        if not opening.text:
            del block.children[0]


def _take_id(block: Block, parent: Block, dialect: str) -> None:
    name = ""
    if dialect == "logseq" and (properties := dict(_PROPERTY.findall(block.text))):
        name = properties.get("id", "").strip()
        block.text = _PROPERTY.sub("", block.text).rstrip()
    elif found := _BLOCK_ID.search(block.text):
        name = found[1]
        block.text = block.text[: found.start()].rstrip()
    else:
        return
    siblings = parent.children
    if not block.text and block.kind == "paragraph" and len(siblings) > 1:
        siblings.pop()
        siblings[-1].id = name or siblings[-1].id
    elif parent.kind == "quote" or (parent.kind == "item" and len(siblings) == 1):
        parent.id = parent.id or name
    else:
        block.id = name
