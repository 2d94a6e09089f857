"""How a server is reached, and its limits."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from lorewell_indexer.errors import Invalid

DEFAULT_PORT = 7337
MAX_BODY_BYTES = 8_000_000
REQUESTS_PER_MINUTE = 6000
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    base_path: str = ""  # empty, or with a slash first and none last
    names: tuple[str, ...] = ()  # the public host names, in lower case
    requests_per_minute: int = REQUESTS_PER_MINUTE

    @property
    def is_loopback(self) -> bool:
        return self.host in _LOOPBACK

    def allows_host(self, header: str) -> bool:
        """Another site's name that points here is how a page in a browser would reach us."""
        name = host_name(header)
        by_address = not self.is_loopback and _is_address(name)
        return by_address or name in (*_LOOPBACK, self.host.lower(), *self.names)

    def allows_origin(self, origin: str, host_header: str) -> bool:
        scheme, _, place = origin.lower().partition("://")
        is_ours = place == host_header.lower() or host_name(place) in self.names
        return scheme in ("http", "https") and is_ours


def host_name(place: str) -> str:
    """Of `host:port` or a URL."""
    try:
        return urlsplit(place if "://" in place else f"//{place}").hostname or ""
    except ValueError:
        return ""


def clean_base_path(path: str) -> str:
    parts = [part for part in path.strip().split("/") if part]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
        raise Invalid(f"{path!r} cannot be a base path. Give one such as /memory.")
    if parts[:1] in (["api"], ["web"], ["mcp"]):
        raise Invalid(f"/{parts[0]} is one of the server's own paths. Give one such as /memory.")
    return "".join(f"/{part}" for part in parts)


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
