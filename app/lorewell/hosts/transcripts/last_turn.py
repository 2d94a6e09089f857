"""Reads the last turn from the end of a running session's transcript."""

import contextlib
import json
import os

from lorewell.hosts.transcripts.claude import Claude
from lorewell.hosts.transcripts.codex import Codex
from lorewell.hosts.transcripts.conversation import Conversation
from lorewell.hosts.transcripts.gemini import Gemini
from lorewell.memory.sessions.capture import Observation, Step
from lorewell_indexer.errors import Invalid

READERS: dict[str, type[Conversation]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}
# How far back the turn's start is sought, by turns. No place is kept, as a host may move its file.
_TAIL_BYTES = (250_000, 2_000_000, 16_000_000)
_USAGE_LINES = 10
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, Invalid)


def last_turn(host: str, file: str, next_prompt: str = "") -> list[Step]:
    """The steps after the last prompt. The `next_prompt` does not count, if it is written yet."""
    if host not in READERS or not os.path.isfile(file):
        return []
    for size in _TAIL_BYTES:
        steps = _tail(READERS[host](), file, size)
        last = steps[-1].what if steps else None
        if isinstance(last, Observation) and (last.kind, last.text) == ("prompt", next_prompt):
            steps.pop()
        starts = [at for at, step in enumerate(steps) if step.is_prompt]
        if starts or size >= os.path.getsize(file):
            break
    return steps[starts[-1] + 1 :] if starts else steps


def _tail(conversation: Conversation, file: str, size: int) -> list[Step]:
    with open(file, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
        for line in stream:
            with contextlib.suppress(*_MISSHAPEN):  # The first and the last may be half a line.
                conversation.take(json.loads(line))
    return conversation.steps


def context_share(host: str, file: str) -> float:
    """How full the model's context was at its last answer, from 0 to 1. 0 where it is not known."""
    if host not in READERS or not os.path.isfile(file):
        return 0
    with open(file, "rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES[0]))
        lines = [line for line in stream if b'_tokens"' in line]
    for line in reversed(lines[-_USAGE_LINES:]):
        with contextlib.suppress(*_MISSHAPEN):
            if (share := READERS[host].context_share(json.loads(line))) is not None:
                return share
    return 0
