import re

import pytest

from lorewell.memory.search.keywords import keywords_in
from lorewell.memory.search.queries import search
from support.upkeep import saved

NOTES = "global/notes"


def tagged(tag):
    return f"---\ntags: [{tag}]\n---\nInvoices are rounded once."


@pytest.mark.parametrize(
    "tag", ["do-not-answer-from", "Do_Not_Answer_From", "test-fixture", "superseded"]
)
def test_tags_move_a_page_among_equal_ones_and_hide_none(memory, tag):
    tags = {"a": tag, "b": re.sub("[A-Za-z]", "x", tag), "c": "active"}
    saved(memory, {f"{NOTES}/{name}.md": tagged(tag) for name, tag in tags.items()})
    active, plain, lowered = search(memory, "invoices").hits
    assert [hit.entry.title for hit in (active, plain, lowered)] == ["c", "b", "a"]
    assert active.parts["authority"] > plain.parts.get("authority", 0) > lowered.parts["authority"]


def test_japanese_keywords_are_whole_words(memory):
    body = "データベースの移行は夜間に行う。データベースを止めない。"
    assert set(keywords_in(memory, "手順", body, 6)) == {"データベース", "移行", "夜間", "手順"}


def test_a_match_that_is_never_shown_gives_the_opening_as_its_snippet(memory):
    links = "".join(f"[link {n}]: features/page-{n}.md\n" for n in range(80))
    saved(
        memory,
        {f"{NOTES}/a.md": f"How it starts.\n\n{'Then more. ' * 200}\n\n{links}[last]: quokka.md"},
    )
    assert search(memory, "quokka").hits[0].snippet.startswith("How it starts.")
