"""Finds the code that a page is about on this machine, and asks git what became of it."""

import re
from functools import cached_property
from pathlib import Path

from lorewell.memory.core import project_match
from lorewell.memory.core.identity import Identity, identify
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.core.scopes import Scope
from lorewell.memory.text.globs import matching
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki_history.git import Git, GitError

_COMMIT = re.compile(r"[0-9a-f]{4,64}")


class Checkout:
    def __init__(self, identity: Identity) -> None:
        assert identity.checkout and identity.git_folder
        self.identity = identity
        self.top = identity.checkout
        self.head = identity.head()[1]
        self._git = Git(identity.git_folder, identity.checkout)
        self._changes: dict[str, dict[str, str] | None] = {}
        self._diffs: dict[str, dict[str, str]] = {}

    def changes_since(self, commit: str) -> dict[str, str] | None:
        """Git's status letter for each file changed since. None for a commit that is not here."""
        if commit not in self._changes:
            try:
                self._changes[commit] = self._compare(commit) if _COMMIT.fullmatch(commit) else None
            except GitError:
                self._changes[commit] = None
        return self._changes[commit]

    def has_same(self, patterns: list[str], earlier_head: str) -> bool:
        """Whether these files are as they were. One diff answers for every page."""
        try:
            return not matching(patterns, self._differences(earlier_head))
        except GitError:
            return False

    @cached_property
    def files(self) -> list[str]:
        return self._names("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def _compare(self, commit: str) -> dict[str, str]:
        """A checkout that is merely behind has changed nothing, and nor has a squashed merge."""
        if self.head.startswith(commit):
            return {}
        changes = self._differences(commit)
        fork = self._git.run("merge-base", commit, self.head, ok=(0, 1)).decode().strip()
        if not fork or fork.startswith(commit):
            return changes
        ours = self._differences(fork)
        return {path: status for path, status in changes.items() if path in ours}

    def _differences(self, commit: str) -> dict[str, str]:
        if commit not in self._diffs:
            found = self._names("diff-tree", "-r", "-z", "--name-status", commit, self.head, "--")
            self._diffs[commit] = dict(zip(found[1::2], found[::2], strict=True))
        return self._diffs[commit]

    def _names(self, *arguments: str) -> list[str]:
        return self._git.run(*arguments).decode(errors="replace").split("\0")[:-1]


class Checkouts:
    """Finds the checkout that holds each page's code. Each folder is looked at once."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._at: dict[str, Checkout | None] = {}
        self._by_top: dict[Path, Checkout] = {}
        self._remembered: dict[str, str] = memory.wiki.state.get("checkouts", {})

    def of(self, entry: Entry) -> Checkout | None:
        """The checkout that holds a page's code.

        The caller's own if it fits, else the one last worked in, else where it was written."""
        memory = self._memory
        scope = memory.scopes.place(entry.path).scope
        project = memory.scopes.project(scope.project) if scope and scope.project else None
        if scope and scope.is_team:
            return self.at(str(memory.wiki.file(scope.folder)))
        written_in = entry.fields.text("folder")
        if project:
            folders = [memory.caller.cwd, self._remembered.get(project.project, ""), written_in]
            folders += map(str, project.work_folders)
            return next((c for f in folders if (c := self.at(f)) and self._is_in(c, project)), None)
        if remote := normalise_remote(entry.fields.text("remote")):
            folders = [memory.caller.cwd, written_in, *self._remembered.values()]
            found = (self.at(folder) for folder in folders)
            return next((c for c in found if c and c.identity.remote == remote), None)
        return self.at(written_in)

    def at(self, folder: str) -> Checkout | None:
        if folder not in self._at:
            usable = folder.startswith("/") and folder.isprintable() and Path(folder).is_dir()
            identity = identify(folder) if usable else None
            found = None
            if identity and identity.checkout and identity.checkout != self._memory.wiki.root:
                found = self._by_top.setdefault(identity.checkout, Checkout(identity))
            self._at[folder] = found if found and _COMMIT.fullmatch(found.head) else None
        return self._at[folder]

    def _is_in(self, checkout: Checkout, project: Scope) -> bool:
        return project_match.project_of(checkout.identity, self._memory.wiki) == project


def remember_checkout(memory: Memory) -> None:
    """Record where the caller's project is checked out. The service has no folder of its own."""
    identity = memory.identity
    project = memory.project
    state = memory.wiki.state
    if identity and identity.checkout and project and not memory.caller.project:
        known = state.get("checkouts", {})
        if known.get(project.project) != memory.caller.cwd and memory.folder_in_wiki is None:
            state.set("checkouts", known | {project.project: memory.caller.cwd})
