"""One sync: fetch, merge, push. The wiki's lock is never held while the network is in use."""

import contextlib
import os
import random
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lorewell.memory.admin import wikis
from lorewell.memory.changes import erasure
from lorewell.memory.changes.history import catch_up
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.missing_pages import HELD_SYNC
from lorewell.memory.core.wiki import Wiki, local_folder
from lorewell.memory.pages.placement import ensure_global
from lorewell.memory.sync import remote, working_tree
from lorewell.memory.sync.outgoing import check_no_filter, withhold
from lorewell.memory.sync.remote import TRACKING, Remote, commit_at, count_between
from lorewell.memory.sync.transport import Overtaken, Transport
from lorewell.memory.text.plurals import counted, listed
from lorewell_indexer.errors import Conflict, Invalid, LorewellError, NotFound, Refused
from lorewell_indexer.locks import locked
from lorewell_indexer.wiki_history.erasing import erased_from

# What to do about a page that was erased on one side only. With neither, the sync is refused.
Erased = Literal["", "drop", "keep"]
_TRIES = 8


@dataclass(frozen=True)
class Conflicted:
    path: str  # holds the remote's version
    copy: str  # holds this machine's


@dataclass
class Synced:
    remote: str
    pulled: int = 0  # commits
    pushed: int = 0
    changed: list[str] = field(default_factory=list)  # files that were written or removed here
    conflicts: list[Conflicted] = field(default_factory=list)
    dropped: bool = False  # whether an erased page was taken out of either side's history
    withheld: list[str] = field(default_factory=list)  # local files taken out of unpushed commits


def sync(
    memory: Memory,
    url: str = "",
    *,
    pull_only: bool = False,
    push_only: bool = False,
    erased: Erased = "",
    accepts_loss: bool = False,
    interactive: bool = False,
    seconds: float = 600,
) -> Synced:
    """Fetch from the remote, merge, and push.

    `url` sets the remote first. `seconds` limits each exchange with it.
    """
    wiki = memory.wiki
    memory.check_writable()
    if push_only and (pull_only or erased):
        raise Invalid("--push-only goes with neither --pull-only nor --erased. Choose one.")
    if pull_only and erased == "drop":
        raise Invalid("Dropping an erased page may need a push. Leave out --pull-only.")
    wiki.local.mkdir(parents=True, exist_ok=True)
    with locked(wiki.local / "sync.lock", seconds):
        erasure.finish(memory)
        with wiki.store.lock():
            wiki.check_folder()
        if url:
            remote.set_remote(wiki, url, memory.caller.cwd)
        if (known := remote.remote_of(wiki.git)) is None:
            raise NotFound("This wiki has no remote. Set one with `lorewell sync --remote URL`.")
        wiki.history.checkout.remember_branch()
        transport = Transport(wiki.git, known.url, memory.caller.environment, interactive, seconds)
        try:
            synced = _Run(memory, known, transport, erased, accepts_loss, push_only).run(pull_only)
        except (LorewellError, OSError) as error:
            remote.note_attempt(wiki, str(error))
            if isinstance(error, working_tree.RemoteLoss):
                wiki.state.set(HELD_SYNC, str(error))
            raise
        wiki.state.set(HELD_SYNC, "")
        remote.note_attempt(wiki)
        return synced


def clone(url: str, root: Path, home: Path, interactive: bool = False) -> Wiki:
    """Make a folder a wiki that holds the remote's pages beside any of its own."""
    root = Path(os.path.realpath(root.expanduser()))
    url = remote.checked_url(url, "")
    existed = root.exists()
    if existed and not root.is_dir():
        raise Invalid(f"{root} is a file. Name a folder.")
    is_new = not existed or not any(root.iterdir())
    had_state = local_folder(home, root).exists()
    if is_new:
        wikis.make_repository(root)
    wiki = Wiki(root, home)
    memory = begin_request(wiki, Caller(kind="upkeep", name="lorewell", environment=os.environ))
    try:
        sync(memory, url, pull_only=True, interactive=interactive)
    except LorewellError:
        if is_new and [entry.name for entry in root.iterdir()] == [".git"]:
            shutil.rmtree(root / ".git" if existed else root)
            if not had_state:
                shutil.rmtree(wiki.local)
        raise
    if is_new and not memory.scopes.newer and not commit_at(wiki.git, "HEAD"):
        with memory.change("Create the wiki") as draft:
            ensure_global(memory, draft)
    return wiki


class _Run:
    def __init__(
        self,
        memory: Memory,
        known: Remote,
        transport: Transport,
        erased: Erased,
        accepts_loss: bool,
        push_only: bool,
    ) -> None:
        self.memory = memory.acting(kind="upkeep", name="sync")
        self.wiki = memory.wiki
        self.git = memory.wiki.git
        self.known = known
        self.transport = transport
        self.erased = erased
        self.accepts_loss = accepts_loss
        self.push_only = push_only
        self.branch = known.branch
        self.synced = Synced(remote.without_credentials(known.url))

    def run(self, pull_only: bool) -> Synced:
        # Checked first, since even a fetch would put the erased text back on this disk.
        if not self.erased and remote.holds_erased(self.wiki):
            raise _unshared("A page that the remote still holds was erased here")
        if not self.branch:
            self.branch = self.transport.default_branch()
            remote.remember(self.git, remote.BRANCH, self.branch)
        for attempt in range(1, _TRIES):
            with contextlib.suppress(Overtaken, Conflict):
                return self._exchange(pull_only)
            time.sleep(random.uniform(0, 0.1 * attempt))
        return self._exchange(pull_only)

    def _exchange(self, pull_only: bool) -> Synced:
        with self._committed():  # So that what is ahead is counted even when offline.
            check_no_filter(self.wiki)
        fetched = self._fetch()
        fetched, theirs = self._face_erasures(fetched) if fetched else ("", "")
        with self._committed():
            if not pull_only:
                self.synced.withheld += withhold(self.wiki, theirs)
            ours = self._merge(theirs)
        if fetched and theirs == fetched != self.known.synced:
            remote.remember(self.git, remote.SYNCED, fetched)
        if ours and ours != fetched and not pull_only:
            self.transport.push(ours, self.branch, fetched if theirs != fetched else "")
            self.synced.pushed = count_between(self.git, theirs, ours)
            self.git.run("update-ref", TRACKING + self.branch, ours)
            remote.remember(self.git, remote.SYNCED, ours)
        return self.synced

    def _fetch(self) -> str:
        self.transport.fetch(self.branch)
        return commit_at(self.git, TRACKING + self.branch)

    @contextlib.contextmanager
    def _committed(self) -> Iterator[None]:
        """Hold the wiki's lock, with everything on the disk committed to git."""
        wiki = self.wiki
        with self.memory.change("Sync", recorded=False):
            wiki.history.checkout.check_syncable()
            catch_up(wiki)
            working_tree.settle(self.memory)
            yield

    def _merge(self, theirs: str) -> str:
        """Merge the remote's commit, and return the commit to push."""
        ours = commit_at(self.git, "HEAD")
        if not (behind := count_between(self.git, ours, theirs)):
            return ours
        if self.push_only:
            raise Refused(
                f"Nothing was pushed: the remote has {counted(behind, 'change')} that this machine "
                "lacks. `lorewell sync` merges them."
            )
        landed = working_tree.land(self.memory, theirs, self.accepts_loss)
        self.synced.pulled += behind
        self.synced.changed += landed.paths
        self.synced.conflicts += [Conflicted(clash.path, clash.copy) for clash in landed.clashes]
        self.wiki.index.refresh()
        self.wiki.background.note_change()
        return commit_at(self.git, "HEAD")

    def _face_erasures(self, fetched: str) -> tuple[str, str]:
        """Handle pages that were erased on one side only.

        Returns the remote's commit, and the same without what was erased here.
        """
        git = self.git
        ours = commit_at(self.git, "HEAD")
        if ours in ("", fetched) or self.erased == "keep" or not count_between(git, ours, fetched):
            return fetched, fetched
        if there := erased_from(git, fetched, ours):
            if not self.erased:
                raise _unshared(f"Another machine erased {_listed(there)}")
            # The remote's history is clean already, and may have a new page at such a path.
            remote.drop_fetched(git)
            self.synced.dropped = True
            self.synced.changed += erasure.erase_versions(self.memory, there, ours)
            fetched = self._fetch()
        if here := erased_from(git, commit_at(git, "HEAD"), fetched):
            if not self.erased:
                raise _unshared(f"The remote still holds {_listed(here)}, erased here")
            self.synced.dropped = True
            self.synced.changed += erasure.erase_versions(self.memory, here, fetched)
        return fetched, commit_at(git, TRACKING + self.branch)


def _listed(versions: set[tuple[str, str]]) -> str:
    return listed({path for _, path in versions})


def _unshared(cause: str) -> Refused:
    return Refused(
        f"{cause}, so nothing was synced. `lorewell sync --erased drop` erases it on both sides, "
        "for good; `lorewell sync --erased keep` brings it back."
    )
