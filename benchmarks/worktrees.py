"""Imports real sessions as if they had run in worktrees that are gone, and counts the projects.

worktrees.py FOLDER [--bare] [--keep HOME]

FOLDER holds the sessions of each project as .jsonl.gz, and the replay.py that plays them.
With --bare, the folders' paths say nothing of their repositories.
"""

import argparse
import collections
import gzip
import importlib.util
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKTREES = 20
LAYOUTS = (
    "conductor/workspaces/{project}/{name}",
    "src/{project}/.claude/worktrees/{name}",
    ".cursor/worktrees/{project}/{name}",
    ".codex/worktrees/{name}/{project}",
    "scrap/{name}",
)


def transcribe(folder, home, is_bare):
    """Writes each session's transcript, and returns the true project of each session."""
    spec = importlib.util.spec_from_file_location("replay", folder / "replay.py")
    spec.loader.exec_module(replay := importlib.util.module_from_spec(spec))

    class Scribe(replay.Host):
        def hook(self, *_, **__):
            pass

        def on_read(self, event):
            self.call(event["kind"].title(), {"file_path": event["path"]}, response={})

        on_edit = on_read

        def write(self, role, content, **fields):
            super().write(role, content, **fields)
            self.count += 1

        def local(self, value):
            started = replay.datetime.fromisoformat(self.session["started"]).timestamp()
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started + self.count))
            return super().local(value | {"timestamp": moment})

    (home / ".claude").mkdir(parents=True)
    (home / ".claude/settings.json").write_text('{"hooks": {}}')
    files, chance, truth = sorted(folder.glob("*.jsonl.gz")), random.Random(1), {}
    for number, file in enumerate(files):
        sessions = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
        project, places = sessions[0]["project"], range(number, WORKTREES, len(files))
        layouts = [LAYOUTS[-1 if is_bare else at % len(LAYOUTS)] for at in places]
        names = ("".join(chance.choices("abcdefghijklmnop", k=6)) for _ in places)
        tops = [home / way.format(project=project, name=next(names)) for way in layouts]
        for at, session in enumerate(sessions):
            scribe = Scribe(session, tops[at * len(tops) // len(sessions)], {"HOME": str(home)})
            scribe.count = 0
            scribe.play()
            truth[session["replayed"]] = project
    return truth


def measure(folder, home, is_bare):
    truth = transcribe(folder, home, is_bare)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LOREWELL_SERVICE": "off"}

    def lorewell(*words):
        command = [Path(sys.executable).with_name("lorewell"), *words]
        return subprocess.check_output(command, env=environment, cwd=home, text=True)

    began = time.monotonic()
    print(lorewell("import", "claude-sessions"))
    print(f"It took {time.monotonic() - began:.0f} s.")
    listed = json.loads(lorewell("session", "list", "--all", "--limit", "9999", "--json"))
    pairs = collections.Counter((truth[s["id"]], s["project"]) for s in listed["sessions"])
    for (project, filed), count in sorted(pairs.items()):
        print(f"{project:20} {count:3} sessions in {filed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bare", action="store_true")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.folder, (options.keep or Path(scratch, "home")).resolve(), options.bare)


if __name__ == "__main__":
    main()
