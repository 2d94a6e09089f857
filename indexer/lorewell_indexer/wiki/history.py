"""One git commit for each change, with a note of who made it and why."""

import contextlib
import json
import os
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.draft import Note
from lorewell_indexer.wiki.git import Git, GitError
from lorewell_indexer.wiki.page import revision_of
from lorewell_indexer.wiki.paths import stem

Changes = dict[str, tuple[bytes | None, bytes | None]]
OUTSIDE = "outside"
_LOCAL_SUMMARY = "Change pages that stay on their machine"
_TRAILER = re.compile(r"^Lorewell-(\w+): (.*)$", re.MULTILINE)
_FORMAT = "--format=%H%x00%an%x00%at%x00%B"


@dataclass(frozen=True)
class Commit:
    sha: str
    note: Note


def new_change_id() -> str:
    return secrets.token_hex(6)


class History:
    """`is_local` names the paths that stay out of git. Their old versions go to `attic`."""

    def __init__(self, git: Git, attic: Path, is_local: Callable[[str], bool]) -> None:
        self.git = git
        self.attic = attic
        self.is_local = is_local

    def record(self, note: Note, changes: Changes) -> None:
        """Commit a change, after any edit to the same files that git has not seen."""
        if not self.git.exists():
            self.git.create()
        local = {path: pair for path, pair in changes.items() if self.is_local(path)}
        shared = {path: pair for path, pair in changes.items() if path not in local}
        head, *known = self.git.objects(["HEAD", *(f"HEAD:{path}" for path in shared)])
        if head and f"\nLorewell-Change: {note.id}\n".encode() in head:
            return
        revisions = {p: (self._keep(old), _revision(new)) for p, (old, new) in local.items()}
        outside = {
            path: before
            for (path, (before, _)), committed in zip(shared.items(), known, strict=True)
            if before != committed
        }
        commits = [(_outside_note(outside, note.time), outside)] if outside else []
        if local or note.local:
            note = self._set_aside(
                replace(note, local=note.local | revisions), names_shared=bool(shared)
            )
        commits.append((note, {path: after for path, (_, after) in shared.items()}))
        self._commit(commits, has_parent=head is not None)

    def record_outside(self, files: Mapping[str, bytes | None], time: float) -> None:
        if not self.git.exists():
            self.git.create()
        has_parent = self.git.objects(["HEAD"])[0] is not None
        self._commit([(_outside_note(files, time), files)], has_parent)

    def log(self, path: str | None = None, limit: int = 50, skip: int = 0) -> list[Commit]:
        """Newest first. A page's history follows it through its moves."""
        if path is None:
            return self._log(f"--max-count={limit}", f"--skip={skip}")
        commits: list[Commit] = []
        start = "HEAD"
        while path and len(commits) < limit + skip:
            found = self._log(f"--max-count={limit + skip}", start, "--", path)
            current, path = path, None
            for commit in found:
                commits.append(commit)
                if origins := [old for old, new in commit.note.moves.items() if new == current]:
                    path, start = origins[0], f"{commit.sha}^"
                    break
        return commits[skip : limit + skip]

    def find(self, change_id: str) -> Commit:
        if re.fullmatch(r"[0-9a-f]{4,40}", change_id):
            found = self._log(f"--grep=^Lorewell-Change: {change_id}", "--max-count=2")
            found = found or self._log("--max-count=1", change_id, "--")
            if len(found) == 1:
                return found[0]
        raise NotFound(f"No single change has the id {change_id!r}. `lorewell history` lists them.")

    def paths(self, commit: Commit) -> list[str]:
        listing = self.git.run(
            *("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"),
            *("--diff-merges=first-parent", commit.sha),
        )
        return [os.fsdecode(path) for path in listing.split(b"\0") if path]

    def changes(self, commit: Commit) -> Changes:
        """The content before and after of each file in git that the commit touched."""
        paths = self.paths(commit)
        found = self.git.objects([f"{commit.sha}{at}:{p}" for p in paths for at in ("^", "")])
        return {path: (found[2 * n], found[2 * n + 1]) for n, path in enumerate(paths)}

    def kept(self, revision: str) -> bytes | None:
        """An old version of a local file."""
        file = self.attic / revision
        return file.read_bytes() if revision.isalnum() and file.is_file() else None

    def _set_aside(self, note: Note, names_shared: bool) -> Note:
        """Keep the whole note here, and give git one that says nothing of local files."""
        self.attic.mkdir(parents=True, exist_ok=True)
        (draft := self.attic / f"{note.id}.new").write_text(json.dumps(asdict(note)))
        draft.replace(self.attic / f"{note.id}.json")
        moves = {old: new for old, new in note.moves.items() if old not in note.local}
        if names_shared and not any(stem(path) in note.summary for path in note.local):
            return replace(note, moves=moves)
        return replace(note, summary=_LOCAL_SUMMARY, reason="", moves=moves)

    def _whole(self, commit: Commit) -> Commit:
        file = self.attic / f"{commit.note.id}.json"
        if not commit.note.id.isalnum() or not os.path.isfile(file):
            return commit
        return Commit(commit.sha, Note(**json.loads(file.read_text())))

    def _keep(self, data: bytes | None) -> str:
        if data is not None:
            self.attic.mkdir(parents=True, exist_ok=True)
            (self.attic / revision_of(data)).write_bytes(data)
        return _revision(data)

    def _log(self, *arguments: str) -> list[Commit]:
        if not self.git.exists():
            return []
        output = self.git.run("log", "-z", "--no-follow", _FORMAT, *arguments, ok=(0, 128))
        parts = output.decode(errors="replace").split("\0")
        return [self._whole(_parse(*parts[n : n + 4])) for n in range(0, len(parts) - 3, 4)]

    def _commit(
        self, commits: Sequence[tuple[Note, Mapping[str, bytes | None]]], has_parent: bool
    ) -> None:
        """fast-import takes the exact bytes, and costs the same however large the wiki is."""
        branch = self.git.branch()
        stream = []
        for number, (note, files) in enumerate(commits):
            actor = " ".join(re.sub(r"[<>\0]", "", note.actor).split()) or "unknown"
            stream.append(f"commit {branch}\n".encode())
            stream.append(f"committer {actor} <> {int(note.time)} +0000\n".encode(errors="replace"))
            stream += _data(_message(note).encode(errors="replace"))
            if has_parent and number == 0:
                stream.append(f"from {branch}^0\n".encode())
            for path, data in files.items():
                quoted = quote_path(path)
                if data is None:
                    stream.append(b"D %s\n" % quoted)
                else:
                    stream += [b"M 100644 inline %s\n" % quoted, *_data(data)]
        self.git.clear_stale_locks(branch, "HEAD")
        self.git.run(
            "fast-import", "--quiet", "--done", stdin=b"".join(stream) + b"done\n", writes=True
        )
        self._stage([path for _, files in commits for path in files])

    def _stage(self, paths: list[str]) -> None:
        """Keep `git status` truthful for an owner who uses git in the wiki."""
        if self.git.directory.parent != self.git.work_tree or not paths:
            return
        with contextlib.suppress(GitError):
            self.git.clear_stale_locks("index")
            listed = b"".join(os.fsencode(path) + b"\0" for path in dict.fromkeys(paths))
            self.git.run(
                "update-index", "--add", "--remove", "-z", "--stdin", stdin=listed, writes=True
            )


def quote_path(path: str) -> bytes:
    escaped = re.sub(rb'["\\\x00-\x1f]', lambda c: b"\\%03o" % c[0][0], os.fsencode(path))
    return b'"%s"' % escaped


def _revision(data: bytes | None) -> str:
    return "" if data is None else revision_of(data)


def _data(content: bytes) -> list[bytes]:
    return [b"data %d\n" % len(content), content, b"\n"]


def _outside_note(files: Mapping[str, bytes | None], time: float) -> Note:
    what = next(iter(files)) if len(files) == 1 else f"{len(files)} files"
    return Note(new_change_id(), f"Change {what} outside Lorewell", OUTSIDE, OUTSIDE, time)


def _message(note: Note) -> str:
    """Every part is one line, so that no text can pass for a trailer."""
    trailers = [
        ("Change", note.id),
        ("Kind", note.kind),
        ("Machine", note.machine),
        ("Reason", note.reason),
        ("Undoes", note.undoes),
    ]
    lines = [f"Lorewell-{key}: {_one_line(value)}" for key, value in trailers if value]
    lines += [f"Lorewell-Moved: {json.dumps(move)}" for move in note.moves.items()]
    return "\n".join([_one_line(note.summary), "", *lines, ""])


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:500]


def _parse(sha: str, actor: str, time: str, message: str) -> Commit:
    summary, _, rest = message.partition("\n")
    trailers = _TRAILER.findall(rest)
    said = dict(trailers)
    note = Note(
        said.get("Change", sha[:12]),
        summary,
        actor,
        said.get("Kind", OUTSIDE),
        float(time),
        said.get("Machine", ""),
        said.get("Reason", ""),
        said.get("Undoes", ""),
    )
    with contextlib.suppress(ValueError, TypeError):  # Anyone can write a commit message.
        note.moves = dict(json.loads(value) for key, value in trailers if key == "Moved")
    return Commit(sha, note)
