"""What a user would wait for: a first index and the minutes after it, commands, and a slow page."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from corpus import make_wiki, queries
from speed import ALONE, give_random_vectors
from timing import BIN, Home, Mcp, medians, seconds, shown

SLOW_PAGE = "[[a](" * 49_000


def row(what, taken, other, name):
    print(f"{what:44}{shown(taken):>10}  {taken / other:.2f}× {name} ({shown(other)})", flush=True)


def measure(home, root, runs):
    def is_comparing():
        return json.loads(home.lorewell("service", "status", "--json"))["comparing"]

    def start_and_search(asked):
        actions = (
            lambda _: home.run(sys.executable, "-c", "pass"),
            lambda _: home.hook("SessionStart", f"{time.time()}", source="startup"),
            lambda n: server.call("memory_search", query=asked[n]),
        )
        return medians(runs, *actions, rest=0.02)

    print(f"{'First index':44}{shown(seconds(lambda: home.lorewell('index', **ALONE))):>10}")
    if "LOREWELL_MODEL_DIR" in home.environment:
        give_random_vectors(home, root)
    server, asked = Mcp(home, BIN / "lorewell-mcp"), queries(2 * runs)
    server.call("memory_search", query="cache")
    time.sleep(4)
    bare, start, first_search = start_and_search(asked)
    row("Start hook, just after the first index", start, bare, "python -c pass")
    while is_comparing():
        time.sleep(1)
    bare, start, search = start_and_search(asked[runs:])
    row("Start hook, later", start, bare, "python -c pass")
    row("MCP search, just after the first index", first_search, search, "later")

    search, show, add = medians(
        runs,
        lambda n: home.lorewell("search", asked[n]),
        lambda n: home.lorewell("show", f"note-{n}"),
        lambda n: home.lorewell("add", "--title", f"{asked[n]} {n}", asked[-n]),
        rest=0.1,
    )
    row("show", show, search, "search")
    row("add", add, search, "search")

    def write(n):
        server.call("memory_write", title=f"Written {time.time()}", body=asked[n])

    def write_beside_a_slow_page(n):
        (root / "projects/other-0/slow.md").write_text(f"{n} {SLOW_PAGE}")
        time.sleep(0.25)  # The watcher has begun to read it.
        return seconds(lambda: write(n))

    [alone] = medians(runs, write, rest=0.25)
    row(
        "A write beside a slow page, at worst",
        max(map(write_beside_a_slow_page, range(3))),
        alone,
        "alone",
    )
    server.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=25)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        make_wiki(root := Path(work, "wiki"), options.pages, types=("decision",))
        home = Home(Path(work, "home"), LOREWELL_WIKI=str(root))
        try:
            measure(home, root, options.runs)
        finally:
            home.lorewell("service", "stop")


if __name__ == "__main__":
    main()
