import posixpath
import random
from urllib.parse import quote

import pytest

from lorewell.memory.changes import history, undoing
from lorewell.memory.pages import additions, page_moves
from lorewell.memory.search import reader
from lorewell_indexer.errors import Conflict, Invalid
from support import tree, write
from support.links import assert_same_targets, link_targets


def texts(memory):
    files = tree(memory.wiki.root).items()
    return {path: data.decode() for path, data in files if path != "global/_global.md"}


def test_a_folder_move_rewrites_each_link_in_its_own_style(memory):
    links = '[x](docs/a.md) [[docs/a#Setup]] [[a|label]] ![[pic.png]] [y](./docs/a.md#x "t")'
    links += " `[[docs/a]]`"
    write(memory.wiki.root, {"i.md": links, "docs/a.md": "[up](../i.md)", "docs/pic.png": "\x89"})
    page_moves.move(memory, ["docs"], "all/guide")
    assert texts(memory) == {
        "i.md": links.replace("docs/", "all/guide/", 3),
        "all/guide/a.md": "[up](../../i.md)",
        "all/guide/pic.png": "\x89",
    }


def test_a_rename_reaches_headers_and_encodes_what_it_must(memory):
    text = (
        "\ufeff---\r\nup: '[[Old]]'\r\n---\r\n[[old#^b|x]] [a](Old.md) [b](<Old.md>) [[Alias]]\r\n"
    )
    write(memory.wiki.root, {"i.md": text, "Old.md": "---\naliases: [Alias]\n---\n"})
    page_moves.move(memory, ["Old"], "It's new")
    assert texts(memory)["i.md"] == (
        "\ufeff---\r\nup: '[[It''s new]]'\r\n---\r\n"
        "[[It's new#^b|x]] [a](It's%20new.md) [b](<It's new.md>) [[Alias]]\r\n"
    )


def test_a_page_moved_and_moved_back_has_its_links_as_they_were(memory):
    files = {"a/b/i.md": "[x](x.md) [y](../c/y.md#top) [z](sub/z.md)"}
    files |= dict.fromkeys(("a/b/x.md", "a/c/y.md", "a/b/sub/z.md"), "")
    write(memory.wiki.root, files)
    page_moves.move(memory, ["a/b/i.md"], "far/away/i.md")
    page_moves.move(memory, ["far/away/i.md"], "a/b/i.md")
    assert texts(memory) == files


def test_a_move_does_not_steal_another_pages_links(memory):
    write(memory.wiki.root, {"a/i.md": "[[n]]", "b/n.md": "meant", "c/x.md": "other"})
    page_moves.move(memory, ["c/x.md"], "a/n.md")
    assert reader.show(memory, "a/i.md").links == ["b/n.md"]


def test_a_dry_run_and_a_collision_change_nothing(memory):
    write(memory.wiki.root, {"a/x.md": "", "a/y.md": "", "b/Y.md": "", "i.md": "[[a/x]]"})
    before = tree(memory.wiki.root)
    plan = page_moves.move(memory, ["a"], "c", dry_run=True)
    assert plan.moves == {"a/x.md": "c/x.md", "a/y.md": "c/y.md"}
    assert [(r.path, r.old, r.new) for r in plan.rewrites] == [("i.md", "a/x", "c/x")]
    with pytest.raises(Conflict, match=r"b/Y\.md"):
        page_moves.move(memory, ["a/x.md", "a/y.md"], "b")
    assert tree(memory.wiki.root) == before


@pytest.mark.parametrize(
    "destination", ["../out.md", "/tmp/out.md", ".git/x.md", "a:b.md", "a/in", "link/x.md"]
)
def test_a_bad_destination_is_refused(memory, destination, tmp_path):
    write(memory.wiki.root, {"a/x.md": ""})
    (tmp_path / "outside").mkdir()
    (memory.wiki.root / "link").symlink_to(tmp_path / "outside")
    with pytest.raises(Invalid):
        page_moves.move(memory, ["a"], destination)
    assert texts(memory) == {"a/x.md": ""}


def test_moving_between_scopes_keeps_the_history(memory):
    page = additions.add(memory, "Cents", "x", fields={"type": "rule"})
    assert page_moves.move(memory, [page.id], scope="global").moves == {
        page.path: "global/rules/cents.md"
    }
    page_moves.move(memory, [page.id], project="api")
    assert reader.read(memory, page.id).path == "projects/api/rules/cents.md"
    assert [change.summary.split()[0] for change in history.history(memory, page.id)] == [
        "Move",
        "Move",
        "Add",
    ]


FOLDERS = ("", "a", "a/b", "c d", "é")
NAMES = ("one", "Two", "three four", "数据", "x.y", "index", "100%")


def random_link(rng, source, target):
    relative = posixpath.relpath(target, posixpath.dirname(source) or ".")
    name = posixpath.basename(target)[:-3]
    return rng.choice(
        [
            *(
                f"[[{name}]]",
                f"[[{name.upper()}#Head|label]]",
                f"![[{target[:-3]}]]",
                f"[[{target}]]",
            ),
            *(f"[t]({quote(relative)})", f"[t](./{quote(relative)}#h)", f"[t](/{quote(target)})"),
            *(f"[t](<{relative}>)", f"[t]({quote(name)})", f"`[[{name}]]`", "[t](../src/main.py)"),
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_any_moves_keep_each_links_target_and_undo_restores_every_byte(memory, seed):
    rng = random.Random(seed)

    def some_path():
        return f"{rng.choice(FOLDERS)}/{rng.choice(NAMES)}.md".lstrip("/")

    paths = sorted({some_path() for _ in range(12)})
    for path in paths:
        links = [random_link(rng, path, rng.choice(paths)) for _ in range(6)]
        text = f'---\nup: "{links[0]}"\n---\n' + "\n".join(links[1:])
        write(memory.wiki.root, {path: text.replace("\n", rng.choice(["\n", "\r\n"]))})
    trees = []
    while len(trees) < 6:
        before, targets = tree(memory.wiki.root), link_targets(memory)
        source, destination = rng.choice(sorted(texts(memory))), some_path()
        if "/" in source and rng.random() < 0.4:
            source, destination = source.rpartition("/")[0], rng.choice(FOLDERS[1:])
        try:
            moves = page_moves.move(memory, [source], destination).moves
        except (Conflict, Invalid):
            moves = {}
        assert_same_targets(targets, link_targets(memory), moves)
        trees += [before] if moves else []
        assert moves or tree(memory.wiki.root) == before
    for before in reversed(trees):
        undoing.undo(memory)
        assert tree(memory.wiki.root) == before


def test_moving_away_and_back_restores_every_spelling(memory):
    write(memory.wiki.root, {"a/Page.md": "[x](../a/i.md)", "a/i.md": "[[page]] [y](../a/Page.md)"})
    before = tree(memory.wiki.root)
    page_moves.move(memory, ["a/Page.md"], "b/c/other.md")
    page_moves.move(memory, ["b/c/other.md"], "a/Page.md")
    assert tree(memory.wiki.root) == before
