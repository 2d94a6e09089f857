"""Runs programs under a throwaway HOME, and times them side by side."""

import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

BIN = Path(sys.executable).parent


class Home:
    """Programs run in its `bench` folder, which belongs to the project of that name."""

    def __init__(self, folder: Path, **settings):
        self.folder, self.cwd = folder, folder / "bench"
        self.cwd.mkdir(parents=True, exist_ok=True)
        kept = {
            name: os.environ[name] for name in ("PATH", "LOREWELL_MODEL_DIR") if name in os.environ
        }
        self.environment = kept | {"HOME": str(folder), "LANG": "C.UTF-8", **settings}

    def run(self, *command, stdin="", **settings):
        done = subprocess.run(
            list(map(str, command)),
            input=stdin,
            capture_output=True,
            text=True,
            cwd=self.cwd,
            env=self.environment | settings,
        )
        if done.returncode:
            raise SystemExit(f"{command} failed: {done.stderr[-2000:]}")
        return done.stdout

    def lorewell(self, *arguments, **settings):
        return self.run(BIN / "lorewell", *arguments, **settings)

    def hook(self, event, session="bench", **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.cwd), **fields}
        return self.run(BIN / "lorewell-hook", "claude", stdin=json.dumps(payload))


class Mcp:
    """A stdio MCP server, taken as far as `tools/list`."""

    def __init__(self, home, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            command, text=True, cwd=home.cwd, env=home.environment, **pipes
        )
        self.count = 0
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})
        self.tools = self.ask("tools/list")

    def ask(self, method, **params):
        self.count += 1
        self._send({"id": self.count, "method": method, "params": params})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.count:
            pass
        return reply.get("result") or {"isError": True, "content": [{"text": str(reply)}]}

    def call(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(result["content"][0]["text"])
        return result["content"][0]["text"]

    def close(self):
        self.process.kill()
        self.process.communicate()

    def _send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def medians(runs, *actions, rest=0.0):
    """Each action gets the run's number. They take turns, so that load weighs on all alike."""
    times = [[] for _ in actions]
    for number in range(runs):
        for taken, action in zip(times, actions, strict=True):
            time.sleep(rest)
            taken.append(seconds(partial(action, number)) if action else None)
    return [None if None in taken else statistics.median(taken) for taken in times]


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def shown(time_taken):
    return f"{time_taken * 1000:.1f} ms" if time_taken < 1 else f"{time_taken:.2f} s"


def process_usage(pid):
    """Resident megabytes and CPU seconds, on Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    megabytes = int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return megabytes, (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
