"""The base of the transcript parsers: a conversation as steps, in a form common to all hosts."""

from dataclasses import replace
from typing import Any

from lorewell.hosts.dialects_tools import tool_use
from lorewell.hosts.notifications import notified
from lorewell.memory.sessions.capture import Observation, Step
from lorewell.memory.sessions.prompts import without_host_text
from lorewell.memory.sessions.session_store import SCRIPTED, Kind
from lorewell.memory.text.agent_text import without_injected
from lorewell_indexer.wiki.dates import parse_time

Json = dict[str, Any]


class Conversation:
    """A transcript's steps. Each host's subclass `take`s the records one by one."""

    def __init__(self) -> None:
        self.id = ""
        self.folder = ""
        self.project = ""
        self.fields: Json = {}  # for the page's header
        self.commits: set[str] = set()  # that its repository is known to have had
        self.is_subagent = False
        self.is_scripted = False  # no person types its prompts
        self.is_copy = False  # it began with another session's turns, which are left out
        self.steps: list[Step] = []

    def take(self, record: Json) -> None:
        raise NotImplementedError

    @staticmethod
    def context_share(record: Json) -> float | None:
        """How full the model's context is, if this record says."""
        return None

    def hear(self, time: str, content: Any, is_typed: bool = True) -> None:
        """Add a message in the user's role, of which the host may have written any part."""
        parts = list(map(without_injected, _texts(content)))
        for notice in (notice for part in parts for notice in notified(part)):
            self._add(time, notice)
        text = "\n".join(filter(None, map(without_host_text, parts)))
        # That command opens the transcript which follows it.
        if is_typed and text not in ("", "/clear"):
            self._add(time, Observation("prompt", text, SCRIPTED if self.is_scripted else ""))

    def say(self, time: str, content: Any, kind: Kind = "answer") -> None:
        if text := "\n".join(_texts(content)).strip():
            self.go_on()
            self._add(time, Observation(kind, text))

    def use(self, time: str, name: str, given: Any, result: Any, failed: bool) -> None:
        self.go_on()
        payload = {"tool_name": name, "tool_input": given, "tool_response": result}
        if use := tool_use(payload, failed, reports_failure=True):
            self.steps.append(Step(parse_time(time).timestamp(), use))

    def go_on(self) -> None:
        """Turn the agent's last answer into an aside, since the turn is not over."""
        last = self.steps[-1].what if self.steps else None
        if isinstance(last, Observation) and last.kind == "answer":
            self.steps[-1] = Step(self.steps[-1].time, replace(last, kind="aside"))

    def _add(self, time: str, said: Observation) -> None:
        self.steps.append(Step(parse_time(time).timestamp(), said))


def _texts(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [content or ""]
    texts = (part if isinstance(part, str) else part.get("text") for part in parts)
    return [text for text in texts if text]
