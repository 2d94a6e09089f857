"""Keeps a repository's commits in an index of their own, which is searched as the wiki's is.

Each commit stands there as a page that no file holds. It is a cache: git has the truth.
"""

import os
import shutil
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from lorewell.client import locations
from lorewell.memory.core.derived import Derived
from lorewell.memory.core.memory import Memory
from lorewell.memory.repo_history.log import Commit, commit_ids, read_commits
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.text.agent_text import shortened
from lorewell.memory.text.commit_messages import reverted_id
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import NotFound
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.mounts import MOUNTED
from lorewell_indexer.wiki.page import Entry, Page
from lorewell_indexer.wiki_history.git import Git

MAX_COMMITS = 10_000  # the newest of a branch
SHORT_ID = 7
REVERTS = "supersedes"  # the key under which the index finds a commit's revert
_MOUNT = f"{MOUNTED}/commits"
_EVERY = Filter(frozenset([_MOUNT]))
_BODY_CHARS = 4000
_MAX_FILES = 60  # A commit that changed more is about none of them.
_BATCH = 500
_OPEN_INDEXES = 4
_UNUSED_SECONDS = 30 * 86_400


class CommitIndex:
    """The search index of commits that a repository and all its worktrees share."""

    def __init__(self, folder: Path) -> None:
        self._pages = _CommitPages(folder / "empty")
        self.index = Index(self._pages.root, folder, mounts=self._pages)
        self.derived = Derived(self.index)
        self._lock = threading.Lock()

    def on_branch(self, git: Git, head: str) -> Filter:
        """Return a filter for the ancestors of `head`, which leaves out other branches' commits."""

        def work_out() -> Filter:
            others = self._indexed() - _ancestors(git.directory, git.work_tree, head)
            return Filter(_EVERY.folders, hidden=frozenset(map(_path, others)))

        return self.derived(("branch", head), work_out)

    def exists(self) -> bool:
        return self._pages.root.is_dir()

    def lacks(self, head: str) -> bool:
        return not self.exists() or self.index.lookup.entry(_path(head)) is None

    def follow(self, git: Git, head: str, screen: Callable[[Commit], Commit]) -> None:
        """Index what is new. Every branch's commits stay, so that a switch costs nothing."""
        with self._lock:
            self._pages.root.mkdir(parents=True, exist_ok=True)
            wanted = _ancestors(git.directory, git.work_tree, head)
            indexed = self._indexed()
            if wanted <= indexed:
                return
            wanted |= indexed.intersection(commit_ids(git, 2 * MAX_COMMITS, "--branches"))
            self._pages.offer(git, wanted, sorted(wanted - indexed), screen)
            self.index.refresh([_MOUNT])
            os.utime(self._pages.root)

    def _indexed(self) -> frozenset[str]:
        return frozenset(Path(path).stem for path in self.index.lookup.revisions(_EVERY))


class _CommitPages:
    """A source whose pages are commits. It reads them from git in batches."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._wanted: frozenset[str] = frozenset()
        self._new: list[str] = []
        self._read: dict[str, Commit] = {}
        self._load: Callable[[list[str]], list[Commit]] = lambda _: []

    def offer(
        self, git: Git, wanted: frozenset[str], new: list[str], screen: Callable[[Commit], Commit]
    ) -> None:
        self._wanted = wanted
        self._new = new
        self._load = lambda ids: list(map(screen, read_commits(git, ids)))

    def scan(self, place: str) -> dict[str, int]:
        return dict.fromkeys(map(_path, self._wanted), 1)

    def signature(self, path: str, settled: bool = False) -> int:
        return 1  # A commit never changes.

    def read(self, path: str) -> Page:
        name = Path(path).stem
        if name not in self._read:
            batch = [other for other in self._new or sorted(self._wanted) if other > name][:_BATCH]
            self._read = {commit.id: commit for commit in self._load([name, *batch])}
        if name not in self._read:
            raise FileNotFoundError(path)
        return page_of(self._read.pop(name))


def commit_index(memory: Memory) -> CommitIndex | None:
    """Open the commit index of the caller's repository.

    None without one, or if it is turned off.
    """
    identity = memory.identity
    if not (identity and identity.common_folder and memory.config.recall.commits):
        return None
    if memory.folder_in_wiki is not None or not identity.head()[1]:
        return None
    # What is left out of it depends on these, so other rules get another index.
    patterns = [pattern for rules in Policy(memory).rules for pattern in rules.patterns]
    rules = (patterns, memory.config.redaction)
    name = locations.key(f"{identity.common_folder} {rules}")
    opened = memory.wiki.commit_indexes
    found = _opened(memory.wiki.index.home / "commits" / name)
    found.index.renew_snapshot()
    opened[name] = found.index
    for old in list(opened)[:-_OPEN_INDEXES]:
        opened.pop(old, None)
    return found


def follow_history(memory: Memory) -> None:
    """Index the new commits of the caller's checkout."""
    if (commits := commit_index(memory)) and (git := git_of(memory)) and memory.identity:
        commits.follow(git, memory.identity.head()[1], screen_for(memory))
        memory.wiki.background.note_change()


def is_behind(memory: Memory) -> bool:
    commits = commit_index(memory)
    return bool(commits and memory.identity and commits.lacks(memory.identity.head()[1]))


def git_of(memory: Memory) -> Git | None:
    identity = memory.identity
    if not (identity and identity.checkout and identity.git_folder):
        return None
    return Git(identity.git_folder, identity.checkout)


def screen_for(memory: Memory) -> Callable[[Commit], Commit]:
    """Return a function that redacts a commit, and empties one that touches an ignored path."""
    policy = Policy(memory)
    redact = memory.writing_to(None).redact
    ignores = lru_cache(maxsize=50_000)(lambda file: policy.ignores(f"{policy.root}/{file}"))

    def screen(commit: Commit) -> Commit:
        if any(map(ignores, commit.files)):
            return Commit(commit.id, commit.time, "", "", [])
        return commit.redacted(redact)

    return screen


def read_commit(memory: Memory, ref: str) -> Commit:
    """Read one commit of the caller's checkout, redacted for display."""
    git = git_of(memory)
    for commit in read_commits(git, [ref]) if git else ():
        return screen_for(memory)(commit)
    raise NotFound(f"This checkout has no commit {ref}.")


def page_of(commit: Commit) -> Page:
    fields = Fields({"type": "commit", "created": stamp_of(commit.time)})
    if 0 < len(commit.files) <= _MAX_FILES:
        fields["changed"] = commit.files
    if reverted := reverted_id(commit.body):
        fields[REVERTS] = reverted[:SHORT_ID]
    body = shortened(commit.body, _BODY_CHARS)
    return Page(_path(commit.id), commit.subject, fields, commit.id, commit.time, "", body, body)


def short_id(entry: Entry) -> str:
    return entry.revision[:SHORT_ID]


def forget_unused(memory: Memory) -> None:
    """Drop the indexes of repositories that have had no new commit for a month."""
    for folder in (memory.wiki.index.home / "commits").glob("*/empty"):
        is_open = folder.parent.name in memory.wiki.commit_indexes
        if not is_open and memory.now() - folder.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(folder.parent, ignore_errors=True)


def _path(commit: str) -> str:
    return f"{_MOUNT}/{commit}.md"


@lru_cache(maxsize=_OPEN_INDEXES)
def _opened(folder: Path) -> CommitIndex:
    return CommitIndex(folder)


@lru_cache(maxsize=_OPEN_INDEXES)
def _ancestors(git_folder: Path, top: Path, head: str) -> frozenset[str]:
    return frozenset(commit_ids(Git(git_folder, top), MAX_COMMITS, head))
