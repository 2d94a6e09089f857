"""A wiki as it is after a year of use, made of the text of recorded sessions.

Every session page is left live, though by then most would have faded into the archive.
"""

import gzip
import itertools
import json
import random
import re
import subprocess
import time
import uuid

from lorewell.memory.admin.wikis import init
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.sessions import session_pages, session_store
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki_history.history import new_change_id
from lorewell_indexer.wiki_history.note import Note

PROJECT, QUIET_PROJECT = "bench", "quiet"
_TYPES = ("decision", "gotcha", "fact", "procedure", "note", "learning", "reference", "rule")
_KINDS = {"prompt": "prompt", "refusal": "prompt", "answer": "answer", "read": "read"}
_DAY = 86_400


def recorded(folder, checkout):
    """Every session of every project, as if it had run in one checkout."""
    sessions = []
    for file in sorted(folder.glob("*.jsonl.gz")):
        project = file.name.partition(".")[0]
        with gzip.open(file, "rt") as lines:
            moved = (line.replace(f"/home/dev/{project}", str(checkout)) for line in lines)
            sessions += map(json.loads, moved)
    random.Random(0).shuffle(sessions)
    return sessions


def make(home, sessions, session_count, note_count, commit_count):
    wiki = init(home.folder / "lorewell", home.folder / ".lorewell")[0]
    notes = dict(_notes(sessions, note_count, home.cwd))
    for name in (QUIET_PROJECT, PROJECT):
        fields = {"format": "1", "folders": [str(home.folder / name)]}
        notes = {f"projects/{name}/_project.md": new_page(fields, "")} | notes
    _record(wiki, notes, commit_count)
    wiki.refresh()
    memory = begin_request(wiki, Caller(cwd=str(home.cwd), keyword_only=True))
    with memory.change("Record sessions", recorded=False):
        for number, session in zip(range(session_count), itertools.cycle(sessions)):
            moment = time.time() - 70 * _DAY * (1 - number / session_count) - _DAY
            wiki.clock = lambda moment=moment: moment
            _add_session(memory, session)


def commit(checkout, sessions, count):
    """Give a repository so many commits, with the sessions' answers and their changed files."""
    turns = []
    files = set()
    for event in (event for session in sessions for event in session["events"]):
        if event["kind"] == "edit" and event["path"].startswith(f"{checkout}/"):
            files.add(event["path"].removeprefix(f"{checkout}/"))
        elif event["kind"] == "answer" and files:
            turns.append((" ".join(event["text"].split()), sorted(files)))
            files = set()
    start = time.time() - 365 * _DAY
    stream = []
    for number, (text, changed) in zip(range(count), itertools.cycle(turns)):
        message = f"{text[:60]} {number}\n\n{text[60:400]}\n"
        moment = int(start + 364 * _DAY * number / count)
        stream += ["commit refs/heads/main", f"committer Dev <dev@example.com> {moment} +0000"]
        stream += [f"data {len(message.encode())}", message]
        for file in changed:
            stream += [f"M 100644 inline {file}", f"data {len(str(number))}", str(number)]
    options = {"cwd": checkout, "check": True}
    subprocess.run(["git", "fast-import", "--quiet"], input="\n".join(stream).encode(), **options)


def _notes(sessions, count, checkout):
    """Paragraphs of the agents' answers. Some are about a file or a command, and a few guard."""
    events = [event for session in sessions for event in session["events"]]
    answers = "\n\n".join(dict.fromkeys(e["text"] for e in events if e["kind"] == "answer"))
    texts = re.findall(r"\S.{350,1200}?(?=\n\n)", answers, re.DOTALL)
    files = sorted({e["path"].removeprefix(f"{checkout}/") for e in events if e["kind"] == "edit"})
    for number, text in zip(range(count), itertools.cycle(texts)):
        title = " ".join([*re.findall(r"\w+", text)[:7], str(number)])
        fields = {"id": f"note-{number}", "title": title, "type": _TYPES[number % len(_TYPES)]}
        if number % 10 == 0:
            fields["files"] = [files[number // 10 % len(files)]]
        if number % 100 == 7:
            fields |= {"commands": [f"git push --force remote{number}"], "guard": "true"}
        project = QUIET_PROJECT if number < 5 else PROJECT
        yield f"projects/{project}/{fields['type']}s/note-{number}.md", new_page(fields, text)


def _record(wiki, notes, count):
    """Add the notes, then revise those of the busy project until there are so many commits."""
    busy = [path for path in notes if f"/{PROJECT}/" in path and "/note-" in path]
    steps = [{path: (None, text.encode()) for path, text in notes.items()}]
    for number, path in zip(range(count - 1), itertools.cycle(busy)):
        before, notes[path] = notes[path], f"{notes[path]}\nRevised {number}.\n"
        steps.append({path: (before.encode(), notes[path].encode())})
    for path, text in notes.items():
        (wiki.root / path).parent.mkdir(parents=True, exist_ok=True)
        (wiki.root / path).write_text(text)
    start = time.time() - 365 * _DAY
    changes = [
        (Note(new_change_id(), "Revise", "agent", "agent", start + 365 * _DAY * n / count), step)
        for n, step in enumerate(steps)
    ]
    wiki.history.record(changes)


def _add_session(memory, session):
    own = memory.acting(kind="agent", name="claude-code", session=str(uuid.uuid4()))
    session_store.touch(own, own.caller.cwd, "", reopens=False, prompts=True)
    rows = []
    for event in session["events"]:
        if event["kind"] == "run":
            failed = event["failed"]
            row = ("failure" if failed else "command", event["command"][:500])
            rows.append((*row, event["output"][-300:] if failed else ""))
        else:
            text = event.get("text") or event.get("path", "")
            rows.append((_KINDS.get(event["kind"], "edited"), text[:4000], ""))
    session_store.add_events(own, rows, "", skips_repeat=False)
    stored = session_store.get(own, own.caller.session)
    session_pages.write_page(own, stored)
    session_store.update(own, stored.id, ended=True, handed=stored.latest, learned=stored.latest)
