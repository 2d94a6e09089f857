"""The default tools."""

from collections.abc import Sequence

from lorewell.mcp import search_tools, upkeep_tools, write_tools
from lorewell.mcp.tool import Tool

TOOLS = (*search_tools.TOOLS, *write_tools.TOOLS, *upkeep_tools.TOOLS)


def tools_named(name: str = "", read_only: bool = False) -> Sequence[Tool]:
    """The default tools, or those under another memory tool's names."""
    tools: Sequence[Tool] = TOOLS
    if name:
        from lorewell.mcp.compat import tool_set

        tools = tool_set(name)
    return [tool for tool in tools if tool.read_only or not read_only]
