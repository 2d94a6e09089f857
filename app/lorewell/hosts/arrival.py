"""Completes an event with what only the host's machine knows: who sent it, and what it omits."""

import contextlib
import glob
import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from lorewell.hosts.dialects import Dialect, dialect_of
from lorewell.hosts.dialects_tools import first_text
from lorewell.hosts.documents import value_at
from lorewell.hosts.events import Event, event_from, parsed, word
from lorewell.hosts.transcripts.claude import HEADLESS
from lorewell.hosts.transcripts.codex import Codex

_LENDERS = ("claude", "cursor", "copilot", "vscode")  # whose hooks other hosts run
_TAIL_BYTES = 500_000
_FLUSH_SECONDS = 0.04
_FLUSH_TRIES = 8
_FIRST_LINE_BYTES = 1_000_000


def arrival(
    named: str, name: str, payload: bytes, environment: Mapping[str, str] | None
) -> tuple[str, Dialect, Event]:
    """Parse an event, and identify its real host, which may not be the one the command names.

    With no `environment` the event is from another machine, and was looked into there.
    """
    dialect_of(named)
    fields = parsed(payload)
    host = named if environment is None else _real_host(named, fields, environment)
    dialect = dialect_of(host)
    event = event_from(fields, name, dialect.reports_failure)
    if environment is not None and event.moment == "answer" and not event.text:
        event = replace(event, text=_answer_on_disk(host, fields, environment))
    if environment is not None:
        event = replace(event, transcript=first_text(fields, "transcript_path"))
        if event.moment == "prompt":
            event = replace(event, is_scripted=is_scripted(host, event, environment))
    return host, dialect, event


def _real_host(named: str, fields: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    """Identify the host that really sent an event.

    The payload decides, since a host that another has launched inherits its variables.
    """
    if named not in _LENDERS:
        return named
    if "cursor_version" in fields:
        return "cursor"
    transcript = first_text(fields, "transcript_path")
    if "timestamp" not in fields:  # Claude Code sends none, and always sends a transcript.
        return "devin" if "DEVIN_PROJECT_DIR" in environment and not transcript else named
    if "workspace_root" in fields:
        return "grok"
    if "copilot-chat" in transcript.lower():
        return "vscode"
    if "COPILOT_PROJECT_DIR" in environment:
        return "copilot"
    is_settled = transcript or not environment or named == "cursor"
    return named if is_settled else "vscode"  # whose first session has no transcript yet


def _answer_on_disk(host: str, fields: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    """Read the final answer from the transcript, for hosts that leave it out of the event.

    They write it down a moment later, so this retries.
    """
    if host == "kimi":
        folder = environment.get("KIMI_CODE_HOME") or Path.home() / ".kimi-code"
        pattern = f"sessions/*/{glob.escape(word(fields, 'session_id'))}/agents/main/wire.jsonl"
        files = [os.path.join(folder, file) for file in glob.glob(pattern, root_dir=folder)]
        file = next(iter(files), "")
        answer_in = _kimi_answer
    elif host in ("copilot", "vscode"):
        file = first_text(fields, "transcript_path")
        answer_in = _copilot_answer
    else:
        return ""
    for _ in range(_FLUSH_TRIES if file else 0):
        if answer := _last(file, answer_in):
            return answer
        time.sleep(_FLUSH_SECONDS)
    return ""


def _last(file: str, answer_in: Callable[[Any], str | None]) -> str:
    """Return the last message of a JSON Lines file, if it is an answer.

    `answer_in` gives None for a record that is no message, and nothing for any but an answer.
    """
    if not os.path.isfile(file):
        return ""
    with contextlib.suppress(OSError), open(file, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        for line in reversed(stream.read().splitlines()):
            with contextlib.suppress(ValueError, RecursionError):
                if (answer := answer_in(json.loads(line))) is not None:
                    return answer
    return ""


def _copilot_answer(record: Any) -> str | None:
    kind = value_at(record, ("type",))
    data = value_at(record, ("data",))
    if kind not in ("user.message", "assistant.message") or "agentId" in record:
        return None
    is_final = kind == "assistant.message" and isinstance(data, dict)
    return first_text(data, "content") if is_final and not data.get("toolRequests") else ""


def _kimi_answer(record: Any) -> str | None:
    if not isinstance(message := value_at(record, ("message", "message")), dict):
        return None
    is_final = message.get("role") == "assistant" and not message.get("toolCalls")
    return first_text(message, "content") if is_final else ""


def is_scripted(host: str, event: Event, environment: Mapping[str, str]) -> bool:
    if host == "claude":
        return environment.get("CLAUDE_CODE_ENTRYPOINT") == HEADLESS
    if host == "codex":
        return _is_exec(event.transcript)
    return _is_argument(event.text, environment.get("LOREWELL_HOST_PID", ""))


def _is_exec(transcript: str) -> bool:
    conversation = Codex()
    if os.path.isfile(transcript):
        misshapen = (OSError, ValueError, LookupError, TypeError, AttributeError)
        with contextlib.suppress(*misshapen), open(transcript, "rb") as stream:
            conversation.take(json.loads(stream.readline(_FIRST_LINE_BYTES)))
    return conversation.is_scripted


def _is_argument(prompt: str, pid: str) -> bool:
    """Whether the prompt is on the host's command line, which only Linux shows.

    This is for the hosts that leave no other mark of a script.
    """
    with contextlib.suppress(OSError):
        given = Path(f"/proc/{pid}/cmdline").read_bytes() if pid.isdigit() else b""
        words = given.decode(errors="replace").split("\0")
        options = ("-p", "--prompt", "run")
        return any(
            option in options and word and word in prompt for option, word in pairwise(words)
        )
    return False
