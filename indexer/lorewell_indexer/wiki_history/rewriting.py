"""Rewrites commits with some files or messages changed. Earlier commits stay as they are."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lorewell_indexer.wiki_history.commits import Commit, quote_path, sized
from lorewell_indexer.wiki_history.git import Git, GitError

_SCRATCH = b"refs/lorewell/rewriting"
_NAME = re.compile(rb"\b[0-9a-f]{40}\b")


@dataclass(frozen=True)
class Edit:
    files: Mapping[str, str] = field(default_factory=dict)  # each path's blob, or "" to drop it
    message: bytes | None = None


def rewrite(git: Git, commits: Iterable[Commit], edits: Mapping[str, Edit]) -> dict[str, str]:
    """Apply the edits to commits given oldest first, and return the new hash of each changed one.

    No ref is moved. The result depends on the edits alone, so two machines that make the same ones
    agree."""
    marks: dict[str, bytes] = {}
    affected = []
    for commit in commits:
        if commit.sha in edits or not marks.keys().isdisjoint(commit.parents):
            marks[commit.sha] = b":%d" % (len(marks) + 1)
            affected.append(commit)
    if not affected:
        return {}
    stream = []
    for commit, raw in zip(affected, git.objects(list(marks)), strict=True):
        if raw is None:
            raise GitError(f"History has lost commit {commit.sha}. Run `lorewell doctor`.")
        parents = [marks.get(parent, parent.encode()) for parent in commit.parents]
        stream += _commands(raw, marks[commit.sha], parents, edits.get(commit.sha, Edit()))
    stream += [b"reset %s\n" % _SCRATCH, *(b"get-mark %s\n" % mark for mark in marks.values())]
    names = git.run("fast-import", "--quiet", stdin=b"".join(stream), writes=True).decode().split()
    return {old: new for old, new in zip(marks, names, strict=True) if old != new}


def move_refs(git: Git, renamed: Mapping[str, str], words: Mapping[bytes, bytes]) -> None:
    """Point every ref, stash and reflog at the new commits. In the logs, replace these `words`."""
    if git.has_reftable():  # No command edits a log there, so the refs are files for the while.
        git.run("refs", "migrate", "--ref-format=files", writes=True)
        move_refs(git, renamed, words)
        git.run("refs", "migrate", "--ref-format=reftable", writes=True)
        return
    logs = [file for file in git.directory.glob("**/logs/**/*") if file.is_file()]
    texts = {file: file.read_bytes() for file in logs}
    updates = []
    fields = "--format=%(refname) %(objectname) %(objecttype) %(symref)"
    for line in git.run("for-each-ref", fields).splitlines():
        ref, name, kind, *symbolic = line.split()
        new = _retagged(git, name, renamed) if kind == b"tag" else _renamed(name, renamed)
        if new != name and not symbolic:
            updates.append(b"update %s %s\n" % (ref, new))
    git.clear_stale_locks("packed-refs", "HEAD", git.branch())
    git.run("update-ref", "--stdin", stdin=b"".join(updates), writes=True)
    for file, text in texts.items():
        (draft := git.directory / "lorewell-log").write_bytes(
            replaced(_renamed(text, renamed), words)
        )
        draft.replace(file)


def prune(git: Git) -> None:
    """Delete every object that no ref, reflog or index leads to."""
    for leftover in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE"):
        (git.directory / leftover).unlink(missing_ok=True)
    keeping_logs = ("-c", "gc.reflogExpire=never", "-c", "gc.reflogExpireUnreachable=never")
    git.run(*keeping_logs, "gc", "--quiet", "--force", "--prune=now", writes=True)


def replaced(text: bytes, words: Mapping[bytes, bytes]) -> bytes:
    """The text with each of these subjects replaced where it ends a line, as git quotes them."""
    for old, new in words.items():
        text = text.replace(b" %s\n" % old, b" %s\n" % new)
    return text


def _commands(raw: bytes, mark: bytes, parents: list[bytes], edit: Edit) -> list[bytes]:
    head, _, message = raw.partition(b"\n\n")
    lines = head.split(b"\n")
    people = [line + b"\n" for line in lines if line.startswith((b"author ", b"committer "))]
    commands = [b"reset %s\ncommit %s\nmark %s\n" % (_SCRATCH, _SCRATCH, mark), *people]
    commands.append(sized(message if edit.message is None else edit.message))
    commands += [b"%s %s\n" % (b"merge" if n else b"from", p) for n, p in enumerate(parents)]
    commands.append(b'M 040000 %s ""\n' % lines[0].removeprefix(b"tree "))
    for path, blob in edit.files.items():
        verb = b"M 100644 %s" % blob.encode() if blob else b"D"
        commands.append(b"%s %s\n" % (verb, quote_path(path)))
    return [*commands, b"\n"]


def _renamed(text: bytes, renamed: Mapping[str, str]) -> bytes:
    return _NAME.sub(lambda name: renamed.get(name[0].decode(), name[0].decode()).encode(), text)


def _retagged(git: Git, name: bytes, renamed: Mapping[str, str]) -> bytes:
    """Rewrite an annotated tag to name the new commit. Its signature, now invalid, is dropped."""
    old = git.objects([name.decode()])[0] or b""
    if (new := _renamed(old, renamed)) == old:
        return name
    unsigned = new.partition(b"-----BEGIN ")[0]
    return git.run("hash-object", "-t", "tag", "-w", "--stdin", stdin=unsigned).strip()
