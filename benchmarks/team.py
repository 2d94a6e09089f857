"""Times the hooks in a repository with 500 team pages, against one with none.

Usage: team.py [RUNS]. Both use one wiki of 1,000 pages, and so one service.
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from corpus import make_wiki, notes, sentence
from timing import Home, medians, seconds, shown

PAGES, TEAM_PAGES = 1000, 500


def checkout(work, name, pages, **settings):
    home = Home(work / "home", LOREWELL_WIKI=str(work / "wiki"), **settings)
    home.cwd = work / name / "bench"
    home.cwd.mkdir(parents=True, exist_ok=True)
    home.run("git", "init", "-q")
    home.run("git", "config", "remote.origin.url", "git@example.com:acme/bench.git")
    if pages and not (home.cwd / ".lorewell.toml").exists():
        (home.cwd / ".lorewell.toml").write_text('[team]\nfolder = "docs/memory"\n')
        for number, (file, title, kind, body) in enumerate(notes(pages, seed=7)):
            (folder := home.cwd / f"docs/memory/{kind}s").mkdir(parents=True, exist_ok=True)
            header = f"title: {title}\ntype: {kind}\nfiles: src/part{number % 100}/**"
            (folder / f"{file}.md").write_text(f"---\n{header}\n---\n{body}\n")
    return home


def events(home, label):
    rng = random.Random(3)

    def tool(event, name, **given):
        return lambda n: home.hook(
            event, f"{label}-{n}", tool_use_id=f"t{n}", tool_name=name, tool_input=given
        )

    return {
        "start": lambda n: home.hook("SessionStart", f"{label}-{n}", source="startup"),
        "prompt": lambda n: home.hook("UserPromptSubmit", f"{label}-{n}", prompt=sentence(rng, 20)),
        "command": tool("PreToolUse", "Bash", command="make test"),
        "tool": tool("PostToolUse", "Edit", file_path=str(home.cwd / "src/part1/a.py")),
    }


def compare(work, label, runs, **settings):
    none, team = (checkout(work, n, p, **settings) for n, p in (("a", 0), ("b", TEAM_PAGES)))
    without, with_team = events(none, f"a-{label}"), events(team, f"b-{label}")
    assert "Team " in with_team["start"](-1) and "Team " not in without["start"](-1)
    for name in without:
        bare, plain, layered = medians(
            runs,
            lambda _: none.run(sys.executable, "-c", "pass"),
            without[name],
            with_team[name],
            rest=0.06,
        )
        print(
            f"{label + ': ' + name:24}{shown(plain):>10} -> {shown(layered):>9}  "
            f"{layered / plain:.2f}× none, {layered / bare:.2f}× python -c pass",
            flush=True,
        )


def main(work, runs):
    make_wiki(work / "wiki", PAGES)
    none, team = checkout(work, "a", 0), checkout(work, "b", TEAM_PAGES)
    none.lorewell("index")
    try:
        none.hook("SessionStart", "warm", source="startup")
        time.sleep(3)
        first = seconds(lambda: team.hook("SessionStart", "first", source="startup"))
        print(f"First start in the clone: {shown(first)}", flush=True)
        print(json.loads(team.lorewell("index", "--json"))["mode"], "search", flush=True)
        compare(work, "service", runs)
    finally:
        none.lorewell("service", "stop")
    compare(work, "no service", runs // 4, LOREWELL_SERVICE="off")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 40)
