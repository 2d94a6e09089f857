"""Keeps history from getting in the way of the owner's own use of git in the wiki's folder."""

import contextlib
import os
import time

from lorewell_indexer.wiki_history.git import Git, GitError

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_BRANCHES = "refs/heads/"
_DETACHED = "HEAD"
# `git commit` holds the index's lock for as long as its editor is open.
_EDITOR_SECONDS = 3600
# An editor's `git status` holds it for a moment.
_STATUS_SECONDS = 0.2


class Checkout:
    """The state of the owner's git repository in the wiki: its branch, index and merges.

    `git` holds the history. It is the owner's repository too, unless the folder was adopted."""

    def __init__(self, git: Git) -> None:
        self._git = git

    @property
    def is_shared(self) -> bool:
        return self._git.directory.parent == self._git.work_tree

    @property
    def owners(self) -> Git | None:
        """The owner's repository at the wiki's root, if there is one."""
        root = self._git.work_tree
        place = root / ".git"
        if os.path.isfile(place):  # A submodule or a linked worktree.
            place = root / os.fsdecode(place.read_bytes()).removeprefix("gitdir:").strip()
        return Git(place, root) if os.path.isfile(place / "HEAD") else None

    def prepare_commit(self) -> None:
        """Raise if history has to wait for the owner. Otherwise, get on the right branch."""
        if (owners := self.owners) is None:
            return
        for name, operation in _UNFINISHED.items():
            if (owners.directory / name).exists():
                raise GitError(
                    f"A git {operation} is under way in the wiki. "
                    f"Finish it, or run `git {operation} --abort` there."
                )
        if not self.is_shared:
            self._follow_branch()
        elif self._is_index_in_use():
            raise GitError(
                "Another git command is at work in the wiki. "
                f"If none is, delete {owners.directory / 'index.lock'}."
            )

    def check_resolved(self) -> None:
        """Raise if pages may hold conflict markers, as after a `git stash pop` that clashed."""
        owners = self.owners
        if owners and (listing := owners.run("ls-files", "--unmerged", "-z", ok=(0, 128))):
            path = os.fsdecode(listing.partition(b"\0")[0].partition(b"\t")[2])
            raise GitError(
                f"git has an unresolved conflict in {path}. Resolve it and `git add` it."
            )

    def check_syncable(self) -> None:
        """Raise unless the folder holds the branch that syncs, with no work of git's unfinished."""
        self.prepare_commit()
        self.check_resolved()
        if other := self._other_branch():
            place = "no branch" if other[0] == _DETACHED else f"the branch {other[0]}"
            raise GitError(
                f"The wiki is on {place}, and only {other[1]} syncs. "
                f"Run `git switch {other[1]}` there."
            )

    def _other_branch(self) -> tuple[str, str] | None:
        """The branch that is checked out and the one that syncs, if they differ."""
        if (owners := self.owners) is None:
            return None
        usual = self._git.directory / "lorewell-branch"
        if not usual.exists() and not self.is_shared:
            return None
        wanted = usual.read_text() if usual.exists() else "main"
        current = _branch_of(owners)
        if current == wanted:
            return None
        exists = owners.run("rev-parse", "-q", "--verify", _BRANCHES + wanted, ok=(0, 1, 128))
        return (current, wanted) if exists or current == _DETACHED else None  # Else renamed.

    def remember_branch(self) -> None:
        """Record which branch syncs: in an adopted folder, the one that the first sync finds."""
        owners = self.owners
        if owners and not self._other_branch() and (current := _branch_of(owners)) != _DETACHED:
            (self._git.directory / "lorewell-branch").write_text(current)

    def forget_branch(self) -> None:
        (self._git.directory / "lorewell-branch").unlink(missing_ok=True)

    def update_index(self, *arguments: str, stdin: bytes = b"") -> None:
        """Run a git command on the owner's index, if it is free, to keep `git status` right."""
        if not self.is_shared or self.index_lock_age() is not None:
            return
        (mark := self._git.directory / "lorewell-indexing").touch()
        with contextlib.suppress(GitError):
            self._git.run(*arguments, stdin=stdin, writes=True)
        mark.unlink()

    def index_lock_age(self) -> float | None:
        """Seconds since the owner's git locked the index. A lock of our own making is removed."""
        lock, mark = (self._git.directory / name for name in ("index.lock", "lorewell-indexing"))
        try:
            locked_at = lock.stat().st_mtime
        except FileNotFoundError:
            return None
        with contextlib.suppress(FileNotFoundError):
            if 0 <= locked_at - mark.stat().st_mtime < 2:  # We were killed in `update_index`.
                lock.unlink()
                mark.unlink()
                return None
        return time.time() - locked_at

    def _is_index_in_use(self) -> bool:
        """Whether the owner's git has locked the index. A commit of ours would make theirs fail."""
        while (age := self.index_lock_age()) is not None and 0 <= age < _STATUS_SECONDS:
            time.sleep(0.01)
        return age is not None and age < _EDITOR_SECONDS

    def _follow_branch(self) -> None:
        """Switch history to main or, if the owner is on another branch, to one never synced."""
        git = self._git
        other = self._other_branch()
        wanted = f"{_BRANCHES}aside/{other[0].encode().hex()}" if other else f"{_BRANCHES}main"
        if git.branch() == wanted:
            return
        if other and git.objects(["HEAD"])[0] and not git.objects([wanted])[0]:
            git.run("update-ref", wanted, "HEAD", writes=True)
        git.run("symbolic-ref", "HEAD", wanted, writes=True)


def _branch_of(git: Git) -> str:
    name = git.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1, 128)).decode(errors="replace")
    return name.strip().removeprefix(_BRANCHES) or _DETACHED
