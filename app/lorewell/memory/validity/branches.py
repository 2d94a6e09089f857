"""Labels the pages that were saved on a branch whose work has not reached this checkout."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from lorewell.memory.core.memory import Memory
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki_history.git import Git, GitError

log = logging.getLogger(__name__)
_TRUNKS = frozenset(("main", "master", "trunk", "develop", "dev"))
_FRESH_SECONDS = 15
_SQUASHED = "squashed branches"
_MAX_REMEMBERED = 200


def unmerged(memory: Memory, entries: Iterable[Entry]) -> dict[str, str]:
    """A caution for each page from an unmerged branch.

    Git runs only if one of the pages names another branch."""
    identity = memory.identity
    project = memory.project
    if not (identity and identity.checkout and identity.git_folder and project):
        return {}
    named = {
        entry.path: branch
        for entry in entries
        if (branch := entry.fields.text("branch")) and branch not in _TRUNKS
        # What the user prefers holds on every branch.
        if entry.type not in ("preference", "feedback", "session")
        if (scope := memory.scopes.place(entry.path).scope) and scope.project == project.project
    }
    here, head = identity.head() if named else ("", "")
    if not head or not (wanted := set(named.values()) - {here}):
        return {}
    where = (identity.git_folder, identity.checkout, head)
    try:
        tips = _open_tips(*where, int(memory.now() // _FRESH_SECONDS))
        waiting = {b for b in wanted & tips.keys() if not _was_squashed(memory, where, tips[b])}
    except GitError as error:
        log.warning("The branches of %s could not be read: %s", identity.checkout, error)
        return {}
    return {
        path: f"Saved on the branch {one_line(branch, 80)}, which is not merged: may not hold here"
        for path, branch in named.items()
        if branch in waiting
    }


@lru_cache(maxsize=16)
def _open_tips(git_folder: Path, top: Path, head: str, _period: int) -> dict[str, str]:
    """The last commit of each branch that neither HEAD nor a trunk holds, local or remote."""

    def listed(*filters: str) -> dict[str, str]:
        shape = "--format=%(objectname) %(refname) %(symref)"
        found = Git(git_folder, top).run(
            "for-each-ref", shape, "--sort=-refname", *filters, "refs/heads", "refs/remotes"
        )
        tips = {}
        for line in found.decode(errors="replace").splitlines():
            tip, ref, leads_to = line.split(" ")
            # A remote's HEAD is its trunk, whatever that is called. Local branches come last.
            name = ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
            tips["HEAD" if leads_to else name] = tip
        return tips

    tips = listed(f"--no-merged={head}")
    trunks = [tip for name, tip in tips.items() if name in _TRUNKS or name == "HEAD"]
    return listed(*(f"--no-merged={tip}" for tip in (head, *trunks))) if trunks else tips


def _was_squashed(memory: Memory, where: tuple[Path, Path, str], tip: str) -> bool:
    """Whether a branch was squash-merged. A yes is stored, as later edits would hide it."""
    known: list[str] = memory.wiki.state.get(_SQUASHED, [])
    if tip not in known and _is_mostly_here(*where, tip):
        memory.wiki.state.set(_SQUASHED, known := [*known[-_MAX_REMEMBERED:], tip])
    return tip in known


@lru_cache(maxsize=256)
def _is_mostly_here(git_folder: Path, top: Path, head: str, tip: str) -> bool:
    """Whether most of the files that the branch changed are the same at HEAD."""

    def files(*commits: str) -> set[bytes]:
        found = git.run("diff-tree", "-r", "-z", "--name-only", *commits, "--")
        return set(found.split(b"\0")[:-1])

    git = Git(git_folder, top)
    fork = git.run("merge-base", head, tip, ok=(0, 1)).decode().strip()
    changed = files(fork, tip) if fork and fork != head else set()
    return bool(changed) and 2 * len(changed - files(head, tip)) > len(changed)
