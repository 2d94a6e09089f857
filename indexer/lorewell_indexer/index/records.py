"""Reads a file into everything that the indexes keep of it."""

import json
from array import array
from dataclasses import replace
from typing import NamedTuple

from lorewell_indexer.search.analysis import analysed
from lorewell_indexer.search.passages import header_text, passage_key, passage_spans
from lorewell_indexer.wiki.dialects import logseq_block_ids
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.links import Link, body_links, find_links, names_asked, rough_links
from lorewell_indexer.wiki.markdown.syntax import is_too_dense
from lorewell_indexer.wiki.page import Page, parse_page, unreadable
from lorewell_indexer.wiki.paths import fold, is_page, parent, stem
from lorewell_indexer.wiki.private import PRIVATE, without_private
from lorewell_indexer.wiki.signatures import UNSETTLED
from lorewell_indexer.wiki.sources import Source
from lorewell_indexer.wiki.tags import with_parents

# The header keys that pages can be looked up by, beside name, title, alias, tag, type and link.
WORD_KEYS = (
    *("id", "status", "tier", "expires", "priority", "flag", "origin", "session", "check_until"),
    *("commit", "provisional", "sync", "unconfirmed", "applies"),
)
LIST_KEYS = ("files", "entities", "contradicts", "supersedes", "changed", "commands")


class Record(NamedTuple):
    """The catalog rows of one page. A file that is gone has only a path."""

    path: str
    signature: int = UNSETTLED
    revision: str = ""
    problem: str = ""
    page: tuple[object, ...] = ()  # the catalog's other columns
    text: tuple[object, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()


def read_record(source: Source, path: str) -> Record:
    try:
        seen = source.signature(path, settled=True)
        return _record(source.read(path), seen)
    except (FileNotFoundError, NotADirectoryError):
        return Record(path)
    except OSError as error:
        return _record(unreadable(path, f"it cannot be read: {error.strerror}"), UNSETTLED)


def passages_of(about: str, body: str, spans: bytes) -> list[str]:
    text = about + body
    offsets = array("I", spans)
    return [text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]


def parts_of_passage(about: str, body: str, spans: bytes, number: int) -> tuple[str, str]:
    """What one passage holds of the header's values, and of the body."""
    start, end = array("I", spans[8 * number : 8 * number + 8]) or (0, 0)
    return about[start:end], body[max(0, start - len(about)) : max(0, end - len(about))]


def _record(page: Page, signature: int) -> Record:
    page, links = _public_part(page)
    about = header_text(page)
    spans = array("I", [at for span in passage_spans(about + page.body) for at in span]).tobytes()
    passages = passages_of(about, page.body, spans)
    keys = b"".join([passage_key(page.title, passage) for passage in passages])
    targets = list(dict.fromkeys((link.target, link.wiki, link.key) for link in links))
    tags = page.tags
    facts = _facts(page, tags)
    facts |= {("link", name) for link in links for name in names_asked(link.target)}
    columns = (parent(page.path), page.title, json.dumps(page.fields), page.modified)
    body_tags = " ".join(tags[len(page.fields.tags) :])
    return Record(
        *(page.path, signature, page.revision, page.problem),
        (*columns, page.created, page.updated, len(page.body), keys, body_tags),
        (about, page.body, spans, json.dumps(targets) if targets else "", _tokens(page, passages)),
        tuple(facts),
    )


def _public_part(page: Page) -> tuple[Page, list[Link]]:
    """The page without its private sections, and its links.

    No private section enters the index, so nothing drawn from it can hold one. Only its links do,
    marked as private, because a move has to update them."""
    links = _links(page)
    if (text := without_private(page.text)) == page.text:
        return page, links
    public = parse_page(page.path, text.encode(), page.modified)
    fields = Fields({**public.fields, "sync": "false", PRIVATE: "true"})
    public = replace(public, fields=fields, revision=page.revision, dialect=page.dialect)
    shown = _links(public)
    targets = {link.target for link in shown}
    return public, shown + [replace(k, key=PRIVATE) for k in links if k.target not in targets]


def _links(page: Page) -> list[Link]:
    header = page.text[: len(page.text) - len(page.body)] if is_page(page.path) else ""
    if is_too_dense(page.body):
        return find_links(header, page.dialect) + rough_links(page.body, page.dialect)
    if "[[" in header or "](" in header:
        return find_links(page.text, page.dialect)
    return body_links(page.body, 0, page.dialect)


def _tokens(page: Page, passages: list[str]) -> str:
    """The page's tokens, a line each for title, other names and passages: parts, a tab, wholes."""
    name = stem(page.path)
    repeats_title = fold(name).replace("-", " ") == fold(page.title).replace("-", " ")
    names = ["" if repeats_title else name, *page.fields.aliases, *page.fields.each("entities")]
    return "\n".join(["\t".join(analysed(t)) for t in (page.title, " ".join(names), *passages)])


def _facts(page: Page, tags: list[str]) -> set[tuple[str, str]]:
    fields = page.fields
    facts = [("name", stem(page.path)), ("title", page.title), ("type", page.type)]
    facts += [("alias", alias) for alias in fields.aliases]
    facts += [("tag", name) for tag in tags for name in with_parents(tag)]
    facts += [(key, fields.text(key)) for key in WORD_KEYS if key in fields]
    facts += [(key, item) for key in LIST_KEYS if key in fields for item in fields.each(key)]
    if page.dialect == "logseq":
        facts += [("block", name) for name in logseq_block_ids(page.body)]
    if page.pinned:
        facts.append(("pinned", "true"))
    return {(key, fold(value)) for key, value in facts if value}
