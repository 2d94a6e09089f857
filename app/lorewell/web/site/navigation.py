"""The tree of folders and pages that a reader may see."""

from bisect import bisect_left
from dataclasses import dataclass, field

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import Reach, filter_for
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold, is_under

_PAGES_IN_TREE = 40
_FOLDERS_IN_TREE = 100


@dataclass
class Folder:
    path: str
    count: int = 0  # pages in and below it
    own: int = 0  # pages in it
    folders: dict[str, "Folder"] = field(default_factory=dict)
    pages: list[Entry] = field(default_factory=list)  # only where the reader stands

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def children(self) -> list["Folder"]:
        return sorted(self.folders.values(), key=lambda folder: fold(folder.name))

    def shown(self, here: str) -> list["Folder"]:
        """Return as many subfolders as fit a side bar, always including the open one."""
        numbered = enumerate(self.children)
        return [f for n, f in numbered if n < _FOLDERS_IN_TREE or is_under(here, f.path)]

    def find(self, path: str) -> "Folder | None":
        folder: Folder | None = self
        for name in filter(None, path.split("/")):
            folder = folder and folder.folders.get(name)
        return folder


def folder_tree(memory: Memory, here: str, open_page: str = "") -> Folder:
    root = Folder("")
    within = filter_for(memory, Reach(all=True))
    counts = {p.folder: 0 for p in memory.scopes.projects if memory.can_see(p.file)}
    for path, count in (counts | memory.lookup.folder_counts(within)).items():
        folder = root
        folder.count += count
        for name in filter(None, path.split("/")):
            folder = folder.folders.setdefault(name, Folder(f"{folder.path}/{name}".lstrip("/")))
            folder.count += count
        folder.own = count
    if current := root.find(here):
        only_here = Filter(frozenset([here]), hidden=within.hidden)
        current.pages = _around(memory, only_here, open_page) if current.own else []
    return root


def _around(memory: Memory, within: Filter, open_page: str) -> list[Entry]:
    """As many pages as fit a side bar, with the open one among them."""
    paths = sorted(memory.lookup.revisions(within))
    middle = bisect_left(paths, open_page) - _PAGES_IN_TREE // 4
    start = max(0, min(middle, len(paths) - _PAGES_IN_TREE))
    return memory.lookup.entries(paths[start : start + _PAGES_IN_TREE])


def breadcrumbs(folder: str) -> list[Folder]:
    parts = folder.split("/") if folder else []
    return [Folder("/".join(parts[: n + 1])) for n in range(len(parts))]
