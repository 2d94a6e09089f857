"""Replays recorded sessions as an agent that never saves, and scores what memory told it.

python tests/benchmarks/sessions.py FOLDER [--fit] [--show] [--model]

FOLDER holds a `PROJECT.jsonl.gz` for each project; docs/learning.md gives the format.
"""

import argparse
import gzip
import json
import math
import os
import pickle
import re
import sys
import tempfile
import uuid
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import mean

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from lorewell.memory.admin.wikis import init
from lorewell.memory.context import earlier_work
from lorewell.memory.context.relevance import MAX_RECALLED
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.learning import cures
from support import Clock, repository
from support.agents import Agent

RELATED = 0.2  # the cosine of two sessions' changed files
WARM_UP = 5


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
        memory = Memory(wiki, Caller(cwd=str(repo), keyword_only=not with_model, model_dir=models))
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
    session["short"] = (name := str(uuid.uuid5(uuid.NAMESPACE_URL, session["id"])))[-8:]
    branch = session["branch"] if session["branch"] not in ("", "HEAD") else "main"
    (repo / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")
    agent, has_edited = Agent(memory, session=name), False
    clock.now = max(clock.now + 1, datetime.fromisoformat(session["started"]).timestamp())
    session["briefing"], session["chances"] = agent.start(), []
    for number, event in enumerate(session["events"]):
        clock.advance(seconds=1)
        event["told"] = _send(agent, repo, f"/home/dev/{session['project']}", event, number)
        has_edited |= event["kind"] == "edit"
        if not has_edited and event["kind"] != "answer":
            looked = earlier_work.look_back(memory.acting(kind="agent", session=name), str(repo))
            found = looked[1] if looked else []
            session["chances"].append(
                [(c.entry.fields.text("session")[-8:], c.signs, c.has_subject) for c in found]
            )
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


def judged(sessions):
    """Each session that changed a file, with the earlier ones that changed the same rare files."""
    root = f"/home/dev/{sessions[0]['project']}/"
    edits = ([e["path"] for e in s["events"] if e["kind"] == "edit"] for s in sessions)
    files = [{path for path in paths if path.startswith(root)} for paths in edits]
    counts = Counter(path for paths in files for path in paths)
    weight = {path: math.log(len(sessions) / count) ** 2 for path, count in counts.items()}
    sizes = [math.sqrt(sum(map(weight.get, paths))) or 1 for paths in files]
    for at, session in enumerate(sessions):
        if files[at] and at >= WARM_UP:
            overlaps = (
                sum(map(weight.get, files[at] & files[n])) / sizes[at] / sizes[n] for n in range(at)
            )
            yield (
                session,
                {
                    s["short"]
                    for s, cosine in zip(sessions, overlaps, strict=False)
                    if cosine >= RELATED
                },
            )


def found_and_precision(sessions, named_by):
    pairs = [(named_by(session), related) for session, related in judged(sessions)]
    found = mean(bool(named & related) for named, related in pairs if related)
    right, total = (
        sum(len(named & related) for named, related in pairs),
        sum(len(n) for n, _ in pairs),
    )
    return 100 * found, 100 * right / max(1, total)


def scores(sessions):
    known = {session["short"] for session in sessions}

    def named(session):
        first = next(n for n, event in enumerate(session["events"]) if event["kind"] == "edit")
        early = session["briefing"] + "".join(e["told"] for e in session["events"][:first])
        return known & {*re.findall(r"[0-9a-f]{8}", early)}

    found, precision = found_and_precision(sessions, named)
    sizes = [len(s["briefing"]) + sum(len(e["told"]) for e in s["events"]) for s in sessions]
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
        "found": found,
        "precision": precision,
        "characters": mean(sizes),
        "reminded": 100 * followed / max(1, labelled),
        "reminders per 100": 100 * reminders / prompts,
    }


def commonest_obstacle(sessions):
    """The error that stopped most sessions' commands, and how many repeats had its cure in time."""
    hits = [
        (cures.obstacle(event["output"]), session, at)
        for session in sessions
        for at, event in enumerate(session["events"])
        if event["kind"] == "run"
    ]
    [(error, _)] = Counter(error for error, _, _ in hits if error).most_common(1) or [("", 0)]
    repeats = [(session, at) for found, session, at in hits if found == error][1:]
    told = (s["briefing"] + "".join(e["told"] for e in s["events"][: at + 1]) for s, at in repeats)
    cured = sum(error in text or "has come up here before" in text for text in told)
    return f"{cured} of {len(repeats)} repeats of “{error[:60]}” had their cure"


def fitted(projects):
    """A logistic regression's weights. Each project counts the same, and each session in it."""
    rows, labels, shares = [], [], []
    for sessions in projects:
        cases = list(judged(sessions))
        for session, related in cases:
            for candidates in session["chances"]:
                rows += [
                    [signs[name] for name in earlier_work.WEIGHTS] for _, signs, _ in candidates
                ]
                labels += [short in related for short, _, _ in candidates]
                shares += [1 / len(cases) / len(session["chances"])] * len(candidates)
    x, y, share = np.array(rows, float), np.array(labels, float), np.array(shares)
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ (share * (y - chance)) - 0.01 * weights
        curve = (x.T * (share * chance * (1 - chance))) @ x + 0.01 * np.eye(len(weights))
        weights += np.linalg.solve(curve, slope)
    return {name: round(float(w), 1) for name, w in zip(earlier_work.WEIGHTS, weights, strict=True)}


def simulated(sessions, weights):
    """Found and precision with these weights, from the candidates that each event had."""

    def named(session):
        briefed, given = set(re.findall(r"-([0-9a-f]{8})\.md", session["briefing"])), set()
        briefed &= {other["short"] for other in sessions}
        for candidates in session["chances"]:
            scored = [
                (alike or score >= earlier_work.THRESHOLD, score, short)
                for short, signs, alike in candidates
                for score in [sum(weights[name] * value for name, value in signs.items())]
            ]
            for passes, _, short in sorted(scored, reverse=True)[:MAX_RECALLED]:
                if passes and short not in briefed and len(given) < earlier_work.MAX_NAMED:
                    given.add(short)
        return briefed | given

    return found_and_precision(sessions, named)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--fit", action="store_true", help="derive the weights, holding out each project"
    )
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
    for name, sessions in projects.items() if given.fit else ():
        constants = fitted([other for other in projects.values() if other is not sessions])
        found, precision = simulated(sessions, constants)
        print(f"{name}, held out: found {found:.0f}, precision {precision:.0f}", constants)
    if given.fit:
        print("from all:", fitted(list(projects.values())))


if __name__ == "__main__":
    main()
