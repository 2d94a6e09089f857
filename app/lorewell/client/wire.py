"""Talks to the service, and starts it. A message is a length and a marshalled dict.

`socket` and `json` would each add a third to a hook's run time, so neither is imported.
"""

import _socket
import marshal
import os
import sys

from lorewell import __version__
from lorewell.client import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from subprocess import Popen
    from typing import Any

    Message = dict[str, Any]

MAX_MESSAGE_BYTES = 64_000_000
_MAX_ADDRESS_BYTES = 100


def at_address(path: str, action: "Callable[[str], None]") -> None:
    """Bind or connect, from inside the socket's folder when its path is too long to name."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        action(path)
        return
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(os.path.dirname(path))
        action(os.path.basename(path))
    finally:
        os.fchdir(here)
        os.close(here)


def send(connection: _socket.socket, message: "Message") -> None:
    data = marshal.dumps(message, 4)
    connection.sendall(len(data).to_bytes(4, "big") + data)


def receive(connection: _socket.socket) -> "Message":
    size = int.from_bytes(_read(connection, 4), "big")
    if size > MAX_MESSAGE_BYTES:
        raise ConnectionError("the message is too long")
    message: Message = marshal.loads(_read(connection, size))
    return message


def _read(connection: _socket.socket, size: int) -> bytes:
    pieces = []
    while size:
        pieces.append(connection.recv(min(size, 1 << 20)))
        if not pieces[-1]:
            raise ConnectionError("the other side hung up")
        size -= len(pieces[-1])
    return b"".join(pieces)


def environment() -> dict[str, str]:
    """Return the environment that is sent with each request.

    That way, nothing depends on who started the service.
    """
    found = dict(os.environ)
    if folder := found.get("LOREWELL_MODEL_DIR"):
        found["LOREWELL_MODEL_DIR"] = os.path.abspath(os.path.expanduser(folder))
    return found


def request(wiki: str, message: "Message", patience: float) -> _socket.socket | None:
    """Hand a request to the service. None unless it takes it up within `patience` seconds."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(patience)
    caller = {
        "version": __version__,
        "environment": environment(),
        "cwd": locations.working_folder(),
    }
    try:
        at_address(locations.run_file(locations.home(), wiki, "sock"), connection.connect)
        send(connection, caller | message)
        if receive(connection).get("accepted"):
            return connection
    except (OSError, ValueError, EOFError):
        pass
    connection.close()
    return None


def ask(wiki: str, message: "Message", patience: float, wait: float) -> "Message | None":
    """The service's answer, or None if there is none to be had in time."""
    if (connection := request(wiki, message, patience)) is None:
        return None
    try:
        connection.settimeout(wait)
        return receive(connection)
    except (OSError, ValueError, EOFError):
        return None
    finally:
        connection.close()


def python_command(module: str, *arguments: str) -> list[str]:
    # -P: a repository's own `lorewell` folder must not be imported in place of ours.
    return [sys.executable, "-P", "-m", module, *arguments]


def spawn(
    command: list[str], extra: dict[str, str], stdin: int | None = None, stdout: int | None = None
) -> "Popen[bytes]":
    """Start a process that outlives this one and holds none of the host's pipes."""
    # `os.posix_spawn` would spare the import, but portable builds of Python lack its `setsid`.
    from subprocess import DEVNULL, Popen

    return Popen(
        command,
        env=environment() | extra,
        stdin=DEVNULL if stdin is None else stdin,
        stdout=DEVNULL if stdout is None else stdout,
        stderr=DEVNULL,
        start_new_session=True,
    )


def start_service(wiki: str) -> "Popen[bytes] | None":
    """Start the service, unless it is turned off. A second one exits by itself."""
    if locations.service_is_off() or not os.path.isdir(wiki):
        return None
    try:
        return spawn(
            python_command("lorewell.service"),
            # Each index update starts threads, and glibc would keep a heap for every one.
            {"LOREWELL_WIKI": wiki, "LOREWELL_HOME": locations.home(), "MALLOC_ARENA_MAX": "2"},
        )
    except OSError:
        return None
