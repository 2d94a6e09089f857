"""The MCP server, on the official SDK, for any transport."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import anyio.to_thread
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from lorewell import __version__
from lorewell.client.relay import CALL_KEY
from lorewell.mcp import prompts
from lorewell.mcp.tool import Tool
from lorewell.mcp.tools import tools_named
from lorewell.memory.admin.switches import is_on
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.transaction import AlreadyDone
from lorewell.memory.text.agent_text import safe_reply
from lorewell_indexer.errors import LorewellError, Refused
from mcp import types

log = logging.getLogger(__name__)
_OFF = "The user has turned memory off here. Nothing was read or saved. Go on without it."
Serving = Callable[[], contextlib.AbstractContextManager[None]]


class NeedsInput(Exception):
    """From `memory_for`: the client is to repeat its call with the answers to these requests."""

    def __init__(self, requests: types.InputRequests) -> None:
        self.requests = requests


def call_key(context: Any) -> str:
    """The same when a relay sends one call again, and different for every other call."""
    return str((context.meta or {}).get(CALL_KEY) or secrets.token_hex(8))[:32]


def build_server(
    tools: Sequence[Tool],
    memory_for: Callable[[Any], Memory],
    tool_set: str = "",
    serving: Serving = contextlib.nullcontext,
) -> Server[Any]:
    """`memory_for` is given the SDK's request context, on a worker thread.

    `tool_set` is the name of these tools, if they are not the default ones. Each call runs
    inside `serving`.
    """
    by_name = {tool.name: tool for tool in tools}

    def run(context: Any, params: types.CallToolRequestParams) -> str:
        if params.name not in by_name:
            raise Refused("This connection is read-only. Nothing was changed.")
        memory = memory_for(context)
        tool = by_name[params.name]
        arguments = tool.fit(params.arguments or {})
        named = arguments.get("project")
        places = [memory.acting(project=named)] if named else []
        # A folder that is switched off stays off, whichever project its agent names.
        places += [memory] if memory.caller.is_local or not places else []
        if not all(map(is_on, places)):
            raise Refused(_OFF)
        return tool.run(memory, arguments)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listing for tool in tools])

    async def call_tool(
        context: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if all(params.name != tool.name for tool in tools_named(tool_set)):
            cause = f"There is no tool {params.name!r}. The tools: {', '.join(by_name)}."
            raise MCPError(types.INVALID_PARAMS, cause)
        try:
            with serving():
                text = await anyio.to_thread.run_sync(run, context, params)
                failed = False
        except NeedsInput as needed:
            return types.InputRequiredResult(input_requests=needed.requests)
        except (LorewellError, OSError) as error:
            text = str(error)
            failed = not isinstance(error, AlreadyDone)
        except Exception as error:
            log.exception("%s failed", params.name)
            text = f"Lorewell failed: {error!r}. Run `lorewell doctor`."
            failed = True
        reply = types.TextContent(text=safe_reply(text))
        return types.CallToolResult(content=[reply], is_error=failed)

    async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
        return prompts.listing()

    async def get_prompt(context: Any, params: Any) -> types.GetPromptResult:
        return prompts.prompt(params, tool_set)

    return Server(
        "lorewell",
        version=__version__,
        instructions=prompts.instructions(tool_set),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
