import re

import pytest

from lorewell.memory.changes import inbox
from lorewell.memory.search import reader
from lorewell_indexer.errors import Conflict, Invalid, LorewellError, NotFound
from support import write
from support.agents import TOKEN, Agent, add, call


def revision(text):
    return re.search(r"revision (\w+)", text)[1]


def test_a_search_gives_its_best_hit_whole_and_other_long_ones_by_a_marked_passage(memory):
    for number in range(5):
        add(memory, f"Cache {number}", "The cache is warm. " * 100 + f"END{number}")
    text = call(memory, "memory_search", query="cache")
    assert text.startswith("Searched project shop, global, unfiled pages (keyword search).")
    assert (text.count("END"), text.count("[more: memory_read]")) == (1, 4)
    assert len(text) < 4500 and "cursor" not in text


@pytest.mark.parametrize("query", ["cache", ""])
def test_the_cursor_walks_every_page_once(memory, query):
    for number in range(7):
        add(memory, f"Cache {number}", "x")
    seen, cursor = [], ""
    while cursor is not None:
        text = call(memory, "memory_search", query=query, limit=3, cursor=cursor)
        seen += re.findall(r"## Cache (\d)", text)
        cursor = (re.findall(r'cursor "(.+)"', text) or [None])[0]
    assert sorted(seen) == list("0123456")


def test_filters_and_explain(memory):
    add(memory, "Ours", "cache", type="gotcha", tags=["ops"])
    add(memory, "Old", "cache", status="superseded")
    add(memory, "Theirs", "cache", project="blog")

    def found(**filters):
        return sorted(
            re.findall(r"## (\w+)", call(memory, "memory_search", query="cache", **filters))
        )

    assert found() == found(type="gotcha", tags="ops", since="1d") == ["Ours"]
    assert found(include=["other_projects"]) == ["Ours", "Theirs"]
    assert found(project="blog") == ["Theirs"] and found(until="2020-01-01") == []
    text = call(memory, "memory_search", query="cache", include=["superseded"], explain=True)
    assert "[Superseded]" in text and "[Score " in text


@pytest.mark.parametrize(
    "arguments",
    [{"cursor": "x"}, {"limit": 0}, {"since": "soon"}, {"project": "no"}, {"include": ["x"]}],
)
def test_bad_arguments_are_named(memory, arguments):
    with pytest.raises((Invalid, NotFound)):
        call(memory, "memory_search", **arguments)


def test_captured_events_are_searched_when_no_page_matches(memory):
    Agent(memory).fail("make wasm", "error: linker Zürich not found")
    assert "make wasm" in call(memory, "memory_search", query="the ZÜRICH linker?")
    add(memory, "Other", "x", project="blog")
    elsewhere = memory.acting(cwd="", project="blog")
    assert "wasm" not in call(elsewhere, "memory_search", query="linker")


def test_a_long_page_is_read_in_parts_with_its_links(memory):
    add(memory, "Long", "x " * 15_000 + "END", tags=["big"])
    add(memory, "Short", "See [[Long]]")
    first = call(memory, "memory_read", ref="Long")
    assert "tags: big" in first and "linked from: projects/shop/notes/short.md" in first
    assert "END" not in first and "offset 20000" in first
    assert "END" in call(memory, "memory_read", ref="Long", offset=20_000)


def test_a_search_says_when_it_ignored_quotes(memory):
    add(memory, "Pooler", "The statement already exists.")
    assert "ignoring quotes" in call(memory, "memory_search", query='statement "s9" exists')
    assert "ignoring" not in call(memory, "memory_search", query='statement "already exists"')


def test_reading_says_why_a_header_has_no_effect(memory):
    write(memory.wiki.root, {"odd.md": "---\ntitle: A\ntitle: B\n---\nText"})
    memory.wiki.refresh()
    assert "cannot be read at line 3" in call(memory, "memory_read", ref="odd.md")


def test_a_write_is_stamped_and_its_receipt_names_a_near_duplicate(memory):
    body = "Store every price as integer cents, never as floating point numbers."
    first = call(memory, "memory_write", title="Prices are cents", body=body)
    page = reader.read(memory, "Prices are cents")
    assert revision(first) == page.revision and page.fields["agent"] == "codex"
    assert "duplicate" not in first
    second = call(memory, "memory_write", title="Prices are in cents", body=body)
    assert f"Near duplicate: Prices are cents ({page.path}" in second
    assert "redacted: 1" in call(memory, "memory_write", title="Key", body=TOKEN)


def test_a_body_is_replaced_only_with_the_revision_last_read(memory):
    old = revision(call(memory, "memory_write", title="Daily", body="A day of notes", tags=["a"]))
    with pytest.raises(Conflict, match="Append"):
        call(memory, "memory_write", title="Daily", body="New")
    with pytest.raises(Invalid, match="revision"):
        call(memory, "memory_write", ref="Daily", body="New")
    new = revision(call(memory, "memory_write", ref="Daily", append="More", pinned=True))
    with pytest.raises(Conflict, match=new):
        call(memory, "memory_write", ref="Daily", body="New", revision=old)
    with pytest.raises(Invalid, match="cannot move"):
        call(memory, "memory_write", ref="Daily", scope="global")
    add(memory, "Yesterday", "x")
    changes = {"body": "New", "tags": [], "supersedes": ["Yesterday"]}
    last = revision(call(memory, "memory_write", ref="Daily", revision=new, **changes))
    page = reader.read(memory, "Daily")
    assert (page.body, page.tags, page.pinned, page.revision) == ("New\n", [], True, last)
    assert reader.read(memory, "Yesterday").fields["status"] == "superseded"


def test_forgetting_archives(memory):
    add(memory, "Wrong", "A zebra")
    assert "_archive/projects/shop/notes/wrong.md" in call(memory, "memory_forget", ref="Wrong")
    assert "No page matches" in call(memory, "memory_search", query="zebra")
    assert "A zebra" in call(memory, "memory_search", query="zebra", include=["archive"])


def test_under_review_a_write_says_that_it_waits_and_bookkeeping_does_not_wait(memory):
    write(memory.wiki.home, {"config.toml": 'approval = "review"'})
    Agent(memory).work("Hello")
    assert "Handoff" in Agent(memory).start()
    assert "review inbox" in call(memory, "memory_write", title="Held", body="x")
    assert inbox.count(memory) == 1


def test_a_remote_write_needs_a_project_that_it_may_use(memory):
    remote = memory.acting(cwd="", name="ann", projects=frozenset({"blog"}))
    for project in ("", "shop"):
        with pytest.raises(LorewellError):
            call(remote, "memory_write", title="A", body="x", project=project)
        with pytest.raises(LorewellError):
            call(remote, "memory_handoff", action="begin", summary="x", project=project)
    assert "projects/blog/" in call(remote, "memory_write", title="A", body="x", project="blog")


def test_the_longer_the_absence_the_fuller_the_catching_up(memory, clock):
    Agent(memory, "codex").work("My last visit")
    clock.advance(seconds=5)
    add(memory, "Short", "Brief body")
    add(memory, "Medium", "word " * 100 + "END")
    texts = []
    for days in (0, 2, 10):
        clock.advance(days=days)
        texts.append(call(memory, "memory_briefing"))
    assert all("## Short" in text and "Changed since: 2" in text for text in texts)
    assert ["Brief body" in text for text in texts] == [False, True, True]
    assert ["END" in text for text in texts] == [False, False, True]
    assert "12 days ago" in texts[2] and "Pending as" in texts[2]
