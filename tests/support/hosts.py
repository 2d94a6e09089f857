"""Installs the pinned agent hosts, and runs one turn of one against the scripted model."""

import json
import platform
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".cache/hosts"
PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
}
_PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"
PROGRAMS = {
    "claude": f"@anthropic-ai/claude-code-linux-{_PROCESSOR}/claude",
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "opencode": f"opencode-linux-{_PROCESSOR}/bin/opencode",
}
# It stands for the approval that a user gives once, in Codex's /hooks screen.
_FLAGS = {"codex": ["--dangerously-bypass-hook-trust"]}
# Headless, these hosts run no command that the user has not allowed.
_SHELL_FLAGS = {"claude": ["--allowedTools", "Bash"], "gemini": ["--yolo"]}


def install_hosts():
    if any(_version(name) != version for name, version in PINNED.items()):
        FOLDER.mkdir(parents=True, exist_ok=True)
        flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
        packages = [f"{name}@{version}" for name, version in PINNED.items()]
        subprocess.run(["npm", "install", "--prefix", FOLDER, *flags, *packages], check=True)


def drive(host, home, cwd, prompt, calls=(), reply="Done.", shell=False):
    """The text of each request that the model received."""
    log = home.parent / "requests.jsonl"
    command = [sys.executable, ROOT / "tests/hosts/drive_host.py", host, "--home", home]
    command += ["--bin", FOLDER / "node_modules" / PROGRAMS[host], "--cwd", cwd, "--log", log]
    command += ["--prompt", prompt, "--reply", reply, "--timeout", "240"]
    for tool, arguments in calls:
        command += ["--call", tool, json.dumps(arguments)]
    flags = [*_FLAGS.get(host, ()), *(_SHELL_FLAGS.get(host, ()) if shell else ())]
    done = subprocess.run([*command, "--", *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.dumps(json.loads(line)["body"]) for line in log.read_text().splitlines()]


def reading(host, file):
    """The call with which this host's model reads a file."""
    return {
        "claude": ("Read", {"file_path": str(file)}),
        "codex": ("exec_command", {"cmd": f"cat {file}"}),
        "gemini": ("read_file", {"file_path": str(file)}),
        "opencode": ("read", {"filePath": str(file)}),
    }[host]


def running(host, command):
    """The call with which this host's model runs a command."""
    return {
        "claude": ("Bash", {"command": command}),
        "codex": ("exec_command", {"cmd": command}),
        "gemini": ("run_shell_command", {"command": command}),
        "opencode": ("bash", {"command": command, "description": "Run it"}),
    }[host]


def _version(name):
    file = FOLDER / "node_modules" / name / "package.json"
    return json.loads(file.read_text())["version"] if file.exists() else None
