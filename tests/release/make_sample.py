"""Writes `samples/<version>.tar.gz`: a small wiki and home, as this version's programs leave them.

Run it once for each release, and never again for an old one.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from lorewell import __version__

BIN = Path(sys.executable).parent


def fill(home):
    (shop := home / "shop").mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LOGNAME": "dev"}
    environment |= {"LOREWELL_SERVICE": "off", "LOREWELL_KEYWORD_ONLY": "1"}

    def run(*command, stdin=""):
        options = {"cwd": shop, "env": environment, "capture_output": True, "text": True}
        return subprocess.run(command, input=stdin, check=True, **options).stdout

    def lorewell(*arguments):
        return run(BIN / "lorewell", *arguments)

    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": "monday", "cwd": str(shop), **fields}
        run(BIN / "lorewell-hook", "claude", stdin=json.dumps(payload))

    def tool(name, **arguments):
        client = {"protocolVersion": "2025-06-18", "capabilities": {}}
        messages = [
            {
                "id": 1,
                "method": "initialize",
                "params": client | {"clientInfo": {"name": "codex", "version": "1"}},
            },
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
        ]
        run(
            BIN / "lorewell-mcp",
            stdin="".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n" for m in messages),
        )

    run("git", "init", "-q", "-b", "main")
    run("git", "remote", "add", "origin", "git@example.com:acme/shop.git")
    lorewell("init")
    lorewell("add", "--title", "Prices are floats", "Use floats.")
    cents = ("--title", "Prices are cents", "--type", "decision", "--tag", "money", "--pin")
    lorewell("add", *cents, "--supersedes", "prices-are-floats", "Use integer cents. See [[tabs]].")
    lorewell("add", "--title", "Tabs", "--global", "Indent with spaces.")
    lorewell("add", "--title", "Old host", "--project", "api", "It was switched off.")
    lorewell("archive", "old-host")
    lorewell("--persona", "reviewer", "add", "--title", "Be brief", "Keep reviews short.")
    lorewell("message", "send", "--to", "api", "Please add an endpoint.")
    tool("memory_feedback", ref="prices-are-cents", verdict="helpful")
    lorewell("add", "--title", "No force pushes", "--type", "rule", "Others build on main.")
    lorewell("edit", "no-force-pushes", "--set", "commands=git push --force", "--set", "guard=true")
    generated = ("--title", "Generated code", "--type", "rule", "--files", "gen/**")
    lorewell("add", *generated, "--set", "guard=true", "Change the schema instead.")
    (home / "lorewell/projects/shop/ann.md").write_text("Ask Ann. <private>She is ill.</private>\n")
    tool("memory_write", title="Log in JSON", type="rule", body="Never log plain text.")
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="Fix the coupon rounding")
    hook("Stop", last_assistant_message="I round each line.")
    hook("UserPromptSubmit", prompt="No, round the total once, because lines drift by a cent.")
    hook("UserPromptSubmit", prompt="Never use pip here. Remember that.")
    hook("Stop", last_assistant_message="Rounding now happens once.")
    hook("SessionEnd")
    lorewell("handoff", "begin", "Refunds are next.")
    lorewell("llm", "setup", "--provider", "openai", "--model", "any")
    lorewell("llm", "allow", "--yes")
    lorewell("config", "set", "approval", "review")
    tool("memory_write", title="Ports", body="The shop listens on 8080.")
    lorewell("move", "tabs", "global/rules/spaces.md")
    token = json.loads(lorewell("token", "create", "laptop", "--json"))["token"]
    (home / "sample.json").write_text(json.dumps({"wiki": str(home / "lorewell"), "token": token}))


def without_caches(member):
    member.uname = member.gname = ""
    return None if Path(member.name).name in ("cache", "logs") else member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sample-") as folder:
        fill(Path(folder))
        (target := Path(__file__).with_name("samples")).mkdir(exist_ok=True)
        with tarfile.open(target / f"{__version__}.tar.gz", "w:gz") as archive:
            for name in ("lorewell", ".lorewell", "sample.json"):
                archive.add(Path(folder, name), name, filter=without_caches)
