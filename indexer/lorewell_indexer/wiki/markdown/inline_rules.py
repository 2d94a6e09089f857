"""Inline rules that add Obsidian's syntax to markdown-it."""

import re
from unicodedata import east_asian_width

from markdown_it.common.utils import normalizeReference
from markdown_it.helpers import parseLinkDestination, parseLinkLabel
from markdown_it.parser_inline import RuleFuncInlineType as Rule
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter
from mdit_py_plugins.footnote.index import footnote_ref

from lorewell_indexer.wiki.markdown.syntax import TAG, WIKILINK, Target, address_target, wiki_target

_SPACE = re.compile(r"\s*+")
_DEEP = re.compile(r"(?:[^\[\]`\\]{0,200}+\[){8}")
_BLOCK = r"\(\([0-9a-f-]{36}\)\)"
_PAGE = r"\[\[[^\[\]\n]++\]\]"
_LOGSEQ = re.compile(
    rf"{_BLOCK}|#{_PAGE}|\{{\{{embed (?:{_BLOCK}|{_PAGE}) ?\}}\}}"
    rf"|\[(?P<label>[^\[\]\n]++)\]\((?:{_BLOCK}|{_PAGE})\)"
)
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]{1,200}+\]")
_ASIDE = re.compile(r"\^\[[^\s\]]{0,200}+\s")  # With no space in it, it is a regular expression.
# Prices and shell variables are not maths, so it hugs its dollars and holds no code.
_MATHS = re.compile(
    r"\$\$(?>(?:[^$\\`]|\\.|\$(?!\$))+)\$\$"
    r"|(?<!\d)\$(?!\s)(?>(?:[^$\\`\n]|\\.)+)(?<!\s)\$(?!\d)",
    re.S,
)


_WIDE = ("W", "F", "H")


def _token_rule(kind: str, pattern: re.Pattern[str], first: str, group: int = 0) -> Rule:
    def rule(state: StateInline, silent: bool) -> bool:
        if state.src[state.pos] not in first:
            return False
        if not (found := pattern.match(state.src, state.pos, state.posMax)):
            return False
        if not silent:
            state.push(kind, "", 0).content = found[group]
        state.pos = found.end()
        return True

    return rule


maths = _token_rule("maths", _MATHS, "$")
comment = _token_rule("comment", re.compile(r"%%.*?%%|<!--(?:(?!<!--).)*?-->", re.S), "%<")
line_break = _token_rule("br", re.compile(r"<br ?/?>", re.I), "<")
key = _token_rule("key", re.compile(r"<kbd>([^<\n]{1,100}+)</kbd>", re.I), "<", 1)
# `__init__.py` is a name, not bold text.
dunder = _token_rule("text", re.compile(r"__[a-z]{1,30}+__(?=\.\w|\()"), "_")
_tag = _token_rule("tag", TAG, "#", 1)


def tag(state: StateInline, silent: bool) -> bool:
    return not state.linkLevel and not silent and _tag(state, silent)


def wikilink(state: StateInline, silent: bool) -> bool:
    is_embed = state.src[state.pos] == "!"
    if not (found := WIKILINK.match(state.src, state.pos + is_embed, state.posMax)):
        return False
    target = wiki_target(found, state.env["dialect"])
    if not (target.name or target.anchor or target.url):
        return False
    if not silent:
        if reference := state.env.get("references", {}).get(normalizeReference(found[1])):
            target = target._replace(defined=reference["href"])
        state.push("embed" if is_embed else "wikilink", "", 0).meta["target"] = target
    state.pos = found.end()
    return True


def logseq_reference(state: StateInline, silent: bool) -> bool:
    """Parse Logseq's `((block id))`, `{{embed …}}`, `[label]([[page]])` and `#[[a tag]]`."""
    if state.env["dialect"] != "logseq" or state.src[state.pos] not in "({[#":
        return False
    if not (found := _LOGSEQ.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        if link := WIKILINK.search(state.src, found.start(), found.end()):
            target = wiki_target(link)._replace(label=found["label"] or "")
        else:
            name = found[0].rstrip(")} ")[-36:]
            target = Target(name, f"^{name}", True, label=found["label"] or "Linked block")
        is_embed = found[0].startswith(("{", "("))
        state.push("embed" if is_embed else "wikilink", "", 0).meta["target"] = target
    state.pos = found.end()
    return True


def destination(text: str, start: int) -> Target:
    """The link whose address begins at `start`, or after the spaces there."""
    start = space.end() if (space := _SPACE.match(text, start)) else start
    found = parseLinkDestination(text, start, len(text))
    if not found.ok:
        return Target()
    bracket = text[start] == "<"
    name = text[start + bracket : found.pos - bracket].partition("#")[0]
    return address_target(found.str, (start + bracket, start + bracket + len(name)))


def located(rule: Rule, kind: str) -> Rule:
    """Wrap the rule for a link or an image, so that its token records the address's position."""

    def locating(state: StateInline, silent: bool) -> bool:
        start = state.pos
        count = len(state.tokens)
        if state.src[start] not in "![" or _is_too_deep(state) or not rule(state, silent):
            return False
        if not silent and state.src[state.pos - 1] == ")":
            label_end = parseLinkLabel(state, state.src.index("[", start))
            token = next(token for token in state.tokens[count:] if token.type == kind)
            token.meta["target"] = destination(state.src, label_end + 2)
        return True

    return locating


def _is_too_deep(state: StateInline) -> bool:
    """Whether more brackets open here than any real label has. Trying each in turn is slow."""
    return bool(_DEEP.match(state.src, state.pos, state.posMax))


def footnote(state: StateInline, silent: bool) -> bool:
    # The plugin alone would read to the end of the line from each `[^`.
    return bool(_FOOTNOTE.match(state.src, state.pos, state.posMax)) and footnote_ref(state, silent)


def aside(state: StateInline, silent: bool) -> bool:
    """Parse an inline footnote, `^[like this]`, in place, so that its links keep their offsets."""
    if silent or not _ASIDE.match(state.src, state.pos, state.posMax):
        return False
    if _is_too_deep(state) or (end := parseLinkLabel(state, state.pos + 1)) < 0:
        return False
    limit = state.posMax
    state.pos = state.pos + 2
    state.posMax = end
    state.push("aside_open", "", 1)
    state.md.inline.tokenize(state)
    state.push("aside_close", "", -1)
    state.pos = end + 1
    state.posMax = limit
    return True


def highlight(state: StateInline, silent: bool) -> bool:
    if silent or state.src[state.pos] != "=":
        return False
    run = state.scanDelims(state.pos, True)
    state.push("text", "", 0).content = "=" * run.length
    if run.length == 2:
        before = state.src[state.pos - 1 : state.pos]
        opens = run.can_open and not (before.isascii() and before.isalnum())  # not `numpy==2`
        place = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord("="), 0, place, -1, opens, run.can_close))
    state.pos += run.length
    return True


def beside_wide_text(rule: Rule) -> Rule:
    """Wrap an emphasis rule so that it needs no space beside Chinese, Japanese or Korean text.

    CommonMark wants a space outside a mark that has punctuation inside, as in `**a.** b`, and those
    scripts put none there."""

    def lenient(state: StateInline, silent: bool) -> bool:
        start = state.pos
        known = len(state.delimiters)
        if not rule(state, silent):
            return False
        before = state.src[start - 1 : start]
        after = state.src[state.pos : state.pos + 1]
        if state.src[start] != "_" and any(east_asian_width(c) in _WIDE for c in before + after):
            for mark in state.delimiters[known:]:
                mark.open = mark.open or bool(after.strip())
                mark.close = mark.close or bool(before.strip())
        return True

    return lenient


def pair_highlights(state: StateInline) -> None:
    nested = (meta["delimiters"] for meta in state.tokens_meta if meta)
    for delimiters in (state.delimiters, *nested):
        for opening in delimiters:
            if opening.marker == ord("=") and opening.end >= 0:
                first = state.tokens[opening.token]
                last = state.tokens[delimiters[opening.end].token]
                first.type = "mark_open"
                first.nesting = 1
                first.content = ""
                last.type = "mark_close"
                last.nesting = -1
                last.content = ""
