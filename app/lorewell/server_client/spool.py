"""Queues redacted requests on the disk until the server is back."""

import contextlib
import json
import logging
import os
import time
from pathlib import Path

from lorewell.client.atomic import write_atomically
from lorewell.server_client.link import Away, Link, Post
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.locks import Busy, locked

log = logging.getLogger(__name__)
MAX_WAITING = 5000
_LOCK_SECONDS = 30


class Spool:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.folder = link.folder / "spool"

    def waiting(self) -> list[Path]:
        """List the files of the queued requests, oldest first."""
        return sorted(self.folder.glob("*.json"))

    def add(self, post: Post, made_at: int = 0) -> None:
        """Queue a request. `made_at`, in nanoseconds, gives its place in the order."""
        if len(self.waiting()) >= MAX_WAITING and not self._drop_an_event():
            raise Away(
                f"{self.link.url} is away, and {MAX_WAITING:,} requests wait for it already."
            )
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        file = self.folder / f"{made_at or time.time_ns():020}-{os.getpid()}.json"
        write_atomically(file, json.dumps(vars(post)).encode(), durable=False)

    def drain(self) -> None:
        """Send all, in order. Each has a key, so one that is sent twice counts once."""
        if not self.waiting():
            return
        try:
            with locked(self.folder, _LOCK_SECONDS):
                for file in self.waiting():
                    self._send(file)
        except Busy:
            raise Away(f"Earlier requests are still on their way to {self.link.url}.") from None

    def _drop_an_event(self) -> bool:
        """Drop the oldest queued hook event to make room. A page or a handoff is never dropped."""
        for file in self.waiting():
            with contextlib.suppress(OSError, ValueError, LookupError):
                if json.loads(file.read_bytes())["path"].startswith("/api/hooks/"):
                    file.unlink()
                    return True
        return False

    def _send(self, file: Path) -> None:
        try:
            result = self.link.send(Post(**json.loads(file.read_bytes()))).get("result", {})
            if result.get("isError"):
                raise LorewellError(result["content"][0]["text"])
        except Away:
            raise
        except (LorewellError, ValueError) as error:
            kept = file.replace(file.with_suffix(".refused"))
            log.warning("A request that waited was refused, and is kept in %s: %s", kept, error)
        else:
            file.unlink()
