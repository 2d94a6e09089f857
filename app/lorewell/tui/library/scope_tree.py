"""Where pages are, with counts: each scope, the unfiled folders and the archive."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.events import Click

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted, within_mount

Trail = tuple[str, ...]
ALL: Trail = ("All pages",)
_SECTIONS = ("All pages", "Team", "Global", "Projects", "Personas", "Unfiled", "Archive")


@dataclass(frozen=True)
class Branch:
    trail: Trail  # its name, after those of the branches above it
    count: int = 0
    has_children: bool = False


def reach_of(memory: Memory, trail: Trail) -> Reach:
    section, *names = trail
    if section == "Unfiled":
        if names:
            return Reach(folder="/".join(names), shared=False)
        unfiled = frozenset(f for f, place in memory.scopes.folders.items() if not place.scope)
        return Reach(all=True, only=frozenset(memory.lookup.revisions(Filter(unfiled))))
    if section in ("All pages", "Archive"):
        return Reach(all=True, archive=section == "Archive")
    return Reach(folder=folder_of(memory, trail), unfiled=False)


def folder_of(memory: Memory, trail: Trail) -> str:
    """The folder of a trail, in the letter case that its section has on the disk."""
    if trail[0] == "Team" and memory.team:
        return "/".join([memory.team.mount, *trail[1:]])
    section = trail[0].lower()
    tops = (folder.partition("/")[0] for folder in memory.scopes.by_folder)
    return "/".join([next((top for top in tops if top.lower() == section), section), *trail[1:]])


def branches(memory: Memory) -> list[Branch]:
    counts: Counter[Trail] = Counter({ALL: 0})
    live = memory.lookup.folder_counts(filter_for(memory, Reach(all=True)))
    empty = {f: 0 for f, scope in memory.scopes.by_folder.items() if memory.can_see(scope.file)}
    if memory.team:
        counts["Team",] = 0
    for folder, count in (empty | live).items():
        parts = folder.split("/") if folder else []
        is_filed = memory.scopes.folder_place(folder).scope is not None
        trail = (parts[0].title(), *parts[1:]) if is_filed else ("Unfiled", *parts)
        if is_mounted(folder):
            trail = ("Team", *filter(None, within_mount(folder).split("/")))
        for above in (ALL, *(trail[:n] for n in range(1, len(trail) + 1))):
            counts[above] += count
    counts["Archive",] = memory.lookup.count(filter_for(memory, Reach(all=True, archive=True)))
    parents = {trail[:-1] for trail in counts}
    order = sorted(counts, key=lambda t: (_SECTIONS.index(t[0]), [(n.lower(), n) for n in t[1:]]))
    return [Branch(trail, counts[trail], trail in parents) for trail in order]


class ScopeTree(Rows[Branch]):
    BINDINGS: ClassVar = [
        Binding("right", "fold(False)", show=False),
        Binding("left", "fold(True)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(self._row, lambda branch: branch.trail, id="scopes", classes="pane")
        self.border_title = "Scopes"
        self.branches: Sequence[Branch] = ()
        self._open: set[Trail] = {("Team",), ("Projects",), ("Personas",), ("Unfiled",)}

    def grow(self, branches: Sequence[Branch], current: Trail) -> None:
        self.branches = branches
        self._open |= {current[:n] for n in range(1, len(current))}
        self._list()
        self.point_at(current)

    def _list(self) -> None:
        def is_in_sight(trail: Trail) -> bool:
            return all(trail[:n] in self._open for n in range(1, len(trail)))

        self.show([branch for branch in self.branches if is_in_sight(branch.trail)])

    def action_fold(self, closed: bool) -> None:
        if (branch := self.current) is None:
            return
        if closed and (branch.trail not in self._open or not branch.has_children):
            if self.point_at(branch.trail[:-1]):
                self.post_message(self.Moved(self))
            return
        self._open = self._open - {branch.trail} if closed else self._open | {branch.trail}
        self._list()

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + self.scroll_offset.y) < len(self.items):
            trail = self.items[index].trail
            if offset.x <= 2 * len(trail) and self.items[index].has_children:
                self.action_step(index - self.index)
                self.action_fold(trail in self._open)

    def _row(self, branch: Branch, width: int) -> list[Content]:
        depth = len(branch.trail) - 1
        mark = ("▾ " if branch.trail in self._open else "▸ ") if branch.has_children else "  "
        name = plain(branch.trail[-1], "" if depth else "bold")
        label = Content.assemble("  " * depth, (mark, MUTED), name)
        return [spread(label, plain(f"{branch.count:,}", MUTED), width)]
