"""Agents, MCP writers, an editor and sync work at once, while processes are killed, caches and
local state are damaged, the disk fills and the wiki's folder is swapped for an empty one.

Afterwards every acknowledged write must exist, the index must equal a fresh one, and no process
may be left. Linux only. The seed fixes each actor's choices, though not how they interleave.
"""

import argparse
import contextlib
import ctypes
import itertools
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from corpus import make_wiki, queries, sentence
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.query import Query
from timing import BIN, Home, Mcp

AGENTS, WRITERS = 8, 3
# In a mount namespace of its own, the run can have a small disk to fill.
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
DISK = "size=400m"


class Stress:
    def __init__(self, work, seed, has_disk):
        self.work, self.seed, self.has_disk = work, seed, has_disk
        if has_disk:
            (work / "home").mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", DISK, "small", work / "home"], check=True)
        self.outage = threading.Lock()  # held while the folder is away or the disk is full
        (work / "tmp").mkdir()
        self.home = Home(work / "home", TMPDIR=str(work / "tmp"))
        self.other = Home(work / "other", LOREWELL_SERVICE="off", LOREWELL_KEYWORD_ONLY="1")
        self.root = self.home.folder / "lorewell"
        self.acknowledged, self.counts, self.faults = [], Counter(), []
        self.unexplained = []  # refusals that give no cause that a user can act on
        self.stopping = threading.Event()
        remote = work / "remote.git"
        self.home.run("git", "init", "-q", "--bare", "-b", "main", remote)
        self.home.lorewell("init")
        make_wiki(self.root, 200, seed)
        (self.root.parent / ".lorewell/config.toml").write_text("[service]\nidle_seconds = 3\n")
        self.home.lorewell("add", "--title", "Log", "start")
        self.home.lorewell("sync", "--remote", remote)
        self.other.lorewell("init", "--remote", remote)

    def run(self, kills):
        actors = [self.agent] * AGENTS + [self.writer] * WRITERS
        actors += [self.editor, self.syncer, self.killer, self.vandal]
        threads = [threading.Thread(target=self._act, args=pair) for pair in enumerate(actors)]
        for thread in threads:
            thread.start()
        while self.counts["kills"] < kills and not self.faults:
            time.sleep(0.2)
        self.stopping.set()
        for thread in threads:
            thread.join()

    def _act(self, number, actor):
        try:
            actor(random.Random(f"{self.seed}/{number}"))
        except BaseException as error:
            self.faults.append(f"{actor.__name__}: {error!r:.500}")

    def _turns(self, rng, rest):
        while not self.stopping.wait(rng.uniform(0, rest)):
            yield f"mark{rng.getrandbits(48):012x}"

    def agent(self, rng):
        for session in self._turns(rng, 3):
            edit = {"file_path": str(self.home.cwd / f"{session}.py")}
            self.home.hook("SessionStart", session, source="startup")
            self.home.hook("UserPromptSubmit", session, prompt=sentence(rng))
            self.home.hook("PostToolUse", session, tool_name="Edit", tool_input=edit)
            self.home.hook("Stop", session, last_assistant_message=sentence(rng))
            self.home.hook("SessionEnd", session)
            self.counts["sessions"] += 1

    def writer(self, rng):
        server = None
        for mark in self._turns(rng, 0.4):
            try:
                server = server or Mcp(self.home, BIN / "lorewell-mcp")
                page = {"title": mark, "body": f"{mark} {sentence(rng)}"}
                server.call("memory_write", **rng.choice([page, {"ref": "Log", "append": mark}]))
                self.acknowledged.append(mark)
                server.call("memory_search", query=sentence(rng, 3))
            except RuntimeError as error:
                cause = re.sub(r"/\S+", "PATH", str(error))
                self.counts[f"refused: {cause[:100]}"] += 1
                if cause.startswith(("[Errno", "Lorewell failed")):
                    self.unexplained.append(str(error))
            except (ValueError, OSError):  # The relay itself was killed.
                server = server and server.close()
        if server:
            server.close()

    def editor(self, rng):
        for mark in self._turns(rng, 0.5):
            draft = self.root / f"global/{mark}.tmp"
            with self.outage:
                draft.write_text(f"# By hand\n{mark} {sentence(rng)}\n")
                draft.rename(draft.with_suffix(".md"))
            self.acknowledged.append(mark)

    def syncer(self, rng):
        for mark in self._turns(rng, 2):
            self.other.lorewell("add", "--global", "--title", mark, f"{mark} from afar")
            self.acknowledged.append(mark)
            for home in (self.other, self.home):
                with contextlib.suppress(SystemExit):  # It may be killed.
                    home.lorewell("sync")
                    self.counts["syncs"] += 1

    def killer(self, rng):
        for _ in self._turns(rng, 2):
            with contextlib.suppress(OSError, IndexError):
                victims = [p for p, name in self.processes() if b"lorewell-hook" not in name]
                os.kill(rng.choice(victims), signal.SIGKILL)
                self.counts["kills"] += 1

    def vandal(self, rng):
        acts = [self.delete_caches, self.damage_cache, self.damage_state]
        acts += [self.swap_folder, self.fill_disk]
        rng.shuffle(acts)
        for act, _ in zip(itertools.cycle(acts), self._turns(rng, 6), strict=False):
            act(rng)
            self.counts[act.__name__] += 1

    def delete_caches(self, rng):
        shutil.rmtree(self.home.folder / ".lorewell/cache", ignore_errors=True)

    def damage_cache(self, rng):
        with contextlib.suppress(OSError, IndexError):
            cache = self.home.folder / ".lorewell/cache"
            files = sorted(file for file in cache.rglob("*") if file.is_file())
            with rng.choice(files).open("r+b") as file:
                file.write(rng.randbytes(200))

    def damage_state(self, rng):
        for state in self.home.folder.glob(".lorewell/wikis/*/state.db"):
            with contextlib.suppress(OSError), state.open("r+b") as file:
                file.seek(rng.choice([0, 4096, 8192]))
                file.write(rng.choice([bytes, rng.randbytes])(state.stat().st_size // 2))

    def swap_folder(self, rng):
        """As when a drive is unmounted. Nothing may be written to the folder left in its place."""
        empty = self.root.with_name("empty")
        with self.outage:
            empty.mkdir()
            _exchange(self.root, empty)
            time.sleep(rng.uniform(1, 4))
            _exchange(self.root, empty)
        self.faults += [f"written while away: {f}" for f in empty.rglob("*.md")]
        shutil.rmtree(empty)

    def fill_disk(self, rng):
        """With no disk of its own, the running processes get a limit on their files' size."""
        with self.outage, contextlib.ExitStack() as undo:
            if self.has_disk:
                undo.callback((filler := self.home.folder / "filler").unlink)
                with contextlib.suppress(OSError), filler.open("wb", buffering=0) as stream:
                    while True:
                        stream.write(bytes(1 << 20))
                os.truncate(filler, filler.stat().st_size - rng.choice([0, 8192, 200_000]))
            else:
                for pid, _ in self.processes():
                    _limit_files(pid, rng.choice([0, 4096]))
                undo.callback(lambda: [_limit_files(pid, -1) for pid, _ in self.processes()])
            time.sleep(rng.uniform(1, 4))

    def processes(self):
        mark = f"HOME={self.home.folder}\0".encode()
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (folder / "environ").read_bytes():
                    yield int(folder.name), (folder / "cmdline").read_bytes()

    def check(self):
        self.faults += [f"refused with no cause: {error}" for error in set(self.unexplained)]
        self.home.lorewell("doctor", "--fix")
        for home in (self.other, self.home, self.other):
            home.lorewell("sync")
        deadline = time.monotonic() + 120
        while (left := list(self.processes())) and time.monotonic() < deadline:
            time.sleep(0.5)
        self.faults += [f"left running: {name}" for _, name in left]
        for home in (self.home, self.other):
            bodies = (
                file.read_text().rpartition("---\n")[2]
                for file in home.folder.glob("lorewell/**/*.md")
            )
            words = Counter(word for body in bodies for word in body.split())
            self.faults += [
                f"{m} is there {words[m]} times" for m in self.acknowledged if words[m] != 1
            ]
        self.faults += [f"left behind: {file}" for file in self.root.rglob(".lorewell-*")]
        fsck = subprocess.run(["git", "fsck"], cwd=self.root, capture_output=True, text=True)
        if fsck.returncode:
            self.faults.append(fsck.stderr)
        self.home.lorewell("index", LOREWELL_SERVICE="off")
        (cache,) = (self.home.folder / ".lorewell/cache").iterdir()
        if _contents(Index(self.root, cache)) != _contents(Index(self.root, self.work / "fresh")):
            self.faults.append("the index differs from a fresh one")


def _exchange(first, second):
    """Swap two folders in one step, with Linux's renameat2."""
    here, exchange = -100, 2
    rename = ctypes.CDLL(None, use_errno=True).renameat2
    if rename(here, bytes(first), here, bytes(second), exchange):
        raise OSError(ctypes.get_errno(), "The folders could not be swapped")


def _limit_files(pid, size):
    with contextlib.suppress(OSError):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def _may_mount():
    trial = [*UNSHARE, "mount", "-t", "tmpfs", "trial", tempfile.gettempdir()]
    return shutil.which("unshare") and not subprocess.run(trial, capture_output=True).returncode


def _contents(index):
    """Every page's revision, and every page that each of some queries matches."""
    asked = (Query(text, exact=True) for text in queries(20))
    found = [{m.entry.path for m in index.search(q, Filter(), 5000).found} for q in asked]
    return index.lookup.revisions(Filter()), found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--disk", choices=["mount", "limit"], help="How to fill the disk.")
    options = parser.parse_args()
    if options.disk is None and _may_mount():
        os.execvp("unshare", [*UNSHARE, sys.executable, *sys.argv, "--disk", "mount"])
    stress = Stress(work := Path(tempfile.mkdtemp()), options.seed, options.disk == "mount")
    try:
        stress.run(options.kills)
        stress.check()
    except SystemExit as failure:  # One of the closing commands.
        stress.faults.append(str(failure))
    finally:
        for pid, _ in stress.processes():
            os.kill(pid, signal.SIGKILL)
        if stress.has_disk:
            if stress.faults:
                subprocess.run(["cp", "-a", work / "home", work / "home-copy"])
            subprocess.run(["umount", "--lazy", work / "home"])
    print(f"{len(stress.acknowledged)} acknowledged writes;", json.dumps(stress.counts))
    if stress.faults:
        raise SystemExit("\n".join([*stress.faults[:30], f"The evidence is in {work}"]))
    shutil.rmtree(work)
    print("Every write is there once, the index equals a fresh one, and no process is left.")


if __name__ == "__main__":
    main()
