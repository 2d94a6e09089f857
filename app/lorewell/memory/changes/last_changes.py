"""When each page last changed, and by whom. A header's dates are only what someone wrote there."""

import logging
import threading
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lorewell.memory.changes.history import credit
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search.reach import Reach, filter_for
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import parent
from lorewell_indexer.wiki_history.commits import OUTSIDE, Commit, read_diffs
from lorewell_indexer.wiki_history.git import GitError

log = logging.getLogger(__name__)


class LastChange(NamedTuple):
    time: float
    actor: str  # empty when nobody knows: it was edited on the disk, or is older than history


class _Version(NamedTuple):
    revision: str
    time: float
    actor: str


class LastChanges:
    """Each page's last change, for a long-lived process. It reads only the new commits."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._lock = threading.Lock()
        self._head = ""
        self._versions: dict[str, _Version] = {}  # in the order that they were made

    def catch_up(self) -> "LastChanges":
        with self._lock:
            try:
                if (head := self._wiki.git.head()) != self._head:
                    self._read_to(head)
            except GitError as error:
                log.warning("Files' own times stand in for history: %s", error)
        return self

    def of(self, entry: Entry) -> LastChange:
        version = self._versions.get(entry.path)
        if version is None or version.revision != entry.revision:
            return LastChange(min(entry.modified, self._wiki.clock()), "")
        if version.actor == OUTSIDE:  # It may have been recorded long after.
            return LastChange(min(entry.modified, version.time), "")
        return LastChange(version.time, version.actor)

    def latest(self, memory: Memory, limit: int) -> list[Entry]:
        """The pages that changed last, of all but sessions that the caller may list."""
        within = filter_for(memory, Reach(all=True, sessions=False))
        lookup = memory.lookup
        spare = 4 * limit
        paths = (p for p in reversed(self._versions) if parent(p) in (within.folders or ()))
        found = lookup.entries(islice((p for p in paths if p not in within.hidden), spare))
        # History does not have an edit that was just made, nor the order within a snapshot.
        found += lookup.listing(within, "modified", spare)
        entries = {entry.path: entry for entry in found}.values()
        return sorted(entries, key=lambda entry: (-self.of(entry).time, entry.path))[:limit]

    def _read_to(self, head: str) -> None:
        git = self._wiki.git
        old = self._head
        # An erasure rewrites history, and then the old head is not behind the new one.
        goes_on = (
            old
            and head
            and git.run("merge-base", old, head, ok=(0, 1, 128)).decode().strip() == old
        )
        versions = dict(self._versions) if goes_on else {}  # Requests are reading the present one.
        noted = self._wiki.history.attic.change_ids()
        for diff in read_diffs(git, f"{old}..{head}" if goes_on else head) if head else ():
            commit = diff.commit
            commit = self._wiki.history.whole(commit) if commit.note.id in noted else commit
            for path, revision in _revisions(commit, diff.files):
                known = versions.get(path)
                if known and known.revision == revision:  # A merge only passed it on.
                    continue
                versions.pop(path, None)
                if revision:
                    note = commit.note
                    versions[path] = _Version(revision, note.time, credit(note.actor, note.author))
        self._head = head
        self._versions = versions


def _revisions(commit: Commit, files: dict[str, tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for path, (_, after) in (files | commit.note.local).items():
        yield path, after[:16]
