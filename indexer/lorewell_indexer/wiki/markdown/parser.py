"""Sets markdown-it up for Obsidian's Markdown. Slow to load, and most pages never need it."""

from bisect import bisect_left

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from lorewell_indexer.wiki.markdown import inline_rules

_ENCLOSURES = (("%%", "%%", "comment"), ("<!--", "-->", "comment"), ("$$", "$$", "maths"))
_LOOK_BACK_CHARS = 2000


class _Parser(MarkdownIt):
    """A parser that leaves addresses as written. Each front end decides which it will follow."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


def _enclosed(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Parse a comment or maths block, which may hold blank lines. Unclosed, it is text."""
    source = state.src
    start = state.bMarks[line] + state.tShift[line]
    if source[start] not in "%<$" or state.is_code_block(line):
        return False
    for opener, closer, kind in _ENCLOSURES:  # noqa: B007
        if source.startswith(opener, start):
            break
    else:
        return False
    limit = state.eMarks[end_line - 1]
    unclosed = state.env.setdefault("unclosed", set())
    if (closer, limit) in unclosed:
        return False
    if silent and opener == closer:
        paragraph = max(state.bMarks[state.line], start - _LOOK_BACK_CHARS)
        if source.count(opener, paragraph, start) % 2:  # It closes what the paragraph opened.
            return False
    if (end := source.find(closer, start + len(opener), limit)) < 0:
        unclosed.add((closer, limit))
        return False
    last = bisect_left(state.eMarks, end, line, end_line)
    rest = source[end + len(closer) : state.eMarks[last]].strip()
    if last == line and (rest or silent):
        return False
    if not silent:
        text = state.getLines(line, last + 1, state.blkIndent, False).strip()
        token = state.push(kind, "", 0)
        token.content = text.removesuffix(rest).rstrip()
        token.map = [line, last + 1]
        if rest:
            state.push("paragraph_open", "p", 1).map = [last, last + 1]
            state.push("inline", "", 0).content = rest
            state.push("paragraph_close", "p", -1)
        state.line = last + 1
    return True


def _build() -> MarkdownIt:
    options = {"html": False, "inline_definitions": True, "maxNesting": 40}
    parser = _Parser("commonmark", options).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False).use(gfm_autolink_plugin)
    parser.block.ruler.before("table", "enclosed", _enclosed, {"alt": ["paragraph", "blockquote"]})
    rules = parser.inline.ruler
    rules.at("link", inline_rules.located(rules_inline.link, "link_open"))
    rules.at("image", inline_rules.located(rules_inline.image, "image"))
    rules.at("footnote_ref", inline_rules.footnote)
    rules.at("emphasis", inline_rules.beside_wide_text(rules_inline.emphasis.tokenize))
    rules.at("strikethrough", inline_rules.beside_wide_text(rules_inline.strikethrough.tokenize))
    rules.before("emphasis", "dunder", inline_rules.dunder)
    rules.before("link", "logseq", inline_rules.logseq_reference)
    parser.inline.add_terminator_char("(")
    rules.before("link", "wikilink", inline_rules.wikilink)
    for name, rule in (
        ("tag", inline_rules.tag),
        ("maths", inline_rules.maths),
        ("comment", inline_rules.comment),
        ("line_break", inline_rules.line_break),
        ("key", inline_rules.key),
        ("aside", inline_rules.aside),
        ("highlight", inline_rules.beside_wide_text(inline_rules.highlight)),
    ):
        rules.push(name, rule)
    parser.inline.ruler2.before("fragments_join", "highlight", inline_rules.pair_highlights)
    parser.parse("a", {"dialect": ""})  # Its lists of rules are built here, not by racing threads.
    return parser


PARSER = _build()
