"""Requests to a server, with the token that this machine holds for it."""

import http.client
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from lorewell.client import locations, servers
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.identity import Identity, is_too_broad
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki.paths import slug

_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 30
# A proxy gives these while the server behind it is down.
_PASSING = (408, 429, 502, 503, 504)


class Away(LorewellError):
    """The server cannot be used for now. The same request may work later."""


class Unwelcome(Away):
    """The server does not know the token."""


@dataclass(frozen=True)
class Post:
    path: str
    body: dict[str, Any]
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Link:
    url: str

    @classmethod
    def from_environment(cls) -> "Link":
        return cls(os.environ["LOREWELL_SERVER"].strip().rstrip("/"))

    @property
    def folder(self) -> Path:
        """The folder in which this machine keeps its files for the server."""
        return Path(f"{servers.token_file(self.url)}.d")

    def local_memory(self, caller: Caller) -> Memory:
        """An empty wiki, through which this machine's switches and rules still apply."""
        os.makedirs(locations.home(), 0o700, exist_ok=True)
        (root := self.folder / "empty").mkdir(parents=True, exist_ok=True)
        return begin_request(Wiki(root, Path(locations.home())), replace(caller, reads_team=False))

    def send(self, post: Post) -> Any:
        """POST a request and return the answer.

        It follows no redirect, so the token goes to this address alone.
        """
        place = urlsplit(self.url)
        kind = (
            http.client.HTTPSConnection if place.scheme == "https" else http.client.HTTPConnection
        )
        headers = post.headers | {
            "Authorization": f"Bearer {servers.token_for(self.url)}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        body = json.dumps(post.body, ensure_ascii=False).encode(errors="replace")
        connection = kind(place.netloc, timeout=_CONNECT_SECONDS)
        try:
            connection.connect()
            connection.sock.settimeout(_ANSWER_SECONDS)
            connection.request("POST", place.path + post.path, body, headers)
            response = connection.getresponse()
            return self._answer(response.status, response.read())
        except (OSError, http.client.HTTPException) as error:
            raise Away(f"The server at {self.url} cannot be reached: {error}.") from None
        finally:
            connection.close()

    def _answer(self, status: int, body: bytes) -> Any:
        if status == 401:
            raise Unwelcome(
                f"The server at {self.url} refused this machine's token. "
                "Run `lorewell install --server` with a new one."
            )
        try:
            answer = json.loads(body)
        except ValueError:  # Not the server's own words: a proxy's, or a captive portal's.
            answer = None
        if status in _PASSING or not isinstance(answer, dict):
            raise Away(f"The server at {self.url} is not answering (HTTP {status}).")
        if status >= 300 or "error" in answer:
            raise LorewellError(f"The server refused: {answer.get('error', status)}")
        return answer


def naming(identity: Identity | None) -> dict[str, str]:
    """The headers from which the server finds a folder's project."""
    if identity is None:
        return {}
    name = identity.marker.text("project") if identity.marker else ""
    if not name and not identity.remote and not is_too_broad(identity.folder):
        name = slug(identity.name)
    told = {"Lorewell-Project": name, "Lorewell-Remote": identity.remote}
    return {header: quote(value, errors="replace") for header, value in told.items() if value}
