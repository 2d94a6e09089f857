"""Remotes, failures, and what must not travel."""

import os
import socket
import subprocess
import threading

import pytest

from lorewell.background.jobs import sync_if_due
from lorewell.memory.changes.erasure import erase
from lorewell.memory.core.caller import Caller
from lorewell.memory.pages import additions
from lorewell.memory.sync import working_tree
from lorewell.memory.sync.remote import attempts_of, set_remote, sync_state
from lorewell.memory.sync.syncing import clone, sync
from lorewell.memory.sync.transport import Transport, Unreachable
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.storage.store import Store
from support import eventually, git, run, run_json, tree, write
from support.machines import Machine, bare, converge, objects_in

SECRET = "the launch code is hunter2-9931"


@pytest.mark.slow
def test_the_command_sets_a_remote_and_reports(wiki, home):
    assert "--remote" in run("sync", ok=False).stderr
    bare(home / "remote.git", "trunk")
    assert run_json("sync", "--remote", "remote.git")["pushed"] == 1
    assert "global/_global.md" in git(home / "remote.git", "ls-tree", "-r", "trunk")
    run("add", "--title", "Alpha", "--global", "Text")
    assert run_json("sync", "--pull-only")["pushed"] == 0 and sync_state(wiki).ahead == 1
    run("sync", "--disconnect")
    assert sync_state(wiki) is None


@pytest.mark.parametrize("url", [" ", "--upload-pack=x", "ext::x", "a\nb"])
def test_an_address_is_only_an_address(wiki, url):
    with pytest.raises(Invalid):
        set_remote(wiki, url)


@pytest.mark.slow
def test_clone(sharing, remote, tmp_path):
    a, _ = sharing({"global/a.md": "Alpha\n"})
    with pytest.raises(Unreachable):
        clone(str(tmp_path / "missing"), tmp_path / "c", tmp_path / "c-home")
    assert not (tmp_path / "c").exists()
    wiki = clone(str(remote), tmp_path / "c", tmp_path / "c-home")
    state = sync_state(wiki)
    assert tree(wiki.root) == a.files() and (state.ahead, state.behind) == (0, 0)
    empty = clone(str(bare(tmp_path / "empty.git")), tmp_path / "d", tmp_path / "d-home")
    assert list(tree(empty.root)) == ["global/_global.md"]


def test_an_adopted_folder_syncs_and_gains_nothing_of_gits(pair, remote, tmp_path):
    vault = Machine(tmp_path / "c", remote, {"Daily/one.md": "One\n", ".obsidian/app.json": "{}"})
    for machine in (pair[0], vault, pair[0]):
        machine.sync()
    assert pair[0].files().keys() == {"Daily/one.md", "global/_global.md"}
    assert sorted(os.listdir(vault.root)) == [".obsidian", "Daily", "global"]


def test_session_pages_stay_unless_the_owner_opts_in(pair, remote):
    a, b = pair
    session = f"---\ntype: session\n---\n{SECRET}"
    a.write({"global/sessions/one.md": session, "global/_handoffs/auto-1.md": SECRET})
    a.sync()
    assert SECRET not in objects_in(remote)
    write(a.wiki.home, {"config.toml": "[sync]\nsessions = true\n"})
    converge(a, b)
    assert b.read("global/sessions/one.md") == session


@pytest.mark.slow
def test_offline_work_catches_up(sharing):
    a, b = sharing({})
    a.write({"global/a.md": "Alpha\n"})
    with a.offline(), pytest.raises(Unreachable):
        a.sync()
    assert sync_state(a.wiki).ahead == 1 and "could not be read" in sync_state(a.wiki).last_error
    converge(a, b)
    assert b.read("global/a.md") == "Alpha\n" and not sync_state(a.wiki).last_error


@pytest.mark.slow
def test_a_push_that_is_overtaken_is_merged_and_retried(sharing, monkeypatch):
    a, b = sharing({})
    a.write({"global/a.md": "Alpha\n"})
    b.write({"global/b.md": "Beta\n"})
    push = Transport.push

    def overtaken(*arguments):
        monkeypatch.setattr(Transport, "push", push)
        b.sync()
        push(*arguments)

    monkeypatch.setattr(Transport, "push", overtaken)
    assert a.sync().changed == ["global/b.md"] and b.sync().changed == ["global/a.md"]


def test_a_silent_remote_times_out_without_the_lock_or_its_password(memory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://me:hunter2@127.0.0.1:{listener.getsockname()[1]}/wiki.git"
        held = []

        def write_meanwhile():
            held.append(listener.accept()[0])
            held.append(additions.add(memory, "Meanwhile", "Text"))

        (writer := threading.Thread(target=write_meanwhile, daemon=True)).start()
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]}
        with pytest.raises(Unreachable, match="no answer") as failure:
            sync(memory.acting(environment=environment), url, seconds=2)
        writer.join(30)
        held[0].close()
    assert held[1].changed and "hunter2" not in f"{failure.value} {sync_state(memory.wiki)}"


def test_the_users_git_configuration_is_used(memory, remote, home):
    write(home, {".gitconfig": f'[url "{remote}"]\n\tinsteadOf = team:wiki\n'})
    assert sync(memory, "team:wiki").pushed == 1


def plumb(remote, *arguments, stdin=""):
    done = subprocess.run(["git", *arguments], cwd=remote, input=stdin, text=True, stdout=-1)
    return done.stdout.strip()


@pytest.mark.slow
def test_odd_paths_of_the_remote_are_carried_and_never_written(sharing, remote):
    a, b = sharing({})
    blob = plumb(remote, "hash-object", "-w", "--stdin", stdin="Odd\n")
    folder = plumb(remote, "mktree", stdin=f"100644 blob {blob}\todd.md\n")
    entries = [f"040000 tree {folder}\t{name}" for name in ("..", ".git", ".GIT", ".github")]
    entries += [f"120000 blob {blob}\tlink.md", f"100755 blob {blob}\t{'long' * 70}.md"]
    listing = git(remote, "ls-tree", "main") + "\n".join(entries)
    root = plumb(remote, "mktree", stdin=listing + "\n")
    commit = git(remote, "commit-tree", root, "-p", "main", "-m", "Odd").strip()
    git(remote, "update-ref", "refs/heads/main", commit)
    git(remote, "config", "receive.fsckObjects", "false")
    a.write({"global/a.md": "Alpha\n"})
    converge(a, b)
    assert a.files().keys() == {"global/_global.md", "global/a.md", f"{'long' * 24}.md"}
    assert not list(a.folder.rglob("odd.md")) and not (a.root / "link.md").is_symlink()
    assert ".github" in git(remote, "ls-tree", "main")


@pytest.mark.slow
def test_nothing_is_written_through_a_local_link(sharing, tmp_path):
    a, b = sharing({})
    (outside := tmp_path / "outside").mkdir()
    (b.root / "docs").symlink_to(outside)
    a.write({"docs/a.md": "Alpha\n"})
    a.sync()
    with pytest.raises(Invalid, match="in its way"):
        b.sync()
    assert not list(outside.iterdir())


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "step"),
    [(Store, "apply"), (Store, "_install"), (Store, "_finish"), (working_tree, "_advance")],
)
def test_a_sync_that_dies_at_any_step_loses_nothing(sharing, monkeypatch, owner, step):
    a, b = sharing({"global/both.md": "one\n", "global/clash.md": "old\n"})
    a.write({"global/both.md": "one\na\n", "global/clash.md": "a\n", "global/new.md": "first\n"})
    b.write({"global/both.md": "one\nb\n", "global/clash.md": "b\n"})
    a.sync()
    real = getattr(owner, step)

    def die(*arguments):
        if step == "apply" and not arguments[1].changes():
            return real(*arguments)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, step, die)
        b.sync()
    a.write({"global/new.md": "second\n"})
    converge(a, b)
    pages = sorted(data for path, data in a.files().items() if "/_" not in path)
    assert pages == [b"a\n", b"b\n", b"one\na\nb\n", b"second\n"]


@pytest.mark.slow
def test_an_erased_page_neither_returns_nor_spreads_unasked(sharing, remote):
    a, b = sharing({"global/secret.md": SECRET, "global/kept.md": "one\n"})
    b.write({"global/kept.md": "one\ntwo\n"})
    b.sync()
    erase(a.memory, "global/secret.md")
    with pytest.raises(Refused, match="--erased drop"):
        a.sync()
    assert SECRET not in objects_in(a.wiki.git.directory)
    a.sync(erased="drop")
    assert SECRET not in objects_in(a.wiki.git.directory) + git(remote, "log", "-p", "main")
    b.write({"global/later.md": "Later\n"})
    with pytest.raises(Refused, match=r"Another machine erased global/secret\.md"):
        b.sync()
    b.sync(erased="drop")
    assert converge(a, b) == []
    assert a.read("global/kept.md") == "one\ntwo\n" and a.read("global/later.md") == "Later\n"
    assert SECRET not in objects_in(b.wiki.git.directory) + git(remote, "log", "-p", "main")


@pytest.mark.slow
def test_an_erased_page_can_be_brought_back(sharing):
    a, b = sharing({"global/secret.md": SECRET})
    erase(a.memory, "global/secret.md")
    a.sync(erased="keep")
    converge(a, b)
    assert a.read("global/secret.md") == SECRET


@pytest.mark.slow
def test_erasing_what_was_never_pushed_needs_no_flag(sharing, remote):
    a, _ = sharing({})
    additions.add(a.memory, "Secret", SECRET, scope="global")
    erase(a.memory, "Secret")
    a.sync()
    assert SECRET not in objects_in(remote)


@pytest.mark.slow
def test_the_background_job_backs_off(sharing, clock):
    a, _ = sharing({})
    a.wiki.clock, callers = clock, [Caller(environment=dict(os.environ))]
    additions.add(a.memory, "Alpha", "Text", scope="global")
    tried = []
    with a.offline():
        for second in range(0, 240, 15):
            try:
                sync_if_due(a.memory, callers)
            except Unreachable:
                tried.append(second)
            clock.advance(seconds=15)
    assert tried == [0, 30, 90, 210]
    clock.advance(hours=1)
    sync_if_due(a.memory, [])
    assert sync_state(a.wiki).ahead == 1
    sync_if_due(a.memory, callers)
    assert (sync_state(a.wiki).ahead, attempts_of(a.wiki).failures) == (0, 0)


@pytest.mark.slow
def test_the_service_pushes_a_change_by_itself(wiki, remote, service):
    run("sync", "--remote", remote)
    run("add", "--title", "Alpha", "--global", "Text")
    assert eventually(lambda: "alpha.md" in git(remote, "ls-tree", "-r", "main"), 60)
