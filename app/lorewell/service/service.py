"""The resident process: it holds the watcher, the index, the model and the MCP SDK."""

import contextlib
import logging
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lorewell import __version__, tuning
from lorewell.background.threads import Runtime
from lorewell.client import wire
from lorewell.hooks.handling import Request, handle
from lorewell.hosts.shells import as_its_caller
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.config import Config
from lorewell.service.commands import COMMANDS
from lorewell.service.listener import Listener
from lorewell_indexer.errors import LorewellError

log = logging.getLogger(__name__)
_TICK_SECONDS = 1.0
_REQUEST_SECONDS = 10.0
# How long a rescan may take and still be run before answering.
_HOOK_RESCAN = 0.002
_CALL_RESCAN = 0.008
_TRIM_AFTER_CPU_SECONDS = 0.3


class Service:
    def __init__(self, wiki: Wiki, listener: Listener, stays: bool = False) -> None:
        """Serve one wiki. With `stays`, it does not exit for being idle."""
        self.wiki = wiki
        self.listener = listener
        self.stays = stays
        self.runtime = Runtime(wiki)
        self._clients: set[socket.socket] = set()
        self._last_request_at = time.monotonic()
        self._stopping = False

    def run(self) -> None:
        """Serve until idle, signalled, or no longer needed. Call it from the main thread."""
        wakeup, alarm = socket.socketpair()
        alarm.setblocking(False)
        signal.set_wakeup_fd(alarm.fileno())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._stop())
        self.runtime.start()
        preload = threading.Timer(0.5, _preload)
        preload.daemon = True
        preload.start()
        trim_at = 0.0
        while not self._stopping:
            ready = select.select([self.listener.socket, wakeup], [], [], _TICK_SECONDS)[0]
            if self.listener.socket in ready:
                connection = self.listener.socket.accept()[0]
                self._clients.add(connection)
                threading.Thread(target=self._serve_client, args=(connection,), daemon=True).start()
            elif self._is_unneeded():
                break
            elif time.process_time() > trim_at:
                tuning.release_memory()
                trim_at = time.process_time() + _TRIM_AFTER_CPU_SECONDS
        self._shut_down()

    def _stop(self) -> None:
        self._stopping = True

    def _is_unneeded(self) -> bool:
        if not self.wiki.root.is_dir() or not self.listener.is_reachable():
            return True
        if self.stays or self._clients or self.runtime.has_work:
            return False
        try:
            config = self.wiki.config
        except LorewellError:
            config = Config()
        return time.monotonic() - self._last_request_at > config.service.idle_seconds

    def _shut_down(self) -> None:
        self.runtime.finish_hooks(3)
        if self.wiki.root.is_dir() and self.listener.is_reachable():
            # A change in progress would be recovered, but need not be.
            self.wiki.wait_for_writer(1)
        self.listener.close()

    def _serve_client(self, connection: socket.socket) -> None:
        """Serve one client. Whatever it does, it ends only its own connection."""
        try:
            with connection:
                connection.settimeout(_REQUEST_SECONDS)
                self._serve(connection, wire.receive(connection))
        except (OSError, EOFError):
            pass
        except Exception:
            log.exception("A request failed")
        finally:
            self._last_request_at = time.monotonic()
            self._clients.discard(connection)

    def _serve(self, connection: socket.socket, message: dict[str, Any]) -> None:
        if _version(message["version"]) > _version(__version__):
            self._stop()
            wire.send(connection, {"accepted": False})
            return
        caller = Caller.from_environment(message["environment"], message["cwd"])
        wire.send(connection, {"accepted": True})
        if message["kind"] == "status":
            wire.send(connection, self._status())
            return
        if message["kind"] == "hook":
            self._hook(connection, caller, message)
        elif message["kind"] in COMMANDS:
            with self._serving(caller):
                wire.send(connection, self._command(caller, message))
        elif message["kind"] == "mcp":
            from lorewell.mcp.connection import serve_connection

            self.runtime.note_caller(caller)
            serve_connection(
                connection,
                caller,
                message["options"],
                self._memory_of,
                self.runtime.serving,
            )
        else:  # A caller that has changed the wiki, and wants only that we follow.
            self.runtime.note_caller(caller)

    def _hook(self, connection: socket.socket, caller: Caller, message: dict[str, Any]) -> None:
        request = Request(message["host"], message["event"], message["key"], message["payload"])
        with self._serving(caller):
            if message["starts"]:
                self.runtime.finish_hooks()
            self.wiki.refresh_if_quick(_HOOK_RESCAN)
            answer = handle(begin_request(self.wiki, caller), request)
            try:
                wire.send(connection, {"output": answer.output})
            except OSError:  # The hook gave up waiting.
                if answer.unheard:
                    answer.unheard()
            finally:
                if answer.afterwards:
                    self.runtime.after_hook(answer.afterwards)

    def _command(self, caller: Caller, message: dict[str, Any]) -> dict[str, str]:
        try:
            memory = self._memory_of(replace(caller, request_key=message["key"]))
            memory = as_its_caller(memory, message["has_terminal"])
            return COMMANDS[message["kind"]](memory, message["options"])
        except LorewellError as error:
            return {"error": str(error)}

    def _memory_of(self, caller: Caller) -> Memory:
        self.runtime.finish_hooks()
        self.wiki.refresh_if_quick(_CALL_RESCAN)
        return begin_request(self.wiki, caller)

    @contextlib.contextmanager
    def _serving(self, caller: Caller) -> Iterator[None]:
        try:
            with self.runtime.serving():
                yield
        finally:
            self.runtime.note_caller(caller)

    def _status(self) -> dict[str, Any]:
        return {
            "version": __version__,
            "watcher": self.runtime.watcher.state,
            "embedding": self.runtime.embedder.busy,
            "comparing": self.runtime.comparer.busy,
            "clients": len(self._clients) - 1,
        }


def _preload() -> None:
    import lorewell.mcp.connection  # noqa: F401

    tuning.for_the_service()


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(".") if part.isdigit())
