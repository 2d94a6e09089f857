import os
import shutil
import sqlite3
import tempfile

import pytest
import watchfiles

from lorewell_indexer.errors import NotFound
from lorewell_indexer.index import cache
from lorewell_indexer.index.folder import Folder
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.watcher import Watcher
from lorewell_indexer.locks import locked
from lorewell_indexer.search.keywords import KeywordIndex
from support import eventually, git, repository, tree, write


def test_one_bad_file_never_stops_the_rest_and_nothing_is_written(folder):
    files = {
        "a.md": "apple",
        "b.md": "---\ntitle: *draft*\n---\nbanana",
        "c.md": "caf\xe9".encode("cp1252"),
        "d.MD": "damson",
        "e.md/inside.md": "elder",
        ".obsidian/x.md": "hidden",
        "f.txt": "fig",
    }
    write(folder.root, files)
    os.mkfifo(folder.root / "pipe.md")
    (folder.root / "dangling.md").symlink_to("nowhere")
    before = tree(folder.root)
    folder.index.refresh()
    assert folder.paths() == ["a.md", "b.md", "c.md", "d.MD", "e.md/inside.md"]
    assert sorted(folder.find("apple banana damson fig hidden")) == ["a.md", "b.md", "d.MD"]
    assert sorted(folder.index.lookup.problems()) == ["b.md", "c.md"]
    assert tree(folder.root) == before


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_reported(folder):
    folder.save({os.fsdecode(b"caf\xe9.md"): "x", "a.md": "apple"})
    assert (folder.paths(), len(folder.index.folder.misnamed)) == (["a.md"], 1)


def test_links_out_are_followed_and_loops_are_not(folder, tmp_path):
    write(tmp_path, {"outside/a.md": "apple"})
    write(folder.root, {"real/b.md": "banana"})
    (folder.root / "out").symlink_to(tmp_path / "outside")
    (tmp_path / "outside/again").symlink_to(tmp_path / "outside")
    (folder.root / "real/loop").symlink_to(folder.root)
    (folder.root / "twin").symlink_to("real")
    folder.index.refresh()
    assert folder.paths() == ["out/a.md", "real/b.md"]


def test_only_the_new_version_is_found(folder):
    folder.save({"notes/a-1.md": "apple"})
    times = os.stat(folder.root / "notes/a-1.md")
    write(folder.root, {"notes/a-1.md": "lemon"})
    os.utime(folder.root / "notes/a-1.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    folder.index.refresh()
    assert (folder.find("apple"), folder.find("lemon")) == ([], ["notes/a-1.md"])


def test_a_page_that_is_gone_is_never_returned(folder):
    folder.save({"a.md": "apple", "b.md": "apple"})
    (folder.root / "a.md").unlink()
    assert folder.find("apple") == ["b.md"]


def _garble(files):
    for file in files:
        size = file.stat().st_size
        file.unlink()
        file.write_bytes(b"\x07" * size)


DAMAGE = {
    "deleted": shutil.rmtree,
    "garbled": lambda home: _garble([f for f in home.rglob("*") if f.is_file()]),
    "catalog gone": lambda home: next(home.glob("*/catalog.db")).unlink(),
    "pages gone": lambda home: shutil.rmtree(next(home.glob("*/pages"))),
    "segments garbled": lambda home: _garble(list(home.rglob("*.term"))),
    "link replaced": lambda home: (
        (link := next(home.glob("index-v*"))).unlink(),
        link.write_text("x"),
    ),
}


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(folder, damage, reopened):
    folder.save({"a.md": "apple"})
    DAMAGE[damage](folder.cache)
    if reopened:
        folder.index = Index(folder.root, folder.cache)
    folder.save({"b.md": "apple"})
    assert sorted(folder.find("apple")) == ["a.md", "b.md"]


def test_an_outdated_index_is_replaced(folder, monkeypatch):
    folder.save({"a.md": "apple"})
    monkeypatch.setattr(cache, "VERSION", cache.VERSION + 1)
    folder.index = Index(folder.root, folder.cache)
    assert folder.find("apple") == ["a.md"]
    assert len(list(folder.cache.glob("index-*"))) == 2  # the build and its link


@pytest.mark.parametrize("committed", [False, True])
def test_a_writer_that_died_between_the_indexes_is_caught_up(folder, monkeypatch, committed):
    folder.save({"a.md": "apple"})
    update = KeywordIndex.update

    def dying(*arguments):
        if committed:
            update(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(KeywordIndex, "update", dying)
        folder.save({"a.md": "lemon"})
    folder.index = Index(folder.root, folder.cache)
    assert (folder.find("lemon"), folder.find("apple")) == (["a.md"], [])


def test_an_index_that_cannot_be_written_is_replaced_by_a_temporary_one(folder, monkeypatch):
    folder.save({"a.md": "apple"})

    def refusing(**_):  # Permissions would not stop root.
        raise PermissionError(13, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refusing)
    before = tree(folder.cache)
    folder.index = Index(folder.root, folder.cache)
    assert folder.find("apple") == ["a.md"]
    assert folder.index.home != folder.cache and tree(folder.cache).keys() <= before.keys()


def test_a_briefly_missing_folder_wipes_nothing(folder, encoder):
    folder.save({"a.md": "apple"})
    folder.embed(encoder)
    folder.root.rename(away := folder.root.with_name("away"))
    with pytest.raises(NotFound):
        folder.index.refresh()
    away.rename(folder.root)
    assert (folder.index.refresh(), folder.embed(encoder)) == ([], 0)


@pytest.fixture
def watcher(folder):
    watching = Watcher(folder.index, lambda: None)
    yield watching
    watching.stop()


def test_the_watcher_follows_what_people_do(folder, watcher):
    root = repository(folder.root)
    watcher.start()
    eventually(lambda: watcher.state == "watching")

    def settles_on(*paths):
        eventually(lambda: folder.paths() == list(paths), seconds=15)

    write(root, {"deep/er/still/a.md": "apple"})
    settles_on("deep/er/still/a.md")
    (root / "deep").rename(root / "moved")
    settles_on("moved/er/still/a.md")
    (root / "moved/er/still/a.md").rename(root / "a.md")
    settles_on("a.md")

    (root / "a.md").rename(root / "a.md~")  # as vim saves
    write(root, {"a.md": "lemon"})
    (root / "a.md~").unlink()
    eventually(lambda: folder.index.lookup.bodies(["a.md"]) == {"a.md": "lemon"})

    git(root, "switch", "-qc", "other")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Add")
    git(root, "checkout", "-q", "main")
    settles_on()

    shutil.rmtree(root)
    write(root, {"b.md": "banana"})
    settles_on("b.md")
    write(root, {"c.md": "cherry"})
    settles_on("b.md", "c.md")


def test_with_no_watches_left_it_polls_and_says_so(folder, watcher, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    watcher.start()
    eventually(lambda: "polling" in watcher.state)
    write(folder.root, {"a.md": "apple"})
    eventually(lambda: folder.paths() == ["a.md"])
    assert "watch limit" in watcher.state


def test_a_save_reaches_the_catalog_while_keywords_are_committed(folder):
    folder.save({"a.md": "apple"})
    write(folder.root, {"b.md": "banana"})
    with locked(folder.index.home, 0):
        assert folder.index.refresh(["b.md"], keywords=False) == ["b.md"]
    assert folder.find("banana") == ["b.md"]


def test_saves_in_the_middle_of_a_commit_of_keywords_are_each_found_once(folder, monkeypatch):
    folder.save({"a.md": "apple", "b.md": "banana"})
    update, other = KeywordIndex.update, Index(folder.root, folder.cache)

    def interrupted(*arguments):
        monkeypatch.setattr(KeywordIndex, "update", update)
        write(folder.root, {"a.md": "apricot", "d.md": "damson"})
        (folder.root / "b.md").unlink()
        other.refresh(keywords=False)
        update(*arguments)

    monkeypatch.setattr(KeywordIndex, "update", interrupted)
    folder.save({"c.md": "cherry"})
    assert sorted(folder.find("apple apricot banana cherry damson")) == ["a.md", "c.md", "d.md"]
    assert folder.index.frequencies(["banana", "damson"]) == {"banana": 0, "damson": 1}
    folder.index._current().verify()


def test_a_wrong_statement_is_raised_and_not_taken_for_damage(folder, caplog):
    write(folder.root, {"a.md": "apple"})
    folder.index.refresh()
    version = folder.index.version()
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        folder.index.lookup._rows("SELECT paht FROM pages", [])
    assert folder.index.version() == version and not caplog.records


def test_a_save_does_not_wait_while_another_page_is_parsed(folder, monkeypatch):
    folder.index.refresh()
    write(folder.root, {"slow.md": "Old walrus."})
    read, other = Folder.read, Index(folder.root, folder.cache)

    def read_then_be_overtaken(source, path):
        page = read(source, path)
        if "Old" in page.body:
            write(folder.root, {"slow.md": "New narwhal."})
            other.refresh(["slow.md"])  # It would wait for ever, if a lock were held.
        return page

    monkeypatch.setattr(Folder, "read", read_then_be_overtaken)
    folder.index.refresh()
    assert folder.index.lookup.bodies(["slow.md"]) == {"slow.md": "New narwhal."}


def test_a_dense_page_is_indexed_as_plain_text_with_its_links(folder):
    text = "[[a](" * 49_000 + "\n\nwalrus [[plan]] [b](notes/b.md) [c](<c d.md>) #tag"
    write(folder.root, {"dense.md": text})
    folder.index.refresh()
    targets = folder.index.lookup.link_targets(["dense.md"])["dense.md"]
    assert [target for target, *_ in targets] == ["plan", "notes/b.md", "c d.md"]
    assert folder.index.holding("walrus") == {"dense.md"}
    assert folder.index.lookup.entry("dense.md").tags == ["tag"]
