"""Helpers that the tests share."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now

    def advance(self, *, days=0, hours=0, seconds=0):
        self.now += days * 86_400 + hours * 3600 + seconds


def write(root, files):
    """Create files from a dict of path to text or bytes."""
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(root):
    """Every file outside `.git`, with its bytes."""
    files = (file for file in root.rglob("*") if file.is_file())
    named = ((file.relative_to(root).as_posix(), file) for file in files)
    return {path: file.read_bytes() for path, file in named if not path.startswith(".git/")}


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def repository(folder, remote=None):
    """A git repository with one commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    return folder


def run(*arguments, program="lorewell", ok=True, **options):
    """Run one of our programs. `ok` is whether it must succeed or must fail cleanly."""
    if "stdin" not in options:
        options.setdefault("input", "")
    command = [BIN / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr and "hit a fault" not in done.stderr, done.stderr
    return done


def run_json(*arguments, **options):
    """Put `--json` among the arguments yourself if they hold `--`."""
    flag = () if "--json" in arguments else ("--json",)
    return json.loads(run(*arguments, *flag, **options).stdout)


def eventually(condition, seconds=30):
    """Wait for a background effect, and return the condition's value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def hang(pid):
    """Freeze the service at a moment when it holds no lock but the one that keeps it single."""

    def is_frozen_harmlessly():
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.1)  # Each of its threads has to get the signal.
        table = Path("/proc/locks")
        held = table.read_text().count(f" WRITE {pid} ") if table.exists() else 0
        if held > 1:
            os.kill(pid, signal.SIGCONT)
        return held <= 1

    eventually(is_frozen_harmlessly)
