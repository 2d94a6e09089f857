"""Follows each page through history, whatever it was called at the time.

A page is a number. It keeps that through edits, moves and merges, and a new file at a name that
another page once had gets a new one.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lorewell_indexer.wiki.page import blob_name, parse_page
from lorewell_indexer.wiki.paths import is_page
from lorewell_indexer.wiki_history.commits import OUTSIDE, Diff, read_diffs
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.renames import Changes, find_moves

_EMPTY = blob_name(b"")


class File(NamedTuple):
    page: int
    blob: str


class Version(NamedTuple):
    commit: str
    path: str
    blob: str


Files = dict[str, File]


class Lifelines:
    """The versions of each page across a range of commits.

    `revisions` choose the commits, as for `git log`. `tip` is the one that counts as now."""

    def __init__(self, git: Git, tip: str, *revisions: str) -> None:
        self.git = git
        self.diffs = {d.commit.sha: d for d in read_diffs(git, tip, *revisions)} if tip else {}
        self.versions: dict[int, list[Version]] = defaultdict(list)  # oldest first
        # For each commit and path: the file in its first parent, and in itself.
        self.steps: dict[str, dict[str, tuple[File | None, File | None]]] = {}
        self._numbers = itertools.count()
        self._deleted: dict[tuple[str, str], int] = {}
        self._absorbed: dict[int, set[int]] = defaultdict(set)
        self._contents: dict[str, bytes] = {}
        self._follow_all()
        self.tip = tip
        self.present = self.files_at(tip)

    def files_at(self, commit: str) -> Files:
        files: dict[str, File | None] = {}
        while commit in self.diffs:
            for path, (_, file) in self.steps[commit].items():
                files.setdefault(path, file)
            commit = next(iter(self.diffs[commit].commit.parents), "")
        return {path: file for path, file in files.items() if file}

    def ancestry(self) -> list[Diff]:
        """The commits that lead to the tip, newest first."""
        wanted = {self.tip}
        found = []
        for sha, diff in reversed(self.diffs.items()):
            if sha in wanted:
                wanted.update(diff.commit.parents)
                found.append(diff)
        return found

    def ended(self) -> set[int]:
        """The pages that were in the tip's history, and are no longer there."""
        steps = (self.steps[diff.commit.sha].values() for diff in self.ancestry())
        seen = {file.page for pairs in steps for _, file in pairs if file}
        return seen - {file.page for file in self.present.values()}

    def with_earlier_lives(self, pages: Iterable[int]) -> set[int]:
        """Add the ended pages that these carry on: those with the same id or the same text.

        That is how a page looks that was put back from the trash, or renamed unnoticed.
        """
        found = set(pages)
        ended = self.ended()
        last = {page: self.versions[page][-1] for page in ended - found}
        self.load(version.blob for version in last.values() if is_page(version.path))
        last_ids = {page: self.id_of(version) for page, version in last.items()}
        fresh = set(found)
        while fresh and last:
            versions = [version for page in fresh for version in self.versions[page]]
            self.load(version.blob for version in versions if is_page(version.path))
            blobs = {version.blob for version in versions} - {_EMPTY}
            ids = set(map(self.id_of, versions)) - {""}
            # A conflict copy has its original's id with one more part.
            copies = (version for version in versions if "-conflict-" in version.path)
            ids |= {self.id_of(version).rpartition("-")[0] for version in copies} - {""}
            absorbed = {other for page in fresh for other in self._absorbed[page]}
            fresh = {
                page
                for page, version in last.items()
                if version.blob in blobs or last_ids[page] in ids or page in absorbed
            } - found
            found |= fresh
        return found

    def holdings(self, pages: Collection[int]) -> Iterator[tuple[Diff, frozenset[str]]]:
        """Every commit, oldest first, with the paths at which it holds these pages."""
        held: dict[str, frozenset[str]] = {}
        for sha, diff in self.diffs.items():
            steps = self.steps[sha]
            inherited = held.get(next(iter(diff.commit.parents), ""), frozenset())
            own = {path for path, (_, file) in steps.items() if file and file.page in pages}
            held[sha] = frozenset(own | {path for path in inherited if path not in steps})
            yield diff, held[sha]

    def load(self, blobs: Iterable[str]) -> None:
        """Read and cache the content of many blobs in one run of git."""
        missing = list(set(blobs) - self._contents.keys())
        for blob, data in zip(missing, self.git.objects(missing), strict=True):
            self._contents[blob] = data or b""

    def content(self, blob: str) -> bytes:
        self.load([blob])
        return self._contents[blob]

    def id_of(self, version: Version) -> str:
        if not is_page(version.path):
            return ""
        return parse_page(version.path, self.content(version.blob)).fields.text("id")

    def _follow_all(self) -> None:
        diffs = self.diffs.values()
        unexplained = (pair for d in diffs if _may_hide_moves(d) for pair in d.files.values())
        self.load(blob for pair in unexplained for blob in pair if blob)
        children = Counter(parent for diff in diffs for parent in diff.commit.parents)
        states: dict[str, Files] = {}
        for diff in diffs:
            sha = diff.commit.sha
            parents = diff.commit.parents
            files, *others = [states.get(parent, {}) for parent in parents] or [{}]
            pages = self._merged(diff, files, others) if others else self._continued(diff, files)
            children.subtract(parents)
            if parents and children[parents[0]]:
                files = dict(files)  # Another child starts from it too.
            self._apply(diff, pages, files, others)
            for parent in parents:
                if not children[parent]:
                    states.pop(parent, None)
            states[sha] = files

    def _apply(self, diff: Diff, pages: dict[str, int], files: Files, others: list[Files]) -> None:
        sha = diff.commit.sha
        self.steps[sha] = {}
        for path, (_, blob) in diff.files.items():
            old = files.pop(path, None)
            new = None
            if blob:
                new = files[path] = File(pages[path] if path in pages else self._new_page(), blob)
                if all(other.get(path) != new for other in others):
                    self.versions[new.page].append(Version(sha, path, blob))
            elif old:
                self._deleted[path, old.blob] = old.page
            self.steps[sha][path] = (old, new)

    def _new_page(self) -> int:
        return next(self._numbers)

    def _continued(self, diff: Diff, files: Files) -> dict[str, int]:
        """The page number of each file that the commit carries on from its parent."""
        note = diff.commit.note
        moves = self._found_moves(diff.files) if _may_hide_moves(diff) else note.moves
        pages = {path: files[path].page for path in diff.files.keys() & files.keys() - moves.keys()}
        pages |= {new: files[old].page for old, new in moves.items() if old in files}
        for path, (_, blob) in diff.files.items() if note.undoes else ():
            page = self._deleted.get((path, blob)) if path not in pages else None
            if page is not None and all(file.page != page for file in files.values()):
                pages[path] = page
        return pages

    def _merged(self, diff: Diff, files: Files, others: list[Files]) -> dict[str, int]:
        """As `_continued`, for a merge commit, where a file may come from any parent."""
        written = {path: blob for path, (_, blob) in diff.files.items() if blob}
        pages = {
            path: other[path].page
            for other in others
            for path, blob in written.items()
            if path in other and other[path].blob == blob
        }
        if len(pages) == len(written):
            return pages
        placed = {file.page for path, file in files.items() if path not in diff.files}
        placed.update(pages.values())
        for old, new in diff.commit.note.moves.items():
            if old in files and new in written and new not in pages:
                pages[new] = files[old].page
                placed.add(pages[new])
        for path in sorted(written.keys() - pages.keys()):
            namesakes = (side[path].page for side in (*others, files) if path in side)
            if free := [page for page in namesakes if page not in placed]:
                pages[path] = free[0]
                placed.add(free[0])
                self._absorbed[free[0]].update(free[1:])
        if unknown := written.keys() - pages.keys():
            sides = (item for side in (files, *others) for item in side.items())
            left = {f"{file.page}:/{path}": file for path, file in sides if file.page not in placed}
            blobs = {name: (file.blob, "") for name, file in left.items()}
            moves = self._found_moves(blobs | {path: ("", written[path]) for path in unknown})
            pages |= {new: left[old].page for old, new in moves.items()}
        return pages

    def _found_moves(self, blobs: dict[str, tuple[str, str]]) -> dict[str, str]:
        self.load(blob for pair in blobs.values() for blob in pair if blob)
        changes: Changes = {
            path: (self.content(old) if old else None, self.content(new) if new else None)
            for path, (old, new) in blobs.items()
        }
        return find_moves(changes)


def _may_hide_moves(diff: Diff) -> bool:
    """Whether a commit adds and removes files, and may have moved some without saying so.

    Commits by hand, and outside edits as release 0.1.0 recorded them, list no moves."""
    note = diff.commit.note
    if note.kind != OUTSIDE or note.moves or len(diff.commit.parents) != 1:
        return False
    pairs = diff.files.values()
    return any(not old for old, _ in pairs) and any(not new for _, new in pairs)
