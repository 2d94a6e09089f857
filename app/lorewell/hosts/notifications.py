"""Reads what hosts send in a prompt's place: a subagent's report, and a command's result."""

import contextlib
import json
import re

from lorewell.memory.sessions.capture import Observation

_TASK = re.compile(r"^\s*<task-notification>(.*?)</task-notification>", re.DOTALL | re.MULTILINE)
_CLAUDES_MESSAGE = re.compile(r"\s*<agent-message[^>]*>(.*)</agent-message>", re.DOTALL)
_CODEXS_MESSAGE = re.compile(r"Message Type: FINAL_ANSWER\n.*?^Payload:\n(.*)", re.DOTALL | re.M)
_CODEXS_STATUS = re.compile(
    r'\s*<subagent_notification>.*?"completed": ?("(?>(?:[^"\\]|\\.)*)")', re.S
)
_MAX_CHARS = 200_000


def notified(prompt: str) -> list[Observation]:
    prompt = prompt[:_MAX_CHARS]
    if message := _CLAUDES_MESSAGE.match(prompt) or _CODEXS_MESSAGE.match(prompt):
        return [Observation("report", message[1])]
    if status := _CODEXS_STATUS.match(prompt):
        with contextlib.suppress(ValueError):
            return [Observation("report", json.loads(status[1], strict=False))]
    tasks = _TASK.findall(prompt) if prompt.rstrip().endswith("</task-notification>") else []
    return [found for task in tasks if (found := _task_result(task))]


def _task_result(task: str) -> Observation | None:
    def part(name: str) -> str:
        return task.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]

    if result := part("result"):
        return Observation("report", result)
    if part("status") not in ("completed", "failed"):
        return None
    error = part("summary").rpartition('" ')[2] or "failed" if part("status") == "failed" else ""
    return Observation("outcome", error, part("task-id"))
