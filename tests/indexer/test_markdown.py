import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.markdown import finding
from lorewell_indexer.wiki.markdown.document import Document
from lorewell_indexer.wiki.markdown.extracts import plain, plain_passage
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.tags import valid_tag

PIECES = [
    *"[]()<>|#^`\\%$*_!: \t\n\n\r\0a1",
    *("[[a]]", "[[b|c]]", "![[d#e]]", "[f](g.md)", "[h]: i.md", " #j", "> ", "- ", "1. ", "    "),
    *("\n|-|-|\n", "\\|", "%%", "<!--", "-->", "$$", "```", "[^k]", "[^k]: ", "==", "^[l ", "\r\n"),
    *("[!m] ", "[x] ", " ^n", "www.o.p", "\n\n", "---", "=\n"),
]
BODIES = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)


def written(text):
    return [text[link.start : link.end] for link in find_links(text)]


@pytest.mark.parametrize(
    "text",
    [
        *("a %% [[x]] %% b", "%%\n\n[[x]]\n\n%%", "a\n%%\n- [[x]]\n%%", "<!-- [x](x.md) -->"),
        *("<!--\n\n[[x]]\n\n-->", "$[[x]]$", "$$\n[[x]]\n=\n- 1\n$$", "> $$\n> [[x]]\n> $$"),
        *("a $$ [[x]] $$ b", "https://example.com/[[x]]", "[[1]](https://example.com)"),
    ],
)
def test_nothing_in_a_comment_or_in_maths_is_a_link(text):
    assert written(text) == []


@pytest.mark.parametrize(
    "text",
    [
        *("$5 for [[x]] and $6", "Set $PATH by [[x]] or `$HOME`", "100%% of [[x]]", "%%\n\n[[x]]"),
        *("%%\na\n%% [[x]]", "a %%b\n%%\n\n[[x]]\n\n%%c%%", "> [!note] [[x]]", "- [ ] [[x]] ^id"),
        *("a^[See [[x]].]", "[^1]: a\n\n    [b](x)", "> - a\r\n>\t[b](<x> 'c')\r\n", "[a]:\n  x"),
        *("| `[[x]]` \\| | [[x|y]] |\n|-|-|", "[![a](https://b.c/d.png)](x)", "==[[ x ]]=="),
    ],
)
def test_a_link_is_found_where_it_stands(text):
    [link] = find_links(text)
    assert (link.start, link.end) == (text.rindex("x"), text.rindex("x") + 1)


@pytest.mark.slow
@settings(max_examples=1500)
@given(BODIES)
def test_the_shortcuts_agree_with_the_parser(body):
    document = Document(body)
    parsed = finding.parsed_targets(document)
    assert [t.span for t in finding.targets_in(body)] == [t.span for t in parsed]
    assert len(finding.tags_in(body)) == len(finding.parsed_tags(document))
    for target in parsed:
        assert "\\" in body or document.body[slice(*target.span)] == target.name
    plain_passage(body, body[3:])


def test_plain_notes_load_no_parser():
    script = (
        "import sys; from lorewell_indexer.wiki import links, page;"
        "from lorewell_indexer.wiki.markdown import extracts;"
        "assert links.find_links('See [[a]].') and page.parse_page('a.md', b'A #b').tags;"
        "assert extracts.plain('Some words.') and not links.find_links('`a` [b](https://c.d)');"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_inline_tags_follow_those_of_the_header():
    body = (
        "#todo, **#a/b** #日本語。#x #123 #1a `#code` %% #hidden %% a#b [#c](d) \\#e #Mine\n# Title"
    )
    page = parse_page("a.md", f"---\ntags: mine\n---\n{body}".encode())
    assert page.tags == ["mine", "todo", "a/b", "日本語", "1a"]
    assert parse_page("a.md", b"---\ntype: session\n---\nFix #bug").tags == []


def test_tags_are_made_valid():
    given = ["two words", "node.js", "C++", "c#", "2024", "a/b_c", "größe", "won't", "?"]
    made = ["two-words", "node-js", "Cpp", "c-sharp", "_2024", "a/b_c", "größe", "wont", ""]
    assert [valid_tag(tag) for tag in given] == made


def test_anchors_are_found_as_obsidian_and_github_write_them():
    lines = [
        "# A",
        "## Step 1: `go`",
        "# B",
        "## Step 1: `go`",
        "- a ^item",
        "",
        "|a|",
        "|-|",
        "^t",
    ]
    document = Document("\n".join([*lines, "", "> q", "", "^quote"]))
    anchors = ["Step 1 go", "step-1-go", "step-1-go-1", "B#step 1: go", "^item", "^t", "^Quote"]
    assert [document.find(anchor).line for anchor in anchors] == [1, 1, 3, 3, 4, 6, 10]
    assert document.find("C") is None
    assert [block.line for block in document.section("A")] == [0, 1]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("## A\n- [x] **b** [[c|d]] [e](f.md) ^id", "A · b d e"),
        ("| a | [[b\\|c]] |\n|---|---|\n| d | e |", "a · c; d · e;"),
        ("| a | b |\n|-|-|\n| ^c | d |\n\nPress ^C", "a · b; ^c · d; Press ^C"),
        ("| a | b |\n| c | d |", "a · b; c · d;"),
        ("> [!tip] A\n> ==b== %%c%% ![[d.png|20]]", "A · b d.png"),
        *((same, same) for same in ("a==1 or b==2", "react ^18", "^[a-z]+ <T>", "__init__.py")),
    ],
)
def test_plain_text(text, wanted):
    assert plain(text) == wanted


def test_a_passage_is_read_within_its_page():
    body = "A [b][c] [[d|e f]]\n```sh\nls **/a **/b\n# g\n```\n%%\nh\n\ni\n%%\nj\n\n[c]: k.md"
    passages = ["A [b][c] [[d|e", "# g\n```\n%%\nh", "i\n%%\nj"]
    assert [plain_passage(body, passage) for passage in passages] == ["A b e f", "# g", "j"]
