"""A scripted Claude Code that writes its transcript, and fires the hooks that are installed."""

import json
import uuid

from lorewell.memory.text.times import stamp_of
from support import write
from support.agents import Agent
from support.imports import as_lines

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


class Recorded(Agent):
    def __init__(self, memory, **who):
        super().__init__(memory, **who)
        self.file = memory.wiki.home.parent / "transcripts" / f"{self.session}.jsonl"
        self.file.parent.mkdir(exist_ok=True)

    def answer_to(self, event, key=None, **fields):
        return super().answer_to(event, key, transcript_path=str(self.file), **fields)

    def write(self, role, content, **fields):
        record = {"type": role, "message": {"role": role, "content": content}, **fields}
        record |= {"sessionId": self.session, "uuid": uuid.uuid4().hex, "cwd": self.cwd}
        record["timestamp"] = stamp_of(self.memory.now())
        with self.file.open("a") as stream:
            print(json.dumps(record), file=stream)

    def prompt(self, text, **fields):
        told = super().prompt(text, **fields)
        self.write("user", text)
        return told

    def say(self, text):
        self.write("assistant", [{"type": "text", "text": text}])

    def stop(self, answer="Done.", **fields):
        self.say(answer)
        return super().stop(answer, **fields)

    def call(self, name, given, response, text="", is_rejected=False):
        """A hook gets the `response`, and the model the `text`."""
        call = uuid.uuid4().hex
        self.write("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        if not is_rejected:
            fields = {"tool_name": name, "tool_input": given, "tool_use_id": call}
            self.send("PostToolUse", **fields, tool_response=response)
        result = {"type": "tool_result", "tool_use_id": call, "is_error": is_rejected}
        self.write("user", [result | {"content": text}], toolUseResult=response)

    def reject(self, name, given, reason):
        self.call(name, given, "Error", REJECTED + reason, is_rejected=True)

    def ask(self, question, answer):
        asked = {"questions": [{"question": question, "options": []}]}
        self.call("AskUserQuestion", asked, asked | {"answers": {question: answer}})


def transcript(home, folder, prompt="Fix the totals", files=(), runs=(), branch="main"):
    """Write a past session of one turn, and return its id. `runs` are commands and outputs."""
    folder, session = str(home / folder), str(uuid.uuid4())
    calls = [("Edit", {"file_path": f"{folder}/{file}"}, "") for file in files]
    calls += [("Bash", {"command": command}, output) for command, output in runs]
    messages = [("user", prompt)]
    for number, (name, given, output) in enumerate(calls):
        use = {"type": "tool_use", "id": str(number), "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": str(number), "content": output}
        messages += [("assistant", [use]), ("user", [result])]
    about = {"sessionId": session, "cwd": folder, "gitBranch": branch}
    about["timestamp"] = "2026-03-01T10:00:00Z"
    lines = [
        about | {"type": role, "uuid": uuid.uuid4().hex, "message": {"content": content}}
        for role, content in [*messages, ("assistant", "It is done.")]
    ]
    write(home, {f".claude/projects/any/{session}.jsonl": as_lines(*lines)})
    return session
