"""`/mcp`: the SDK's streamable HTTP. It is stateless, so each call stands on its own token."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from lorewell.mcp.server import build_server
from lorewell.memory.core import Memory
from lorewell.web.hosting import Hosted
from lorewell.web.settings import MAX_BODY_BYTES
from lorewell.web.tool_sets import NAMES, tools_named
from lorewell_indexer.errors import Invalid


class McpEndpoint:
    def __init__(self, hosted: Hosted) -> None:
        self.hosted = hosted
        self._managers = {
            (name, read_only): StreamableHTTPSessionManager(
                build_server(tools_named(name, read_only), self._memory_for),
                json_response=True,
                stateless=True,
                max_request_body_size=MAX_BODY_BYTES,
            )
            for name in NAMES
            for read_only in (False, True)
        }

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        name, read_only = (
            request.query_params.get("tools", ""),
            request.state.token.access == "read",
        )
        if name not in NAMES:
            raise Invalid(f"`tools` is one of {', '.join(NAMES[1:])}, or left out. Correct it.")
        await self._managers[name, read_only].handle_request(scope, receive, send)

    def _memory_for(self, context: Any) -> Memory:
        return self.hosted.memory_for(context.request)
