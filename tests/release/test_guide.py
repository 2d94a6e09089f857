"""Follows the guide: its commands are run as typed, and print the lines that it shows."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN, repository, run, write
from support.terminal import run_on_terminal

GUIDE = (Path(__file__).parents[2] / "docs/guide.md").read_text()


def hook(session, event, **fields):
    payload = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields}
    return run("claude", program="lorewell-hook", input=json.dumps(payload)).stdout


def work_as_usual():
    corrections = re.findall(r"^> (.+)", GUIDE, re.MULTILINE)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": os.path.abspath("payments.py")}}
    assert "Prices are integer cents" in hook("monday", "SessionStart", source="startup")
    hook("monday", "UserPromptSubmit", prompt="Retry failed charges in payments.py")
    write(Path.cwd(), {"payments.py": "RETRIES = 3\n"})
    hook("monday", "PostToolUse", **edit)
    hook("monday", "Stop", last_assistant_message="I added three retries for any failed charge.")
    for correction in corrections:
        assert "<lorewell-reminder>" in hook("monday", "UserPromptSubmit", prompt=correction)
        hook("monday", "Stop", last_assistant_message="Done.")
    hook("monday", "SessionEnd")


def meet_the_guard():
    call = {"tool_name": "Bash", "tool_input": {"command": "npm install zod"}}
    told = re.search(r"```text\n(.+)\n```", GUIDE)[1]
    assert told in hook("tuesday", "PreToolUse", **call)


def output_of(command, monkeypatch):
    if command.startswith("cd "):
        monkeypatch.chdir(os.path.expanduser(command.removeprefix("cd ")))
        return ""
    if command == "lorewell install":  # Yes to its changes, and no to each offer.
        return run_on_terminal("install", answer="n\ny" + "\nn" * 4)[1]
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_the_first_day(home, monkeypatch):
    folders = (BIN, Path(shutil.which("git")).parent, "/bin")  # with no other host in them
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    write(home, {".claude/settings.json": "{}", ".codex/config.toml": ""})
    repository(home / "src/shop", "git@example.com:acme/shop.git")
    agents_part = {"Work as usual": work_as_usual, "Make a rule that holds": meet_the_guard}
    commands = 0
    for section in GUIDE.split("\n\n## ")[1:]:
        for command, shown in re.findall(r"^\$ (.+)\n((?:[^$`].*\n)*)", section, re.MULTILINE):
            output = output_of(command, monkeypatch)
            commands += 1
            for line in shown.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("…"))), output), output
        if play := agents_part.pop(section.partition("\n")[0], None):
            play()
    assert commands == GUIDE.count("\n$ ") and not agents_part
