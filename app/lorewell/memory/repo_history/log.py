"""Reads commits from a project's repository."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lorewell.memory.text.commit_messages import without_trailers
from lorewell_indexer.wiki_history.git import Git, GitError

_FORMAT = ("-z", "--encoding=UTF-8", "--no-notes", "--format=%x00%x00%H %at%n%B")
_WITH_FILES = ("--name-only", "--no-renames", "--diff-merges=first-parent", "--root")
_START = re.compile(r"\0\0(?=[0-9a-f]{40,64} -?\d+\n)")
_SUBJECT_CHARS = 300
_MESSAGE_CHARS = 16_000


@dataclass(frozen=True)
class Commit:
    id: str
    time: int
    subject: str
    body: str
    files: list[str]

    def redacted(self, redact: Callable[[str], str]) -> "Commit":
        subject, _, body = redact(f"{self.subject}\n{self.body}").partition("\n")
        return replace(self, subject=subject[:_SUBJECT_CHARS], body=body)


def commit_ids(git: Git, most: int, *selection: str) -> list[str]:
    """List the ids of the selected commits, newest first. Empty if there is no commit yet."""
    return git.run("rev-list", f"--max-count={most}", *selection, ok=(0, 128)).decode().split()


def read_commits(git: Git, ids: Sequence[str]) -> list[Commit]:
    """Read these commits in this order, skipping any that git has since pruned."""
    if not ids:
        return []
    command = ("log", "--no-walk=unsorted", "--ignore-missing", "--stdin", *_FORMAT)
    listed = "\n".join([*ids, ""]).encode()
    try:
        output = git.run(*command, *_WITH_FILES, stdin=listed)
    except GitError:  # A clone without trees knows the messages alone.
        output = git.run(*command, stdin=listed)
    return [_commit(entry) for entry in _START.split(output.decode(errors="replace"))[1:]]


def _commit(entry: str) -> Commit:
    head, *names = entry.split("\0")
    stamp, _, message = head.partition("\n")
    subject, _, body = without_trailers(message[:_MESSAGE_CHARS].replace("\r", "")).partition("\n")
    commit, time = stamp.split()
    files = [name.strip("\n") for name in names if name.strip("\n")]
    return Commit(commit, int(time), subject, body.strip(), files)
