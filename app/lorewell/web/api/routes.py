"""Every endpoint, as a route."""

from dataclasses import dataclass
from typing import Any

import anyio
import anyio.to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lorewell import __version__
from lorewell.memory.admin.tokens import Access
from lorewell.web.api import agents, changes, openapi, pages
from lorewell.web.api.endpoint import Call, Endpoint
from lorewell.web.hosting import Hosted

_READERS = 4


@dataclass(frozen=True)
class Bearer:
    name: str
    access: Access
    projects: list[str] | None
    version: str  # the server's


def whoami(call: Call) -> Bearer:
    """Say what the token is and allows."""
    return Bearer(call.token.name, call.token.access, call.token.projects, __version__)


def describe(call: Call) -> dict[str, Any]:
    """This document."""
    return openapi.document(ENDPOINTS, call.hosted.settings.base_path)


ENDPOINTS = (
    Endpoint("GET", "/whoami", whoami),
    Endpoint("GET", "/openapi.json", describe),
    *pages.ENDPOINTS,
    *changes.ENDPOINTS,
    *agents.ENDPOINTS,
)


def api_routes(hosted: Hosted) -> list[Route]:
    reading = anyio.CapacityLimiter(_READERS)
    hooks = anyio.CapacityLimiter(_READERS)

    def route(endpoint: Endpoint) -> Route:
        queue = reading if endpoint.method == "GET" else hosted.writing
        queue = hooks if endpoint.function is agents.hook_event else queue

        async def respond(request: Request) -> Response:
            body = await request.body()
            return await anyio.to_thread.run_sync(
                endpoint.answer, hosted, request, body, limiter=queue
            )

        return Route(f"/api{endpoint.path}", respond, methods=[endpoint.method])

    return [route(endpoint) for endpoint in ENDPOINTS]
