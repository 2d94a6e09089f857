"""Agents, MCP writers, an editor and sync work at once, while processes and caches are destroyed.

Afterwards every acknowledged write must exist, the index must equal a fresh one, and no process
may be left. Linux only. The seed fixes each actor's choices, though not how they interleave.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from corpus import make_wiki, queries, sentence
from timing import BIN, Home, Mcp

from lorewell_indexer.search.query import Query
from lorewell_indexer.sync.index import Index
from lorewell_indexer.sync.lookup import Filter

AGENTS, WRITERS = 8, 3


class Stress:
    def __init__(self, work, seed):
        self.work, self.seed = work, seed
        self.home = Home(work / "home")
        self.other = Home(work / "other", LOREWELL_SERVICE="off", LOREWELL_KEYWORD_ONLY="1")
        self.root = self.home.folder / "lorewell"
        self.acknowledged, self.counts, self.faults = [], Counter(), []
        self.stopping = threading.Event()
        remote = work / "remote.git"
        self.home.run("git", "init", "-q", "--bare", "-b", "main", remote)
        self.home.lorewell("init")
        make_wiki(self.root, 200, seed)
        (self.root.parent / ".lorewell/config.toml").write_text("[service]\nidle_seconds = 3\n")
        self.home.lorewell("add", "--title", "Log", "start")
        self.home.lorewell("sync", "--remote", remote)
        self.other.lorewell("init", "--remote", remote)

    def run(self, seconds):
        actors = (
            [self.agent] * AGENTS
            + [self.writer] * WRITERS
            + [self.editor, self.syncer, self.vandal]
        )
        threads = [threading.Thread(target=self._act, args=pair) for pair in enumerate(actors)]
        for thread in threads:
            thread.start()
        time.sleep(seconds)
        self.stopping.set()
        for thread in threads:
            thread.join()

    def _act(self, number, actor):
        try:
            actor(random.Random(f"{self.seed}/{number}"))
        except BaseException as error:
            self.faults.append(f"{actor.__name__}: {error!r}")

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
                self.counts[f"refused: {str(error)[:100]}"] += 1
            except (ValueError, OSError):  # The relay itself was killed.
                server = server and server.close()
        if server:
            server.close()

    def editor(self, rng):
        for mark in self._turns(rng, 0.5):
            draft = self.root / f"global/{mark}.tmp"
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

    def vandal(self, rng):
        cache = self.home.folder / ".lorewell/cache"
        for _ in self._turns(rng, 5):
            act = rng.choice(["kill", "kill", "kill", "delete caches", "corrupt a cache file"])
            self.counts[act] += 1
            with contextlib.suppress(OSError, IndexError):
                if act == "kill":
                    victims = [p for p, name in self.processes() if b"lorewell-hook" not in name]
                    os.kill(rng.choice(victims), signal.SIGKILL)
                elif act == "delete caches":
                    shutil.rmtree(cache)
                else:
                    files = sorted(file for file in cache.rglob("*") if file.is_file())
                    with rng.choice(files).open("r+b") as file:
                        file.write(rng.randbytes(200))

    def processes(self):
        mark = f"HOME={self.home.folder}\0".encode()
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (folder / "environ").read_bytes():
                    yield int(folder.name), (folder / "cmdline").read_bytes()

    def check(self):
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
        self.faults += [fsck.stderr] * bool(fsck.returncode)
        self.home.lorewell("index", LOREWELL_SERVICE="off")
        (cache,) = (self.home.folder / ".lorewell/cache").iterdir()
        if _contents(Index(self.root, cache)) != _contents(Index(self.root, self.work / "fresh")):
            self.faults.append("the index differs from a fresh one")


def _contents(index):
    """Every page's revision, and every page that each of some queries matches."""
    asked = (Query(text, exact=True) for text in queries(20))
    found = [{m.entry.path for m in index.search(q, Filter(), 5000).found} for q in asked]
    return index.lookup.revisions(Filter()), found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    stress = Stress(work := Path(tempfile.mkdtemp()), options.seed)
    try:
        stress.run(options.seconds)
        stress.check()
    finally:
        for pid, _ in stress.processes():
            os.kill(pid, signal.SIGKILL)
    print(f"{len(stress.acknowledged)} acknowledged writes;", json.dumps(stress.counts))
    if stress.faults:
        raise SystemExit("\n".join([*stress.faults[:30], f"The evidence is in {work}"]))
    shutil.rmtree(work)
    print("Every write is there once, the index equals a fresh one, and no process is left.")


if __name__ == "__main__":
    main()
