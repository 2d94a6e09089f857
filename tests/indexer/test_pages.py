from datetime import UTC, datetime

import pytest

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.dates import parse_time
from lorewell_indexer.wiki.edits import append, replace_body
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, parse_page
from lorewell_indexer.wiki.paths import check_portable, slug

CLEAN = "---\ntitle: Cents\ntags: [a, b]\npinned: true\n---\nBody\n"


def page(text, path="notes/file name.md"):
    return parse_page(path, text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN,
        CLEAN.replace("---\n", "--- \n"),
        CLEAN.replace("[a, b]", "a, b"),
        CLEAN.replace("[a, b]", '"#a #b"'),
        CLEAN.replace(" [a, b]", "\n  - a\n  - '#b'"),
        CLEAN.replace("title", "Title").replace("tags", "TAGS").replace("true", "Yes"),
        CLEAN.replace("tags", "tag"),
    ],
)
def test_a_page_as_people_save_it_reads_like_a_clean_one(text):
    read = page(text)
    assert (read.title, read.tags, read.pinned) == ("Cents", ["a", "b"], True)
    assert (read.body, read.problem) == ("Body\n", "")


@pytest.mark.parametrize("title", ["2026-03-01", "2026-02-30", "404", "3.10", "no", "12:30", "007"])
def test_values_keep_their_written_text(title):
    read = page(f"---\ntitle: {title}\nid: {title}\ntags: [no, 3.10]\n---\n")
    assert (read.title, read.fields.text("id"), read.tags) == (title, title, ["no", "3.10"])


@pytest.mark.parametrize("key", ["content", "handler", "self", "on", "2026"])
def test_any_key_name_loads(key):
    assert page(f"---\n{key}: draft\n---\nBody").fields == {key: "draft"}


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("title: Cache: notes", 2),
        ("a: 1\ntitle: *draft*", 3),
        ("a: 1\nb: 2\na: 3", 4),
        ('a: "x', 2),
    ],
)
def test_a_broken_header_is_text_and_names_its_line(header, line):
    read = page(f"---\n{header}\n---\nBody\n")
    assert f"line {line}" in read.problem
    assert header in read.body and read.title == "file name"


@pytest.mark.parametrize("text", ["---\nJust a rule.\n---\nMore\n", "---\n- a\n- b\n---\nMore\n"])
def test_text_between_rules_is_not_swallowed(text):
    assert (page(text).body, page(text).problem) == (text, "")


def test_templates_and_bare_wikilinks_read_as_written():
    fields = page("---\ncreated: {{date}}\nup: [[Home]]\nsee:\n  - [[A]]\n---\n").fields
    assert fields == {"created": "{{date}}", "up": "[[Home]]", "see": ["[[A]]"]}


def test_aliases_in_yaml_cannot_multiply():
    assert "needs quotes" in page("---\na: &x [1, 2]\nb: [*x, *x]\n---\n").problem


@pytest.mark.parametrize(
    ("text", "title"),
    [("# C# tips #\nx", "C# tips"), ("\n\n# Late\n", "Late"), ("Text\n# No\n", "file name")],
)
def test_title_without_a_header(text, title):
    assert page(text).title == title


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("café".encode("cp1252"), "not UTF-8"),
        ("hello".encode("utf-16"), "not UTF-8"),
        ("hello".encode("utf-16-le"), "NUL"),
        (b"x" * (MAX_PAGE_BYTES + 1), "5 MB"),
    ],
    ids=["cp1252", "utf-16", "utf-16-le", "large"],
)
def test_an_unreadable_file_names_its_cause(data, cause):
    assert cause in page(data).problem


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14",
        "2026/3/14",
        "14.03.2026",
        "3/14/2026",
        "14 March 2026",
        "Mar 14th, 2026",
        "[[2026-03-14]]",
    ],
)
def test_date_spellings(text):
    assert parse_time(text) == datetime(2026, 3, 14, tzinfo=UTC)


def test_an_ambiguous_date_says_so():
    with pytest.raises(Invalid, match="day/month or month/day"):
        parse_time("03/04/2026")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Release Plan", "release-plan"),
        ("数据库 迁移", "数据库-迁移"),
        ("Übergröße: ja?", "übergröße-ja"),
        ("हिन्दी नोट", "हिन्दी-नोट"),
        ("C++ and C#", "cpp-and-c-sharp"),
        ("../../etc/passwd", "etc-passwd"),
        ("CON", "con-page"),
        ("🎉", "page"),
        ("字" * 200, "字" * 32),
    ],
)
def test_file_names_are_readable_and_portable(title, name):
    assert slug(title) == name
    check_portable(name + ".md")


def test_a_header_with_bare_carriage_returns_is_not_silently_missed():
    assert "CR alone" in page(CLEAN.replace("\n", "\r")).problem


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_line_end_gives_the_same_body(end):
    text = "# Head\n\nText\n".replace("\n", end)
    assert page(text).body == "# Head\n\nText\n"
    assert replace_body(text, page(text).body) == text
    assert page(append(text, "More")).body == "# Head\n\nText\nMore\n"
