"""`/mcp`: the SDK's streamable HTTP. It is stateless, so each call stands on its own token."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from lorewell.mcp.server import build_server
from lorewell.mcp.tool import Tool
from lorewell.mcp.tools import tools_named
from lorewell.memory.core.memory import Memory
from lorewell.web.hosting import Hosted
from lorewell.web.settings import MAX_BODY_BYTES


class McpEndpoint:
    def __init__(self, hosted: Hosted) -> None:
        self.hosted = hosted

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        name, token = request.query_params.get("tools", ""), request.state.token
        tools = tools_named(name, token.access == "read")
        manager = StreamableHTTPSessionManager(
            build_server(tools, self._memory_for, name),
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_BODY_BYTES,
        )
        writes = _may_write(request.state.body, tools)
        async with self.hosted.writing if writes else contextlib.nullcontext(), manager.run():
            await manager.handle_request(scope, receive, send)

    def _memory_for(self, context: Any) -> Memory:
        return self.hosted.memory_for(context.request)


def _may_write(body: bytes, tools: Sequence[Tool]) -> bool:
    """It only chooses a queue. What is malformed is for the SDK to answer."""
    try:
        name = json.loads(body)["params"]["name"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return False
    return any(tool.name == name and not tool.read_only for tool in tools)
