"""The records of past work that recall draws on beside pages: sessions and commits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from lorewell.memory.core.derived import Derived
from lorewell.memory.core.memory import Memory
from lorewell.memory.recall.changed_files import ChangedFiles, changed_files
from lorewell.memory.recall.withheld import withheld
from lorewell.memory.repo_history.commit_index import commit_index, git_of
from lorewell.memory.search.reach import Reach, filter_for
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry

Kind = Literal["page", "session", "commit"]
T = TypeVar("T")
_RECENT = 10
_REMEMBERED = 8


@dataclass(frozen=True)
class Source:
    """Records of one kind, as far as the caller may see them."""

    kind: Kind
    index: Index
    derived: Derived
    within: Filter

    @cached_property
    def files(self) -> ChangedFiles:
        return changed_files(self.index.lookup, self.derived, self.within)

    def recent(self) -> list[Entry]:
        """Return the latest few records, newest first."""

        def work_out() -> list[Entry]:
            entries = self.index.lookup.listing(self.within, "recent", _RECENT)
            return sorted(entries, key=lambda e: (e.updated, e.modified), reverse=True)

        return self.derived(("recent records", self.within), work_out)

    def remembered(self, key: object, work_out: Callable[[], T]) -> T:
        """Cache a value until a record changes, or a few other values have been asked for."""
        kept: dict[object, T] = self.derived("asked of records", dict)
        if (value := kept.get(key := (self.within, key))) is None:
            if len(kept) >= _REMEMBERED:
                kept.clear()
            value = kept[key] = work_out()
        return value


def sources_of(memory: Memory) -> list[Source]:
    sessions = session_source(memory) if memory.config.recall.sessions else None
    return list(filter(None, (sessions, commit_source(memory))))


def session_source(memory: Memory) -> Source | None:
    """The other sessions of the caller's project or, with none, the global ones."""
    own = memory.lookup.having(["session"], memory.caller.session) if memory.caller.session else []
    reach = Reach(unfiled=False, shared=memory.project is None, without=withheld(memory))
    within = filter_for(memory, reach)
    folders = frozenset(folder for folder in within.folders or () if folder.endswith("/sessions"))
    if not folders:
        return None
    within = Filter(folders, hidden=within.hidden.union(own))
    return Source("session", memory.wiki.index, memory.wiki.derived, within)


def commit_source(memory: Memory) -> Source | None:
    commits = commit_index(memory)
    git = git_of(memory)
    if not (commits and git and memory.identity and commits.exists()):
        return None
    within = commits.on_branch(git, memory.identity.head()[1])
    return Source("commit", commits.index, commits.derived, within)
