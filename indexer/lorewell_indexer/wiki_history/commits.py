"""How a change's note is written into a commit, and read back."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell_indexer.wiki_history.git import Git
from lorewell_indexer.wiki_history.note import Note

OUTSIDE = "outside"
SNAPSHOT_SUMMARY = "First snapshot of the folder"
ERASED_SUMMARY = "Change a page that was later erased"
LOG_FORMAT = "--format=%H%x00%P%x00%an%x00%at%x00%B"
LOG_FIELDS = 5
_TRAILER = re.compile(r"^Lorewell-(\w+): (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    sha: str
    note: Note
    parents: tuple[str, ...] = ()
    is_snapshot: bool = False  # it holds pages that were there before history began

    @property
    def is_by_hand(self) -> bool:
        """Whether it was made with git itself, and so has no change id of its own."""
        return self.sha.startswith(self.note.id)


@dataclass(frozen=True)
class Diff:
    """A commit, with each file's blob in its first parent and in itself. No file is ""."""

    commit: Commit
    files: dict[str, tuple[str, str]]


def read_diffs(git: Git, *revisions: str, paths: Sequence[str] = ()) -> list[Diff]:
    """The commits that `git log` lists for these revisions, each after its parents."""
    order = ("--date-order", "--reverse")
    shown = ("--raw", "--root", "--no-abbrev", "--no-renames", "--diff-merges=first-parent")
    output = git.run(
        "log", "-z", "--no-follow", LOG_FORMAT, *order, *shown, *revisions, "--", *paths
    )
    words = iter(output.split(b"\0"))
    diffs = list[Diff]()
    for word in filter(None, (word.lstrip(b"\n") for word in words)):
        if word.startswith(b":"):
            old_mode, new_mode, old, new, _ = word[1:].decode().split()
            blobs = (old if old_mode[:3] == "100" else "", new if new_mode[:3] == "100" else "")
            diffs[-1].files[os.fsdecode(next(words))] = blobs
        else:
            fields = (word, *itertools.islice(words, LOG_FIELDS - 1))
            diffs.append(Diff(parse_commit(*(f.decode(errors="replace") for f in fields)), {}))
    return diffs


def message_of(note: Note, is_snapshot: bool = False) -> str:
    """The commit message for a note. Each part is one line, so no text can pass for a trailer."""
    trailers = [
        ("Change", note.id),
        ("Kind", note.kind),
        ("Machine", note.machine),
        ("Author", note.author),
        ("Reason", note.reason),
        ("Undoes", note.undoes),
        ("Snapshot", "true" if is_snapshot else ""),
    ]
    lines = [f"Lorewell-{key}: {_one_line(value)}" for key, value in trailers if value]
    lines += [f"Lorewell-Moved: {json.dumps(move)}" for move in note.moves.items()]
    return "\n".join([_one_line(note.summary), "", *lines, ""])


def parse_commit(sha: str, parents: str, actor: str, time: str, message: str) -> Commit:
    """Build a `Commit` from the fields of `LOG_FORMAT`."""
    summary, _, rest = message.partition("\n")
    trailers = _TRAILER.findall(rest)
    said = dict(trailers)
    note = Note(
        said.get("Change", sha[:12]),
        summary,
        actor,
        said.get("Kind", OUTSIDE),
        float(time or 0),
        said.get("Machine", ""),
        said.get("Reason", ""),
        said.get("Undoes", ""),
        author=said.get("Author", ""),
    )
    with contextlib.suppress(ValueError, TypeError):  # Anyone can write a commit message.
        moves = (json.loads(value) for key, value in trailers if key == "Moved")
        note.moves = {str(old): str(new) for old, new in moves}
    # Release 0.1.0 did not mark its snapshot.
    is_snapshot = "Snapshot" in said or (not parents and note.kind == OUTSIDE)
    if is_snapshot and summary.endswith(("outside Lorewell", ERASED_SUMMARY)):
        note.summary = SNAPSHOT_SUMMARY
    return Commit(sha, note, tuple(parents.split()), is_snapshot)


def quote_path(path: str) -> bytes:
    """A path as fast-import takes it."""
    escaped = re.sub(rb'["\\\x00-\x1f]', lambda c: b"\\%03o" % c[0][0], os.fsencode(path))
    return b'"%s"' % escaped


def sized(content: bytes) -> bytes:
    """A message or a file's content as fast-import takes it."""
    return b"data %d\n%s\n" % (len(content), content)


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:500]
