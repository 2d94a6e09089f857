"""A scripted Claude Code that writes its transcript, and fires the hooks that are installed."""

import json
import uuid

from lorewell.memory.text.times import stamp_of
from support.agents import Agent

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
