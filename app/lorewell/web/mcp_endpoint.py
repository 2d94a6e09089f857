"""`/mcp`: the SDK's streamable HTTP. It is stateless, so each call stands on its own token."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from lorewell.client.relay import BAD_BATCH, MAX_BATCH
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
        try:
            message = json.loads(Request(scope).state.body)
        except (ValueError, RecursionError):  # It is for the SDK to answer.
            message = None
        if isinstance(message, list):
            await (await self._batch(scope, message))(scope, receive, send)
        else:
            await self._single(message, scope, receive, send)

    async def _batch(self, scope: Scope, messages: list[Any]) -> Response:
        """Protocol 2025-03-26 has batches, and the SDK takes only single messages."""
        if not 0 < len(messages) <= MAX_BATCH:
            error = {"code": -32600, "message": BAD_BATCH}
            return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
        answers = []
        for message in messages:
            status, answer = await self._answer(scope, message)
            if status > 400:  # The fault is in the headers, which all of them share.
                return Response(answer, status, media_type="application/json")
            answers += [answer] if answer else []
        if not answers:
            return Response(status_code=202)
        return Response(b"[%s]" % b",".join(answers), media_type="application/json")

    async def _answer(self, scope: Scope, message: Any) -> tuple[int, bytes]:
        unread: list[Message] = [{"type": "http.request", "body": json.dumps(message).encode()}]
        sent: list[Message] = []

        async def receive() -> Message:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        async def send(part: Message) -> None:
            sent.append(part)

        await self._single(message, scope, receive, send)
        return sent[0]["status"], b"".join(part.get("body", b"") for part in sent)

    async def _single(self, message: Any, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        name = request.query_params.get("tools", "")
        token = request.state.token
        tools = tools_named(name, token.access == "read")
        manager = StreamableHTTPSessionManager(
            build_server(tools, self._memory_for, name, self.hosted.runtime.serving),
            json_response=True,
            stateless=True,
            max_request_body_size=MAX_BODY_BYTES,
        )
        writes = _may_write(message, tools)
        request.state.only_reads = not writes
        async with self.hosted.writing if writes else contextlib.nullcontext(), manager.run():
            await manager.handle_request(scope, receive, send)

    def _memory_for(self, context: Any) -> Memory:
        return self.hosted.memory_for(context.request)


def _may_write(message: Any, tools: Sequence[Tool]) -> bool:
    """It grants nothing. What is malformed is for the SDK to answer."""
    try:
        name = message["params"]["name"]
    except (LookupError, TypeError):
        return False
    return any(tool.name == name and not tool.read_only for tool in tools)
