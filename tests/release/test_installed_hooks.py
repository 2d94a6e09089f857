"""The hooks that 0.1.0 installed still work, and `doctor` says which of them are due again.

The sample holds each host's file as that release wrote it, with `@BIN@` for its programs' folder.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from lorewell.hosts.checks import host_checks
from lorewell.hosts.installer import connect
from lorewell.memory.settings import hook_log
from support import BIN, write
from support.agents import add

SAMPLE = json.loads((Path(__file__).with_name("samples") / "0.1.0-hooks.json").read_text())
UNCHANGED = ("kiro", "devin", "antigravity", "command-code")
# The first event on which a host can be briefed, where that is not its start.
BRIEFED_AT = {"grok": "PostToolUse", "kimi": "UserPromptSubmit", "antigravity": "PreInvocation"}


@pytest.fixture
def file(host, home, memory):
    connect([host])
    write(home, {SAMPLE[host]["file"]: SAMPLE[host]["text"].replace("@BIN@", str(BIN))})
    return home / SAMPLE[host]["file"]


def commands(file):
    return re.findall(r'"([^"]*lorewell-hook [^"]*)"', file.read_text())


@pytest.mark.parametrize("host", SAMPLE)
def test_an_old_command_still_briefs(host, file, memory, repo):
    add(memory, "Use pnpm", "Never npm.")
    event = BRIEFED_AT.get(host, "SessionStart")
    command = next((c for c in commands(file) if f" {event} " in c), commands(file)[0])
    payload = json.dumps({"hook_event_name": event, "cwd": str(repo), "session_id": "a"})
    done = subprocess.run(["sh", "-c", command], input=payload, capture_output=True, text=True)
    assert "Never npm." in done.stdout and not hook_log.recent_errors(memory.wiki.home)


@pytest.mark.parametrize("host", SAMPLE)
def test_doctor_asks_for_install_until_the_hooks_are_current(host, file):
    def is_due():
        return any(c.advice == f"Run `lorewell install {host}`." for c in host_checks(None))

    assert is_due() == (host not in UNCHANGED)
    connect([host])
    upgraded = sorted(commands(file))
    assert not is_due()
    file.unlink()
    connect([host])
    assert upgraded == sorted(commands(file))


@pytest.mark.parametrize("host", ["codex"])
def test_codex_keeps_its_trust_in_the_old_hooks(host, file):
    old = json.loads(file.read_text())["hooks"]
    connect([host])
    new = json.loads(file.read_text())["hooks"]
    assert {event: new[event] for event in old} == old
