"""One open wiki: the files, indexes and local state that all its callers share."""

import contextlib
import os
import secrets
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from lorewell.client import locations
from lorewell.memory.core.background_work import BackgroundWork
from lorewell.memory.core.derived import Derived
from lorewell.memory.core.git_rules import GitRules
from lorewell.memory.core.ignore_list import IgnoreList
from lorewell.memory.core.missing_pages import Held, MissingPages
from lorewell.memory.core.outside_edits import OutsideEdits
from lorewell.memory.core.scopes import Scopes, holds_prompts
from lorewell.memory.core.state import State
from lorewell.memory.core.team_pages.checkouts import Checkouts
from lorewell.memory.settings.config import Config, load_config
from lorewell_indexer.errors import LorewellError, NotFound
from lorewell_indexer.index.index import Index, Progress
from lorewell_indexer.storage.store import Store
from lorewell_indexer.wiki.mounts import mount_of
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.history import Changes, History

# This file, inside `.git`, marks a repository as Lorewell's to commit to.
OWN_REPOSITORY = ".git/lorewell"
_QUICK_SCAN_SECONDS = 0.1


class Wiki:
    """An open wiki. `home` holds the settings, and `clock` gives the time in seconds."""

    def __init__(self, root: Path, home: Path, clock: Callable[[], float] = time.time) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise NotFound(
                f"The wiki folder {root} does not exist. Create it with `lorewell init {root}`."
            )
        self.home = home
        self.clock = clock
        with contextlib.suppress(OSError):  # In a sandbox, reading still works.
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.local = local_folder(home, self.root)
        cache = Path(locations.cache_folder(str(home), str(self.root)))
        self.state = State(self.local / "state.db")
        self.ignore_list = IgnoreList(self.root, self.state)
        self.checkouts = Checkouts(self.root, self.local / "checkouts", self.state)
        self.index = Index(self.root, cache, lambda: self.ignored, self.checkouts)
        self.index.is_minor = lambda folder: holds_prompts(f"{folder}/")
        self.lookup = self.index.lookup
        self.git = Git(self._repository(), self.root)
        self.outside_edits = OutsideEdits(self.index, self.git, self.git_rules)
        self.history = History(self.git, self.local / "attic", self.git_rules, self.noticed_edits)
        self.store = Store(self.root, self.local / "journal", self.history, self.checkouts)
        self.missing_pages = MissingPages(
            self.local / "folder.json", self.store, self.index, self.outside_edits
        )
        self.background = BackgroundWork()  # A runtime puts itself here while it runs.
        self.commit_indexes: dict[str, Index] = {}  # of the repositories lately worked in
        self.derived = Derived(self.index)

    @property
    def config(self) -> Config:
        return load_config(self.home)

    @property
    def ignored(self) -> list[str]:
        """The patterns of what is neither indexed, recorded nor synced."""
        return self.ignore_list.patterns(self.config.ignore)

    def remember_ignored(self) -> None:
        self.ignore_list.remember(self.config.ignore)

    @property
    def drafts(self) -> Path:
        """The folder that holds a subfolder for each text that the app's editor has not saved."""
        return self.home / "drafts" / self.local.name

    @property
    def scopes(self) -> Scopes:
        return self.derived(Scopes, lambda: Scopes(self.lookup))

    @cached_property
    def machine(self) -> str:
        """This home's random id, which tells its changes from those that a sync brought."""
        file = self.home / "machine"
        if not file.exists():
            draft = self.home / f"machine.{secrets.token_hex(4)}"
            draft.write_text(secrets.token_hex(6))
            with contextlib.suppress(FileExistsError):
                os.link(draft, file)
            draft.unlink()
        return file.read_text().strip()

    def file(self, path: str) -> Path:
        """Where a page is on the disk: in the wiki, or in a team's checkout."""
        return self.checkouts.file(path)

    def indexes(self) -> list[Index]:
        """The wiki's own index, and the commit indexes of the repositories lately worked in."""
        return [self.index, *self.commit_indexes.copy().values()]

    def follow_checkout(self, mount: str) -> None:
        """Reindex a checkout's team pages. Nothing watches those, so each request does this."""
        if self.index.follow_mount(mount):
            others = set(map(mount_of, self.lookup.folders())) - {"", mount}
            self.index.refresh([other for other in others if not self.checkouts.layout(other)])
            self.background.note_change()

    def git_rules(self) -> GitRules:
        """The rules of what stays on this machine, for asking about many files."""
        checkout = self.history.checkout
        # In a repository of ours, `info/exclude` is of our own writing.
        owners = None if checkout.is_shared else checkout.owners
        exclude = owners.directory / "info/exclude" if owners else None
        return GitRules(self.root, self.ignored, self.config.sync.sessions, exclude)

    def is_local(self, path: str) -> bool:
        """Whether a file, as it is on the disk, stays out of git and of sync."""
        return self.git_rules().is_local_file(path)

    def noticed_edits(self) -> Changes:
        """As `outside_edits`, but a large wiki goes by what its watcher has heard of."""
        is_quick = self.index.scan_seconds <= _QUICK_SCAN_SECONDS or not self.index.is_complete()
        return self.outside_edits(scans=is_quick or not self.background.is_running)

    def check_folder(self) -> None:
        """Raise `Held` unless the folder is still the wiki. Call it under the lock."""
        self.git.directory = self._repository()  # A drive may have come or gone since we began.
        self.missing_pages.check()

    def write_problem(self, closely: bool = False) -> str:
        """Why nothing can be written, if so. Looking `closely` also notices a swapped folder."""
        if not self.root.is_dir():
            return (
                f"The wiki's folder is missing. Nothing is written until it is back at {self.root}"
            )
        try:
            if closely:
                with self.store.lock():
                    self.check_folder()
        except Held as held:
            return str(held)
        return ""

    def has_lost_pages(self) -> bool:
        """Whether missing pages had stopped writing and history at the last check."""
        return self.missing_pages.was_held()

    def wait_for_writer(self, seconds: float) -> None:
        """Let a change in progress finish, if it does so soon."""
        with contextlib.suppress(LorewellError, OSError), self.store.lock(seconds):
            pass

    def _repository(self) -> Path:
        is_own = (self.root / OWN_REPOSITORY).exists()
        return self.root / ".git" if is_own else self.local / "history.git"

    def refresh(self, progress: Progress | None = None) -> None:
        """Finish any change that a crash interrupted, and match the index to the disk."""
        if self.store.interrupted() and not self.store.is_locked_here:
            with self.store.lock():
                self.store.record()
        self.index.refresh(progress=progress)

    def refresh_if_quick(self, seconds: float) -> None:
        """Refresh if a scan takes at most `seconds`: a small wiki need not await its watcher."""
        self.index.renew_snapshot()
        if self.index.scan_seconds <= seconds or not self.index.is_complete():
            self.refresh()


def local_folder(home: Path, root: Path) -> Path:
    """The folder for what this machine keeps for a wiki and cannot make again."""
    return home / "wikis" / locations.key(str(root))
