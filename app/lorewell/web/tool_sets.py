"""The sets of MCP tools that a server offers."""

from lorewell.mcp.tool import Tool
from lorewell.mcp.tools import TOOLS

NAMES = ("",)


def tools_named(name: str, read_only: bool) -> list[Tool]:
    return [tool for tool in TOOLS if tool.read_only or not read_only]
