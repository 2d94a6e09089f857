"""Picks the advisor that a front end passes to search. The LLM's code loads only if it is on."""

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.retrieval import Advisor


def advisor_for(memory: Memory) -> Advisor | None:
    if memory.config.llm.advisor == "off":
        return None
    from lorewell.llm.advisor import advise

    return advise
