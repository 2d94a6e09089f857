"""What is about to be pushed passes the gate once more."""

import pytest

from lorewell.memory.changes import health, history, undoing
from lorewell.memory.pages import updates
from lorewell.memory.sync.remote import sync_state
from support import git, run, run_json
from support.machines import Machine, objects_in
from support.terminal import run_on_terminal

SECRET = "what I told nobody"


@pytest.mark.slow
def test_the_first_sync_shows_what_will_go(tmp_path, remote, monkeypatch):
    files = {".gitignore": "personal/", "personal/diary.md": SECRET, "work/plan.md": "Plan"}
    vault = Machine(tmp_path / "vault", remote, files)
    monkeypatch.setenv("LOREWELL_HOME", str(vault.wiki.home))
    listing = {"shared": ["work/plan.md"], "local": ["personal/diary.md"]}
    assert run_json("sync", "--dry-run") == listing
    code, shown = run_on_terminal("sync", "--remote", remote, answer="n")
    assert code and "Push them?" in shown and sync_state(vault.wiki) is None
    told = run("sync", "--remote", remote).stderr
    assert "1 page (work/ 1)" in told and "Staying on this machine: 1 page (in personal/)" in told
    assert run("sync", "--remote", remote).stderr == ""


def test_a_page_that_is_ignored_before_it_is_pushed_never_leaves(tmp_path, remote):
    vault = Machine(tmp_path / "vault", remote, {"personal/diary.md": SECRET, "plan.md": "Plan"})
    history.history(vault.memory)
    updates.edit(vault.memory, "diary", append="More")
    ids = [change.id for change in history.history(vault.memory)]
    vault.write({".gitignore": "personal/"})
    assert vault.sync().withheld == ["personal/diary.md"]
    assert SECRET not in objects_in(remote) and "diary" not in objects_in(remote)
    assert [change.id for change in history.history(vault.memory, "diary")] == ids
    undoing.undo(vault.memory)
    assert vault.read("personal/diary.md") == SECRET


@pytest.mark.slow
def test_an_ignored_page_that_was_pushed_is_named_and_stays_elsewhere(sharing, remote):
    a, b = sharing({"personal/diary.md": "Monday\n"})
    updates.edit(a.memory, "diary", append=SECRET)
    a.write({".gitignore": "personal/"})
    a.sync()
    assert "personal/diary.md" in health.problems(a.memory)[0].message
    (a.root / "personal/diary.md").unlink()
    a.sync()
    b.sync()
    assert b.read("personal/diary.md") == "Monday\n" and SECRET not in objects_in(remote)


@pytest.mark.slow
def test_a_local_page_that_the_owner_commits_by_hand_is_not_pushed(sharing, remote):
    a, _ = sharing({})
    a.write({"global/x.md": f"---\nprovisional: true\n---\n{SECRET}", "global/y.md": "Shared"})
    git(a.root, "add", "-A")
    git(a.root, "commit", "-qm", "Everything")
    assert a.sync().withheld == ["global/x.md"]
    assert SECRET not in objects_in(remote) and "Shared" in objects_in(remote)
    assert SECRET in a.read("global/x.md")
