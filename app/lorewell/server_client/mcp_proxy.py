"""Serves one MCP connection by passing its calls to a server. Its input is a socket.

The handshake and the list of tools are answered here, so an agent starts while the server is away.
"""

import json
import socket
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from lorewell.client import locations
from lorewell.mcp.folders import Folders
from lorewell.mcp.server import build_server, call_key
from lorewell.mcp.tool import Tool
from lorewell.mcp.tools import tools_named
from lorewell.memory.admin.wikis import local_caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.settings.logs import log_to_file
from lorewell.server_client.link import Away, Link, Post, Unwelcome, naming
from lorewell.server_client.screening import redacted
from lorewell.server_client.spool import Spool
from lorewell_indexer.errors import LorewellError

_QUEUED = "The server is away. This is queued here, and will be saved once it is back."


@dataclass(frozen=True)
class _Forwarded(Tool):
    path: str = "/mcp"

    def fit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Check the arguments now, so a queued call is not refused later. Return them unchanged."""
        super().fit(arguments)
        return dict(arguments)

    def run(self, memory: Memory, arguments: Mapping[str, Any]) -> str:
        link = Link.from_environment()
        params = {"name": self.name, "arguments": redacted(memory, dict(arguments))}
        post = Post(
            self.path,
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            naming(memory.identity) | {"Idempotency-Key": memory.caller.request_key},
        )
        try:
            Spool(link).drain()
            result = link.send(post)["result"]
        except Away as error:
            if isinstance(error, Unwelcome) or not self._can_wait(super().fit(arguments)):
                raise
            Spool(link).add(post)
            return _QUEUED
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise LorewellError(text)
        return text

    def _can_wait(self, arguments: Mapping[str, Any]) -> bool:
        """Whether it only adds something, so that the agent needs no answer."""
        if self.name == "memory_write":
            return bool(arguments.get("append" if arguments.get("ref") else "title"))
        return arguments.get("action") in ("begin", "send")


async def _serve(connection: socket.socket, options: dict[str, Any]) -> None:
    caller = local_caller()
    link = Link.from_environment()
    folders = Folders(caller)
    path = f"/mcp?tools={options['tools']}"
    tools = [
        _Forwarded(tool.function, tool.read_only, tool.destructive, path=path)
        for tool in tools_named(options["tools"], options["read_only"])
    ]

    def memory_for(context: Any) -> Memory:
        here = replace(caller, cwd=folders.current(context), request_key=call_key(context))
        return link.local_memory(here)

    server = build_server(tools, memory_for, options["tools"])
    reading: Any = anyio.wrap_file(connection.makefile("r", encoding="utf-8", errors="replace"))
    writing: Any = anyio.wrap_file(connection.makefile("w", encoding="utf-8"))
    async with stdio_server(reading, writing) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    log_to_file(Path(locations.home()))
    anyio.run(_serve, socket.socket(fileno=0), json.loads(sys.argv[1]))
