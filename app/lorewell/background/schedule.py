"""Runs the timed jobs. One that is overdue runs at the next start."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lorewell import __version__
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.index.background import Activity

log = logging.getLogger(__name__)
_FIRST_SECONDS = 3.0
_CHECK_SECONDS = 20.0
_SETTLE_SECONDS = 5.0
_KEPT_CALLERS = 8


@dataclass(frozen=True)
class Job:
    """Work that is repeated.

    `run` gets a Memory that acts as upkeep, and the latest callers, newest first: a job that
    needs credentials takes them from a caller's environment, or waits for one that has them.
    """

    name: str
    run: Callable[[Memory, Sequence[Caller]], object]
    every: float  # seconds
    after_changes: bool = False  # also once changes to the wiki have settled


class Schedule:
    """Runs jobs when due, each inside `activity` so that less urgent work can wait for it."""

    def __init__(self, wiki: Wiki, activity: Activity | None = None) -> None:
        self.wiki = wiki
        self.busy = False
        self._callers: list[Caller] = []
        self._changed_at: float | None = None
        self._wake = threading.Event()
        self._stopped = threading.Event()
        self._activity = activity or Activity()

    def start(self, load_jobs: Callable[[], Sequence[Job]]) -> None:
        threading.Thread(target=self._run, args=(load_jobs,), name="jobs", daemon=True).start()

    def stop(self) -> None:
        """Stop starting jobs."""
        self._stopped.set()
        self._wake.set()

    def note_change(self) -> None:
        self._changed_at = time.monotonic()
        self._wake.set()

    def note_caller(self, caller: Caller) -> None:
        others = (c for c in self._callers if c.environment.keys() != caller.environment.keys())
        self._callers = [caller, *others][:_KEPT_CALLERS]

    def run_due(self, jobs: Sequence[Job], changed: bool = False) -> None:
        for job in jobs:
            # A new release runs every job at once, as some bring old pages up to date.
            key = f"job:{job.name}:{__version__}"
            now = self.wiki.clock()
            if self._stopped.is_set() or not self.wiki.root.is_dir() or not self.wiki.home.is_dir():
                return
            try:
                last = self.wiki.state.get(key, 0)
                if (changed and job.after_changes) or not 0 <= now - last < job.every:
                    self.busy = True
                    self.wiki.state.set(key, now)
                    with self._activity.running():
                        job.run(begin_request(self.wiki, self._upkeep(job)), self._callers)
            except LorewellError as error:
                log.warning("The %s job failed: %s", job.name, error)
            except Exception:
                log.exception("The %s job failed", job.name)
            finally:
                self.busy = False

    def _upkeep(self, job: Job) -> Caller:
        """The caller that a job acts as. It uses a model only if a client has."""
        owner = next((c for c in self._callers if not c.keyword_only), Caller(keyword_only=True))
        return Caller(
            kind="upkeep", name=job.name, keyword_only=owner.keyword_only, model_dir=owner.model_dir
        )

    def _run(self, load_jobs: Callable[[], Sequence[Job]]) -> None:
        self._stopped.wait(_FIRST_SECONDS)
        jobs = load_jobs()
        while not self._stopped.is_set():
            changed_at = self._changed_at
            settled = changed_at is not None and time.monotonic() - changed_at >= _SETTLE_SECONDS
            if settled:
                self._changed_at = None
            self.run_due(jobs, settled)
            self._wake.clear()
            if self._changed_at is None:
                self._wake.wait(_CHECK_SECONDS)
            else:
                time.sleep(_SETTLE_SECONDS / 2)
