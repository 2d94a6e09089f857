"""History and undo follow a page, not its path."""

import io
import os

import pytest

from lorewell.memory.changes import history, undoing
from lorewell.memory.pages import page_moves, removal, updates
from lorewell_indexer.errors import Conflict
from support import git, tree, write


@pytest.fixture
def root(memory):
    write(memory.wiki.root, {"plan.md": "one\n", "docs/a.md": "A\n", "docs/b.md": "B\n"})
    history.history(memory)
    return memory.wiki.root


def test_a_new_page_does_not_inherit_the_history_of_its_name(memory, root):
    removal.delete(memory, ["plan"])
    assert len(history.history(memory, "plan.md")) == 2
    write(root, {"plan.md": "Another\n"})
    assert len(history.history(memory, "plan.md")) == 1


def test_a_page_that_comes_back_from_the_trash_keeps_its_history(memory, root):
    edited = updates.edit(memory, "plan", append="two").outcome.change
    (root / "plan.md").unlink()
    history.history(memory)
    write(root, {"plan.md": "one\ntwo\n"})
    assert len(history.history(memory, "plan")) == 4
    undoing.undo(memory, edited)
    assert tree(root)["plan.md"] == b"one\n"


def test_an_edit_is_undone_where_its_page_is_now(memory, root):
    edited = updates.edit(memory, "plan", append="two").outcome.change
    (root / "plan.md").rename(root / "docs/old.md")
    write(root, {"plan.md": "Another\n"})
    undoing.undo(memory, edited)
    assert (tree(root)["docs/old.md"], tree(root)["plan.md"]) == (b"one\n", b"Another\n")


def test_a_move_is_not_undone_on_the_page_that_took_its_name(memory, root):
    moved = page_moves.move(memory, ["plan"], "next").outcome.change
    page_moves.move(memory, ["next"], "last")
    write(root, {"next.md": "one\nAnother\n"})
    with pytest.raises(Conflict):
        undoing.undo(memory, moved)


def test_a_rename_in_another_program_is_a_move_that_can_be_undone(memory, root):
    (root / "plan.md").rename(root / "next.md")
    renamed = history.history(memory)[0]
    assert renamed.summary == "Move plan.md to next.md outside Lorewell"
    updates.edit(memory, "next", append="two")
    undoing.undo(memory, renamed.id)
    assert tree(root)["plan.md"] == b"one\ntwo\n" and "next.md" not in tree(root)


@pytest.fixture
def caseless(root, monkeypatch):
    """Makes the wiki behave, to this process and to git, as on a disk that ignores letter case."""
    listdir, above = os.listdir, str(root.parent)

    def as_stored(path):
        if isinstance(path, int) or not str(path).lower().startswith(str(root).lower()):
            return path
        found = above
        for name in filter(None, str(path)[len(above) :].split("/")):
            try:
                name = next((n for n in listdir(found) if n.lower() == name.lower()), name)
            except OSError:
                return path
            found = f"{found}/{name}"
        return found

    def folding(real):
        return lambda path, *more, **options: real(as_stored(path), *more, **options)

    def renaming(real):
        def rename(old, new):
            old, stored = as_stored(old), as_stored(new)
            respelled = f"{os.path.dirname(stored)}/{os.path.basename(new)}"
            return real(old, respelled if old == stored else stored)

        return rename

    git(root, "config", "core.ignoreCase", "true")
    names = ("stat", "lstat", "unlink", "mkdir", "rmdir", "listdir", "scandir", "access", "chmod")
    for name in (*names, "utime", "chown", "listxattr", "open"):
        if hasattr(os, name):
            monkeypatch.setattr(os, name, folding(getattr(os, name)))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, renaming(getattr(os, name)))
    monkeypatch.setattr(io, "open", folding(io.open))


@pytest.mark.parametrize(("old", "new"), [("docs/a.md", "docs/A.md"), ("docs", "Docs")])
def test_a_change_of_letter_case_is_recorded_and_undone(memory, root, caseless, old, new):
    def assert_recorded():
        assert history.record_outside_edits(memory.wiki) == 0
        assert memory.wiki.git.tree().keys() == tree(root).keys()

    before = tree(root)
    page_moves.move(memory, [old], new)
    assert tree(root).keys() == {path.replace(old, new) for path in before}
    assert_recorded()
    undoing.undo(memory)
    assert tree(root) == before
    assert_recorded()
    (root / old).rename(root / new)
    assert history.record_outside_edits(memory.wiki) > 0
    assert_recorded()
