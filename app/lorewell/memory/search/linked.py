"""What the links of a page that is being shown lead to, and what its embeds bring in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markdown_it.token import Token

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import attachments, reader
from lorewell_indexer.wiki.dialects import dialect_of
from lorewell_indexer.wiki.markdown.blocks import Block
from lorewell_indexer.wiki.markdown.document import Document
from lorewell_indexer.wiki.markdown.syntax import Target, address_target
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import stem

_MAX_EMBEDS = 100
_MAX_EMBED_DEPTH = 3
_MAX_OTHER_CHARS = 1_000_000  # of other pages, parsed in order to show one


class Destination(NamedTuple):
    kind: Literal["page", "file", "url", "missing"]
    address: str  # a path, a URL, or the name that nothing has


@dataclass(frozen=True)
class Source:
    """Blocks to show, and the page that they are from."""

    path: str
    document: Document
    blocks: list[Block]
    within: tuple[tuple[str, str], ...] = ()  # the path and anchor of each embed that led here


class Embed(NamedTuple):
    token: Token
    source: Source


def source_of(page: Page) -> Source:
    document = Document(page.body, page.dialect)
    return Source(page.path, document, document.without_title(page.title))


class Linked:
    """Resolves links while one page is shown. With no memory, only a link's address is known."""

    def __init__(self, memory: Memory | None = None) -> None:
        self._memory = memory
        self._resolvers = (
            (reader.resolver(memory), attachments.resolver(memory)) if memory else None
        )
        self._destinations: dict[tuple[str, str, bool], Destination] = {}
        self._documents: dict[str, Document | None] = {}
        self._chars = 0

    def follow(self, path: str, target: Target) -> Destination:
        """Where a link on the page at `path` leads."""
        if target.url:
            return Destination("url", target.url)
        if not target.name:
            return Destination("page", path)
        key = (path, target.name, target.wiki)
        if key not in self._destinations:
            self._destinations[key] = self._resolve(*key)
        found = self._destinations[key]
        is_defined = found.kind == "missing" and target.defined
        return self.follow(path, address_target(target.defined)) if is_defined else found

    def document(self, source: Source, path: str) -> Document | None:
        """A page that the source links to. None once too much has been parsed."""
        if path == source.path:
            return source.document
        if self._memory and path not in self._documents and self._chars < _MAX_OTHER_CHARS:
            body = self._memory.lookup.bodies([path]).get(path)
            self._chars += len(body or "")
            fits = body is not None and self._chars <= _MAX_OTHER_CHARS
            self._documents[path] = self.parsed(path, body or "") if fits else None
        return self._documents.get(path)

    def lacks(self, source: Source, path: str, anchor: str) -> bool:
        """Whether the page at `path` is known to have no such heading or block."""
        document = self.document(source, path) if anchor else None
        return document is not None and document.find(anchor) is None

    def parsed(self, path: str, body: str) -> Document:
        return Document(body, dialect_of(self._memory.wiki.root, path) if self._memory else "")

    def _resolve(self, path: str, name: str, wiki: bool) -> Destination:
        if self._resolvers is None:
            return Destination("page", "")
        pages, files = self._resolvers
        if page := pages.resolve(path, name, wiki):
            return Destination("page", page)
        # Most links that lead nowhere ask for a page, and those need no listing of files.
        if (not wiki or "." in stem(name)) and (file := files.resolve(path, name, wiki)):
            return Destination("file", file)
        return Destination("missing", name)


class Embedder:
    """Splits paragraphs at their embeds, within limits that hold for one pass over a page."""

    def __init__(self, linked: Linked) -> None:
        self._linked = linked
        self._count = self._chars = 0

    def parts(self, source: Source, text: str) -> Iterator[list[Token] | Embed]:
        """Split text into tokens and embeds. An embed that cannot be shown becomes a link."""
        for _, tokens in source.document.pieces(text):
            start = depth = 0
            for number, token in enumerate(tokens):
                depth += token.nesting
                if token.type == "embed" and not depth and (inner := self._inner(source, token)):
                    yield from _trimmed(tokens[start:number])
                    yield Embed(token, inner)
                    start = number + 1
            yield from _trimmed(tokens[start:])

    def _inner(self, source: Source, token: Token) -> Source | None:
        target: Target = token.meta["target"]
        kind, path = self._linked.follow(source.path, target)
        is_circular = (path, target.anchor) in source.within or (
            path == source.path and not target.anchor
        )
        has_room = self._count < _MAX_EMBEDS and len(source.within) < _MAX_EMBED_DEPTH
        if kind != "page" or is_circular or not has_room:
            return None
        document = self._linked.document(source, path)
        if not document or not (blocks := document.section(target.anchor)):
            return None
        starts = document.line_starts
        self._count += 1
        self._chars += sum(starts[block.end] - starts[block.line] for block in blocks)
        if self._chars > _MAX_OTHER_CHARS:
            return None
        return Source(path, document, blocks, (*source.within, (path, target.anchor)))


def _trimmed(tokens: list[Token]) -> Iterator[list[Token]]:
    """Yield the tokens without the line breaks at either end, unless nothing else is left."""
    kept = [
        number
        for number, token in enumerate(tokens)
        if token.type != "softbreak" and (token.type != "text" or token.content.strip())
    ]
    if kept:
        yield tokens[kept[0] : kept[-1] + 1]
