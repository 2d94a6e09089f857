"""The tokens that this machine holds for Lorewell servers, one file each under the home."""

import os

from lorewell.client import locations
from lorewell.client.atomic import write_atomically


def token_file(url: str) -> str:
    return os.path.join(locations.home(), "servers", locations.key(url.rstrip("/")))


def remember(url: str, token: str) -> None:
    """Keep the token where only its owner can read it, and so out of the hosts' settings."""
    file = token_file(url)
    for folder in (locations.home(), os.path.dirname(file)):
        os.makedirs(folder, 0o700, exist_ok=True)
    write_atomically(file, f"{token.strip()}\n".encode())


def token_for(url: str) -> str:
    """The token kept for this server, else `LOREWELL_TOKEN`, else nothing."""
    try:
        with open(token_file(url)) as stream:
            return stream.read().strip()
    except FileNotFoundError:
        return os.environ.get("LOREWELL_TOKEN", "").strip()
