"""Speed and memory on a seeded wiki, as ratios in one run. Linux only.

`qmd` and `mem` (agent-memory-git) are measured beside Lorewell when they are on the PATH.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from corpus import make_wiki, queries, sentence
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.repo_history.commit_index import follow_history
from peers import AgentMemoryGit, Qmd
from timing import BIN, Home, Mcp, medians, p95, process_usage, seconds, shown

PAGES = 10_000
QUERIES = queries(200)
ALONE = {"LOREWELL_SERVICE": "off", "LOREWELL_KEYWORD_ONLY": "1"}


class Setup:
    def __init__(self, work, pages):
        self.root = work / f"wiki-{pages}"
        if not self.root.exists():
            make_wiki(self.root, pages)
        self.home = Home(work / f"home-{pages}", LOREWELL_WIKI=str(self.root))
        self.rng = random.Random(3)

    def index(self, _=0):
        for build in self.home.folder.glob(".lorewell/cache/*/index-v*"):
            build.unlink()
        self.home.lorewell("index", **ALONE)

    def service(self):
        return json.loads(self.home.lorewell("service", "status", "--json"))

    def warm_up(self):
        """Start the service, and wait until its first jobs are done."""
        Mcp(self.home, BIN / "lorewell-mcp").close()
        self.home.lorewell("search", "cache")
        time.sleep(4)
        self.home.lorewell("history", "--limit", "1")

    def compare_all(self):
        while self.service()["comparing"]:
            time.sleep(5)

    def saves(self, server, count=40):
        """Seconds from an editor's save until a search finds it, and for a save through MCP."""
        found, written = [], []
        for _ in range(count):
            word = f"marker{random.getrandbits(40):x}"
            started = time.perf_counter()
            (self.root / "global/probe.md").write_text(f"# Probe\n{word}\n")
            while "global/probe.md" not in server.call("memory_search", query=f'"{word}"', limit=1):
                time.sleep(0.01)
            found.append(time.perf_counter() - started)
            time.sleep(0.15)
            started = time.perf_counter()
            server.call("memory_write", ref="global/probe.md", append=sentence(self.rng))
            written.append(time.perf_counter() - started)
            time.sleep(0.15)
        return found, sorted(written)[count // 2]


def give_random_vectors(home, root):
    """For the wiki's pages, and for the commits of the repository that `home` works in."""
    caller = Caller(cwd=str(home.cwd), model_dir=home.environment.get("LOREWELL_MODEL_DIR", ""))
    memory = begin_request(Wiki(root, home.folder / ".lorewell"), caller)
    follow_history(memory)
    rng = np.random.default_rng(0)
    for index in memory.wiki.indexes():
        meaning = index.meaning(memory.encoder())
        layout = meaning.layout()
        missing = layout.keys[layout.rows < 0]
        for start in range(0, len(missing), 20_000):
            keys = missing[start : start + 20_000]
            vectors = rng.standard_normal((len(keys), meaning.encoder.dimensions), np.float32)
            meaning.store.add(keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def versus(what, ours, theirs, peer):
    ratio = f"{theirs / ours:.1f}× faster than {peer} ({shown(theirs)})" if theirs else f"no {peer}"
    print(f"{what:44}{shown(ours):>10}  {ratio}", flush=True)


def figure(what, value, note=""):
    print(f"{what:44}{value:>10}  {note}", flush=True)


def hooks(setup, label, runs=60):
    home, rng, run = setup.home, setup.rng, f"{time.time():.0f}"
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(home.cwd / "src/a.py")}}
    events = {
        "start": lambda n: home.hook("SessionStart", f"{run}-{n}", source="startup"),
        "prompt": lambda n: home.hook("UserPromptSubmit", f"{run}-{n}", prompt=sentence(rng, 20)),
        "tool": lambda n: home.hook("PostToolUse", f"{run}-{n}", tool_use_id=f"t{n}", **edit),
        "turn end": lambda n: home.hook("Stop", f"{run}-{n}", last_assistant_message=sentence(rng)),
    }
    bare, *times = medians(
        runs, lambda _: home.run(sys.executable, "-c", "pass"), *events.values(), rest=0.06
    )
    for name, taken in zip(events, times, strict=True):
        figure(
            f"Hook: {name}{label}",
            shown(taken),
            f"{taken / bare:.2f}× python -c pass ({shown(bare)})",
        )


def beside_peers(setup, work, quick):
    home, qmd = setup.home, Qmd(work / "qmd", setup.root)
    mem = AgentMemoryGit(work / "mem", PAGES)
    ours, theirs = medians(1 if quick else 3, setup.index, qmd.present and qmd.index)
    versus("Full keyword index", ours, theirs, "qmd")
    index_time = ours
    rescan = medians(5, lambda _: home.lorewell("index", **ALONE), qmd.present and qmd.rescan)
    versus("Rescan, nothing changed, service off", *rescan, "qmd")

    setup.warm_up()
    if setup.service()["embedding"]:
        hooks(setup, ", while embedding", 30)
    if quick:
        give_random_vectors(setup.home, setup.root)
    figure("Embedding the rest", shown(seconds(lambda: home.lorewell("index"))))
    figure("Comparing the rest", shown(seconds(setup.compare_all)))
    hooks(setup, "")
    starts = medians(
        9, lambda n: home.hook("SessionStart", f"{time.time()}"), mem.present and mem.start_hook
    )
    versus("Start hook", *starts, "agent-memory-git")
    searches = medians(
        15,
        lambda n: home.lorewell("search", "--all", "--json", QUERIES[n]),
        qmd.present and (lambda n: qmd.search(QUERIES[n])),
    )
    versus("lorewell search, hybrid, whole process", *searches, "qmd")
    connects = medians(
        9,
        lambda _: Mcp(home, BIN / "lorewell-mcp").close(),
        qmd.present and (lambda _: qmd.connect().close()),
    )
    versus("MCP start to tools/list", *connects, "qmd")

    server, rival = Mcp(home, BIN / "lorewell-mcp"), qmd.present and qmd.connect()
    calls = medians(
        len(QUERIES),
        lambda n: server.call("memory_search", query=QUERIES[n], limit=10),
        rival and (lambda n: qmd.ask(rival, QUERIES[n])),
    )
    versus("MCP search, hybrid", *calls, "qmd")
    if rival:
        rival.close()
    found, save_time = setup.saves(server)
    figure("Save to searchable, p95", shown(p95(found)))
    figure("A save through MCP", shown(save_time))
    pid = setup.service()["pid"]
    time.sleep(10)
    before = process_usage(pid)[1]
    time.sleep(idle := 10 if quick else 60)
    megabytes, after = process_usage(pid)
    figure("Service memory, model loaded", f"{megabytes:.0f} MB")
    figure("Service CPU when idle", f"{100 * (after - before) / idle:.2f}%")
    server.close()
    return index_time, save_time


def at_scale(setup, index_time, save_time):
    taken = seconds(setup.index)
    figure("100,000 pages: full keyword index", shown(taken), f"{taken / index_time:.1f}× 10,000")
    give_random_vectors(setup.home, setup.root)
    setup.warm_up()
    server = Mcp(setup.home, BIN / "lorewell-mcp")

    def searches(label, asked):
        times = [seconds(lambda q=query: server.call("memory_search", query=q)) for query in asked]
        figure(f"100,000 pages: MCP search, p95{label}", shown(p95(times)), "random vectors")

    searches(", at first", QUERIES[:50])
    figure("100,000 pages: comparing the rest", shown(seconds(setup.compare_all)))
    searches("", QUERIES)
    found, taken = setup.saves(server, 20)
    figure("100,000 pages: a save through MCP", shown(taken), f"{taken / save_time:.1f}× 10,000")
    figure("100,000 pages: save to searchable, p95", shown(p95(found)))
    figure("100,000 pages: service memory", f"{process_usage(setup.service()['pid'])[0]:.0f} MB")
    server.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer runs, and random vectors")
    parser.add_argument("--large", action="store_true", help="also measure 100,000 pages")
    parser.add_argument("--work", type=Path, help="keep the wikis and vectors here between runs")
    options = parser.parse_args()
    work = options.work or Path(tempfile.mkdtemp())
    setups = [Setup(work, PAGES)]
    try:
        baseline = beside_peers(setups[0], work, options.quick)
        if options.large:
            setups[0].home.lorewell("service", "stop")
            setups.append(Setup(work, 10 * PAGES))
            at_scale(setups[1], *baseline)
    finally:
        for setup in setups:
            setup.home.lorewell("service", "stop")
        if not options.work:
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
