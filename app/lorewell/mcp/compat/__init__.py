"""Other tools' names and arguments over Lorewell's operations, for old instruction files."""

from collections.abc import Sequence

from lorewell.mcp.compat import ai_memory, ai_memory_mcp, ai_memory_mcp_upkeep, ai_memory_sessions
from lorewell.mcp.tool import Tool
from lorewell_indexer.errors import Invalid

_SETS = {
    "ai-memory": (*ai_memory.TOOLS, *ai_memory_sessions.TOOLS),
    "ai-memory-mcp": (*ai_memory_mcp.TOOLS, *ai_memory_mcp_upkeep.TOOLS),
}


def tool_set(name: str) -> Sequence[Tool]:
    if name not in _SETS:
        raise Invalid(f"There is no tool set {name!r}. Choose {' or '.join(_SETS)}.")
    return _SETS[name]
