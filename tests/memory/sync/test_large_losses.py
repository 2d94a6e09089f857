"""A large loss needs a person, whether it comes from undo, the disk or a remote."""

import json
import shutil

import pytest

from lorewell.memory.changes import health, history, missing, undoing
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages import additions, removal, updates
from lorewell.memory.sync.working_tree import RemoteLoss
from lorewell_indexer.errors import Refused
from support import git, run, run_json, tree, write
from support.machines import Machine, converge
from support.terminal import run_on_terminal

PAGES = {f"notes/{number}.md": f"Page {number}\n" for number in range(12)}


@pytest.fixture
def vault(tmp_path, remote):
    return Machine(tmp_path / "vault", remote, PAGES)


@pytest.fixture
def other(vault, tmp_path, remote):
    machine = Machine(tmp_path / "other", remote)
    converge(vault, machine)
    return machine


def in_use(machine, monkeypatch):
    """Point the commands at this machine."""
    monkeypatch.setenv("LOREWELL_HOME", str(machine.wiki.home))


def unmount(machine):
    away = machine.root.rename(machine.folder / "away")
    machine.root.mkdir()
    return away


def mount(machine, away):
    machine.root.rmdir()  # It fails if anything was written there.
    away.rename(machine.root)


def test_the_first_snapshot_is_named_and_cannot_be_undone(vault):
    updates.edit(vault.memory, "notes/0.md", append="More")
    rest, edit, first = history.history(vault.memory)
    assert rest.summary == "First snapshot of the folder: 11 files"
    for snapshot in (rest, first):
        with pytest.raises(Refused, match="first snapshot"):
            undoing.undo(vault.memory, snapshot.id, confirmed=True)
    undoing.undo(vault.memory, edit.id)
    vault.write({"later.md": "Later\n"})
    undoing.undo(vault.memory, history.history(vault.memory)[0].id)
    assert vault.files().keys() == PAGES.keys()


@pytest.mark.slow
def test_a_script_can_undo_its_own_large_change_but_not_a_vault_that_was_copied_in(memory):
    with memory.change("Import") as draft:
        for path, text in PAGES.items():
            draft.write(path, text)
    run("undo")
    write(memory.wiki.root, PAGES)
    copied = history.history(memory)[0].id
    assert "would remove 12 pages" in run("undo", copied, ok=False).stderr
    run("undo", copied, "--yes")
    assert list(tree(memory.wiki.root)) == ["global/_global.md"]


@pytest.mark.slow
def test_on_a_terminal_an_undo_that_removes_pages_asks(memory):
    page = memory.wiki.root / additions.add(memory, "A", "x").path
    code, shown = run_on_terminal("undo", answer="n")
    assert code and "Remove 1 page?" in shown and page.exists()
    assert run_on_terminal("undo", answer="y")[0] == 0 and not page.exists()


@pytest.mark.slow
def test_a_drive_that_is_away_stops_everything_until_it_is_back(vault, other, monkeypatch, repo):
    in_use(vault, monkeypatch)
    away = unmount(vault)
    with pytest.raises(Held, match="not the folder that it was"):
        vault.sync()
    with pytest.raises(Held):
        additions.add(vault.memory, "A", "x", scope="global")
    assert history.record_outside_edits(vault.wiki) == 0
    for name in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(repo), "prompt": "Fix it"}
        run("claude", program="lorewell-hook", input=json.dumps(event))
    assert "lorewell missing" in run_json("status")["held"]
    assert "lorewell missing" in health.problems(vault.memory)[0].advice
    other.write({"notes/1.md": "Newer\n"})
    other.sync()
    mount(vault, away)
    assert converge(vault, other) == []
    assert len(other.files()) == 13 and other.read("notes/1.md") == "Newer\n"


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_wiki_that_left_with_its_repository_is_not_begun_again(pair, is_restarted):
    a, _ = pair
    additions.add(a.memory, "A", "x", scope="global")
    away = unmount(a)
    if is_restarted:
        a.wiki = Wiki(a.root, a.wiki.home)
    with pytest.raises(Held):
        additions.add(a.memory, "B", "x", scope="global")
    mount(a, away)
    additions.add(a.memory, "B", "x", scope="global")
    assert git(a.root, "log", "-1", "--format=%s") == "Add B\n"


@pytest.mark.slow
def test_an_old_backup_in_the_folders_place_is_held_and_a_true_copy_is_not(vault, other):
    backup = shutil.copytree(vault.root, vault.folder / "backup")
    updates.edit(vault.memory, "notes/0.md", body="Newer")
    mount(vault, shutil.copytree(unmount(vault), vault.folder / "copy"))
    vault.sync()
    vault.root.rename(vault.folder / "aside")
    backup.rename(vault.root)
    with pytest.raises(Held):
        vault.sync()
    assert missing.restore(vault.memory) == ["notes/0.md"]
    assert "Newer" in vault.read("notes/0.md") and vault.sync().pushed == 0


@pytest.mark.slow
def test_vanished_pages_can_be_restored(vault, other, monkeypatch):
    in_use(vault, monkeypatch)
    shutil.rmtree(vault.root / "notes")
    assert "12 pages vanished" in run("sync", ok=False).stderr
    assert run_json("missing")["pages"] == sorted(PAGES)
    run("missing", "--restore")
    assert vault.files() == other.files() and vault.sync().pushed == 0


@pytest.mark.slow
def test_a_loss_is_accepted_on_each_machine(vault, other, monkeypatch):
    in_use(vault, monkeypatch)
    shutil.rmtree(vault.root / "notes")
    run("missing", "--accept", ok=False)
    run("missing", "--accept", "--yes")
    vault.sync()
    with pytest.raises(RemoteLoss, match="delete or empty 12 pages"):
        other.sync()
    assert len(other.files()) == 13 and "sync --yes" in health.held(other.wiki)
    assert "sync --yes" in health.problems(other.memory)[0].advice
    in_use(other, monkeypatch)
    assert run_on_terminal("sync", answer="n")[0] and len(other.files()) == 13
    run("sync", "--yes")
    assert other.files() == vault.files() and health.problems(other.memory) == []


@pytest.mark.slow
def test_a_renamed_folder_and_a_few_deletions_need_nobody(vault, other):
    (vault.root / "notes").rename(vault.root / "Renamed")
    (vault.root / "Renamed/0.md").unlink()
    converge(vault, other)
    removal.delete(other.memory, ["Renamed/1.md", "Renamed/2.md"])
    converge(other, vault)
    assert len(vault.files()) == 10


def test_a_folder_that_is_swapped_during_a_check_does_not_become_the_wiki(memory):
    additions.add(memory, "Kept", "x")
    wiki, away = memory.wiki, memory.wiki.root.with_name("away")
    with wiki.store.lock():
        wiki.root.rename(away)
        wiki.root.mkdir()
        wiki.missing_pages.accept()
    with pytest.raises(Held):
        additions.add(memory.next_request(), "Lost", "x")
    assert list(wiki.root.iterdir()) == []
