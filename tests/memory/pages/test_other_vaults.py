"""Canvases and bases, and the folders of Dendron and Logseq."""

import json

import pytest

from lorewell.memory.changes import undoing
from lorewell.memory.pages import page_moves, updates
from lorewell.memory.search import linked, queries, reader
from lorewell.tui.widgets.markdown import Layout
from lorewell_indexer.errors import Invalid
from support import run, tree, write

CANVAS = (
    '\ufeff{\r\n\t"nodes":[\r\n'
    '\t\t{"id":"1","type":"file","file":"notes/Plan.md","subpath":"#Goal","x":0,"y":9},\r\n'
    '\t\t{"id":"2","type":"text","text":"\\ud83d\\ude00 \\"file\\": walrus\\n[[Plan|it]]'
    ' [a](notes\\/Plan.md) `[[Plan]]`","x":0,"y":1},\r\n'
    '\t\t{"id":"3","type":"group","label":"Ideas","background":"notes/sky.png","y":-5}\r\n'
    '\t],"edges":[{"label":"leads to"}]}'
)
BASE = """\
filters:  # [[Plan]] stays
  and:
    - file.inFolder("notes")
    - '!file.path.startsWith("notes/old") && file.hasLink("Plan")'
    - "up.contains(link(\\"notes/Plan\\"))"
    - contains(up, "[[Plan]]") || file.path == "notes/Plan.md"
    - file.inFolder("notes2") && status == "Plan"
"""
BLOCK = "64f1c2aa-0b1d-4c59-9d7e-0123456789ab"


@pytest.fixture
def vault(memory):
    files = {"notes/Plan.md": "", "notes/sky.png": "", "notes/Board.canvas": CANVAS, "a.base": BASE}
    write(memory.wiki.root, files)
    memory.wiki.refresh()
    return memory.wiki.root


def text_of(file):
    return file.read_bytes().decode()


def test_a_canvas_is_searched_and_read_but_not_edited(memory, vault):
    [hit] = queries.search(memory, "walrus").hits
    assert (hit.entry.path, hit.entry.title) == ("notes/Board.canvas", "Board")
    assert hit.body.startswith("## Ideas\n\n😀") and hit.body.endswith("Plan#Goal]]\n\n→ leads to")
    assert reader.show(memory, "Plan").backlinks == ["notes/Board.canvas"]
    assert run("show", "notes/Board.canvas").stdout.startswith("## Ideas")
    for change in ({"append": "More"}, {"fields": {"tags": "a"}}):
        with pytest.raises(Invalid, match="is a canvas"):
            updates.edit(memory, "notes/Board.canvas", **change)


def test_a_rename_changes_only_the_names_in_canvases_and_bases(memory, vault):
    page_moves.move(memory, ["Plan"], "notes/Ann's plan")
    wanted = CANVAS.replace("notes/Plan", "notes/Ann's plan").replace("[Plan|", "[Ann's plan|")
    assert text_of(vault / "notes/Board.canvas") == wanted.replace("\\/Plan", "/Ann's%20plan")
    wanted = BASE.replace('k("Plan', "k(\"Ann''s plan").replace("/Plan", "/Ann's plan")
    assert text_of(vault / "a.base") == wanted.replace('"[[Plan', "\"[[Ann's plan")


def test_a_folder_move_reaches_them_and_can_be_undone(memory, vault):
    before = tree(vault)
    page_moves.move(memory, ["notes"], "work/été")
    nodes = json.loads(text_of(vault / "work/été/Board.canvas")[1:])["nodes"]
    assert (nodes[0]["file"], nodes[2]["background"]) == ("work/été/Plan.md", "work/été/sky.png")
    assert text_of(vault / "a.base") == BASE.replace('"notes', '"work/été', 4)
    undoing.undo(memory)
    assert tree(vault) == before


@pytest.mark.parametrize("text", ["{", "[]", "[" * 100_000, '{"nodes": [1, {"text": 2, "y": []}]}'])
def test_a_damaged_canvas_or_base_stops_no_move(memory, vault, text):
    write(vault, {"bad.canvas": text, "bad.base": 'a: "[[Plan]]'})
    page_moves.move(memory, ["Plan"], "Moved")
    assert text_of(vault / "bad.canvas") == text and text_of(vault / "bad.base") == 'a: "[[Plan]]'


@pytest.mark.parametrize("mark", ["dendron.yml", "notes/root.schema.yml"])
def test_dendron_puts_the_label_first(memory, mark):
    links = "[[The plan|work.plan#goal]] ![[dendron://main/work.log#a,1:#b]]"
    header = "---\ntitle: Plan\nupdated: 1650000000000\n---\n"
    files = {"notes/root.md": links, "notes/work.plan.md": header, "notes/work.log.md": ""}
    write(memory.wiki.root, {mark: "", **files})
    assert reader.show(memory, "root").links == ["notes/work.plan.md", "notes/work.log.md"]
    assert reader.read(memory, "Plan").updated == 1_650_000_000
    page_moves.move(memory, ["Plan"], "notes/old.plan")
    assert reader.read(memory, "root").text == links.replace("work.plan", "old.plan")


def test_logseq_names_pages_by_properties_and_blocks_by_id(memory):
    day = f"- [[Big Idea]] [it]([[idea]]) #[[work/log]]\n- (({BLOCK}))\n"
    files = {
        "pages/big.md": "title:: Big Idea\r\nalias:: [[idea]], notion\r\ntags:: a, b\r\n\r\n- Text",
        "pages/work___log.md": f"- [[Jan 2nd, 2024]]\n\t- Quoted\n\t  id:: {BLOCK}\n",
        "journals/2024_01_02.md": day,
        "other.md": "title:: Not Logseq's\n",
    }
    write(memory.wiki.root, {"logseq/config.edn": "{}", **files})
    shown = reader.show(memory, "Jan 2nd, 2024")
    assert shown.links == ["pages/big.md", "pages/work___log.md"]
    assert shown.backlinks == ["pages/work___log.md"]
    assert reader.read(memory, "notion").tags == ["a", "b"]
    assert reader.read(memory, "other").title == "other"
    lines = Layout(linked.Linked(memory)).lines(linked.source_of(shown.page), 40)
    wanted = ["• Big Idea it work/log", "• │ Linked block", "  │ • Quoted"]
    assert [line.plain for line in lines] == wanted
    page_moves.move(memory, ["pages/work___log.md"], "pages/diary")
    assert reader.read(memory, shown.page.path).text == day.replace("work/log", "diary")
