import os

import pytest

from lorewell.memory.admin import wikis
from lorewell.memory.changes import history, undoing
from lorewell.memory.core.memory import begin_request
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell.memory.search import reader
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from support import git, repository, tree, write


def summaries(memory, ref=""):
    return [change.summary for change in history.history(memory, ref)]


def test_each_operation_is_one_commit_with_its_actor_and_reason(memory):
    agent = memory.acting(kind="agent", name="codex")
    page = additions.add(agent, "T", "one", reason="learned it")
    updates.edit(memory, "T", body="two")
    edited, added = history.history(memory, "T")
    assert (added.actor, added.reason, added.kind) == ("codex", "learned it", "agent")
    (file,) = history.files_changed(memory, edited.id)
    assert file.path == page.path and "-one\n+two" in file.diff()
    root = memory.wiki.root
    assert git(root, "log", "--format=%an").split()[1:] == ["codex", "lorewell"]
    assert git(root, "status", "--porcelain") == ""


def test_a_hand_edit_is_committed_first_as_its_own_change(memory):
    page = additions.add(memory, "T", "one")
    with (memory.wiki.root / page.path).open("a") as file:
        file.write("by hand\n")
    updates.edit(memory, "T", body="replaced")
    assert [change.kind for change in history.history(memory, "T")] == [
        "person",
        "outside",
        "person",
    ]
    undoing.undo(memory)
    assert reader.read(memory, "T").body == "one\nby hand\n"


def test_undo_walks_back_through_a_persons_changes_only(memory):
    start = tree(memory.wiki.root)
    additions.add(memory, "T", "one", scope="global")
    updates.edit(memory, "T", append="two")
    removal.archive(memory, ["T"])
    removal.restore(memory, ["T"])
    removal.delete(memory, ["T"])
    theirs = additions.add(memory.acting(kind="agent"), "Theirs", "x", scope="global")
    assert [undoing.undo(memory)[0].summary.split()[0] for _ in range(5)] == [
        "Delete",
        "Restore",
        "Archive",
        "Edit",
        "Add",
    ]
    assert tree(memory.wiki.root).keys() == {*start, theirs.path}
    with pytest.raises(NotFound):
        undoing.undo(memory)


def test_undo_keeps_later_work_or_refuses(memory):
    added = additions.add(memory, "T", "one\n\n\n\ntwo\n").outcome.change
    first = updates.edit(memory, "T", body="ONE\n\n\n\ntwo\n").outcome.change
    updates.edit(memory, "T", append="three")
    with pytest.raises(Conflict, match="would be lost"):
        undoing.undo(memory, added)
    undoing.undo(memory, first)
    assert reader.read(memory, "T").body == "one\n\n\n\ntwo\nthree\n"
    with pytest.raises(Invalid, match="already undone"):
        undoing.undo(memory, first)


def test_undoing_a_delete_does_not_overwrite_a_new_page(memory):
    additions.add(memory, "T", "old")
    removal.delete(memory, ["T"])
    deleted = history.history(memory)[0].id
    additions.add(memory, "T", "new")
    with pytest.raises(Conflict):
        undoing.undo(memory, deleted)


def test_undoing_a_move_takes_later_edits_and_links_along(memory):
    write(memory.wiki.root, {"old.md": "one\n", "i.md": "[[old]]\n"})
    moved = page_moves.move(memory, ["old"], "new").outcome.change
    write(
        memory.wiki.root, {"new.md": "one\ntwo\n", "j.md": "[[new]]", "i.md": "[[new]]\n[[new]]\n"}
    )
    undoing.undo(memory, moved)
    files = tree(memory.wiki.root)
    assert [files.get(f"{name}.md") for name in ("old", "new", "i", "j")] == [
        *(b"one\ntwo\n", None, b"[[old]]\n[[old]]\n", b"[[old]]")
    ]


def test_undoing_a_projects_first_page_leaves_the_project_for_the_rest(memory):
    first = additions.add(memory, "First", "x").outcome.change
    additions.add(memory, "Second", "x")
    undoing.undo(memory, first)
    assert memory.project.project == "shop"


def test_a_git_failure_fails_no_save_and_is_caught_up(memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        additions.add(memory, "A", "x")
        updates.edit(memory, "A", append="y")
    assert len(memory.wiki.store.queued()) == 2
    assert summaries(memory)[:2] == ["Edit projects/shop/notes/a.md", "Add A"]


def test_locks_left_by_a_killed_git_do_not_stop_commits(memory):
    for name in ("index.lock", "refs/heads/main.lock", "HEAD.lock"):
        (lock := memory.wiki.root / ".git" / name).touch()
        os.utime(lock, (0, 0))
    additions.add(memory, "A", "x")
    assert git(memory.wiki.root, "log", "-1", "--format=%s") == "Add A\n"


def test_the_users_git_setup_cannot_break_it(memory, home, monkeypatch):
    root = memory.wiki.root
    config = (
        "[commit]\ngpgsign = true\n[core]\nautocrlf = true\n[log]\nshowSignature = true\n[broken"
    )
    write(home, {".gitconfig": config})
    write(root, {".gitattributes": "* text eol=crlf filter=missing"})
    for hook in ("pre-commit", "reference-transaction"):
        write(root, {f".git/hooks/{hook}": "#!/bin/sh\nexit 1\n"})
        (root / ".git/hooks" / hook).chmod(0o755)
    monkeypatch.setenv("GIT_INDEX_FILE", "/nowhere/index")
    page = additions.add(memory, "A", "x\n")
    before = tree(root)
    removal.delete(memory, [page.path])
    undoing.undo(memory)
    assert tree(root) == before


def test_an_adopted_folder_gains_no_file_and_keeps_its_history_when_moved(memory, home):
    vault = repository(home / "vault")
    write(vault, {"a.md": "one\n"})
    wiki, created = wikis.init(vault, home / ".lorewell")
    adopted = begin_request(wiki, memory.caller)
    updates.edit(adopted, "a", append="two")
    assert (created, list(tree(vault))) == (False, ["a.md"])
    assert git(vault, "log", "--format=%s") == "Start\n"
    vault.rename(home / "moved")
    moved = begin_request(wikis.init(home / "moved", home / ".lorewell", vault)[0], memory.caller)
    undoing.undo(moved)
    assert tree(home / "moved") == {"a.md": b"one\n"}


def test_a_session_page_stays_out_of_git_and_deleting_it_archives_it(memory):
    page = additions.add(memory, "Monday", "a private prompt", fields={"type": "session"})
    assert removal.delete(memory, [page.path]) == {page.path: f"_archive/{page.path}"}
    undoing.undo(memory)
    assert reader.read(memory, page.path).body == "a private prompt\n"
    logged = git(memory.wiki.root, "log", "-p").lower()
    assert "private prompt" not in logged and "projects/shop/sessions" not in logged
    assert summaries(memory)[1] == f"Delete {page.path}"


@pytest.mark.slow
def test_a_limited_caller_pages_through_its_own_changes_as_history_grows(memory):
    def add(project, number):
        return additions.add(memory, f"{project} {number}", "x", project=project).outcome.change

    def seen(**paging):
        limited = memory.acting(kind="agent", projects=frozenset({"quiet"}))
        return [change.id for change in history.history(limited, **paging)]

    own = [add("quiet", 0), add("quiet", 1)]
    for number in range(22):
        add("busy", number)
    assert seen(limit=1) == own[1:] and seen(limit=1, offset=1) == own[:1]
    own.append(add("quiet", 2))
    assert seen(limit=3) == own[::-1]
    git(memory.wiki.root, "reset", "-q", "--hard", "HEAD~3")
    assert seen(limit=2) == own[1::-1]


def test_a_write_after_a_plain_outside_edit_does_not_scan_the_wiki(memory, monkeypatch):
    file = memory.wiki.file(additions.add(memory, "T", "one").path)
    file.write_text(file.read_text() + "two\n")
    with monkeypatch.context() as patch:
        patch.setattr(memory.wiki.history, "_unrecorded", lambda: pytest.fail("It scanned."))
        updates.edit(memory, "t", append="three")
    assert [change.kind for change in history.history(memory, "t")] == [
        "person",
        "outside",
        "person",
    ]
