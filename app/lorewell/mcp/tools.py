"""The default tools."""

from lorewell.mcp import search_tools, upkeep_tools, write_tools

TOOLS = (*search_tools.TOOLS, *write_tools.TOOLS, *upkeep_tools.TOOLS)
