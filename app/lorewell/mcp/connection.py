"""Serves one relayed MCP connection on a socket."""

import asyncio
import contextlib
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from mcp.server.stdio import stdio_server

from lorewell.client.relay import MAX_LINE_BYTES
from lorewell.hosts.dialects import agent_name
from lorewell.mcp.folders import Folders, turn_metadata
from lorewell.mcp.server import Serving, build_server, call_key
from lorewell.mcp.tools import tools_named
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions.session_store import running_session
from lorewell.memory.text.agent_text import one_line


def serve_connection(
    connection: socket.socket,
    caller: Caller,
    options: Mapping[str, Any],
    memory_of: Callable[[Caller], Memory],
    serving: Serving = contextlib.nullcontext,
) -> None:
    """Returns when the other side hangs up. `options` are the relay's flags."""
    tools = tools_named(options.get("tools", ""), options["read_only"])
    folders = Folders(caller)

    def memory_for(context: Any) -> Memory:
        client = context.session.client_params
        turn = turn_metadata(context)
        name = agent_name(client.client_info.name) if client else "mcp"
        # A host that Claude Code launched inherits its variable.
        inherited = (
            caller.environment.get("CLAUDE_CODE_SESSION_ID") if name == "claude-code" else ""
        )
        memory = memory_of(
            replace(
                caller,
                cwd=folders.current(context),
                kind="agent",
                name=one_line(name, 80),
                session=str((context.meta or {}).get("sessionId") or inherited or ""),
                model=str(turn.get("model") or ""),
                read_only=options["read_only"],
                request_key=call_key(context),
            )
        )
        if running := running_session(memory):
            memory = memory.acting(session=running.id, model=memory.caller.model or running.model)
            # The server stays where it was launched, when its agent enters a worktree.
            there = memory.acting(cwd=running.current) if os.path.isdir(running.current) else memory
            if there.identity and memory.identity and there.identity.repository:
                return memory if there.identity.top == memory.identity.top else there
        return memory

    async def run() -> None:
        server = build_server(tools, memory_for, options.get("tools", ""), serving)
        reader, writer = await asyncio.open_unix_connection(
            sock=connection, limit=2 * MAX_LINE_BYTES
        )
        streams = cast(Any, _lines(reader)), cast(Any, _Sink(writer))
        with contextlib.closing(writer):
            async with stdio_server(*streams) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


async def _lines(reader: asyncio.StreamReader) -> AsyncIterator[str]:
    with contextlib.suppress(ConnectionError):
        async for line in reader:
            yield line.decode(errors="replace")


class _Sink:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._writer.drain()
