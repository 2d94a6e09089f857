"""The resident process: it holds the watcher, the index, the model and the MCP SDK."""

import contextlib
import gc
import logging
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from lorewell import __version__
from lorewell.client import wire
from lorewell.hooks.handling import Request, handle
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.heaps import release_memory
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.config import Config
from lorewell.service.door import Door
from lorewell.service.searching import answer_search
from lorewell.service.tending import Tending
from lorewell_indexer.errors import LorewellError

log = logging.getLogger(__name__)
_TICK_SECONDS = 1.0
_REQUEST_SECONDS = 10.0
# How long a rescan may take and still be run before answering.
_HOOK_RESCAN, _CALL_RESCAN = 0.002, 0.008
_SETTLE_SECONDS = 0.5
_TRIM_AFTER_CPU_SECONDS = 0.3


class Service:
    def __init__(self, wiki: Wiki, door: Door, stays: bool = False) -> None:
        """Serve one wiki. With `stays`, it does not exit for being idle."""
        self.wiki = wiki
        self.door = door
        self.stays = stays
        self.tending = Tending(wiki)
        self._afterwards = ThreadPoolExecutor(1, "afterwards")
        self._latest_work: Future[None] = self._afterwards.submit(lambda: None)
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
        self.tending.start()
        preload = threading.Timer(0.5, _preload)
        preload.daemon = True
        preload.start()
        trim_at = 0.0
        while not self._stopping:
            ready = select.select([self.door.listener, wakeup], [], [], _TICK_SECONDS)[0]
            if self.door.listener in ready:
                connection = self.door.listener.accept()[0]
                self._clients.add(connection)
                threading.Thread(target=self._serve_client, args=(connection,), daemon=True).start()
            elif self._is_unneeded():
                break
            elif time.process_time() > trim_at:
                release_memory()
                trim_at = time.process_time() + _TRIM_AFTER_CPU_SECONDS
        self._shut_down()

    def _stop(self) -> None:
        self._stopping = True

    def _is_unneeded(self) -> bool:
        if not self.wiki.root.is_dir() or not self.door.is_reachable():
            return True
        if self.stays or self._clients or self.tending.busy or not self._latest_work.done():
            return False
        try:
            config = self.wiki.config
        except LorewellError:
            config = Config()
        return time.monotonic() - self._last_request_at > config.service.idle_seconds

    def _shut_down(self) -> None:
        wait([self._latest_work], timeout=3)
        if self.wiki.root.is_dir() and self.door.is_reachable():
            # A change in progress would be recovered, but need not be.
            with contextlib.suppress(LorewellError, OSError), self.wiki.store.lock(wait=1):
                pass
        self.door.close()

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
        elif message["kind"] == "search":
            with self._serving(caller):
                wire.send(connection, self._search(caller, message["options"]))
        elif message["kind"] == "mcp":
            from lorewell.mcp.connection import serve_connection

            self.tending.note_caller(caller)
            serve_connection(
                connection,
                caller,
                message["options"],
                self._memory_of,
                self.tending.serving,
            )
        else:  # A caller that has changed the wiki, and wants only that we follow.
            self.tending.note_caller(caller)

    def _hook(self, connection: socket.socket, caller: Caller, message: dict[str, Any]) -> None:
        request = Request(message["host"], message["event"], message["key"], message["payload"])
        with self._serving(caller):
            if message["starts"]:  # The last session's handoff may still be on its way.
                wait([self._latest_work], _SETTLE_SECONDS)
            self.wiki.refresh_if_quick(_HOOK_RESCAN)
            answer = handle(Memory(self.wiki, caller), request)
            try:
                wire.send(connection, {"output": answer.output})
            except OSError:  # The hook gave up waiting.
                if answer.unheard:
                    answer.unheard()
            finally:
                if answer.afterwards:
                    self._latest_work = self._afterwards.submit(_logged, answer.afterwards)

    def _search(self, caller: Caller, options: dict[str, Any]) -> dict[str, Any]:
        try:
            return answer_search(self._memory_of(caller), options)
        except LorewellError as error:
            return {"error": str(error)}

    def _memory_of(self, caller: Caller) -> Memory:
        wait([self._latest_work], _SETTLE_SECONDS)
        self.wiki.refresh_if_quick(_CALL_RESCAN)
        return Memory(self.wiki, caller)

    @contextlib.contextmanager
    def _serving(self, caller: Caller) -> Iterator[None]:
        try:
            with self.tending.serving():
                yield
        finally:
            self.tending.note_caller(caller)

    def _status(self) -> dict[str, Any]:
        return {
            "version": __version__,
            "watcher": self.tending.follower.watcher.state,
            "embedding": self.tending.follower.embedder.busy,
            "comparing": self.tending.comparer.busy,
            "clients": len(self._clients) - 1,
        }


def _preload() -> None:
    import lorewell.mcp.connection  # noqa: F401

    # Otherwise each full collection walks the SDK's objects, in the middle of a request.
    gc.freeze()
    gc.set_threshold(20_000)


def _logged(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        log.exception("The work after a hook failed")


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split(".") if part.isdigit())
