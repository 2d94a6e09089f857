"""One git commit for each change, with a note of who made it and why."""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Protocol

from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import blob_name, revision_of
from lorewell_indexer.wiki.paths import holds_links, is_page, parent
from lorewell_indexer.wiki_history.attic import Attic, named, public_note
from lorewell_indexer.wiki_history.checkout import Checkout
from lorewell_indexer.wiki_history.commits import (
    LOG_FIELDS,
    LOG_FORMAT,
    OUTSIDE,
    SNAPSHOT_SUMMARY,
    Commit,
    message_of,
    parse_commit,
    quote_path,
    read_diffs,
    sized,
)
from lorewell_indexer.wiki_history.git import DAMAGED, NO_OBJECT, Git, GitError
from lorewell_indexer.wiki_history.note import Note
from lorewell_indexer.wiki_history.renames import Changes as Changes
from lorewell_indexer.wiki_history.renames import are_plain_edits, find_moves

# In the repository of an adopted folder, until the whole folder has been recorded once.
_SNAPSHOT_DUE = "lorewell-snapshot-due"
_MAX_ASKED = 2000  # commits on one command line


class LocalRule(Protocol):
    def is_local(self, path: str, data: bytes, in_git: bool) -> bool:
        """Whether this version of a file stays out of git, which may have an earlier one."""

    def ignores(self, path: str) -> bool:
        """Whether the owner has excluded the path, whatever it holds."""


@dataclass(frozen=True)
class _Pending:
    note: Note
    files: Mapping[str, bytes | None]
    is_snapshot: bool = False


def new_change_id() -> str:
    return secrets.token_hex(6)


class History:
    """Commits changes to git, and reads them back.

    Files that the `git_rules` keep local go to the attic. `unrecorded` finds outside edits."""

    def __init__(
        self,
        git: Git,
        attic: Path,
        git_rules: Callable[[], LocalRule],
        unrecorded: Callable[[], Changes],
    ) -> None:
        self.git = git
        self.attic = Attic(attic)
        self.checkout = Checkout(git)
        self._git_rules = git_rules
        self._unrecorded = unrecorded
        self._shas: list[str] = []
        self._folders: dict[str, frozenset[str]] = {}  # that each commit changed

    def record(self, queue: Sequence[tuple[Note, Changes]]) -> None:
        """Commit each change, after any edit to the same files that git has not seen.

        However many there are, git usually runs as often as for one.
        """
        self.prepare()
        paths = list(dict.fromkeys(path for _, changes in queue for path in changes))
        head, *known = self.git.objects(["HEAD", *(f"HEAD:{path}" for path in paths)])
        committed = dict(zip(paths, known, strict=True))
        has_parent = bool(head or self.git.head())
        is_snapshot = self._is_snapshot_due(has_parent)
        commits: list[_Pending] = []

        def flush() -> None:
            nonlocal has_parent, is_snapshot
            if commits:
                self._commit(commits, has_parent)
                commits.clear()
                has_parent = True
                is_snapshot = self._is_snapshot_due(True)

        for note, changes in _after(head or b"", queue):
            if note.undoes:  # An undo, like an outside move, is judged by what git holds.
                flush()
            outside, shared, local = self._sorted(note, changes, committed)
            if outside:
                flush()
                outside, moves = self._with_moves(outside, changes)
                commits.append(_outside(outside, moves, note.time, is_snapshot))
            if local or note.local:
                note = replace(note, local=note.local | self._kept(local, note.moves))
                self.attic.save(note)
                note = public_note(note, shared)
            commits.append(_Pending(note, shared))
            committed |= {path: now for path, (_, now) in outside.items()} | shared
        flush()

    def record_outside(self, changes: Changes, moves: dict[str, str], time: float) -> None:
        """Commit all that other programs have changed in the folder, which may be nothing."""
        if changes:
            self.prepare()
            self.checkout.check_resolved()
            has_parent = bool(self.git.head())
            pending = _outside(changes, moves, time, self._is_snapshot_due(has_parent))
            self._commit([pending], has_parent)
        (self.git.directory / _SNAPSHOT_DUE).unlink(missing_ok=True)

    def prepare(self) -> None:
        """Make ready to commit, or raise a GitError that says what history is waiting for."""
        if not self.git.exists():
            self.git.create()
        self.checkout.prepare_commit()

    def log(self, path: str | None = None, limit: int = 50, skip: int = 0) -> list[Commit]:
        """The commits, newest first. With a path, those to that name, whichever page had it."""
        return self._log(f"--max-count={limit}", f"--skip={skip}", "--", *([path] if path else []))

    def within(self, allows: Callable[[str], bool], batch: int) -> Iterator[tuple[Commit, bool]]:
        """The commits that touch an allowed folder, newest first.

        Each comes with whether it touches only such folders."""
        batch = min(batch, _MAX_ASKED)
        shas = self._listed()
        start = 0
        verdicts = cache(lambda folders: set(map(allows, folders)) or {True})
        while run := shas[start : start + max(batch, min(8 * start, _MAX_ASKED))]:
            start += len(run)
            if unknown := [sha for sha in run if sha not in self._folders]:
                for diff in read_diffs(self.git, "--no-walk", *unknown):
                    self._folders[diff.commit.sha] = frozenset(map(parent, diff.files))
            allowed = [sha for sha in run if True in verdicts(self._folders[sha])]
            for at in range(0, len(allowed), batch):
                for commit in self._log("--no-walk=unsorted", *allowed[at : at + batch], "--"):
                    yield commit, False not in verdicts(self._folders[commit.sha])

    def find(self, change_id: str) -> Commit:
        if re.fullmatch(r"[0-9a-f]{4,40}", change_id):
            found = self._log(f"--grep=^Lorewell-Change: {change_id}", "--max-count=2")
            if not found and self.git.exists():
                name = ("--quiet", "--verify", f"{change_id}^{{commit}}")
                sha = self.git.run("rev-parse", *name, ok=(0, 1, 128)).decode().strip()
                found = self._log("--max-count=1", sha, "--") if sha else []
            if len(found) == 1:
                return found[0]
        raise NotFound(f"No single change has the id {change_id!r}. `lorewell history` lists them.")

    def paths(self, commit: Commit) -> list[str]:
        return self.git.paths_between(commit.sha)

    def changes(self, commit: Commit) -> Changes:
        """The content before and after of each file in git that the commit touched."""
        paths = self.paths(commit)
        found = self.git.objects([f"{commit.sha}{at}:{p}" for p in paths for at in ("^", "")])
        return {path: (found[2 * n], found[2 * n + 1]) for n, path in enumerate(paths)}

    def whole(self, commit: Commit) -> Commit:
        """The commit with the note that this machine kept, if that says more than git's."""
        return replace(commit, note=self.attic.note(commit.note.id) or commit.note)

    def _listed(self) -> list[str]:
        """Every commit, newest first. When history has only grown, just the new ones are read."""
        head = self.git.head()
        known = self._shas
        if head and known[:1] != [head]:
            since = ("--ignore-missing", "--parents", head, *(f"^{sha}" for sha in known[:1]))
            new = [line.split() for line in self.git.run("rev-list", *since).decode().splitlines()]
            has_grown = (
                bool(new) and all(len(line) == 2 for line in new) and new[-1][1:] == known[:1]
            )
            if known and not has_grown:
                self._shas = []
                return self._listed()
            self._shas = [line[0] for line in new] + known
        return self._shas if head else []

    def _sorted(
        self, note: Note, changes: Changes, committed: Mapping[str, bytes | None]
    ) -> tuple[Changes, dict[str, bytes | None], Changes]:
        """Split a change into the outside edits that it met, its part for git, and the attic's."""
        git_rules = self._git_rules()
        origins = {new: old for old, new in note.moves.items()}
        in_git = {path for path, data in committed.items() if data is not None}
        were_local = {
            path
            for path, (before, _) in changes.items()
            if before is not None and git_rules.is_local(path, before, path in in_git)
        }
        are_local = set()
        for path, (_, after) in changes.items():
            origin = origins.get(path, path)
            is_known = origin in in_git and origin not in were_local
            if note.undoes and after and not is_known and not is_page(path):
                is_known = self.git.objects([revision_of(after)])[0] is not None
            if after is not None and git_rules.is_local(path, after, is_known):
                are_local.add(path)
                if origin not in in_git:  # What git has never seen, it need not see now.
                    were_local.add(origin)
        outside: Changes = {}
        shared: dict[str, bytes | None] = {}
        local: Changes = {}
        for path, (before, after) in changes.items():
            was_local = path in were_local
            is_local = path in are_local
            if was_local or is_local:
                local[path] = (before, after)
            if before != committed[path] and not was_local and not git_rules.ignores(path):
                outside[path] = (committed[path], before)
            if not is_local and (after is not None or not was_local):
                shared[path] = after
            elif note.undoes and before is not None and not was_local:
                shared[path] = None  # The change that shared the page is taken back.
        return outside, shared, local

    def _with_moves(self, outside: Changes, changes: Changes) -> tuple[Changes, dict[str, str]]:
        """The outside edits, with the other end of each that was a move."""
        if not self.git.head() or (self.git.directory / _SNAPSHOT_DUE).exists():
            return outside, {}
        if are_plain_edits(outside):  # Looking for the other ends means scanning the whole wiki.
            return outside, {}
        others = {path: pair for path, pair in self._unrecorded().items() if path not in changes}
        every = others | outside
        moves = find_moves(every)
        wanted = set(outside)
        while ends := {p for m in moves.items() if not wanted.isdisjoint(m) for p in m} - wanted:
            wanted |= ends
        return (
            {path: every[path] for path in sorted(wanted)},
            {old: new for old, new in moves.items() if old in wanted},
        )

    def _kept(self, local: Changes, moves: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """Put old versions in the attic. An attachment that only moved needs no copy."""
        for path, (before, _) in local.items():
            if before is not None and (holds_links(path) or path not in moves):
                self.attic.keep(before)
        return {path: (_revision(old), _revision(new)) for path, (old, new) in local.items()}

    def _is_snapshot_due(self, has_commits: bool) -> bool:
        mark = self.git.directory / _SNAPSHOT_DUE
        if not has_commits and not self.checkout.is_shared:
            mark.touch()
        return not has_commits or mark.exists()

    def _log(self, *arguments: str) -> list[Commit]:
        if not self.git.head():
            return []
        try:
            output = self.git.run("log", "-z", "--no-follow", LOG_FORMAT, *arguments)
        except GitError as error:
            raise GitError(f"{error}. {DAMAGED}") from None
        parts = output.decode(errors="replace").split("\0")
        starts = range(0, len(parts) - LOG_FIELDS + 1, LOG_FIELDS)
        return [self.whole(parse_commit(*parts[n : n + LOG_FIELDS])) for n in starts]

    def _commit(self, commits: Sequence[_Pending], has_parent: bool) -> None:
        """Commit with fast-import, which takes exact bytes and is as fast in a large wiki."""
        branch = self.git.branch()
        stream = []
        for number, commit in enumerate(commits):
            note = commit.note
            actor = " ".join(re.sub(r"[<>\0]", "", note.actor).split()) or "unknown"
            stream.append(f"commit {branch}\n".encode())
            stream.append(f"committer {actor} <> {int(note.time)} +0000\n".encode(errors="replace"))
            stream.append(sized(message_of(note, commit.is_snapshot).encode(errors="replace")))
            if has_parent and number == 0:
                stream.append(f"from {branch}^0\n".encode())
            for path, data in commit.files.items():
                if data is None:
                    stream.append(b"D %s\n" % quote_path(path))
                else:
                    stream += [b"M 100644 inline %s\n" % quote_path(path), sized(data)]
        self.git.clear_stale_locks(branch, "HEAD")
        self.git.run(
            "fast-import", "--quiet", "--done", stdin=b"".join(stream) + b"done\n", writes=True
        )
        self._stage({path: data for commit in commits for path, data in commit.files.items()})

    def _stage(self, files: Mapping[str, bytes | None]) -> None:
        """Stage what was committed. The disk may have moved on, to text that has to stay local."""
        entries = b"".join(_index_entry(path, data) for path, data in files.items())
        if entries:
            self.checkout.update_index("update-index", "-z", "--index-info", stdin=entries)


def _after(head: bytes, queue: Sequence[tuple[Note, Changes]]) -> Sequence[tuple[Note, Changes]]:
    """Without the changes that were committed just before a crash, up to the one at `head`."""
    for number, (note, _) in enumerate(queue, 1):
        if f"\nLorewell-Change: {note.id}\n".encode() in head:
            return queue[number:]
    return queue


def _index_entry(path: str, data: bytes | None) -> bytes:
    facts = f"0 {NO_OBJECT}" if data is None else f"100644 {blob_name(data)}"
    return os.fsencode(f"{facts}\t{path}\0")


def _revision(data: bytes | None) -> str:
    return "" if data is None else revision_of(data)


def _outside(changes: Changes, moves: dict[str, str], time: float, is_first: bool) -> _Pending:
    is_snapshot = is_first and any(before is None for before, _ in changes.values())
    summary = f"Change {named(changes)} outside Lorewell"
    if is_snapshot:
        summary = f"{SNAPSHOT_SUMMARY}: {named(changes)}"
    elif all(after is None for _, after in changes.values()):
        summary = f"Delete {named(changes)} outside Lorewell"
    elif len(moves) == 1 and len(changes) == 2:
        summary = f"Move {named(moves)} to {named(moves.values())} outside Lorewell"
    note = Note(new_change_id(), summary, OUTSIDE, OUTSIDE, time, moves=moves)
    return _Pending(note, {path: after for path, (_, after) in changes.items()}, is_snapshot)
