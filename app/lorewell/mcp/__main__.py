"""Serves one connection without the service. `lorewell-mcp` gives it a socket as its input."""

import json
import socket
import sys
from functools import cache
from pathlib import Path

from lorewell.client import locations
from lorewell.mcp.connection import serve_connection
from lorewell.memory.admin.wikis import local_caller, open_wiki
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.settings.logs import log_to_file

_wiki = cache(open_wiki)


def _memory_of(caller: Caller) -> Memory:
    """Nothing watches the folder here, so each call looks at it afresh."""
    _wiki().refresh()
    return begin_request(_wiki(), caller)


if __name__ == "__main__":
    log_to_file(Path(locations.home()))
    serve_connection(socket.socket(fileno=0), local_caller(), json.loads(sys.argv[1]), _memory_of)
