"""Consolidates queued sessions. With no provider, nothing of the LLM is loaded."""

from collections.abc import Sequence

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.service.schedule import Job


def _work(memory: Memory, callers: Sequence[Caller]) -> None:
    if memory.config.llm.provider and not memory.scopes.newer:
        from lorewell.llm.background import work

        work(memory, callers)


JOBS = (Job("llm", _work, 15, after_changes=True),)
