"""Puts the MCP endpoint, the API and the web wiki behind one guard, and runs them."""

import contextlib
import logging
import socket
from collections.abc import AsyncIterator

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from lorewell.memory.core.transaction import AlreadyDone
from lorewell.memory.pages.updates import RevisionNeeded, Stale
from lorewell.web.api.routes import api_routes
from lorewell.web.hosting import Hosted
from lorewell.web.mcp_endpoint import McpEndpoint
from lorewell.web.middleware import RequestChecks
from lorewell.web.site.views import Site
from lorewell_indexer.errors import Conflict, Invalid, LorewellError, NotFound, Refused
from lorewell_indexer.locks import Busy

log = logging.getLogger(__name__)
_STATUSES = (
    (Stale, 412),
    (Conflict, 409),
    (AlreadyDone, 409),
    (NotFound, 404),
    (Refused, 403),
    (Invalid, 400),
    (Busy, 503),
)


def build_app(hosted: Hosted) -> Starlette:
    mcp = McpEndpoint(hosted)
    site = Site(hosted)

    def refusal(request: Request, error: Exception) -> Response:
        status, message, headers = _explained(error)
        if request.scope["path"].startswith("/web/"):
            return site.refusal(request, status, message, headers)
        return JSONResponse({"error": message}, status, headers)

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        hosted.runtime.stop()

    app = Starlette(
        routes=[Route("/mcp", mcp), Route("/mcp/", mcp), *api_routes(hosted), *site.routes()],
        middleware=[Middleware(RequestChecks, hosted, refusal)],
        exception_handlers=dict.fromkeys((HTTPException, LorewellError, Exception), refusal),
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    return app


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise Conflict(f"Cannot listen on {host}:{port}: {cause}. Try another.") from None
    # Connections inherit it. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_server(hosted: Hosted) -> uvicorn.Server:
    """It keeps no access log, as that would hold queries and sign-in links."""
    config = uvicorn.Config(
        build_app(hosted),
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)


def serve(hosted: Hosted, listener: socket.socket) -> None:
    """Until interrupted, with the watcher and the background jobs that the service has."""
    hosted.runtime.start()
    hosted.runtime.note_caller(hosted.owner)
    with contextlib.suppress(KeyboardInterrupt):
        http_server(hosted).run([listener])


def _explained(error: Exception) -> tuple[int, str, dict[str, str]]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, dict(error.headers or {})
    if isinstance(error, RevisionNeeded):
        return 428, "Send the revision that you read, as If-Match.", {}
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            headers = {"ETag": f'"{error.current}"'} if isinstance(error, Stale) else {}
            return status, str(error), headers
    log.error("A request failed: %s", error)
    return 500, "The server failed. Its log has the cause.", {}
