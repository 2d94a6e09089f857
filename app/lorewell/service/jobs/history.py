"""Keeps git level with the wiki, and small."""

from collections.abc import Sequence

from lorewell.memory.changes.history import record_outside_edits
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.service.schedule import Job


def _record(memory: Memory, callers: Sequence[Caller]) -> None:
    if not memory.scopes.newer:
        record_outside_edits(memory.wiki, may_lag=True)


def _pack(memory: Memory, callers: Sequence[Caller]) -> None:
    if memory.wiki.git.exists():
        memory.wiki.git.run("-c", "gc.auto=3000", "-c", "gc.autoDetach=false", "gc", "--auto", "-q")


JOBS = (Job("history", _record, 3600, after_changes=True), Job("packing", _pack, 86_400))
