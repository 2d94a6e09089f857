"""What differs on macOS, under WSL and with no onnxruntime. Each is imitated at its edge."""

import fcntl
import os
import platform
import shutil
import sys
from pathlib import Path

import pytest
import watchfiles.main

from lorewell.client.atomic import write_atomically
from lorewell.memory.changes.history import catch_up
from lorewell.memory.core import models
from lorewell.memory.core.index_jobs import search_mode
from lorewell.memory.pages import additions, removal
from lorewell.memory.search import queries
from lorewell_indexer.index import watcher
from lorewell_indexer.search.models import ModelError
from support import eventually, write


def test_macos_empties_the_drives_cache_before_a_page_is_renamed_in(memory, home, monkeypatch):
    flushes, real = [], fcntl.fcntl

    def control(descriptor, command, *rest):
        if command != 51:
            return real(descriptor, command, *rest)
        flushes.append(sorted(file.suffix for file in memory.wiki.root.glob("global/notes/*")))
        raise OSError("as on a network share")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    additions.add(memory, "Prices", "Cents.", scope="global")
    assert flushes[0] == [".tmp"]
    flushes.clear()
    write_atomically(home / "cache", b"a", durable=False)
    write_atomically(home / "settings", b"b")
    assert len(flushes) == 1 and (home / "settings").read_bytes() == b"b"
    assert memory.wiki.state.database.rows("PRAGMA fullfsync")[0][0] == 1


@pytest.fixture
def watching(wiki):
    started = watcher.Watcher(wiki.index, lambda: None)
    yield started
    started.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for inotify")
def test_wsl_gets_native_events_on_its_own_disks(watching, monkeypatch):
    def watches():
        links = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())
        return sum("inotify" in link for link in links)

    wsl = platform.uname()._replace(release="5.15.153.1-microsoft-standard-WSL2")
    monkeypatch.setattr(platform, "uname", lambda: wsl)
    assert watchfiles.main._default_force_polling(None)
    before = watches()
    watching.start()
    eventually(lambda: watching.state == "watching")
    assert watches() > before


def test_a_windows_drive_is_polled_too(wiki, home, watching, monkeypatch):
    write(home, {"mounts": f"/dev/sdc / ext4 rw 0 0\nC:\\134 {home} 9p rw,aname=drvfs 0 0\n"})
    monkeypatch.setattr(watcher, "_MOUNTS", home / "mounts")
    monkeypatch.setattr(watcher, "_MIN_SHARED_SECONDS", 0.1)
    write(home, {"outside.md": "First."})
    (wiki.root / "linked.md").hardlink_to(home / "outside.md")
    watching.start()
    eventually(lambda: "polling for changes from beyond this 9p mount" in watching.state)
    version = wiki.index.version()
    write(home, {"outside.md": "Second, and no event comes."})
    eventually(lambda: wiki.index.version() != version, seconds=20)


def test_with_no_onnxruntime_search_is_by_keywords_and_says_why(hybrid, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(models, "_loaded", {})
    additions.add(hybrid, "Prices", "Cents.")
    found = queries.search(hybrid, "cents")
    assert (found.mode, len(found.hits)) == ("keyword", 1)
    mode, cause = search_mode(hybrid)
    assert mode == "keyword" and "onnxruntime" in cause
    with pytest.raises(ModelError, match="Keyword search works"):
        hybrid.model.fetch()


def test_a_mac_reports_events_in_the_disks_own_letter_case(wiki, watching, monkeypatch):
    real = watchfiles.watch

    def watch(*arguments, **options):
        for events in real(*arguments, **options):
            yield {(kind, path.replace("/wiki/", "/Wiki/")) for kind, path in events}

    monkeypatch.setattr(watchfiles, "watch", watch)
    watching.start()
    eventually(lambda: watching.state == "watching")
    write(wiki.root, {"new.md": "Text."})
    eventually(lambda: wiki.lookup.entry("new.md"))


def test_a_macs_git_is_told_to_leave_names_as_they_are(memory, home, monkeypatch):
    """It would compose the names in its arguments, and not those on its input."""
    source = f"""#!{sys.executable} -S
import os, sys, unicodedata
is_off = "core.precomposeUnicode=false" in sys.argv
words = [word if is_off else unicodedata.normalize("NFC", word) for word in sys.argv[1:]]
os.execv({shutil.which("git")!r}, ["git", *words])
"""
    write(home, {"bin/git": source})
    (home / "bin/git").chmod(0o700)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    name = "cafe\u0301.md"
    write(memory.wiki.root, {name: "Text."})
    catch_up(memory.wiki)
    assert name in memory.wiki.git.tree()
    removal.delete(memory.next_request(), [name])
    assert name not in memory.wiki.git.tree()
