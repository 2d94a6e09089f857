"""Finds and mends the damage that a crash or a full disk leaves in a repository."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lorewell_indexer.wiki.page import blob_name
from lorewell_indexer.wiki_history.commits import read_diffs
from lorewell_indexer.wiki_history.git import Git, GitError
from lorewell_indexer.wiki_history.rewriting import Edit, rewrite

_MOST_TRIED = 200


def damage(git: Git) -> str:
    """What is wrong with the repository, or nothing."""
    if not git.exists():
        return ""
    if empty := _empty_files(git):
        more = f", and {len(empty) - 1} more" if len(empty) > 1 else ""
        return f"{empty[0]} is empty{more}"
    try:
        git.head()
        git.run("rev-list", "--quiet", "--objects", "--all")
    except GitError as error:
        return str(error).rstrip(".")
    return ""


def repair(git: Git, may_rewrite: bool) -> bool:
    """Get back to a whole history, changing no page. Returns whether all of it was saved.

    An old version that is lost is left out if history `may_rewrite`. Otherwise the branch goes
    back to its last whole commit.
    """
    for file in _empty_files(git):
        file.unlink()
    if not git.exists():
        (git.directory / "HEAD").write_text("ref: refs/heads/main\n")
    branch = git.branch()
    known = list(dict.fromkeys(_former_tips(git, branch)))
    _restore_from_pages(git, known[:1])
    whole = next((tip for tip in known[:_MOST_TRIED] if _is_whole(git, tip)), "")
    is_saved = known[:1] == [whole]
    for ref in _refs(git):
        if ref != branch and not _is_whole(git, ref):
            _point(git, ref, "")
    if known and not is_saved and may_rewrite:
        whole = _without_lost_versions(git, known[0]) or whole
    _point(git, branch, whole)
    git.run("reflog", "expire", "--stale-fix", "--expire=never", "--all", ok=(0, 128, 255))
    return is_saved


def _empty_files(git: Git) -> list[Path]:
    places = ("objects/??/*", "refs/**/*", "HEAD", "index")
    files = (file for place in places for file in sorted(git.directory.glob(place)))
    return [f for f in files if f.is_file() and f.suffix != ".lock" and not f.stat().st_size]


def _restore_from_pages(git: Git, tips: list[str]) -> None:
    """Recreate the lost blobs whose exact content is still in the wiki's files."""
    for path, blob in _lost_versions(git, *tips):
        file = git.work_tree / path
        if os.path.isfile(file) and blob_name(data := file.read_bytes()) == blob:
            git.run("hash-object", "-w", "--stdin", stdin=data, writes=True)


def _lost_versions(git: Git, *revisions: str) -> set[tuple[str, str]]:
    try:
        diffs = read_diffs(git, *revisions)
    except GitError:  # A commit or a folder's listing is lost too.
        return set()
    versions = {(path, blob) for d in diffs for path, (_, blob) in d.files.items() if blob}
    lost = git.missing({blob for _, blob in versions})
    return {(path, blob) for path, blob in versions if blob in lost}


def _without_lost_versions(git: Git, tip: str) -> str:
    """Rewrite history so that a page stays as it was where a version is lost. Returns the tip."""
    if not (lost := _lost_versions(git, tip)):
        return ""
    diffs = read_diffs(git, tip)
    edits = dict[str, Edit]()
    for diff in diffs:
        parent = edits.get(next(iter(diff.commit.parents), ""), Edit()).files
        files = {path: blob for path, blob in parent.items() if path not in diff.files}
        for path, (old, new) in diff.files.items():
            if (path, new) in lost:
                files[path] = parent.get(path, old)
        if files:
            edits[diff.commit.sha] = Edit(files)
    return rewrite(git, (diff.commit for diff in diffs), edits).get(tip, tip)


def _former_tips(git: Git, branch: str) -> Iterator[str]:
    """Where the branch is and has been, latest first."""
    current = git.run("rev-parse", "--quiet", "--verify", branch, ok=(0, 1, 128)).decode().split()
    log = git.directory / "logs" / branch
    logged = (
        re.findall(r"^\w{40} (\w{40}) ", log.read_text("latin-1"), re.M) if log.exists() else []
    )
    # The log comes first, as a ref that was emptied uncovers an older one in `packed-refs`.
    yield from [*logged[::-1], *current] if set(current) <= set(logged) else current + logged[::-1]


def _refs(git: Git) -> set[str]:
    if git.has_reftable():
        return set(os.fsdecode(git.run("for-each-ref", "--format=%(refname)")).split())
    loose = (file for file in git.directory.glob("refs/**/*") if file.is_file())
    packed = git.directory / "packed-refs"
    text = packed.read_text(errors="replace") if packed.exists() else ""
    names = {file.relative_to(git.directory).as_posix() for file in loose if file.suffix != ".lock"}
    return names | set(re.findall(r"^\w+ (refs/.*)$", text, re.MULTILINE))


def _is_whole(git: Git, name: str) -> bool:
    try:
        git.run("rev-list", "--quiet", "--objects", name, "--")
    except GitError:
        return False
    return True


def _point(git: Git, ref: str, commit: str) -> None:
    if not git.has_reftable():  # git refuses to update a ref whose file is broken.
        (git.directory / ref).unlink(missing_ok=True)
    git.run("update-ref", "--no-deref", *([ref, commit] if commit else ["-d", ref]), writes=True)
