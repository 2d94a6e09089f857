"""Merges two commits into the set of files that both machines should hold."""

import contextlib
import itertools
from dataclasses import dataclass, field

from lorewell.memory.core.scopes import is_bookkeeping, is_scope_file
from lorewell.memory.sync.lineage import Lineage, Sides, moves_here, trace
from lorewell.memory.sync.path_merge import free_name, place, project_name
from lorewell.memory.sync.text_merge import join_pages, merge_page
from lorewell.memory.sync.trees import fields_of
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.page import decode, revision_of
from lorewell_indexer.wiki.paths import fold, is_page, parent
from lorewell_indexer.wiki.relink import Relinker
from lorewell_indexer.wiki.resolver import Resolver, over_files

# An object that git has, by name, or new content.
Content = str | bytes


@dataclass(frozen=True)
class Clash:
    path: str  # holds the remote's version
    copy: str  # holds this machine's
    losing: bytes = field(
        default=b"", repr=False
    )  # as it would be at `path`, if not as the copy is


@dataclass
class Merged:
    files: dict[str, Content] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)  # of our files, made by the merge itself
    places: dict[str, str] = field(default_factory=dict)  # the new path of each of ours that moves


def merge(sides: Sides, ignores_case: bool = False) -> Merged:
    files = trace(sides)
    groups = place(sides, files, ignores_case)
    merger = _Merger(sides, groups)
    merger.follow_links(files)
    for group in merger.groups:
        merger.add(group)
    merged = merger.merged
    merged.moves = {
        f.ours: f.path for f in files if f.ours and f.path not in ("", f.ours, f.theirs)
    }
    merged.places = moves_here(sides, files)
    return merged


def conflict_name(path: str, data: bytes, taken: set[str]) -> str:
    mark = f"conflict-{revision_of(data)[:6]}"
    numbered = (f"{mark}-{number}" for number in itertools.count(2))
    return free_name(path, itertools.chain([mark], numbered), taken)


class _Merger:
    def __init__(self, sides: Sides, groups: list[list[Lineage]]) -> None:
        self.sides = sides
        self.merged = Merged()
        self.folders = {fold(f) for group in groups for f in _ancestors(group[0].path)}
        self.taken = {fold(group[0].path) for group in groups} | self.folders
        self.groups = [part for group in groups for part in self._parted(group)]
        self._relinkers: list[Relinker | None] = []

    def follow_links(self, files: list[Lineage]) -> None:
        """Prepare to rewrite each side's links to the pages that the other side moved."""
        after = _resolver([file.path for file in files if file.path])
        for paths in zip(*((f.base, f.ours, f.theirs) for f in files), strict=True):
            pairs = zip(paths, files, strict=True)
            moves = {old: f.path for old, f in pairs if old and f.path not in ("", old)}
            before = list(filter(None, paths))
            self._relinkers.append(Relinker(moves, _resolver(before), after) if moves else None)
        edited = (names for names in map(self.sides.objects, files) if len(set(names)) > 1)
        self.sides.blobs.load(name for names in edited for name in names if name)

    def add(self, group: list[Lineage]) -> None:
        path = group[0].path
        content = self._content(group[0])
        for file in group[1:]:
            ours = self._bytes(self._content(file))
            theirs = self._bytes(content)
            joined = join_pages(ours, theirs, is_scope_file(path))
            content = theirs if joined is None else joined
            if joined is None and ours != theirs:
                self._keep_copy(path, ours)
        self.merged.files[path] = content

    def _parted(self, group: list[Lineage]) -> list[list[Lineage]]:
        """Give separate names to different pages that want one path, or a folder's name."""
        first = group[0]
        blobs = self.sides.blobs
        if fold(first.path) in self.folders:
            first.path = free_name(first.path, map(str, itertools.count(2)), self.taken)
        parts = [[first]]
        for file in group[1:]:
            mine, yours = (next(filter(None, self.sides.objects(f)[::-1])) for f in (file, first))
            is_one = is_scope_file(first.path) or join_pages(blobs[mine], blobs[yours], False)
            ids = {blobs.page_id(mine), blobs.page_id(yours)}
            # With no two ids to go by, a page that came from elsewhere is not the one it meets.
            are_apart = bool(file.base or first.base) if "" in ids else len(ids) == 2
            if is_one or not are_apart:
                file.path = first.path
                parts[0].append(file)
            else:
                file.path = free_name(first.path, map(str, itertools.count(2)), self.taken)
                parts.append([file])
                self._list(Clash(first.path, file.path))
        return parts

    def _content(self, file: Lineage) -> Content:
        old, mine, yours = self.sides.objects(file)
        if not mine or (yours and mine in (old, yours)):
            return yours if mine == yours else self._linked(2, file.theirs, yours)
        if not yours or yours == old:
            return self._linked(1, file.ours, mine)
        versions = ((file.base, old), (file.ours, mine), (file.theirs, yours))
        base, ours, theirs = (self._bytes(self._linked(n, *v)) for n, v in enumerate(versions))
        lenient = is_scope_file(file.path) or is_bookkeeping(file.path)
        git = self.sides.blobs.git
        merged = merge_page(git, base, ours, theirs, lenient) if is_page(file.path) else None
        if merged is None:
            self._keep_copy(file.path, ours)
        return theirs if merged is None else merged

    def _linked(self, side: int, path: str, name: str) -> Content:
        """One side's version, with its links leading where the merge puts their pages."""
        if (relinker := self._relinkers[side]) and is_page(path):
            with contextlib.suppress(LorewellError):  # Not text, or no link can name the page.
                text, rewrites = relinker.relink(path, decode(self.sides.blobs[name]))
                return text.encode() if rewrites else name
        return name

    def _keep_copy(self, path: str, data: bytes) -> None:
        copy = conflict_name(path, data, self.taken)
        self._list(Clash(path, copy, data))
        if page_id := fields_of(data).text("id"):
            with contextlib.suppress(LorewellError):
                new_id = f"{page_id}-{revision_of(data)[:6]}"
                data = edits.set_fields(data.decode(), {"id": new_id}).encode()
        self.merged.files[copy] = data

    def _list(self, clash: Clash) -> None:
        if not is_bookkeeping(clash.path):
            self.merged.clashes.append(clash)

    def _bytes(self, content: Content) -> bytes:
        return content if isinstance(content, bytes) else self.sides.blobs[content]


def _resolver(paths: list[str]) -> Resolver:
    projects = {fold(name): parent(path) for path in paths if (name := project_name(path))}
    return over_files(paths, (), projects)


def _ancestors(path: str) -> list[str]:
    return list(itertools.accumulate(path.split("/")[:-1], "{}/{}".format))
