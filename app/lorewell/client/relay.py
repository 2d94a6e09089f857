"""`lorewell-mcp`: passes MCP between a host on stdio and the service, across its restarts."""

import _socket
import json
import os
import select
import sys
import time
from collections.abc import Iterator

from lorewell.client import locations, wire

USAGE = """\
Usage: lorewell-mcp [--read-only] [--tools SET]

Serves Lorewell's memory to an agent over MCP on standard input and output.

  --read-only   offer only the tools that change nothing
  --tools SET   offer another tool's names: ai-memory or ai-memory-mcp
"""
MAX_LINE_BYTES = 32_000_000
MAX_BATCH = 100
BAD_BATCH = f"A batch holds from 1 to {MAX_BATCH} messages."
_START_SECONDS = 5.0
_DRAIN_SECONDS = 30.0
_MAX_RECONNECTS = 4
_HANDSHAKE = ("initialize", "notifications/initialized")
# In `_meta`. A request's id may be used again once it is answered, and this key is not.
CALL_KEY = "lorewell/call"
_REPLAY_ID = "lorewell-replay"


def main() -> None:
    arguments = [part for argument in sys.argv[1:] for part in argument.split("=", 1)]
    options = {"read_only": "--read-only" in arguments, "tools": ""}
    rest = [argument for argument in arguments if argument != "--read-only"]
    if len(rest) == 2 and rest[0] == "--tools" and rest[1] in ("ai-memory", "ai-memory-mcp"):
        options["tools"] = rest[1]
    elif rest:
        asked = rest[0] in ("-h", "--help")
        print(USAGE, end="", file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    try:
        Relay(options).run()
    except (BrokenPipeError, KeyboardInterrupt):
        return


class Lines:
    """Splits a stream into lines, dropping any that is over the limit."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> Iterator[bytes | None]:
        """Yield the lines that this data completes, with None for a dropped one."""
        for number, piece in enumerate(data.split(b"\n")):
            if number:
                yield b"".join(self._pieces) if self._size <= MAX_LINE_BYTES else None
                self._pieces = []
                self._size = 0
            self._size += len(piece)
            if self._size <= MAX_LINE_BYTES:
                self._pieces.append(piece)


class Relay:
    def __init__(self, options: dict[str, object]) -> None:
        self.options = options
        self.handshake: list[dict[str, object]] = []
        self.unanswered: dict[str, bytes] = {}
        # For each open batch, the requests that it waits for and the answers so far.
        self.batches: list[tuple[set[str], list[bytes]]] = []
        self.server: _socket.socket | None = None
        self.wiki = ""
        self.from_server = Lines()
        self.outgoing = bytearray()
        self.reconnects = 0

    def run(self) -> None:
        from_host = Lines()
        closed_at = None
        self._connect()
        while closed_at is None or (self.unanswered and time.monotonic() < closed_at):
            server = [self.server.fileno()] if self.server else []
            sources = server if closed_at else [0, *server]
            sinks = server if self.outgoing else []
            readable, writable, _ = select.select(sources, sinks, [], 1 if closed_at else None)
            if writable or (server and server[0] in readable):
                self._exchange(bool(writable), server[0] in readable)
            if 0 in readable:
                data = os.read(0, 1 << 16)
                for line in from_host.feed(data or b"\n"):
                    self._forward(line)
                closed_at = None if data else time.monotonic() + _DRAIN_SECONDS

    def _forward(self, line: bytes | None) -> None:
        if line is not None and not line.strip():
            return
        message = _parsed(line or b"")
        if isinstance(message, list):
            self._forward_batch(message)
        elif line and isinstance(message, dict) and message:
            self._forward_one(message, line)
        else:
            limit = MAX_LINE_BYTES // 1_000_000
            _print(
                _error("null", -32700, f"A message must be a JSON object of at most {limit} MB.")
            )

    def _forward_batch(self, items: list[object]) -> None:
        """Forward a batch's messages one by one.

        Protocol 2025-03-26 has batches, and the SDK takes only single messages.
        """
        if not 0 < len(items) <= MAX_BATCH:
            _print(_error("null", -32600, BAD_BATCH))
            return
        messages = [i for i in items if isinstance(i, dict) and _is_message(i)]
        refusal = _error("null", -32600, "This is not a JSON-RPC message.")
        awaited = {json.dumps(m["id"]) for m in messages if "method" in m and "id" in m}
        self.batches.append((awaited, [refusal] * (len(items) - len(messages))))
        for message in messages:
            self._forward_one(message, json.dumps(message).encode())
        self._flush_batches()

    def _forward_one(self, message: dict[str, object], line: bytes) -> None:
        if self.server is None or (not self.unanswered and self.wiki != self._wanted_wiki()):
            self._connect()
        if message.get("method") in _HANDSHAKE:
            self.handshake.append(message)
        if message.get("method") == "tools/call":
            line = _with_key(message) or line
        if "method" in message and "id" in message:
            self.unanswered[json.dumps(message["id"])] = line
        cancelled = (
            message.get("params") if message.get("method") == "notifications/cancelled" else 0
        )
        if isinstance(cancelled, dict):
            self._settle(json.dumps(cancelled.get("requestId")), None)
        self.outgoing += line + b"\n"

    def _exchange(self, writable: bool, readable: bool) -> None:
        assert self.server
        try:
            if writable:
                del self.outgoing[: self.server.send(self.outgoing)]
            data = self.server.recv(1 << 16) if readable else None
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data == b"":
            self._lost()
            return
        for line in filter(None, self.from_server.feed(data or b"")):
            message = _parsed(line)
            if not isinstance(message, dict) or "method" in message:
                _print(line)
            elif message.get("id") != _REPLAY_ID:
                self.reconnects = 0
                self._settle(json.dumps(message.get("id")), line)

    def _settle(self, request_id: str, answer: bytes | None) -> None:
        """Pass a request's answer to the host or its batch. None means that it was cancelled."""
        self.unanswered.pop(request_id, None)
        for awaited, answers in self.batches:
            if request_id in awaited:
                awaited.remove(request_id)
                answers += [answer] if answer else []
                self._flush_batches()
                return
        if answer:
            _print(answer)

    def _flush_batches(self) -> None:
        for awaited, answers in self.batches:
            if answers and not awaited:
                _print(b"[%s]" % b",".join(answers))
        self.batches = [batch for batch in self.batches if batch[0]]

    def _lost(self) -> None:
        self.server = None
        self.reconnects += 1
        if self.reconnects > _MAX_RECONNECTS:
            cause = "Lorewell stopped. Run `lorewell doctor` to see why."
            for request_id in list(self.unanswered):
                self._settle(request_id, _error(request_id, -32603, cause))
            self.reconnects = 0
        if self.unanswered:
            self._connect()

    def _connect(self) -> None:
        """Connect to a server, and replay the handshake and the unanswered requests."""
        self.wiki = self._wanted_wiki()
        self.server = self._service() or self._own_server()
        self.server.setblocking(False)
        self.from_server = Lines()
        done = (m for m in self.handshake if json.dumps(m.get("id")) not in self.unanswered)
        replay = (json.dumps(m | {"id": _REPLAY_ID} if "id" in m else m).encode() for m in done)
        lines = [*replay, *self.unanswered.values()]
        self.outgoing = bytearray(b"".join(line + b"\n" for line in lines))

    def _wanted_wiki(self) -> str:
        """Return the wiki to connect to.

        A switch of profile leaves a running session where it is, unless it is to move too.
        """
        stays = self.wiki and os.path.isdir(locations.staying_folder(locations.home()))
        return self.wiki if stays else locations.wiki()

    def _service(self) -> _socket.socket | None:
        failing = self.reconnects > _MAX_RECONNECTS // 2
        if failing or locations.service_is_off() or os.environ.get("LOREWELL_SERVER"):
            return None
        message = {"kind": "mcp", "options": self.options}
        deadline = time.monotonic() + _START_SECONDS
        started = None
        while (connection := wire.request(self.wiki, message, 2.0)) is None:
            started = started or wire.start_service(self.wiki)
            if started is None or time.monotonic() > deadline:
                return None
            if status := started.poll():
                return None
            started = started if status is None else None
            time.sleep(0.01)
        return connection

    def _own_server(self) -> _socket.socket:
        """Start a server for this connection alone, which ends when the connection does."""
        ours, theirs = _socket.socketpair()
        module = (
            "lorewell.server_client.mcp_proxy"
            if os.environ.get("LOREWELL_SERVER")
            else "lorewell.mcp"
        )
        command = wire.python_command(module, json.dumps(self.options))
        is_active = self.wiki == locations.wiki()
        wire.spawn(command, {} if is_active else {"LOREWELL_WIKI": self.wiki}, theirs.fileno())
        theirs.close()
        return ours


def _with_key(call: dict[str, object]) -> bytes:
    """Add a unique key to a call's `_meta`.

    Empty for a malformed call, which the server refuses as it is.
    """
    params = call.get("params")
    if not (isinstance(params, dict) and isinstance(meta := params.get("_meta") or {}, dict)):
        return b""
    keyed = params | {"_meta": meta | {CALL_KEY: os.urandom(8).hex()}}
    return json.dumps(call | {"params": keyed}, ensure_ascii=False).encode(errors="replace")


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_message(item: dict[str, object]) -> bool:
    """Whether an item is a well-formed JSON-RPC message.

    The SDK would not answer a malformed request, and its whole batch would wait for ever.
    """
    is_sound = isinstance(item.get("method", ""), str) and type(item.get("id", 0)) in (str, int)
    return item.get("jsonrpc") == "2.0" and is_sound and isinstance(item.get("params", {}), dict)


def _error(request_id: str, code: int, text: str) -> bytes:
    error = {"code": code, "message": text}
    return json.dumps({"jsonrpc": "2.0", "id": json.loads(request_id), "error": error}).encode()


def _print(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()
