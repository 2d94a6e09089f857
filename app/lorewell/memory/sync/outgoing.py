"""Works out what a push includes, and withholds the files that today's rules keep local."""

import os
from collections import Counter
from dataclasses import dataclass, replace

from lorewell.memory.core.git_rules import GitRules
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.sync.trees import Blobs
from lorewell_indexer.errors import Refused
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.paths import is_direct, is_ignored, is_page
from lorewell_indexer.wiki_history.attic import public_note
from lorewell_indexer.wiki_history.commits import Diff, message_of, read_diffs
from lorewell_indexer.wiki_history.rewriting import Edit, rewrite


@dataclass(frozen=True)
class Outgoing:
    shared: list[str]  # the pages that sync
    local: list[str]  # those that stay


def outgoing(wiki: Wiki) -> Outgoing:
    git_rules = wiki.git_rules()
    found = Outgoing([], [])
    for entry in wiki.lookup.listing(Filter(), "path"):
        stays = git_rules.is_local_file(entry.path) or not is_direct(wiki.root, entry.path)
        (found.local if stays else found.shared).append(entry.path)
    return found


def by_folder(paths: list[str]) -> dict[str, int]:
    """How many of the pages each top folder has. Those at the root count as `./`."""
    return dict(Counter(f"{p.partition('/')[0]}/" if "/" in p else "./" for p in paths))


def check_no_filter(wiki: Wiki) -> None:
    """Refuse to sync if a page has a git filter.

    Commits hold the exact bytes, so pages that are meant to be encrypted must not be pushed.
    """
    git = wiki.git
    pages = (path for path in git.tree() if is_page(path) and ".." not in path.split("/"))
    paths = b"".join(os.fsencode(path) + b"\0" for path in pages)
    answers = git.run("check-attr", "--stdin", "-z", "filter", stdin=paths).split(b"\0")
    for path, name in zip(answers[::3], answers[2::3], strict=False):
        if name not in (b"unspecified", b"unset", b"set"):
            raise Refused(
                f"Nothing syncs: {os.fsdecode(path)} has the git filter {os.fsdecode(name)!r}, "
                "which Lorewell does not run, so the remote would get its plain text. "
                "Encrypt the remote as a whole, or take the filter out of .gitattributes."
            )


def withhold(wiki: Wiki, theirs: str) -> list[str]:
    """Take local files out of the commits that the remote lacks, and name them. Needs the lock.

    They were committed before they were ignored, or by hand. Their history moves to the attic.
    """
    git = wiki.git
    git_rules = wiki.git_rules()
    if (ours := git.head()) in ("", theirs):
        return []
    diffs = read_diffs(git, f"{theirs}..{ours}" if theirs else ours)
    blobs = Blobs(git)
    blobs.load(blob for diff in diffs for _, blob in diff.files.values() if blob)
    edits: dict[str, Edit] = {}
    withheld: set[str] = set()
    for diff in diffs:
        first, *others = diff.commit.parents or ("",)
        inherited = edits.get(first, Edit()).files
        files = {path: blob for path, blob in inherited.items() if path not in diff.files}
        local = {path for path in diff.files.keys() & inherited.keys() if not diff.files[path][1]}
        for path, (old, new) in diff.files.items():
            # What a merge brings from another machine is not ours to hold back.
            is_ours = not others or any(
                path in edits[p].files for p in (first, *others) if p in edits
            )
            if new and is_ours and _is_local(git_rules, path, blobs[new]):
                stand_in = inherited.get(path, old)
                if others:  # In a merge, the other side's version may be public already.
                    stand_in = _blob_at(wiki, edits, others[0], path) or stand_in
                if stand_in != new:
                    files[path] = stand_in
                    local.add(path)
        if files or local:
            message = _set_aside(wiki, diff, local, blobs) if local and not others else None
            edits[diff.commit.sha] = Edit(files, message)
            withheld |= local
    if new_tip := rewrite(git, (diff.commit for diff in diffs), edits).get(ours):
        git.run("update-ref", git.branch(), new_tip, writes=True)
        wiki.history.checkout.update_index("read-tree", "--reset", "HEAD")
    return sorted(withheld)


def _is_local(git_rules: GitRules, path: str, data: bytes) -> bool:
    if any(map(is_ignored, path.split("/"))):  # Only the owner commits such a file.
        return False
    return git_rules.is_local(path, data, in_git=True) or git_rules.is_private(path)


def _blob_at(wiki: Wiki, edits: dict[str, Edit], commit: str, path: str) -> str:
    found = wiki.git.run("rev-parse", "--quiet", "--verify", f"{commit}:{path}", ok=(0, 1, 128))
    return edits.get(commit, Edit()).files.get(path, found.decode().strip())


def _set_aside(wiki: Wiki, diff: Diff, local: set[str], blobs: Blobs) -> bytes | None:
    """Keep the commit's part for these files in the attic, and give its new message."""
    commit = wiki.history.whole(diff.commit)
    attic = wiki.history.attic
    if commit.is_by_hand:  # The owner's reflog keeps it as it was.
        return None
    for blob in filter(None, (blob for path in local for blob in diff.files[path])):
        attic.keep(blobs[blob])
    revisions = {path: (diff.files[path][0][:16], diff.files[path][1][:16]) for path in local}
    attic.save(note := replace(commit.note, local=commit.note.local | revisions))
    public = public_note(note, diff.files.keys() - local)
    return message_of(public, commit.is_snapshot).encode(errors="replace")
