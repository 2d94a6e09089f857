"""The owner uses git in the wiki too."""

import contextlib
import os
import subprocess

import pytest

from lorewell.memory.changes import history, undoing
from lorewell.memory.pages import additions, updates
from lorewell_indexer.wiki_history.git import GitError
from support import eventually, git, repository
from support.machines import Machine, objects_in


@pytest.fixture(params=["created", "adopted"])
def machine(request, tmp_path, remote):
    """A synced wiki that is a repository of its owner's, with one page."""
    if request.param == "adopted":
        repository(tmp_path / "a/wiki")
    made = Machine(tmp_path / "a", remote)
    made.write({"plan.md": "one\n"})
    commit(made)
    made.sync()
    return made


def commit(machine):
    git(machine.root, "add", "-A")
    git(machine.root, "commit", "-q", "--allow-empty", "-m", "By hand")


def test_sync_waits_while_another_branch_is_checked_out(machine):
    git(machine.root, "switch", "-q", "-c", "drafts")
    machine.write({"draft.md": "Half an idea\n"})
    updates.edit(machine.memory, "plan", append="Half a plan")
    assert len(history.history(machine.memory, "draft")) == 1
    with pytest.raises(GitError, match="on the branch drafts, and only main syncs"):
        machine.sync()
    commit(machine)
    git(machine.root, "switch", "-q", "main")
    machine.write({"plan.md": "two\n"})
    assert machine.sync().pushed == 1 and "Half" not in objects_in(machine.remote)


def test_sync_follows_a_branch_that_was_renamed(machine):
    git(machine.root, "branch", "-m", "trunk")
    machine.write({"plan.md": "two\n"})
    assert machine.sync().pushed == 1


@pytest.mark.parametrize("command", [("merge", "other"), ("stash", "pop")])
def test_conflict_markers_reach_neither_history_nor_the_remote(machine, command):
    git(machine.root, "switch", "-q", "-c", "other")
    machine.write({"plan.md": "theirs\n"})
    git(machine.root, "stash") if "stash" in command else commit(machine)
    git(machine.root, "switch", "-q", "main")
    machine.write({"plan.md": "ours\n"})
    commit(machine)
    with contextlib.suppress(AssertionError):
        git(machine.root, *command)
    assert "<<<<" in machine.read("plan.md")
    additions.add(machine.memory, "Meanwhile", "Saved all the same", scope="global")
    history.history(machine.memory)
    with pytest.raises(GitError, match=r"merge is under way|unresolved conflict in plan\.md"):
        machine.sync()
    machine.write({"plan.md": "both\n"})
    commit(machine)
    machine.sync()
    pushed = objects_in(machine.remote)
    assert "<<<<" not in pushed and "Saved all the same" in pushed


def test_a_commit_whose_editor_is_open_keeps_its_lock_and_succeeds(memory, tmp_path):
    root, lock = memory.wiki.root, memory.wiki.root / ".git/index.lock"
    (root / "global/_global.md").write_text("By hand\n")
    editor = f"touch {tmp_path}/open; read line; echo Mine >"
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qa"]
    environment = os.environ | {"GIT_EDITOR": editor}
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, env=environment) as owner:
        eventually((tmp_path / "open").exists)
        additions.add(memory, "A", "x")
        assert lock.exists()
        with pytest.raises(GitError, match="Another git command"):
            undoing.undo(memory)
    assert owner.returncode == 0
    assert [change.summary for change in history.history(memory)][:2] == ["Add A", "Mine"]
    assert git(root, "status", "--porcelain") == ""


def test_an_index_lock_of_our_own_is_cleared(memory):
    for name in ("lorewell-indexing", "index.lock"):
        (memory.wiki.root / ".git" / name).touch()
    additions.add(memory, "A", "x")
    assert git(memory.wiki.root, "status", "--porcelain") == ""
