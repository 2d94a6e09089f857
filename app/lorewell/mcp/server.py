"""The MCP server, on the official SDK, for any transport."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server

from lorewell import __version__
from lorewell.mcp.tool import Tool
from lorewell.memory.core import AlreadyDone, Memory
from lorewell_indexer.errors import LorewellError, NotFound

log = logging.getLogger(__name__)
INSTRUCTIONS = (
    "Long-term memory shared by the user's coding agents. Search it before you start on "
    "something, and save decisions, gotchas and preferences that will matter later."
)


def build_server(tools: Sequence[Tool], memory_for: Callable[[Any], Memory]) -> Server[Any]:
    """`memory_for` is given the SDK's request context, on a worker thread."""
    by_name = {tool.name: tool for tool in tools}

    def run(context: Any, params: types.CallToolRequestParams) -> str:
        if params.name not in by_name:
            raise NotFound(f"There is no tool {params.name!r}. The tools: {', '.join(by_name)}.")
        return by_name[params.name].call(memory_for(context), params.arguments or {})

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in tools])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, failed = await anyio.to_thread.run_sync(run, context, params), False
        except (LorewellError, OSError) as error:
            text, failed = str(error), not isinstance(error, AlreadyDone)
        except Exception as error:
            log.exception("%s failed", params.name)
            text, failed = f"Lorewell failed: {error!r}. Run `lorewell doctor`.", True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server(
        "lorewell",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
