"""A scripted agent host that calls the hook handler in this process."""

import json
import uuid
from pathlib import Path

from lorewell.hooks.handling import Request, handle
from lorewell.mcp.tools import TOOLS
from lorewell.memory.pages import additions
from lorewell.memory.settings import hook_log

PAYLOADS = Path(__file__).parents[1] / "data/payloads"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def recorded(host, name, **changes):
    """A payload as the real host sent it."""
    return json.loads((PAYLOADS / host / f"{name}.json").read_text()) | changes


def add(memory, title, body, scope="", project="", **fields):
    return additions.add(
        memory.next_request(), title, body, fields=fields, scope=scope, project=project
    )


def call(memory, name, **arguments):
    """An MCP tool, without the protocol."""
    agent = memory.acting(kind="agent", name=memory.caller.name or "codex")
    return next(tool for tool in TOOLS if tool.name == name).call(agent, arguments)


def session_pages(memory):
    return sorted(memory.wiki.root.rglob("sessions/*.md"))


def stored(memory):
    """Every byte that is kept, in the wiki and under the home."""
    roots = (memory.wiki.root, memory.wiki.home)
    return b"".join(f.read_bytes() for root in roots for f in root.rglob("*") if f.is_file())


class Agent:
    def __init__(self, memory, host="claude", cwd=None, session=None):
        self.memory, self.host = memory, host
        self.cwd = str(cwd or memory.caller.cwd)
        self.session = session or str(uuid.uuid4())

    def answer_to(self, event, key=None, **fields):
        payload = {"session_id": self.session, "cwd": self.cwd, "hook_event_name": event} | fields
        request = Request(self.host, "", key or uuid.uuid4().hex, json.dumps(payload).encode())
        return handle(self.memory.next_request(), request)

    def send(self, event, key=None, **fields):
        """What the model is told. No hook may have failed."""
        before = hook_log.recent_errors(self.memory.wiki.home)
        answer = self.answer_to(event, key, **fields)
        if answer.afterwards:
            answer.afterwards()
        assert hook_log.recent_errors(self.memory.wiki.home) == before
        output = json.loads(answer.output or "{}")
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup", **fields):
        return self.send("SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def tool(self, name, path, **fields):
        return self.send(
            "PostToolUse", tool_name=name, tool_input={"file_path": str(path)}, **fields
        )

    def edit(self, file, text, is_announced=True):
        """Change a file with the host's own tool. Not every host has a hook before it."""
        name = "Edit" if file.exists() else "Write"
        if is_announced:
            self.send("PreToolUse", tool_name=name, tool_input={"file_path": str(file)})
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        self.memory.wiki.refresh()
        return self.tool(name, file)

    def run(self, command, output=""):
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUse", **given, tool_response=output)

    def fail(self, command, error):
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUseFailure", **given, error=f"Exit code 1\n{error}")

    def stop(self, answer="Done.", **fields):
        return self.send("Stop", last_assistant_message=answer, **fields)

    def end(self):
        return self.send("SessionEnd")

    def work(self, prompt, answer="Done."):
        """A whole session of one turn. Returns its briefing."""
        briefing = self.start()
        self.prompt(prompt)
        self.stop(answer)
        self.end()
        return briefing
