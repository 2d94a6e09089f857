"""Where pages are, with counts: each scope, the vault's own folders and the archive."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from textual.binding import Binding
from textual.content import Content
from textual.events import Click

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import ARCHIVE
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.tui.text import MUTED, plain, spread
from lorewell.tui.widgets.rows import Rows
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.mounts import is_mounted, within_mount

Trail = tuple[str, ...]
ALL: Trail = ("All pages",)
TOP_LEVEL = "Top level"
# The vault's own folders hang from this section, which is shown as the pages at its top level.
_VAULT = "Unfiled"
_SECTIONS = ("All pages", "Team", "Global", "Projects", "Personas", _VAULT, "Archive")
_HEADINGS = (ALL, ("Projects",), ("Personas",))
_MIN_WIDTH = 22


@dataclass(frozen=True)
class Branch:
    trail: Trail  # its name, after those of the branches above it
    count: int = 0
    has_children: bool = False
    folder: str = ""  # its path, if it is a plain folder, which can be renamed or moved


def name_of(trail: Trail) -> str:
    return " › ".join(_names(trail))


def _names(trail: Trail) -> Trail:
    return trail if trail[0] != _VAULT else trail[1:] or (TOP_LEVEL,)


def reach_of(memory: Memory, trail: Trail) -> Reach:
    section, *names = trail
    if trail == (_VAULT,):
        return Reach(all=True, only=frozenset(memory.lookup.revisions(Filter(frozenset([""])))))
    if section == _VAULT:
        return Reach(folder="/".join(names), shared=False)
    if section in ("All pages", "Archive"):
        folder = _folder(memory, trail) if names else None
        return Reach(all=True, archive=section == "Archive", folder=folder)
    return Reach(folder=_folder(memory, trail), unfiled=False)


def folder_of(memory: Memory, trail: Trail) -> str | None:
    """Return the folder of a branch of the tree. None for one that only groups others."""
    return None if trail in _HEADINGS else _folder(memory, trail)


def _folder(memory: Memory, trail: Trail) -> str:
    """Return a branch's folder, in the letter case that its section has on the disk."""
    section, *names = trail
    if section in (_VAULT, "Archive"):
        return "/".join(names if section == _VAULT else [ARCHIVE, *names])
    if section == "Team" and memory.team:
        return "/".join([memory.team.mount, *names])
    tops = (folder.partition("/")[0] for folder in memory.scopes.by_folder)
    return "/".join(
        [next((t for t in tops if t.lower() == section.lower()), section.lower()), *names]
    )


def trail_of(memory: Memory, folder: str) -> Trail:
    parts = folder.split("/") if folder else []
    place = memory.scopes.folder_place(folder)
    if is_mounted(folder):
        return ("Team", *filter(None, within_mount(folder).split("/")))
    if place.archived:
        return ("Archive", *parts[1:])
    return (parts[0].title(), *parts[1:]) if place.scope else (_VAULT, *parts)


def branches(memory: Memory) -> list[Branch]:
    from lorewell.memory.pages.folders import visible

    counts: Counter[Trail] = Counter({ALL: 0, ("Archive",): 0})
    if memory.team:
        counts["Team",] = 0
    scopes = memory.scopes.by_folder
    pages = dict.fromkeys((f for f, scope in scopes.items() if memory.can_see(scope.file)), 0)
    pages |= dict.fromkeys(visible(memory), 0)
    for archive in (False, True):
        pages |= memory.lookup.folder_counts(filter_for(memory, Reach(all=True, archive=archive)))
    for folder, count in pages.items():
        trail = trail_of(memory, folder)
        counts[ALL] += 0 if trail[0] == "Archive" else count
        for depth in range(2 if folder and trail[0] == _VAULT else 1, len(trail) + 1):
            counts[trail[:depth]] += count
    parents = {trail[:-1] for trail in counts} - {(_VAULT,)}

    def plain_folder(trail: Trail) -> str:
        folder = _folder(memory, trail) if trail[1:] and trail[0] != "Team" else ""
        return "" if folder in scopes else folder

    ranks = {section: float(rank) for rank, section in enumerate(_SECTIONS)}
    if 2 * sum(n for t, n in counts.items() if t[0] == _VAULT and len(t) < 3) > counts[ALL]:
        ranks[_VAULT] = 0.5  # It is a person's vault before it is an agent's memory.
    order = sorted(counts, key=lambda t: (ranks[t[0]], [(n.lower(), n) for n in t[1:]]))
    return [Branch(t, counts[t], t in parents, plain_folder(t)) for t in order]


class ScopeTree(Rows[Branch]):
    BINDINGS: ClassVar = [
        Binding("right", "fold(False)", show=False),
        Binding("left", "fold(True)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(self._row, lambda branch: branch.trail, id="scopes", classes="pane")
        self.border_title = "Folders"
        self.branches: Sequence[Branch] = ()
        self._open: set[Trail] = {("Team",), ("Projects",), ("Personas",), (_VAULT,)}

    def grow(self, branches: Sequence[Branch], current: Trail) -> None:
        self.branches = branches
        self._open |= {current[:n] for n in range(1, len(current))}
        self._list()
        self.point_at(current)

    def _list(self) -> None:
        def is_in_sight(trail: Trail) -> bool:
            return all(trail[:n] in self._open for n in range(1, len(trail)))

        self.show([branch for branch in self.branches if is_in_sight(branch.trail)])
        self.fit()

    def fit(self) -> None:
        """Be as wide as the names in sight, as far as the other panes can spare it."""
        widths = (
            2 * len(n := _names(b.trail)) + cell_len(n[-1]) + len(f"{b.count:,}")
            for b in self.items
        )
        screen = self.app.size.width
        width = max(_MIN_WIDTH, min(max(widths, default=0) + 6, max(screen // 4, 30)))
        if self.styles.width is None or self.styles.width.value != width:
            self.styles.width = width

    def action_fold(self, closed: bool) -> None:
        if (branch := self.current) is None:
            return
        if closed and (branch.trail not in self._open or not branch.has_children):
            if len(_names(branch.trail)) > 1 and self.point_at(branch.trail[:-1]):
                self.post_message(self.Moved(self))
            return
        self._open = self._open - {branch.trail} if closed else self._open | {branch.trail}
        self._list()

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + self.scroll_offset.y) < len(self.items):
            trail = self.items[index].trail
            if offset.x <= 2 * len(_names(trail)) and self.items[index].has_children:
                self.action_step(index - self.index)
                self.action_fold(trail in self._open)

    def _row(self, branch: Branch, width: int) -> list[Content]:
        depth = len(_names(branch.trail)) - 1
        mark = ("▾ " if branch.trail in self._open else "▸ ") if branch.has_children else "  "
        name = plain(_names(branch.trail)[-1], "" if depth or branch.trail[0] == _VAULT else "bold")
        label = Content.assemble("  " * depth, (mark, MUTED), name)
        return [spread(label, plain(f"{branch.count:,}", MUTED), width)]
