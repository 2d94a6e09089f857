"""Patterns for links and tags, and cheap tests for whether a text needs the parser."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from lorewell_indexer.wiki.tags import TAG_CHARACTER

MAX_PARSED_MARKS = 20_000
# `[[1]](https://…)` is a Markdown link whose text has brackets.
WIKILINK = re.compile(r"\[\[([^\[\]\r\n]++)\]\](?!\(https?://)")
_TAG_NAME = rf"(?=\d*+{TAG_CHARACTER}){TAG_CHARACTER}++"
TAG = re.compile(rf"#(?<![^\s*]#)({_TAG_NAME})")
MAY_BE_TAG = re.compile(rf"#(?<![^\s*|>:\]%$+-]#){_TAG_NAME}")
MAY_BE_LINK = re.compile(r"\[\[[^\[\]\n]++\]\]|\][(:](?![ \t]*+(?:https?://|#))")
# Only these can start code, maths, a comment, a table, an address or another kind of link.
_MAY_HIDE = re.compile(r"[`\t%<$\\|\[\]@]|~~~|    |://|www\.|>#")
_URL = re.compile(r"[a-z][a-z0-9+.-]*+:|//", re.IGNORECASE)
# In a wikilink a colon may also qualify a name, so only what cannot be a name counts as a URL.
_WIKI_URL = re.compile(r"[a-z][a-z0-9+.-]*+://|(?:mailto|tel|data|javascript|urn|file):", re.I)
_DENDRON_VAULT = re.compile(r"\s*+dendron://[^/]*+/")


class Target(NamedTuple):
    """Where a link leads. With neither `name` nor `url`, that is a place in its own page."""

    name: str = ""
    anchor: str = ""
    wiki: bool = False
    url: str = ""
    label: str = ""
    span: tuple[int, int] | None = None  # of the name as written; a reference's is elsewhere
    defined: str = ""  # the address that Foam writes below a page, as `[name]: address`


_QUERY = re.compile(r"\?[\w-]+=.*")  # as in `plan.png?raw=true`, which is for a forge


def wiki_target(found: re.Match[str], dialect: str = "") -> Target:
    """What a match of `WIKILINK` names."""
    start = found.start(1)
    written, bar, label = found[1].partition("|")
    if dialect == "dendron":
        if bar:
            start, written, label = start + len(written) + 1, label, written
        if vault := _DENDRON_VAULT.match(written):
            start = start + vault.end()
            written = written[vault.end() :]
    # In a table the bar is escaped.
    written = written.rstrip("\\")
    label = label.rstrip("\\").strip()
    if _WIKI_URL.match(written.strip()):
        return Target(url=written.strip(), label=label)
    name, _, anchor = written.partition("#")
    if dialect == "dendron":  # `#first,1:#last` is a range, shown here from its first heading.
        anchor = re.split("[,:]", anchor)[0]
    start += len(name) - len(name.lstrip())
    name = name.strip()
    return Target(name, anchor.strip(), True, "", label, (start, start + len(name)))


def address_target(address: str, span: tuple[int, int] | None = None) -> Target:
    """What the address of a Markdown link names."""
    if _URL.match(address):
        return Target(url=address)
    name, _, anchor = address.partition("#")
    name = _QUERY.sub("", name)
    return Target(unquote(name), unquote(anchor), span=span)


def is_too_dense(body: str) -> bool:
    """Whether parsing it could take seconds. Such a page is indexed as plain text."""
    return len(body) > MAX_PARSED_MARKS and sum(map(body.count, "\n[*_<>")) > MAX_PARSED_MARKS


def without_wikilinks(text: str) -> str | None:
    """The text less its wikilinks, or None if other markup could fool `WIKILINK` or `TAG`."""
    rest = WIKILINK.sub("\0", text)
    return None if _MAY_HIDE.search(rest) else rest
