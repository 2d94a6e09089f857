import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.header import read_header

KEYS = ("z", "title", "a", "tags", "née", "x-y")
SPELLINGS = (
    *(
        " plain",
        "   spaced  # why",
        " 'it''s'",
        ' "quo\\"ted"',
        " 3.10",
        " no",
        "",
        " null",
        " 数据",
    ),
    *(" [a,  'b' ]", " []", "\n  - a\n  # note\n  - b", "\n- a", " |\n  one\n  two", " >-\n  one"),
    *(" {{date}}", " [[Link]]", "\n  deep:\n    er: 1", " one\n  two", " [a,\n  b]", " 🎉 # 🎉"),
)
texts = st.text(st.characters(codec="utf-8"), max_size=12)
values = (
    st.none() | texts | st.lists(texts, max_size=3) | st.sampled_from(["yes", "1e3", "a: b", "#"])
)


@st.composite
def pages(draw):
    """A page as its opening, each key's own lines and what follows them, and its ending."""
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    keys = draw(st.lists(st.sampled_from(KEYS), unique=True, min_size=1))
    between = st.sampled_from(["", "", "\n", "# a comment\n"])
    pairs = {key: (f"{key}:{draw(st.sampled_from(SPELLINGS))}\n", draw(between)) for key in keys}
    opening = draw(st.sampled_from(["", "\ufeff"])) + "---\n" + draw(between)
    ending = "---" + draw(st.sampled_from(["", "\n", "\n\n    code\n---\nz: 1\nno final newline"]))

    def ended(text):
        return text.replace("\n", newline)

    return ended(opening), {k: tuple(map(ended, pair)) for k, pair in pairs.items()}, ended(ending)


@pytest.mark.slow
@settings(max_examples=600)
@given(pages(), st.sampled_from(KEYS), values)
def test_a_header_edit_leaves_every_other_byte(page, key, value):
    opening, pairs, ending = page
    text = opening + "".join(map("".join, pairs.values())) + ending
    edited = edits.set_fields(text, {key: value})

    keys = list(pairs)
    at = keys.index(key) if key in pairs else len(keys)
    before = opening + "".join("".join(pairs[k]) for k in keys[:at])
    after = (
        pairs.get(key, ("", ""))[1] + "".join("".join(pairs[k]) for k in keys[at + 1 :]) + ending
    )
    assert edited.startswith(before) and edited.endswith(after)
    assert read_header(edited).fields().get(key) == value
    if value is None:
        assert edited == before + after
    if "\r\n" in text:
        assert "\n" not in edited.replace("\r\n", "")


@given(texts.filter(bool), st.lists(texts, min_size=1, max_size=3))
def test_other_yaml_readers_see_a_new_page_as_we_do(title, tags):
    text = edits.new_page({"title": title, "tags": tags}, "")
    header = read_header(text)
    assert yaml.safe_load(text[header.start : header.end]) == {"title": title, "tags": tags}


@pytest.mark.slow
@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from([*"-:#[]{}'\"&*!|>?,% \t\n\r\ufeff\x85é", "---\n", "a: ", "- "]),
        max_size=30,
    ).map("".join)
)
def test_any_header_is_read_or_refused_and_an_edit_never_damages_it(noise):
    text = f"---\n{noise}\n---\nBody\n"
    try:
        edited = edits.set_fields(text, {"a": "new"})
    except Invalid:
        return
    assert read_header(edited).fields()["a"] == "new"
    assert edited.endswith("---\nBody\n")


def test_changing_one_key_changes_one_line():
    text = "---\nz: 1\n# keep\na: 2 # this too\n---\nBody\n"
    assert edits.set_fields(text, {"a": "3"}) == text.replace("2", "3")


def test_list_items_that_stay_keep_their_lines():
    text = "---\ntags:\n    - 'a'  # first\n    - b\n---\n"
    assert edits.set_fields(text, {"tags": ["a", "c"]}) == text.replace("- b", "- c")


def test_a_first_key_goes_after_the_byte_order_mark():
    assert edits.set_fields("\ufeffHi\r\n", {"a": "b"}) == "\ufeff---\r\na: b\r\n---\r\nHi\r\n"


def test_new_text_takes_the_line_ends_of_the_page():
    text = "\ufeff---\r\na: 1\r\n---\r\nOld"
    assert edits.append(text, "x\ny") == text + "\r\nx\r\ny\r\n"
    assert edits.replace_body(text, "x\ny") == text.replace("Old", "x\r\ny\r\n")


def test_a_section_is_replaced_with_its_subsections_only():
    text = "# T\n\n## A\n\nold\n```\n## B\n```\n### Sub\nx\n\n## B\nkept\n"
    assert edits.replace_section(text, "## A", "new") == "# T\n\n## A\n\nnew\n\n## B\nkept\n"


def test_a_heading_must_match_and_the_error_lists_the_real_ones():
    with pytest.raises(NotFound, match="## Todo #work"):
        edits.replace_section("## Todo #work\nx\n", "## Todo", "y")
