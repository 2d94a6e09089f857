"""Replays recorded sessions as an agent that never saves, and scores its reminders and cures.

python benchmarks/sessions.py FOLDER [--show] [--model]

FOLDER holds a `PROJECT.jsonl.gz` for each project; docs/benchmarks.md gives the format.
"""

import argparse
import gzip
import json
import os
import pickle
import tempfile
import uuid
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import mean

from lorewell.memory.admin.wikis import init
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.sessions import command_output
from support import Clock, repository
from support.agents import Agent


def replay(sessions, with_model=False, prepare=lambda memory: None):
    """Give each event what it was `told`, and return the pages that were learned."""
    with tempfile.TemporaryDirectory(prefix="lorewell-") as folder:
        home = Path(folder).resolve()
        os.environ["HOME"] = folder
        repo = repository(home / "src" / sessions[0]["project"])
        wiki = init(home / "wiki", home / ".lorewell")[0]
        wiki.clock = clock = Clock()
        clock.now = 0
        models = os.environ.get("LOREWELL_MODEL_DIR", "")
        memory = begin_request(
            wiki, Caller(cwd=str(repo), keyword_only=not with_model, model_dir=models)
        )
        prepare(memory)
        learned = {}
        for session in sessions:
            _play(memory, repo, clock, session)
            for file in wiki.root.glob("projects/*/learned/*.md"):
                learned[file.name] = wiki.lookup.entry(str(file.relative_to(wiki.root))).title
        rows = wiki.state.database.rows(
            "SELECT failed, worked, error FROM cures GROUP BY signature, change"
        )
        return list(learned.values()), [
            tuple(text.replace(f"{repo}/", "") for text in row) for row in rows
        ]


def _play(memory, repo, clock, session):
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, session["id"]))
    branch = session["branch"] if session["branch"] not in ("", "HEAD") else "main"
    (repo / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")
    agent = Agent(memory, session=name)
    clock.now = max(clock.now + 1, datetime.fromisoformat(session["started"]).timestamp())
    session["briefing"] = agent.start()
    for number, event in enumerate(session["events"]):
        clock.advance(seconds=1)
        event["told"] = _send(agent, repo, f"/home/dev/{session['project']}", event, number)
    agent.end()


def _send(agent, repo, recorded_root, event, number):
    kind, call = event["kind"], {"tool_use_id": f"call{number}"}
    event = json.loads(json.dumps(event).replace(recorded_root, str(repo)))
    if kind in ("prompt", "refusal"):
        return agent.prompt(event["text"])
    if kind == "answer":
        return agent.stop(event["text"])
    if kind == "run":
        call |= {"tool_name": "Bash", "tool_input": {"command": event["command"]}}
        if event["failed"]:
            return agent.send("PostToolUseFailure", error=event["output"], **call)
        return agent.send("PostToolUse", tool_response={"stdout": event["output"]}, **call)
    file = Path(os.path.normpath(event["path"]))
    is_free = not file.exists() and not any(parent.is_file() for parent in file.parents)
    if file.is_relative_to(repo) and ".git" not in file.parts and is_free:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    return agent.tool(kind.title(), file, **call)


def scores(sessions):
    prompts = labelled = followed = reminders = 0
    for events in (session["events"] for session in sessions):
        reminded = [at for at, event in enumerate(events) if "memory_write" in event["told"]]
        lasting = [
            at for at, event in enumerate(events) if event.get("label") in ("standing", "maybe")
        ]
        prompts += sum(event["kind"] in ("prompt", "refusal") for event in events)
        labelled, reminders = labelled + len(lasting), reminders + len(reminded)
        followed += sum(at <= max(reminded, default=-1) for at in lasting)
    return {
        "reminded": 100 * followed / max(1, labelled),
        "reminders per 100": 100 * reminders / prompts,
    }


def commonest_obstacle(sessions):
    """The error that stopped most sessions' commands, and how many repeats had its cure in time."""
    hits = [
        (command_output.telling_line(command_output.error_excerpt(event["output"])), session, at)
        for session in sessions
        for at, event in enumerate(session["events"])
        if event["kind"] == "run" and command_output.looks_failed(event["command"], event["output"])
    ]
    [(error, _)] = Counter(error for error, _, _ in hits if error).most_common(1) or [("", 0)]
    repeats = [(session, at) for found, session, at in hits if found == error][1:]
    told = (s["briefing"] + "".join(e["told"] for e in s["events"][: at + 1]) for s, at in repeats)
    cured = sum(error in text or "has come up here before" in text for text in told)
    return f"{cured} of {len(repeats)} repeats of “{error[:60]}” had their cure"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--show", action="store_true", help="print every fix and rule that was learned"
    )
    parser.add_argument("--model", action="store_true", help="use LOREWELL_MODEL_DIR")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps each replay for the next run"
    )
    given, projects = parser.parse_args(), {}
    for file in sorted(given.folder.glob("*.jsonl.gz")):
        name = file.name.partition(".")[0]
        if (kept := given.keep and given.keep / name) and kept.exists():
            sessions, learned = pickle.loads(kept.read_bytes())
        else:
            with gzip.open(file) as lines:
                sessions = [json.loads(line) for line in lines]
            learned = replay(sessions, given.model)
            if kept:
                kept.write_bytes(pickle.dumps((sessions, learned)))
        projects[name] = sessions
        print(name, {key: round(value) for key, value in scores(sessions).items()})
        print(" ", commonest_obstacle(sessions))
        print(*(f"  {item}\n" for items in learned for item in items if given.show), sep="", end="")
    every = [scores(sessions) for sessions in projects.values()]
    print("mean", {key: round(mean(each[key] for each in every)) for key in every[0]})


if __name__ == "__main__":
    main()
