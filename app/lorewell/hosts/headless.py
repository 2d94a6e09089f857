"""Tells a prompt that a script gave, as with `claude -p`, from one that a person typed."""

import contextlib
import json
import os
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from lorewell.hosts.events import Event
from lorewell.hosts.transcripts.claude import HEADLESS
from lorewell.hosts.transcripts.codex import Codex

_FIRST_LINE_BYTES = 1_000_000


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
    """Other hosts leave no mark, but Linux shows what their process was given."""
    with contextlib.suppress(OSError):
        given = Path(f"/proc/{pid}/cmdline").read_bytes() if pid.isdigit() else b""
        words = given.decode(errors="replace").split("\0")
        options = ("-p", "--prompt", "run")
        return any(
            option in options and word and word in prompt for option, word in pairwise(words)
        )
    return False
