"""Works out which file on each side is which file of their common ancestor."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.sync.trees import Blobs, Tree
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.lifelines import Lifelines


@dataclass(eq=False)
class Lineage:
    """One file's path in each of the three trees, or nothing, and where it is to end up."""

    base: str = ""
    ours: str = ""
    theirs: str = ""
    path: str = ""


@dataclass(frozen=True)
class Sides:
    base: Tree
    ours: Tree
    theirs: Tree
    blobs: Blobs

    def objects(self, file: Lineage) -> tuple[str, str, str]:
        return (
            self.base.files.get(file.base, ""),
            self.ours.files.get(file.ours, ""),
            self.theirs.files.get(file.theirs, ""),
        )


def trace(sides: Sides) -> list[Lineage]:
    """Match up the files of the three trees. One that is to be deleted has no `path`."""
    base = sides.base
    ours = sides.ours
    theirs = sides.theirs
    here = _followed(sides, ours, matters=theirs.files != base.files)
    there = _followed(sides, theirs, matters=ours.files != base.files)
    files = [Lineage(path, here.get(path, ""), there.get(path, "")) for path in base.files]
    files += [Lineage(theirs=path) for path in sorted(theirs.files.keys() - there.values())]
    files += [Lineage(ours=path) for path in sorted(ours.files.keys() - here.values())]
    for file in files:
        old, mine, yours = sides.objects(file)
        if file.ours and file.theirs:
            file.path = file.theirs if file.theirs != file.base else file.ours
        elif (file.ours or file.theirs, mine or yours) != (file.base, old):  # It beats a delete.
            file.path = file.ours or file.theirs
    return files


def moves_here(sides: Sides, files: list[Lineage]) -> dict[str, str]:
    """The new path of each of our files that the merge moves."""
    ours = sides.ours.files
    theirs = sides.theirs.files
    if ours == sides.base.files:  # With nothing to merge, `trace` has followed no move.
        places = _followed(sides, sides.theirs, matters=not ours.keys() <= theirs.keys())
    else:
        places = {file.ours: file.path for file in files if file.ours and file.path}
    return {old: new for old, new in places.items() if old != new}


def _followed(sides: Sides, side: Tree, matters: bool) -> dict[str, str]:
    """Map each file of the base to its path on one side, unless it was deleted there."""
    base = sides.base.files
    blobs = sides.blobs
    found = {path: path for path in base.keys() & side.files.keys()}
    if not matters or not base:
        return found
    moves = _recorded_moves(blobs.git, sides.base, side)
    found = {path: path for path in found.keys() - moves.values()} | moves
    edited = [path for path, now in found.items() if path == now and base[path] != side.files[path]]
    blobs.load(files[path] for path in edited for files in (base, side.files))
    for path in edited:
        if blobs.are_different_pages(base[path], side.files[path]):
            del found[path]
    gone = base.keys() - found.keys()
    new = side.files.keys() - found.values()
    if not gone or not new:
        return found
    blobs.load([*(base[path] for path in gone), *(side.files[path] for path in new)])
    for old, path in _candidates(sides, side, sorted(gone), sorted(new)):
        unpaired = old in gone and path in new
        if unpaired and not blobs.are_different_pages(base[old], side.files[path]):
            found[old] = path
            gone.remove(old)
            new.remove(path)
    return found


def _recorded_moves(git: Git, base: Tree, side: Tree) -> dict[str, str]:
    """Return the page moves that history records, even where a new page took the old path."""
    if side.files == base.files:
        return {}
    lifelines = Lifelines(git, side.commit)
    pages = {path: file.page for path, file in lifelines.present.items() if path in side.files}
    places = {page: path for path, page in pages.items()}
    return {
        path: places[file.page]
        for path, file in lifelines.files_at(base.commit).items()
        if path in base.files and file.page in places and pages.get(path) != file.page
    }


def _candidates(
    sides: Sides, side: Tree, gone: list[str], new: list[str]
) -> Iterator[tuple[str, str]]:
    """Possible moves, surest first: pages of one id, then similar content."""
    base = sides.base
    blobs = sides.blobs
    git = sides.blobs.git
    by_id = {blobs.page_id(side.files[path]): path for path in new}
    for old in gone:
        if (page_id := blobs.page_id(base.files[old])) and page_id in by_id:
            yield old, by_id[page_id]
    renamed = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status")
    words = os.fsdecode(git.run(*renamed, base.commit, side.commit)).split("\0")
    for score, old, path in zip(words[::3], words[1::3], words[2::3], strict=False):
        if score == "R100" or not is_scope_file(old):  # All scope files look alike.
            yield old, path
