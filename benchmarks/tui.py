"""The terminal app's speed: first paint, keystroke to results, and opening a 200 KB page.

First paint is timed in a pseudo-terminal, in turn with an empty Textual app. The others run in
this process, from a key's arrival to the frame that shows its result.
"""

import argparse
import asyncio
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from corpus import make_wiki, queries
from lorewell import tuning
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.index_jobs import embed_all
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.tui.app import LorewellApp

SIZE = (160, 48)
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""
SECTION = (
    "## Part {0}\n\nSome **bold** text, `code` and [[note-{0}]].\n\n- one\n- two\n\n"
    "```python\ntotal = sum(range({0}))\n```\n\n"
)


def until_painted(command, words, environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, SIZE[::-1])
    started, seen = time.perf_counter(), b""
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    try:
        while words not in seen:
            seen += os.read(ours, 65536)
        return time.perf_counter() - started
    finally:
        child.kill()
        child.wait()
        os.close(ours)


def first_paint(wiki, hybrid, runs=11):
    environment = os.environ | {"TERM": "xterm-256color", "LOREWELL_HOME": str(wiki.home)}
    environment |= {"LOREWELL_WIKI": str(wiki.root), "LOREWELL_KEYWORD_ONLY": str(int(not hybrid))}
    # An installed package has its bytecode, which a checkout may lack.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(wiki.home / "pyc")}
    lorewell = [Path(sys.executable).with_name("lorewell")]
    times = [
        (
            until_painted([sys.executable, "-c", EMPTY_APP], b"painted", environment),
            until_painted(lorewell, b"Long page", environment),  # The first row of the list.
        )
        for _ in range(runs)
    ]
    empty, ours = map(statistics.median, zip(*times, strict=True))
    print(f"  first paint     {ours:.2f} s, {ours / empty:.2f} times an empty app ({empty:.2f} s)")


async def timed(app, key, is_shown):
    from textual.events import Key  # Only after the app, which configures Textual.

    started, painted = time.perf_counter(), asyncio.Event()
    app.post_message(Key(key if key != " " else "space", key if len(key) == 1 else None))
    while not is_shown():
        await asyncio.sleep(0.001)
    app.screen.call_after_refresh(painted.set)
    await painted.wait()
    return time.perf_counter() - started


async def in_the_app(wiki, caller):
    app = LorewellApp(wiki, caller)
    async with app.run_test(size=SIZE):
        while not (app.runtime and app.runtime.watcher.state == "watching"):
            await asyncio.sleep(0.2)
        await asyncio.sleep(2 + 2 * wiki.index.scan_seconds)
        library, times = app.view, []
        for query in queries(10):
            for length, letter in enumerate(query, 1):
                typed = query[:length]
                times.append(
                    await timed(app, letter, lambda t=typed: library.results.found.typed == t)
                )
                await asyncio.sleep(0.08)
            await timed(app, "escape", lambda: not library.results.found.typed)
            await asyncio.sleep(0.3)
        reader, opens = library.pane.reader, []
        for _ in range(5):
            await timed(app, "down", lambda: reader.lines[0].plain != "Long page")
            await asyncio.sleep(0.5)
            opens.append(await timed(app, "up", lambda: reader.lines[0].plain == "Long page"))
            await asyncio.sleep(0.5)
    cuts = [cut * 1000 for cut in statistics.quantiles(times, n=20)]
    print(f"  keystroke       p50 {cuts[9]:.0f} ms, p95 {cuts[18]:.0f} ms, of {len(times)} keys")
    print(f"  200 KB page     {max(opens):.2f} s at worst")


def measure(folder, pages, hybrid):
    root = folder / f"wiki-{pages}"
    if not root.exists():
        make_wiki(root, pages)
        body = "".join(map(SECTION.format, range(2000)))[:200_000]
        (root / "global/long.md").write_text(
            f"---\ntitle: Long page\ncreated: 2030-01-01\n---\n{body}"
        )
    wiki = Wiki(root, folder / "home")
    caller = Caller(
        str(folder), keyword_only=not hybrid, model_dir=os.environ.get("LOREWELL_MODEL_DIR", "")
    )
    wiki.refresh()
    mode = "hybrid" if embed_all(begin_request(wiki, caller)) else "keyword"
    print(f"{pages:,} pages, {mode} search, load average {os.getloadavg()[0]:.1f}")
    first_paint(wiki, hybrid)
    asyncio.run(in_the_app(wiki, caller))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[10_000])
    parser.add_argument("--hybrid", action="store_true", help="embed every page first")
    parser.add_argument("--work", type=Path, help="keep the wikis here between runs")
    options = parser.parse_args()
    tuning.for_the_app()  # As the command does.
    with tempfile.TemporaryDirectory() as scratch:
        for count in options.pages:
            measure(options.work or Path(scratch), count, options.hybrid)
