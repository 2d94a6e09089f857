"""Runs the plugin under Node on OpenCode's recorded payloads. OpenCode itself is not started."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from lorewell.hosts.installer import connect
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions
from support import BIN, write

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
PAYLOADS = Path(__file__).parents[1] / "data/payloads/opencode"
SCRIPT = """
import { readFileSync } from "node:fs";
import { Lorewell } from "./plugin.mjs";
const recorded = (name) => JSON.parse(readFileSync(`${process.argv[2]}/${name}.json`));
const hooks = await Lorewell({ directory: process.cwd() });
const chat = recorded("chat.message"), tool = recorded("tool.execute.after");
const { sessionID } = chat.input, system = [], read = { output: "1: code" };
await hooks.event({ event: recorded("session.created") });
await hooks["chat.message"](chat.input, chat.output);
await hooks["experimental.chat.system.transform"]({ sessionID }, { system });
await hooks["tool.execute.after"](tool.input, tool.output);
const args = { filePath: `${process.cwd()}/src/cart.ts` };
await hooks["tool.execute.after"]({ ...tool.input, tool: "read", callID: "b", args }, read);
const run = { ...tool.input, tool: "bash", callID: "c", args: { command: "make release" } };
await hooks["tool.execute.after"](run, { output: "Error: no tag", metadata: { exit: 2 } });
const say = (type, properties) => hooks.event({ event: { type, properties } });
await say("message.updated", { info: { id: "m", role: "assistant", sessionID } });
const part = { type: "text", messageID: "m", sessionID, text: "Tag it first." };
await say("message.part.updated", { part });
await hooks.event({ event: recorded("session.idle") });
console.log(JSON.stringify({ system, parts: chat.output.parts, read: read.output }));
"""


def play(home, change=lambda source: source):
    connect(["opencode"])
    source = (home / ".config/opencode/plugins/lorewell.js").read_text()
    write(home, {"plugin.mjs": change(source), "play.mjs": SCRIPT})
    done = subprocess.run(["node", home / "play.mjs", PAYLOADS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_the_plugin_briefs_recalls_and_hands_off(home, memory):
    write(home, {".lorewell/config.toml": "[briefing]\nmax_chars = 1500\n"})
    additions.add(memory, "Answer briefly", "No preamble.", fields={"pinned": "true"})
    for number in range(30):
        additions.add(memory, f"Rule {number}", "Keep to it.", fields={"pinned": "true"})
    additions.add(memory, "How we deploy the shop", "Deploy the shop with make release from main.")
    additions.add(
        memory, "Cart totals", "Totals are integer cents.", fields={"files": "src/cart.ts"}
    )
    seen = play(home)
    assert "Keep to it." in seen["system"][0]
    assert "make release" in seen["parts"][1]["text"] and seen["parts"][1]["synthetic"]
    assert seen["read"].startswith("1: code") and "integer cents" in seen["read"]
    memory.wiki.refresh()
    handoff = handoffs.list_handoffs(memory)[0].body
    assert all(text in handoff for text in ("deploy the shop?", "Tag it first.", "Error: no tag"))


def test_the_plugin_is_harmless_once_lorewell_is_gone(home, memory):
    seen = play(home, lambda source: source.replace(str(BIN), str(home / "gone")))
    assert (seen["system"], len(seen["parts"]), seen["read"]) == ([], 1, "1: code")
