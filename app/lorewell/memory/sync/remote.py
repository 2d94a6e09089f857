"""Which remote a wiki has, and how it stood at the last sync. Nothing here uses the network."""

import os
import re
from dataclasses import dataclass

from lorewell.memory.core.missing_pages import HELD_SYNC
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki_history.git import Git

TRACKING = "refs/remotes/origin/"
URL = "remote.origin.url"
BRANCH = "lorewell.branch"
SYNCED = "lorewell.synced"
_USER = re.compile(r"(?<=://)[^/\s]{1,2000}@")
_QUERY = re.compile(r"\?[\w.-]{1,80}=[^\s']*")
_MAX_URL_CHARS = 2000


@dataclass(frozen=True)
class Remote:
    url: str
    branch: str  # empty until the remote has been reached
    synced: str  # the remote's commit when it was last merged or pushed


@dataclass(frozen=True)
class Attempts:
    last_success: float = 0
    last_attempt: float = 0
    failures: int = 0  # in a row
    error: str = ""


@dataclass(frozen=True)
class SyncState:
    remote: str  # without credentials
    branch: str
    ahead: int
    behind: int  # as of the last fetch
    last_sync: str
    last_error: str

    @property
    def summary(self) -> str:
        when = f"last synced {self.last_sync}" if self.last_sync else "never synced"
        error = f". Last error: {self.last_error}" if self.last_error else ""
        return f"{self.remote}: {self.ahead} ahead, {self.behind} behind, {when}{error}"


def sync_state(wiki: Wiki) -> SyncState | None:
    """Return the wiki's remote, how far ahead and behind it is, and its last sync, or None."""
    if (remote := remote_of(wiki.git)) is None:
        return None
    ours = commit_at(wiki.git, "HEAD")
    theirs = commit_at(wiki.git, TRACKING + remote.branch)
    tried = attempts_of(wiki)
    return SyncState(
        without_credentials(remote.url),
        remote.branch,
        count_between(wiki.git, theirs, ours) + len(wiki.store.queued()),
        count_between(wiki.git, ours, theirs),
        stamp_of(tried.last_success) if tried.last_success else "",
        tried.error,
    )


def known_remote(wiki: Wiki) -> Remote | None:
    return remote_of(wiki.git)


def remote_of(git: Git) -> Remote | None:
    if not git.has_remote():
        return None
    entries = os.fsdecode(git.run("config", "--local", "--list", "-z")).split("\0")
    values = dict(entry.partition("\n")[::2] for entry in entries)
    url = values.get(URL)
    return Remote(url, values.get(BRANCH, ""), values.get(SYNCED, "")) if url else None


def holds_erased(wiki: Wiki) -> bool:
    """Whether the remote has a page that was erased here. Nothing else deletes a synced commit."""
    known = remote_of(wiki.git)
    return bool(known and known.synced and not commit_at(wiki.git, known.synced))


def set_remote(wiki: Wiki, url: str, cwd: str = "") -> None:
    git = wiki.git
    url = checked_url(url, cwd)
    if not git.exists():
        git.create()
    if (known := remote_of(git)) is None or known.url != url:
        forget_remote(wiki)
        remember(git, URL, url)
        remember(git, "remote.origin.fetch", f"+refs/heads/*:{TRACKING}*")
        (git.directory / "config").chmod(0o600)  # The address may hold a password.


def forget_remote(wiki: Wiki) -> None:
    if wiki.git.exists():
        drop_fetched(wiki.git)
        wiki.history.checkout.forget_branch()
        for section in ("lorewell", "remote.origin"):
            wiki.git.run("config", "--local", "--remove-section", section, ok=(0, 128))
    wiki.state.set("sync", {})
    wiki.state.set(HELD_SYNC, "")


def drop_fetched(git: Git) -> None:
    listing = git.run("for-each-ref", "--format=delete %(refname)", TRACKING)
    git.run("update-ref", "--no-deref", "--stdin", stdin=listing, writes=True)


def remember(git: Git, key: str, value: str) -> None:
    git.clear_stale_locks("config")
    git.run("config", "--local", "--replace-all", "--", key, value)


def attempts_of(wiki: Wiki) -> Attempts:
    return Attempts(**wiki.state.get("sync", {}))


def note_attempt(wiki: Wiki, error: str = "") -> None:
    before = attempts_of(wiki)
    now = wiki.clock()
    failed = Attempts(before.last_success, now, before.failures + 1, error)
    wiki.state.set("sync", vars(failed if error else Attempts(now, now)))


def checked_url(url: str, cwd: str) -> str:
    """Validate a remote's address, and make it absolute if git would read it as a folder."""
    url = url.strip()
    if not url or url[0] == "-" or not url.isprintable() or len(url) > _MAX_URL_CHARS:
        raise Invalid("That is not a git address. Give one such as git@example.com:you/wiki.git.")
    if url.startswith(("ext::", "fd::")):
        raise Invalid("That address would run a command. Give an SSH or HTTPS one, or a folder.")
    is_folder = ":" not in url.partition("/")[0]
    return os.path.abspath(os.path.join(cwd, os.path.expanduser(url))) if is_folder else url


def without_credentials(text: str) -> str:
    return _QUERY.sub("", _USER.sub("", text))


def commit_at(git: Git, name: str) -> str:
    """Resolve a name to a commit id. Empty if there is no such commit."""
    found = git.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1, 128))
    return found.decode().strip()


def count_between(git: Git, start: str, end: str) -> int:
    """How many commits `end` has that `start` lacks. Either may be empty."""
    if not end or start == end:
        return 0
    return int(git.run("rev-list", "--count", f"{start}..{end}" if start else end, "--"))
