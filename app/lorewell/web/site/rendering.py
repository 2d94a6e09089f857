"""Markdown as HTML that can do nothing: no raw HTML, no images, and links only to safe places."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from lorewell_indexer.search.snippets import matches, snippet
from lorewell_indexer.wiki.paths import slug

# The address of the page that a link's target names, given whether it is a wikilink.
Locate = Callable[[str, bool], str | None]
# A longer page is shown as plain text.
MAX_RENDERED_CHARS = 150_000
_WIKILINK = re.compile(
    r"!?\[\[([^\[\]\n|#]{0,500}+)(?:#([^\[\]\n|]{0,500}+))?(?:\|([^\[\]\n]{0,500}+))?\]\]"
)
_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]{0,40}:|//", re.IGNORECASE)
_MARKS = re.compile(r"\[\[|\]\]|\*\*|`+|^#{1,6} |^> ", re.MULTILINE)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


@dataclass(frozen=True)
class Rendered:
    html: Markup
    outline: list[tuple[str, str]]  # each second-level heading's anchor and text


def render_body(body: str, title: str, locate: Locate) -> Rendered:
    if len(body) > MAX_RENDERED_CHARS:
        return Rendered(Markup('<pre class="plain">{}</pre>').format(body), [])
    context: dict[str, Any] = {"locate": locate, "title": title, "outline": []}
    return Rendered(Markup(_MARKDOWN.render(body, context)), context["outline"])


def render_value(text: str, locate: Locate) -> Markup:
    """A header's value is text, unless it is a wikilink."""
    if _WIKILINK.fullmatch(text):
        return Markup(_MARKDOWN.renderInline(text, {"locate": locate}))
    return Markup.escape(text)


def extract(source: str, wanted: frozenset[str]) -> Markup:
    """A line from where a page matched, without Markdown's marks and with the words marked."""
    text = snippet(_MARKS.sub("", source), wanted)
    pieces: list[str] = []
    done = 0
    for start, end in matches(text, wanted):
        pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, text[done:]])


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel or not (found[1].strip() or found[2]):
        return False
    if not silent:
        target, anchor, label = (part.rstrip("\\").strip() for part in found.groups(""))
        state.push("link_open", "a", 1).meta = {"wiki": (target, anchor)}
        state.push("text", "", 0).content = label or " › ".join(filter(None, (target, anchor)))
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _finish(state: StateCore) -> None:
    tokens, used = state.tokens, Counter[str]()
    if tokens and tokens[0].tag == "h1" and tokens[1].content == state.env.get("title"):
        del tokens[:3]  # The page shows its title already.
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[number + 1].children or ())
            used[name := slug(text)] += 1
            token.attrs["id"] = anchor = name if used[name] == 1 else f"{name}-{used[name]}"
            if token.tag == "h2":
                state.env["outline"].append((anchor, text))
        elif style := token.attrs.pop("style", None):  # The security policy allows no inline one.
            token.attrs["class"] = str(style).rpartition(":")[2]
        elif token.children:
            token.children = _made_safe(token.children, state.env["locate"])
            first = token.children[0]
            if number > 1 and tokens[number - 2].tag == "li" and first.content[:4] in _BOXES:
                first.content = _BOXES[first.content[:4]] + first.content[4:]
                tokens[number - 2].attrs["class"] = "task"


def _made_safe(tokens: Sequence[Token], locate: Locate) -> list[Token]:
    """An image becomes a link, since loading it would tell its host who reads the page."""
    safe: list[Token] = []
    in_link = False
    for token in tokens:
        if token.type != "image":
            in_link = token.nesting > 0 if token.tag == "a" else in_link
            safe.append(token)
            continue
        label = Token("text", "", 0, content=f"Image: {token.content or token.attrs['src']}")
        opening = Token("link_open", "a", 1, {"href": token.attrs["src"]})
        safe += [label] if in_link else [opening, label, Token("link_close", "a", -1)]
    for token in safe:
        if token.type == "link_open":
            token.attrs = dict(_link_attributes(token, locate))
    return safe


def _link_attributes(token: Token, locate: Locate) -> dict[str, str]:
    href = str(token.attrs.get("href", ""))
    if _EXTERNAL.match(href):
        return {"href": href, "rel": "noopener noreferrer nofollow", "class": "external"}
    target, anchor = token.meta.get("wiki") or map(unquote, href.partition("#")[::2])
    page = None if _SCHEME.match(href) else locate(target, "wiki" in token.meta) if target else ""
    if page is None:
        return {"class": "missing", "title": "No page here goes by this name"}
    return {"href": page + (f"#{quote(slug(anchor))}" if anchor else "")}


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("link", "wikilink", _wikilink)
_MARKDOWN.core.ruler.push("finish", _finish)
