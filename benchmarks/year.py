"""Speed, memory and disk after a year of use, against a wiki with 20 sessions and 20 commits.

python benchmarks/year.py SESSIONS [--work FOLDER] [--only PART]...

SESSIONS holds recorded sessions, as sessions.py reads. Linux only.
"""

import argparse
import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from functools import partial
from pathlib import Path

import year_wiki
from speed import figure, give_random_vectors
from timing import BIN, Home, Mcp, medians, process_usage, seconds, shown

NOTES = 2000
SESSIONS = 2000
CHANGES = 10_000  # in the wiki's history
COMMITS = 20_000  # in the repository's
FEW = 20
HUB_LINKS = 20_000
_REPLAYED, _TOOLS_A_TURN = 14, 8
_TOOL_NAMES = {"read": "Read", "edit": "Edit"}


def prepared(work, name, folder, sessions, changes, commits):
    home = Home(work / name)
    if not (home.folder / "lorewell").exists():
        home.run("git", "init", "-q", "-b", "main")
        recorded = year_wiki.recorded(folder, home.cwd)
        year_wiki.commit(home.cwd, recorded, commits)
        year_wiki.make(home, recorded, sessions, NOTES, changes)
        give_random_vectors(home, home.folder / "lorewell")
    return home


def warm(home):
    Mcp(home, BIN / "lorewell-mcp").close()
    home.lorewell("search", "cache")
    pid, used = json.loads(home.lorewell("service", "status", "--json"))["pid"], -1
    while used < (used := process_usage(pid)[1]) - 0.05:  # Until its first jobs are done.
        time.sleep(3)
    return pid


def hook_events(session):
    """A session's first three turns as (kind, event, fields), with a few tool calls in each."""
    yield "start", "SessionStart", {"source": "startup"}
    turns = tools = 0
    for event in session["events"]:
        if (kind := event["kind"]) == "answer":
            yield "turn end", "Stop", {"last_assistant_message": event["text"]}
            if (turns := turns + 1) == 3:
                break
        elif kind in ("prompt", "refusal"):
            tools = 0
            yield "prompt", "UserPromptSubmit", {"prompt": event["text"]}
        elif (tools := tools + 1) <= _TOOLS_A_TURN:
            call = {"tool_use_id": uuid.uuid4().hex, "tool_name": _TOOL_NAMES.get(kind, "Bash")}
            if kind != "run":
                yield (
                    "after a tool",
                    "PostToolUse",
                    call | {"tool_input": {"file_path": event["path"]}},
                )
                continue
            call["tool_input"] = {"command": event["command"]}
            yield "before a command", "PreToolUse", call
            if event["failed"]:
                yield "after a tool", "PostToolUseFailure", call | {"error": event["output"]}
            else:
                yield "after a tool", "PostToolUse", call | {"tool_response": event["output"]}
    yield "end", "SessionEnd", {}


def hooks(small, large, folder):
    times = defaultdict(lambda: ([], [], []))
    played = [year_wiki.recorded(folder, home.cwd)[-_REPLAYED:] for home in (small, large)]
    for pair in zip(*played, strict=True):
        session = str(uuid.uuid4())
        for steps in zip(*map(hook_events, pair), strict=True):
            kind = steps[0][0]
            for home, taken, (_, event, fields) in zip(
                (small, large), times[kind], steps, strict=False
            ):
                taken.append(seconds(partial(home.hook, event, session, **fields)))
                time.sleep(0.4 if kind in ("start", "turn end", "end") else 0.03)
            times[kind][2].append(seconds(lambda: small.run(sys.executable, "-c", "pass")))
    for kind, lists in times.items():
        few, many, bare = map(statistics.median, lists)
        note = f"{many / bare:.2f}× python -c pass; {many / few:.2f}× at {FEW} sessions"
        figure(f"Hook: {kind} ({len(lists[0])})", shown(many), note)


def history(small, large, _):
    """The token's project was last changed by the first commit, so all of history is passed."""
    servers, asks = [], []
    for home in (small, large):
        name = uuid.uuid4().hex
        made = home.lorewell(
            "token", "create", name, "--project", year_wiki.QUIET_PROJECT, "--json"
        )
        command = [BIN / "lorewell", "serve", "--port", "0", "--json"]
        options = {"env": home.environment, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        servers.append(server := subprocess.Popen(command, **options))
        place = json.loads(server.stdout.readline())["url"].split("/")[2]
        asks.append(partial(_latest_change, place, json.loads(made)["token"]))
    try:
        first = [seconds(partial(ask, 0)) for ask in asks]
        few, many = medians(15, *asks)
    finally:
        for server in servers:
            server.terminate()
            server.communicate()
    note = f"{many / few:.1f}× at {FEW} changes; the first time {shown(first[1])}"
    figure("/api/history?limit=1, limited token", shown(many), note)


def _latest_change(place, token, _):
    connection = http.client.HTTPConnection(place)
    connection.request("GET", "/api/history?limit=1", headers={"Authorization": f"Bearer {token}"})
    if (status := connection.getresponse().status) != 200:
        raise SystemExit(f"History was refused with {status}.")


def hub(_, large, __):
    """One small page is among the many that another links to, and one is not."""
    folder = large.folder / f"lorewell/projects/{year_wiki.PROJECT}/hub"
    folder.mkdir()
    links = "".join(f"- [[note-{number}]]\n" for number in range(HUB_LINKS))
    for name, text in {"all": f"{links}[[beside0]]\n", "beside0": "x\n", "alone0": "x\n"}.items():
        (folder / f"{name}.md").write_text(text)
    try:
        large.lorewell("history", "--limit", "1")
        give_random_vectors(large, large.folder / "lorewell")
        for what, command in {
            "show": lambda name, _: ("show", f"{name}0"),
            "append": lambda name, _: ("edit", f"{name}0", "--append", "more"),
            "move": lambda name, n: ("move", f"{name}{n}", f"projects/bench/hub/{name}{n + 1}.md"),
        }.items():
            runs = (lambda n, a=a, c=command: large.lorewell(*c(a, n)) for a in ("beside", "alone"))
            beside, alone = medians(5, *runs, rest=0.5)
            figure(
                f"{what}, beside {HUB_LINKS:,} links", shown(beside), f"{beside / alone:.1f}× alone"
            )
    finally:
        shutil.rmtree(folder)


def embedding(small, *_):
    """The same 400 notes, with one core and with all."""
    notes = sorted((small.folder / "lorewell").rglob("note-*.md"))[:400]
    taken = []
    for cores in ("0", f"0-{os.cpu_count() - 1}"):
        with tempfile.TemporaryDirectory() as folder:
            home = Home(Path(folder), LOREWELL_WIKI=f"{folder}/bench", LOREWELL_SERVICE="off")
            for note in notes:
                shutil.copy(note, home.cwd)
            index = partial(home.run, "taskset", "-c", cores, BIN / "lorewell", "index")
            index(LOREWELL_KEYWORD_ONLY="1")
            taken.append(seconds(index) - seconds(index))  # The second only loads the model.
    figure(
        "Embedding 400 notes", shown(taken[1]), f"{taken[0] / taken[1]:.2f}× as fast as one core"
    )


def disk(_, large, __):
    def megabytes(*patterns):
        places = [place for pattern in patterns for place in large.folder.glob(pattern)]
        return f"{int(large.run('du', '-sck', *places).split()[-2]) / 1000:.0f} MB"

    figure("Disk: pages", megabytes("lorewell/[!.]*"))
    figure("Disk: history", megabytes("lorewell/.git"))
    figure("Disk: indexes", megabytes(".lorewell/cache"))
    figure("Disk: events, none yet expired", megabytes(".lorewell/wikis"))


PARTS = {part.__name__: part for part in (hooks, disk, history, hub, embedding)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--work", type=Path, help="keep the wikis here between runs")
    parser.add_argument("--only", action="append", choices=PARTS)
    given = parser.parse_args()
    work = given.work or Path(tempfile.mkdtemp())
    small = prepared(work, "small", given.sessions, FEW, FEW, FEW)
    large = prepared(work, "large", given.sessions, SESSIONS, CHANGES, COMMITS)
    try:
        pid = [warm(home) for home in (small, large)][1]
        for name in given.only or PARTS:
            PARTS[name](small, large, given.sessions)
            if name == "hooks":
                figure("Service memory, model loaded", f"{process_usage(pid)[0]:.0f} MB")
    finally:
        for home in (small, large):
            home.lorewell("service", "stop")
        if not given.work:
            shutil.rmtree(work)


if __name__ == "__main__":
    main()
