"""Maps each file and folder of a checkout to the pages, sessions and commits about it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import recall
from lorewell.memory.recall.records import commit_source, session_source
from lorewell.memory.repo_history.commit_index import git_of
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.sessions.capture_policy import Policy
from lorewell_indexer.wiki.paths import fold, parent

MAX_FILES = 100_000


@dataclass
class Known:
    """The records about a file, or about anything in a folder, by their paths."""

    pages: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)
    commits: set[str] = field(default_factory=set)

    @property
    def weight(self) -> tuple[int, int, int]:
        return len(self.pages), len(self.sessions), len(self.commits)


@dataclass(frozen=True)
class CodeMap:
    children: dict[str, list[str]]  # of each folder, "" being the top: its folders, then its files
    known: dict[str, Known]  # only where anything is

    def files_under(self, folder: str) -> Iterator[str]:
        for path in self.children.get(folder, ()):
            yield from self.files_under(path) if path in self.children else [path]


def code_map(memory: Memory) -> CodeMap | None:
    """Build the code map of the tracked files that are not ignored. None outside a checkout."""
    if (git := git_of(memory)) is None or memory.folder_in_wiki is not None:
        return None
    policy = Policy(memory)
    listed = git.run("ls-files", "-z").decode(errors="replace").split("\0")[:-1][:MAX_FILES]
    files = [path for path in listed if not policy.ignores(f"{policy.root}/{path}")]
    children: dict[str, set[str]] = defaultdict(set)
    known: dict[str, Known] = defaultdict(Known)
    for file, own in zip(files, _known(memory, files), strict=True):
        path = file
        while path:
            children[parent(path)].add(path)
            if any(own.weight):
                known[path].pages |= own.pages
                known[path].sessions |= own.sessions
                known[path].commits |= own.commits
            path = parent(path)
    ordered = {
        folder: sorted(paths, key=lambda path: (path not in children, fold(path)))
        for folder, paths in children.items()
    }
    return CodeMap(ordered, dict(known))


def _known(memory: Memory, files: list[str]) -> Iterator[Known]:
    tied = frozenset(path for _, path in memory.lookup.facts("files"))
    within = replace(filter_for(memory, Reach(sessions=False)), only=tied)
    live = memory.lookup.revisions(within).keys()
    sessions = session_source(memory)
    commits = commit_source(memory)
    for path in map(fold, files):
        yield Known(
            live & recall.pages_about(memory, [path]).keys() if live else set(),
            set(sessions.files.shared([path])) if sessions else set(),
            set(commits.files.shared([path])) if commits else set(),
        )
