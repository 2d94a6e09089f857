"""Installs the pinned agent hosts, and runs one turn of one against the scripted model."""

import contextlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import eventually

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".cache/hosts"
PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@github/copilot": "1.0.102",
    "@xai-official/grok": "1.0.41",
    "@moonshot-ai/kimi-code": "2.1.0",
}
_PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"
PROGRAMS = {
    "claude": f"@anthropic-ai/claude-code-linux-{_PROCESSOR}/claude",
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "opencode": f"opencode-linux-{_PROCESSOR}/bin/opencode",
    "copilot": f"@github/copilot-linux-{_PROCESSOR}/copilot",
    "grok": f"@xai-official/grok-linux-{_PROCESSOR}/bin/grok",
    "kimi": ".bin/kimi",
}
# They stand for the approvals that a user gives once, on a screen of the host's.
_FLAGS = {"codex": ["--dangerously-bypass-hook-trust"], "copilot": ["--allow-tool", "lorewell"]}
# Headless, these hosts run no command that the user has not allowed.
_SHELL_FLAGS = {
    "claude": ["--allowedTools", "Bash"],
    "gemini": ["--yolo"],
    "copilot": ["--allow-all"],
    "grok": ["--always-approve"],
}
_MOCKS_KEY = "dummy-key-for-the-mock"
_UNPACK = """const fs = require("fs"), file = process.argv[1];
fs.writeFileSync(file, require("zlib").brotliDecompressSync(fs.readFileSync(`${file}.br`)));
fs.chmodSync(file, 0o755);"""


def install_hosts():
    node = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    assert int(node[1:].partition(".")[0]) >= 22, f"Kimi Code needs Node 22, and this is {node}"
    if any(_version(name) != version for name, version in PINNED.items()):
        FOLDER.mkdir(parents=True, exist_ok=True)
        flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
        packages = [f"{name}@{version}" for name, version in PINNED.items()]
        subprocess.run(["npm", "install", "--prefix", FOLDER, *flags, *packages], check=True)
    # Its launcher would unpack it anew into every throwaway home.
    if not os.access(grok := FOLDER / "node_modules" / PROGRAMS["grok"], os.X_OK):
        subprocess.run(["node", "-e", _UNPACK, grok], check=True)


def drive(host, home, cwd, prompt, calls=(), reply="Done.", shell=False, flags=(), env=()):
    """The text of each request that the model received."""
    command = _command(host, home, cwd, prompt, calls, reply, env)
    flags = [*flags, *_FLAGS.get(host, ()), *(_SHELL_FLAGS.get(host, ()) if shell else ())]
    done = subprocess.run([*command, "--", *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return requests_of(home)


def requests_of(home):
    lines = (home.parent / "requests.jsonl").read_text().splitlines()
    return [json.dumps(json.loads(line)["body"]) for line in lines]


class Terminal:
    """Claude Code as a person runs it. The calls are played once the prompt has been typed."""

    def __init__(self, home, cwd, prompt, calls, flags=(), reply="Done."):
        state = json.loads((file := home / ".claude.json").read_text())
        state |= {"hasCompletedOnboarding": True, "theme": "dark"}
        state["customApiKeyResponses"] = {"approved": [_MOCKS_KEY[-20:]], "rejected": []}
        state["projects"] = {str(cwd): {"hasTrustDialogAccepted": True}}
        file.write_text(json.dumps(state))
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # A socket's path must be short.
        self._socket = f"{self._folder.name}/tmux"
        command = _command("claude", home, cwd, prompt, calls, reply, ())
        self._process = subprocess.Popen([*command, "--tmux", self._socket, "--", *flags])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")
        self._process.wait(30)
        self._folder.cleanup()

    def wait_for(self, text):
        with contextlib.suppress(AssertionError):
            eventually(lambda: text in self._tmux("capture-pane", "-p"), 60)
        assert text in (screen := self._tmux("capture-pane", "-p")), screen

    def press(self, *keys):
        for key in keys:
            time.sleep(0.3)  # It takes keys that come at once for a paste.
            self._tmux("send-keys", key)

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        self.wait_for(text[:60])
        self.press("Enter")

    def quit(self):
        self.type("/exit")
        assert self._process.wait(60) == 0

    def _tmux(self, *words):
        command = ["tmux", "-S", self._socket, *words]
        return subprocess.run(command, capture_output=True, text=True).stdout


def _command(host, home, cwd, prompt, calls, reply, env):
    command = [sys.executable, ROOT / "tests/hosts/drive_host.py", host, "--home", home]
    command += ["--bin", FOLDER / "node_modules" / PROGRAMS[host], "--cwd", cwd]
    command += ["--log", home.parent / "requests.jsonl"]
    command += ["--prompt", prompt, "--reply", reply, "--timeout", "240"]
    if host == "copilot":  # It unpacks 240 MB of itself there.
        env = [*env, f"XDG_CACHE_HOME={FOLDER / 'unpacked'}"]
    for pair in env:
        command += ["--env", pair]
    for tool, arguments in calls:
        command += ["--call", tool, json.dumps(arguments)]
    return command


def reading(host, file):
    """The call with which this host's model reads a file."""
    return {
        "claude": ("Read", {"file_path": str(file)}),
        "codex": ("exec_command", {"cmd": f"cat {file}"}),
        "gemini": ("read_file", {"file_path": str(file)}),
        "opencode": ("read", {"filePath": str(file)}),
        "copilot": ("view", {"path": str(file)}),
        "grok": ("read_file", {"target_file": str(file)}),
        "kimi": ("Read", {"path": str(file)}),
    }[host]


def running(host, command):
    """The call with which this host's model runs a command."""
    return {
        "claude": ("Bash", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "opencode": ("bash", {"command": command, "description": "Run it"}),
        "copilot": ("bash", {"command": command, "description": "Run it"}),
        "grok": ("run_terminal_command", {"command": command, "description": "Run it"}),
        "kimi": ("Bash", {"command": command}),
    }[host]


def writing(host, file, text):
    """The call with which this host's model writes a new file."""
    patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch"
    return {
        "claude": ("Write", {"file_path": str(file), "content": text}),
        "codex": ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"}),
        "gemini": ("write_file", {"file_path": str(file), "content": text}),
        "opencode": ("write", {"filePath": str(file), "content": text}),
        "copilot": ("create", {"path": str(file), "file_text": text}),
        "grok": ("search_replace", {"file_path": str(file), "old_string": "", "new_string": text}),
        "kimi": ("Write", {"path": str(file), "content": text}),
    }[host]


def delegating(host, task):
    """The calls with which this host's model starts a subagent and waits for it."""
    given = {"prompt": task, "description": "Look"}
    return {
        "claude": [("Agent", given | {"run_in_background": False})],
        "codex": [
            ("spawn_agent", {"task_name": "look", "message": task, "fork_turns": "none"}),
            ("wait_agent", {"timeout_ms": 60_000}),
        ],
        "opencode": [("task", given | {"subagent_type": "general"})],
        "copilot": [("task", given | {"agent_type": "explore", "name": "look"})],
        "grok": [("spawn_subagent", given | {"background": False})],
        "kimi": [("Agent", given | {"run_in_background": False})],
    }[host]


def _version(name):
    file = FOLDER / "node_modules" / name / "package.json"
    return json.loads(file.read_text())["version"] if file.exists() else None
