"""What every request must pass before any route sees it: host, origin, token, rate and size."""

import logging
import math
import time
from collections.abc import Callable

import anyio
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorewell.memory.admin import tokens
from lorewell.memory.admin.tokens import Token
from lorewell.memory.core.state_database import StateUnavailable
from lorewell.web.hosting import Hosted
from lorewell.web.settings import MAX_BODY_BYTES
from lorewell.web.sign_ins import COOKIE

log = logging.getLogger(__name__)
_SEE_DOCTOR = "Its owner can see why with `lorewell doctor`."
# They show nothing of the wiki.
PUBLIC_PATHS = frozenset(("/", "/web", "/web/sign-in", "/web/style.css", "/web/icon.svg"))
_MAX_FORM_BYTES = 8192
_BODY_SECONDS = 60
_MAX_CLIENTS = 10_000
_BURST_SECONDS = 10
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class RateLimit:
    """A bucket for each client, which holds ten seconds' worth of requests."""

    def __init__(self, per_minute: int) -> None:
        self.per_second = per_minute / 60
        self.size = max(1.0, self.per_second * _BURST_SECONDS)
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, client: str) -> float:
        """Count one request, or give the seconds until it would be allowed."""
        now = time.monotonic()
        left, then = self._buckets.pop(client, (self.size, now))
        left = min(self.size, left + (now - then) * self.per_second)
        if len(self._buckets) >= _MAX_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        self._buckets[client] = (left - 1 if left >= 1 else left, now)
        return max(0, 1 - left) / self.per_second


class RequestChecks:
    """Leaves the request's `token` and `body` in its state."""

    def __init__(
        self, app: ASGIApp, hosted: Hosted, refusal: Callable[[Request, Exception], Response]
    ) -> None:
        self.app = app
        self.hosted = hosted
        self.refusal = refusal
        self.rate = RateLimit(hosted.settings.requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # A proxy may pass the base path on or strip it.
        base = self.hosted.settings.base_path
        if f"{scope['path']}/".startswith(f"{base}/"):
            scope["path"] = scope["path"].removeprefix(base) or "/"
        request = Request(scope, receive)
        try:
            self._admit(request)
            limit = MAX_BODY_BYTES if request.state.token else _MAX_FORM_BYTES
            request.state.body = await _body(request, limit)
        except HTTPException as error:
            await self.refusal(request, error)(scope, receive, send_guarded)
        except ClientDisconnect:
            return
        else:
            unread: list[Message] = [{"type": "http.request", "body": request.state.body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send_guarded)

    def _admit(self, request: Request) -> None:
        settings = self.hosted.settings
        host = request.headers.get("host", "")
        if not settings.allows_host(host):
            raise HTTPException(403, "This server does not go by that name. Add --allow-host NAME.")
        origin = request.headers.get("origin")
        if origin is not None and not settings.allows_origin(origin, host):
            raise HTTPException(403, "Requests from another site's pages are refused.")
        try:
            request.state.token = token = self._token(request)
        except StateUnavailable as error:
            log.error("%s", error)
            raise HTTPException(503, f"This server cannot read its tokens. {_SEE_DOCTOR}") from None
        address = request.client.host if request.client else ""
        if wait := self.rate.wait(f"token {token.name}" if token else address):
            cause = f"Over {settings.requests_per_minute:,} requests a minute. Slow down."
            raise HTTPException(429, cause, {"Retry-After": str(math.ceil(wait))})
        if token is None and request.scope["path"] not in PUBLIC_PATHS:
            cause = "Send a valid token as `Authorization: Bearer`. See `lorewell token create`."
            if tokens.may_be_lost(self.hosted.wiki):
                cause = f"Damage has lost some of this server's tokens. {_SEE_DOCTOR} {cause}"
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})

    def _token(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return tokens.find(self.hosted.wiki, tokens.digest_of(secret))
        # A cookie opens only the site, whose one form that changes the wiki has a key of its own.
        cookie = request.cookies.get(COOKIE) if request.scope["path"].startswith("/web/") else None
        return self.hosted.sign_ins.token_of(cookie) if cookie else None


async def _body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"A request can have {limit:,} bytes at most. Send less.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    with anyio.move_on_after(_BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)
    raise HTTPException(408, "The request took too long to arrive. Send it again.")
