"""Rewrites history as if some pages had never been in it.

Each commit keeps its change id, and one that touched such a page loses its message.
"""

import json
import os
import re
from collections.abc import Collection

from lorewell_indexer.wiki_history.commits import ERASED_SUMMARY, Commit, Diff, read_diffs
from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.history import History
from lorewell_indexer.wiki_history.lifelines import Lifelines
from lorewell_indexer.wiki_history.rewriting import Edit, move_refs, prune, replaced, rewrite

# Every commit that the repository holds on to, stashes included.
EVERYTHING = ("--all", "--reflog")
_KEPT_TRAILERS = re.compile(
    rb"^Lorewell-(?:Change|Kind|Machine|Undoes|Snapshot): .*\n", re.MULTILINE
)
_STASH = re.compile(r"(?:WIP on|On|index on|untracked files on) (?:[^ :]+|\(no branch\)): ")


def erase_pages(history: History, lifelines: Lifelines, pages: Collection[int]) -> None:
    """Drop the pages from every commit, and then delete their objects."""
    git = history.git
    head = history.git.head()
    held = {diff.commit.sha: paths for diff, paths in lifelines.holdings(pages)}
    commits = [diff.commit for diff in lifelines.diffs.values()]
    stashes = [commit for commit in commits if _is_stash(commit)]
    touching = [c for c in commits if not _is_stash(c) and _touched(lifelines, c, pages)]
    subjects = {commit.note.summary.encode(): ERASED_SUMMARY.encode() for commit in touching}
    messages = {}
    reworded = touching + stashes
    for commit, raw in zip(reworded, git.objects([c.sha for c in reworded]), strict=True):
        message = (raw or b"").partition(b"\n\n")[2]
        if _is_stash(commit):  # Its message is the owner's, but quotes that of its parent.
            new = replaced(message + b"\n", subjects)[:-1]
        else:
            new = _blanked(commit, message, _touched(lifelines, commit, pages))
        if new != message:
            messages[commit.sha] = new
    edits = {
        sha: Edit(dict.fromkeys(sorted(paths), ""), messages.get(sha))
        for sha, paths in held.items()
        if paths or sha in messages
    }
    move_refs(git, rewrite(git, commits, edits), subjects)
    staged = b"".join(os.fsencode(path) + b"\0" for path in held.get(head, ()))
    history.checkout.update_index("update-index", "--force-remove", "-z", "--stdin", stdin=staged)
    prune(git)


def erased_from(git: Git, clean: str, other: str) -> set[tuple[str, str]]:
    """Where `other` holds what was erased from `clean`, as commits and paths.

    A blanked commit on one side, whose twin on the other side writes more files, names them.
    """
    blanked = read_diffs(git, f"--grep=^{ERASED_SUMMARY}$", f"{other}..{clean}")
    kept: dict[object, set[str]] = {}
    for diff in blanked:
        kept.setdefault(_twin_key(diff.commit), set()).update(_written(diff))
    return {
        (twin.commit.sha, path)
        for twin in (read_diffs(git, f"{clean}..{other}") if kept else ())
        if _twin_key(twin.commit) in kept
        for path in _written(twin) - kept[_twin_key(twin.commit)]
    }


def _touched(lifelines: Lifelines, commit: Commit, pages: Collection[int]) -> set[tuple[int, str]]:
    """The paths at which the commit changed these pages, as (0, old path) and (1, new path)."""
    return {
        (side, path)
        for path, files in lifelines.steps[commit.sha].items()
        for side, file in enumerate(files)
        if file and file.page in pages
    }


def _blanked(commit: Commit, message: bytes, touched: set[tuple[int, str]]) -> bytes:
    """A commit message with nothing of the erased pages. Other pages' moves stay, for history."""
    moves = [m for m in commit.note.moves.items() if touched.isdisjoint(enumerate(m))]
    trailers = _KEPT_TRAILERS.findall(message)
    trailers += [f"Lorewell-Moved: {json.dumps(move)}\n".encode() for move in moves]
    return b"".join([ERASED_SUMMARY.encode(), b"\n\n", *trailers])


def _is_stash(commit: Commit) -> bool:
    return commit.is_by_hand and bool(_STASH.match(commit.note.summary))


def _twin_key(commit: Commit) -> object:
    """What identifies a commit even once it is rewritten."""
    return commit.note.time, commit.note.actor, "" if commit.is_by_hand else commit.note.id


def _written(diff: Diff) -> set[str]:
    return {path for path, (_, blob) in diff.files.items() if blob}
