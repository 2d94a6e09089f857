import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.resolver import over_files

FILES = [
    "Top.md",
    "a/Note.md",
    "b/Note.md",
    "b/c/My Page.md",
    "b/pic.png",
    "projects/shop/x/Note.md",
]
QUALIFIERS = {"shop": "projects/shop", "acme/shop": "projects/shop"}
RESOLVER = over_files(FILES, [("nickname", "Top.md")], QUALIFIERS)


def targets(text, source="b/from.md"):
    return [RESOLVER.resolve(source, link.target, link.wiki) for link in find_links(text)]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        *((f"[[{t}]]", "Top.md") for t in ("Top", "top", "Top.md", "Top#Head", "Top#^b1", "Top|x")),
        ("| [[Top\\|x]] |", "Top.md"),
        ("[[Nickname]]", "Top.md"),
        ("![[pic.png|100]]", "b/pic.png"),
        ("[[Note]]", "b/Note.md"),
        ("[[a/note]]", "a/Note.md"),
        ("[[c/My Page]]", "b/c/My Page.md"),
        ("[[../a/Note]]", "a/Note.md"),
        ("[x](c/My%20Page.md#Some%20head)", "b/c/My Page.md"),
        ('[x](<c/My Page.md> "title")', "b/c/My Page.md"),
        ("[x](../Top.md)", "Top.md"),
        ("[x](/a/Note.md)", "a/Note.md"),
        ("[ref]: ../Top.md", "Top.md"),
        ("[[shop:x/Note]]", "projects/shop/x/Note.md"),
        ("[[acme/shop:Note]]", "projects/shop/x/Note.md"),
        ('---\nup: "[[Top]]"\n---\n', "Top.md"),
        ("---\nup:\n  - [[Top]]\n---\n", "Top.md"),
        ("- item\n    - [[Top]]", "Top.md"),
        ("[[Missing]]", None),
    ],
)
def test_links_resolve_as_in_obsidian(text, path):
    assert targets(text) == [path]


@pytest.mark.parametrize(
    "text",
    [
        *("`[[Top]]`", "``a ` [[Top]]``", "```\n[[Top]]\n```", "~~~\n[x](Top.md)\n~~~"),
        *("text\n\n    [[Top]]", "> ```\n> [[Top]]\n> ```", "\\[[Top]]", "[[#Own heading]]"),
        *("[[https://example.com/Top]]", "[x](https://example.com/Top.md)", "[x](mailto:a@b.c)"),
    ],
)
def test_code_and_urls_stay_literal(text):
    assert targets(text) == []


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*"[]()<>|#^`\\%:/ .\n\"'a", "[[", "]]", "](", "---\n", "../"]), max_size=30
    ).map("".join)
)
def test_any_text_gives_links_that_lie_within_it(text):
    for link in find_links(text):
        assert 0 <= link.start < link.end <= len(text)
        assert RESOLVER.resolve("b/from.md", link.target, link.wiki) in (*FILES, None)
