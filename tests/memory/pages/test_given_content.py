"""Bodies, `files` and dates as people and agents really give them."""

import os
import time

import pytest

from lorewell.memory.changes import history
from lorewell.memory.pages import additions, updates
from lorewell.memory.search import reader
from lorewell.memory.text.times import expiry_text
from support import repository, run, write
from support.agents import TOKEN, Agent, add, call, stored
from support.upkeep import cli, cli_json, commit, saved


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
def test_a_bodys_own_header_joins_the_pages(memory, ends):
    body = "---\ntitle: Cents\ntype: rule\ntags: [b]\nid: mine\nowner: ann\n---\n\n# Cents\n\nText."
    reply = call(memory, "memory_write", body=body.replace("\n", ends), tags="a", type="gotcha")
    page = reader.read(memory, "projects/shop/gotchas/cents.md")
    assert page.body == "Text.\n" and page.text.count("---") == 2
    assert (page.tags, page.fields["owner"]) == (["a", "b"], "ann") and page.fields["id"] != "mine"
    assert "Not taken from the body's own header: type, id." in reply


def test_a_whole_file_given_back_as_the_body_changes_only_what_differs(memory):
    page = reader.read(memory, add(memory, "Cents", "Old.", tags=["a"]).path)
    text = page.text.replace("Old.", "New.").replace("[a]", "[b]")
    reply = call(memory, "memory_write", ref="Cents", body=text, revision=page.revision)
    assert reader.read(memory, "Cents").text == text and "Not taken" not in reply


def test_a_body_sets_nothing_in_a_scopes_file(memory):
    add(memory, "Cents", "Text.")
    body = "---\nredact: false\n---\nGuidance."
    updates.edit(memory, "projects/shop/_project.md", body=body)
    assert "redact" not in memory.next_request().project.fields


@pytest.mark.parametrize("body", ["---\n\nProse between rules.\n\n---\n", "# Another heading\n"])
def test_what_is_no_repeat_stays(memory, body):
    call(memory, "memory_write", title="Cents", body=body)
    assert reader.read(memory, "Cents").body == body


def test_a_header_that_cannot_be_read_stays_as_text_and_is_mentioned(memory):
    made = add(memory, "Cents", body := "---\ntitle: a: b\n---\nText.\n")
    assert reader.read(memory, made.path).body == body and "kept as text" in made.remarks[0]


def test_a_section_is_not_given_its_heading_twice(memory):
    add(memory, "Plan", "## Todo\n\nOld.\n")
    updates.edit(memory, "Plan", section="Todo", body="## Todo\n\nNew.")
    assert reader.read(memory, "Plan").body == "## Todo\n\nNew.\n"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("{repo}/services/api/src/cart.py", "services/api/src/cart.py"),
        ("~/code/shop/services/api/src/*.py", "services/api/src/*.py"),
        ("src/cart.py", "services/api/src/cart.py"),
        ("./src/**", "services/api/src/**"),
        ("../api/src/cart.py", "services/api/src/cart.py"),
        ("services/api/src/cart.py", "services/api/src/cart.py"),
        ("/services/api", "/services/api"),
        ("cart.py", "cart.py"),
    ],
)
def test_files_are_kept_from_the_top_of_the_checkout(memory, repo, given, kept):
    commit(repo, {"services/api/src/cart.py": "", "src/main.py": ""})
    within = memory.acting(cwd=str(repo / "services/api"))
    made = add(within, "Cart", "Carts hold cents.", files=[given.format(repo=repo)])
    assert reader.read(memory, made.path).fields["files"] == [kept] and made.remarks == []
    assert "Carts hold cents." in Agent(memory).tool("Read", repo / "services/api/src/cart.py")


def test_a_glob_that_matches_nothing_is_mentioned(memory, repo, home):
    commit(repo, {"src/cart.py": ""})
    reply = call(memory, "memory_write", title="A", body="x", files="src/*.py, src/*.rs")
    assert "No file here matches src/*.rs." in reply
    assert "matches /etc/none" in call(memory, "memory_write", ref="A", files="/etc/none")
    blog = repository(home / "code/blog")
    theirs = add(memory, "B", "x", project="blog", files=[f"{blog}/post.md"])
    assert reader.read(memory, theirs.path).fields["files"] == ["post.md"]


def test_the_destination_decides_whether_to_redact(memory, home):
    add(memory, "Here", "Text.")
    updates.edit(memory, "projects/shop/_project.md", fields={"redact": "false"})
    for place in ({"scope": "global"}, {"project": "blog"}):
        made = additions.add(memory.next_request(), f"Key {TOKEN}", TOKEN, reason=TOKEN, **place)
        updates.edit(memory.next_request(), made.path, append=TOKEN, fields={"description": TOKEN})
    write(home, {"notes/key.md": f"# Key\n\n{TOKEN}"})
    assert cli_json("import", "markdown", home / "notes", "--global")["redactions"] == 1
    assert TOKEN.encode() not in stored(memory) and TOKEN not in str(history.history(memory))
    outside = memory.acting(cwd=str(memory.wiki.home.parent))
    assert TOKEN in reader.read(memory, add(outside, "Kept", TOKEN, project="shop").path).body


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1650000000000", "1799272929000"),
        ("1650000000", "1799272929"),
        ("2022-04-15", "2027-01-07"),
        ("'2022-04-15'", "'2027-01-07'"),
        ("[[2022-04-15]]", "[[2027-01-07]]"),
        ("2022-04-15T05:20:00Z", "2027-01-06T22:02:09Z"),
        ("2022-04-15T05:20:00.123Z", "2027-01-06T22:02:09.000Z"),
        ("2022-04-15T05:20:00+02:00", "2027-01-07T00:02:09+02:00"),
        ("2022-04-15T05:20", "2027-01-07T11:02"),
        ("2022-04-15 05:20:00", "2027-01-07 11:02:09"),
        ("2022-04-15 05:20:00 -0500", "2027-01-06 17:02:09 -0500"),
        ("2022/4/15", "2027/1/7"),
        ("15.04.2022", "07.01.2027"),
        ("04/15/2022", "01/07/2027"),
        ("Friday, April 15th 2022, 5:20:00 pm", "Thursday, January 7th 2027, 11:02:09 am"),
        ("15 Apr 2022", "7 Jan 2027"),
        ("2022年4月15日", "2027年1月7日"),
        ("202204150520", "202701071102"),
        ("01/02/2022", "01/02/2022"),
        ("last spring", "last spring"),
        ('"{{date}}"', '"{{date}}"'),
    ],
)
def test_updated_keeps_its_form(memory, clock, zone, old, new):
    zone("Pacific/Auckland")
    clock.now = 1799272929
    saved(memory, {"note.md": f"---\nupdated: {old}\n---\nText.\n"})
    updates.edit(memory, "note.md", append="More.")
    assert reader.read(memory, "note.md").text == f"---\nupdated: {new}\n---\nText.\nMore.\n"


@pytest.mark.parametrize("name", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_typed_and_shown_dates_are_local(memory, zone, name):
    zone(name)
    today, path = time.strftime("%Y-%m-%d"), add(memory, "Cents", "Prices.").path
    write(memory.wiki.root, {"dated.md": f"---\ndate: {today}\n---\nPrices."})
    for day in (today, "today"):
        hits = cli_json("search", "prices", "--since", day, "--until", day)["hits"]
        assert {hit["path"] for hit in hits} == {path, "dated.md"}
    assert not cli_json("search", "prices", "--until", "yesterday")["hits"]
    assert today in cli("recent") and "Z" not in cli("recent")
    assert reader.read(memory, path).fields["created"].endswith("Z")
    assert expiry_text("2099-01-02", 0) == "2099-01-02"
    assert expiry_text("2099-01-02 12:00", 0) in ("2099-01-01T22:00:00Z", "2099-01-03T00:00:00Z")


@pytest.mark.parametrize(
    "locale",
    [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "ascii"}],
)
def test_an_ascii_locale_prints(memory, locale):
    write(memory.wiki.root, {"café.md": "Crème brûlée"})
    shown = run("show", "café", env=os.environ | locale).stdout
    assert ("Crème brûlée" if "LC_ALL" in locale else r"Cr\xe8me") in shown
