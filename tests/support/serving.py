"""A real server on a loopback port, in this process."""

import asyncio
import itertools
import threading

import httpx2
from mcp.client.streamable_http import streamable_http_client

from lorewell.memory.admin import tokens
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.web.app import http_server, listen
from lorewell.web.hosting import Hosted
from lorewell.web.settings import Settings
from mcp import Client
from support import eventually

_NUMBERS = itertools.count()


class Served:
    def __init__(self, wiki, port=0, **settings):
        self.owner = begin_request(wiki, Caller(keyword_only=True))
        self.hosted = Hosted(wiki, self.owner.caller, Settings(**settings))
        listener = listen("127.0.0.1", port)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}{self.hosted.settings.base_path}"
        self.server = http_server(self.hosted)
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.clients = []

    def __enter__(self):
        self.thread.start()
        eventually(lambda: self.server.started)
        return self

    def __exit__(self, *_):
        for client in self.clients:
            client.close()
        self.server.should_exit = True
        self.thread.join(30)

    def token(self, name="", access="write", projects=()):
        return tokens.create(self.owner, name or f"token{next(_NUMBERS)}", access, projects)[1]

    def client(self, secret=None):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        self.clients.append(httpx2.Client(base_url=self.url, headers=headers, **_LOCAL))
        return self.clients[-1]

    def mcp(self, secret, talk, query="", **options):
        """Run `talk(client)` with the official MCP client."""

        async def run():
            headers = {"Authorization": f"Bearer {secret}"}
            async with httpx2.AsyncClient(headers=headers, **_LOCAL) as http:
                transport = streamable_http_client(f"{self.url}/mcp{query}", http_client=http)
                async with Client(transport, **options) as client:
                    return await talk(client)

        return asyncio.run(run())


_LOCAL = {"trust_env": False, "verify": False, "timeout": 60}


def call_tool(client, name, tool_set="", /, **arguments):
    """Whether it worked, and its text."""
    params = {"name": name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    accept = {"Accept": "application/json, text/event-stream"}
    result = client.post(
        f"/mcp?tools={tool_set}" if tool_set else "/mcp", json=message, headers=accept
    ).json()["result"]
    return not result.get("isError"), result["content"][0]["text"]
