"""Races, kills and full disks, with real processes."""

import errno
import marshal
import os
import shutil
import signal
import subprocess
import sys

import pytest

from lorewell.cli.doctor import mend
from lorewell.memory.changes import history
from lorewell.memory.changes.undoing import undo
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages import additions, updates
from lorewell.memory.search import queries, reader
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.index.cache import Cache
from lorewell_indexer.storage import store
from support import git, tree, write

PRELUDE = """
import os, signal, subprocess, sys
from lorewell.memory.pages import additions, page_moves, updates
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.admin.wikis import local_caller, open_wiki
from lorewell_indexer.errors import Conflict
memory = begin_request(open_wiki(), local_caller())
memory.wiki.refresh()
"""
RACER = """
me = sys.argv[1]
try:
    additions.add(memory, "Same", me)
    print("won")
except Conflict:
    pass
for number in range(5):
    additions.add(memory, "笔记" + "甲乙丙丁戊己庚辛"[int(me)] + "一二三四五"[number], "x")
    updates.edit(memory, "Log", append=f"line {me} {number}")
"""
# Each line of input is a step to die at. A fork for each spares the imports.
VICTIM = """
STEPS = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "subprocess.Popen")
for line in sys.stdin:
    if not os.fork():
        memory, left = begin_request(open_wiki(), local_caller()), [int(line)]
        def audit(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes or event in STEPS:
                left[0] -= 1
                if left[0] == 0:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(audit)
        exec(sys.argv[1])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_eight_processes_that_add_and_append_lose_nothing(memory):
    additions.add(memory, "Log", "")
    racers = [python(PRELUDE + RACER, str(number)) for number in range(8)]
    outputs = [racer.communicate(timeout=300)[0] for racer in racers]
    assert [racer.returncode for racer in racers] == [0] * 8
    assert sorted(outputs) == [""] * 7 + ["won\n"]
    assert len(set(reader.read(memory, "Log").body.splitlines())) == 40
    assert queries.count_pages(memory) == 42
    assert len(history.history(memory, limit=200)) == 83
    assert git(memory.wiki.root, "status", "--porcelain") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    "operation",
    ["updates.edit(memory, 'i', append='more')", "page_moves.move(memory, ['a'], 'b/c')"],
)
def test_after_a_kill_at_any_step_the_operation_is_whole_or_absent(memory, operation):
    root = memory.wiki.root
    write(root, {"i.md": "[[a/x]] [y](a/y.md)", "a/x.md": "[i](../i.md)", "a/y.md": "y"})
    history.record_outside_edits(memory.wiki)
    before, outcomes = tree(root), []
    with python(PRELUDE.rsplit("memory = ", 1)[0] + VICTIM, operation) as victim:
        for step in range(1, 200):
            print(step, file=victim.stdin, flush=True)
            status = int(victim.stdout.readline())
            assert status in (0, -signal.SIGKILL)
            after = begin_request(Wiki(root, memory.wiki.home), memory.caller)
            after.wiki.refresh()
            outcomes.append(files := tree(root))
            assert set(after.lookup.bodies(files)) == set(files)
            if files != before:
                undo(after)
                assert tree(root) == before
            if status == 0:
                break
    whole = outcomes[-1]
    assert whole != before and all(files in (before, whole) for files in outcomes)
    assert outcomes.count(before) > 2 and outcomes.count(whole) > 2


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS, errno.EACCES])
@pytest.mark.parametrize("failing", [1, 2, 3])
def test_a_full_or_read_only_disk_leaves_the_old_pages(memory, monkeypatch, number, failing):
    additions.add(memory, "Old", "x")
    before, real, calls = tree(memory.wiki.root), store._write, []

    def failing_write(file, data, flush=True):
        calls.append(file)
        real(file, data[: len(data) // 2] if len(calls) == failing else data)
        if len(calls) == failing:
            raise OSError(number, os.strerror(number), str(file))

    monkeypatch.setattr(store, "_write", failing_write)
    with pytest.raises(LorewellError, match=f"Nothing was saved: {os.strerror(number)}"):
        additions.add(memory, "New", "y", supersedes=["Old"])
    assert tree(memory.wiki.root) == before
    assert updates.edit(memory, "Old", append="works again").changed


def test_a_write_that_the_system_cuts_short_leaves_the_old_page(memory):
    additions.add(memory, "Old", "x")
    before = tree(memory.wiki.root)
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try:
    updates.edit(memory, "Old", body="word " * 100_000)
except Exception as error:
    print(error)
"""
    assert python(PRELUDE + script).communicate()[0].startswith("Nothing was saved: File too large")
    assert tree(memory.wiki.root) == before


@pytest.mark.parametrize("name", ["1.done", "applying", "staging", "ids"])
@pytest.mark.parametrize("content", [b"", b"\xff\x00garbage", marshal.dumps((1, 2, 3))])
def test_a_damaged_journal_entry_stops_no_write(memory, name, content):
    write(memory.wiki.store.journal, {name: content})
    additions.add(memory, "New", "y")
    assert history.history(memory)[0].summary == "Add New"
    assert not memory.wiki.store.queued() and not memory.wiki.store.interrupted()


def test_a_garbled_journal_entry_never_reaches_git(memory, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory.wiki.store, "record", lambda: False)
        additions.add(memory, "First", "The true text.")
    [entry] = memory.wiki.store.queued()
    entry.write_bytes(entry.read_bytes().replace(b"true", b"fake"))
    additions.add(memory, "Second", "y")
    history.record_outside_edits(memory.wiki)
    log = git(memory.wiki.root, "log", "-p")
    assert "The true text." in log and "fake" not in log


def test_an_edit_keeps_the_owner_the_mode_and_extended_attributes(memory):
    file = memory.wiki.root / additions.add(memory, "Old", "x").path
    try:
        os.setxattr(file, "user.colour", b"red")
        labels = {"user.colour": b"red"}
    except (OSError, AttributeError):  # Not every disk has them.
        labels = {}
    if os.getuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(0o640)
    os.utime(file, (1, 1))
    before = file.stat()
    updates.edit(memory, "Old", append="More.")
    after = file.stat()
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
    assert after.st_mode == before.st_mode and after.st_mtime > 1
    assert {name: os.getxattr(file, name) for name in labels} == labels


def test_a_cache_that_is_deleted_while_it_is_rebuilt_fails_nothing(memory, monkeypatch):
    additions.add(memory, "Old", "walrus")
    create, home, times = Cache.create, memory.wiki.index.home, [1, 2]

    def create_after_a_deletion(folder):
        if times and times.pop():
            shutil.rmtree(home)
        return create(folder)

    shutil.rmtree(home)
    monkeypatch.setattr(Cache, "create", create_after_a_deletion)
    assert reader.read(memory, "Old").body == "walrus\n" and memory.wiki.index.home == home


@pytest.mark.parametrize("step", ["_stage", "_check_unchanged", "_install"])
def test_a_folder_swapped_during_a_save_gets_nothing_and_no_success(memory, monkeypatch, step):
    additions.add(memory, "Old", "x")
    root, real = memory.wiki.root, getattr(store.Store, step)

    def swap_first(*arguments, **options):
        monkeypatch.setattr(store.Store, step, real)
        root.rename(root.with_name("away"))
        root.mkdir()
        real(*arguments, **options)

    monkeypatch.setattr(store.Store, step, swap_first)
    with pytest.raises(LorewellError) as refusal:
        additions.add(memory, "New", "y")
    memory.wiki.refresh()
    root.rmdir()
    root.with_name("away").rename(root)
    mend()
    is_promised = "finished once it is back" in str(refusal.value)
    assert is_promised == (step == "_install") == bool(list(root.rglob("new.md")))
    assert not list(root.rglob("*.tmp"))
