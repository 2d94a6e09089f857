"""Brings a merge into the wiki: its files through the journal, then its commit onto the branch.

The commit waits at a ref of its own while the files are written. If the process dies between
the two, history records the files like any change, and `settle` ties the commit in later.
"""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.missing_pages import is_large_loss, notes_among
from lorewell.memory.core.proposal_format import Step
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.sync import local_files
from lorewell.memory.sync.lineage import Sides
from lorewell.memory.sync.remote import commit_at, count_between
from lorewell.memory.sync.tree_merge import Clash, Content, Merged, conflict_name, merge
from lorewell.memory.sync.trees import Blobs, Tree, read_tree
from lorewell.memory.text.plurals import counted, listed
from lorewell_indexer.errors import Conflict, Invalid, Refused
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, blob_name, decode, revision_of
from lorewell_indexer.wiki.paths import fold, ignores_case, is_evicted, is_page
from lorewell_indexer.wiki_history.commits import message_of, quote_path, sized
from lorewell_indexer.wiki_history.history import new_change_id
from lorewell_indexer.wiki_history.note import Note
from lorewell_indexer.wiki_history.renames import Changes, find_moves

_INCOMING = "refs/lorewell/incoming"
_EMPTY = blob_name(b"")
_SUMMARY = "Merge changes from another machine"


@dataclass(frozen=True)
class Landed:
    paths: list[str] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)


class RemoteLoss(Refused):
    """The remote's changes would delete much of the wiki, which a person has to allow."""

    def __init__(self, pages: list[str]) -> None:
        self.pages = pages
        self.cause = (
            f"The remote would delete or empty {counted(len(pages), 'page')} here: {listed(pages)}"
        )
        super().__init__(f"{self.cause}. Nothing was synced; `lorewell sync --yes` allows it.")


def land(memory: Memory, theirs: str, accepts_loss: bool = False) -> Landed:
    """Merge a fetched commit. Call it under the wiki's lock, with every edit committed."""
    wiki = memory.wiki
    git = memory.wiki.git
    ours = commit_at(git, "HEAD")
    base = git.run("merge-base", ours, theirs, ok=(0, 1)).decode().strip() if ours else ""
    if base == theirs:
        return Landed()
    sides = Sides(read_tree(git, base), read_tree(git, ours), read_tree(git, theirs), Blobs(git))
    merged = merge(sides, ignores_case(wiki.root))
    if not accepts_loss:
        _check_loss(sides, merged)
    draft = Draft(wiki.root, _note(memory))
    settled = local_files.keep_private_sections(memory, draft, sides, merged)
    _write_files(wiki, draft, sides, merged, settled)
    local_files.follow_moves(memory, draft, sides, merged)
    for clash in merged.clashes:
        proposal = _file_for_review(memory, draft, clash)
        merged.files[proposal] = draft.read(proposal) or b""
    result = theirs
    if base != ours or merged.files != sides.theirs.files:
        carried = {
            path: sides.ours.carried.get(path)
            for path in sides.ours.carried.keys() | sides.base.carried.keys()
            if sides.theirs.carried.get(path) == sides.base.carried.get(path)
        }
        result = _commit(wiki, draft.note, ours, sides.theirs, merged, carried)
    _point(wiki, _INCOMING, result)
    wiki.state.set("sync:landing", draft.note.id)
    paths = wiki.store.apply(draft)
    for entry in wiki.store.queued():  # The merge commit is this change's record.
        entry.unlink()
    _advance(wiki, result)
    return Landed(paths, merged.clashes)


def settle(memory: Memory) -> None:
    """Finish a sync that died in `land`. Call it under the lock, with every edit committed."""
    wiki = memory.wiki
    git = memory.wiki.git
    if not (incoming := commit_at(git, _INCOMING)):
        return
    ours = commit_at(git, "HEAD")
    landed = wiki.store.has_applied(wiki.state.get("sync:landing", ""))
    if landed and count_between(git, ours, incoming):
        tree = read_tree(git, incoming)
        git_rules = wiki.git_rules()
        present = Merged(dict(read_tree(git, ours).files))
        # History has not recorded what is local here, and the other machines must keep it.
        present.files |= {
            path: name for path, name in tree.files.items() if git_rules.is_local_file(path)
        }
        _advance(wiki, _commit(wiki, _note(memory), ours, tree, present, {}))
    else:
        git.run("update-ref", "-d", _INCOMING, writes=True)


def _check_loss(sides: Sides, merged: Merged) -> None:
    ours = sides.ours.files
    blobs = sides.blobs
    emptied = {path for path in ours if merged.files.get(path) == _EMPTY != ours[path]}
    gone = ours.keys() - merged.files.keys()
    if not is_large_loss(gone | emptied, ours):
        return
    added = {path: content for path, content in merged.files.items() if path not in ours}
    blobs.load([*(ours[path] for path in gone), *(c for c in added.values() if isinstance(c, str))])
    changes: Changes = {path: (blobs[ours[path]], None) for path in gone}
    changes |= {path: (None, blobs[c] if isinstance(c, str) else c) for path, c in added.items()}
    if is_large_loss(lost := (gone - find_moves(changes).keys()) | emptied, ours):
        raise RemoteLoss(sorted(notes_among(lost)))


def _write_files(wiki: Wiki, draft: Draft, sides: Sides, merged: Merged, settled: set[str]) -> None:
    ours = sides.ours.files
    blobs = sides.blobs
    git_rules = wiki.git_rules()
    wanted = {path: merged.files.get(path) for path in sorted(ours.keys() | merged.files.keys())}
    wanted = {path: content for path, content in wanted.items() if content != ours.get(path)}
    for path in list(wanted):
        # What the owner keeps to this machine, no other machine may change or delete.
        is_kept = git_rules.ignores(path) or (path in ours and git_rules.is_private(path))
        if path in settled or (is_kept and os.path.lexists(wiki.root / path)):
            del wanted[path]
    blobs.load(content for content in wanted.values() if isinstance(content, str))
    leaving = {fold(path): path for path, content in wanted.items() if content is None}
    draft.move(
        {
            old: path
            for path in wanted
            if (old := leaving.get(fold(path), path)) != path and ignores_case(wiki.root)
        }
    )
    for path, content in wanted.items():
        data = blobs[content] if isinstance(content, str) else content
        found = _on_disk(draft, path)
        is_committed = (revision_of(found) if found is not None else "") == ours.get(path, "")[:16]
        if found is not None and found != data and not is_committed:
            is_local = git_rules.is_local(path, found, path in ours)
            if data is None or (is_local and is_page(path) and git_rules.is_local(path, data)):
                continue
            if is_page(path) and len(found) <= MAX_PAGE_BYTES and not is_local:
                raise Conflict(f"{path} changed during the sync. Sync again.")
            # Git has never seen this file, so no history could bring it back.
            draft.put(conflict_name(path, found, set(map(fold, merged.files))), found)
        draft.put(path, data)


def _on_disk(draft: Draft, path: str) -> bytes | None:
    if is_evicted(draft.root, path):
        raise Invalid(
            f"Nothing was brought in: the remote has changed {path}, which is in iCloud and not "
            "on this disk. Download it, then sync again."
        )
    try:
        draft.read(path)
    except PermissionError:
        raise Invalid(
            f"Nothing was brought in: the remote has changed {path}, which cannot be read here. "
            "Correct the permissions of it or its folder, then sync again."
        ) from None
    except Invalid:
        raise Invalid(
            f"Nothing was brought in: the remote has {path}, and here a folder, a symbolic link "
            "or a huge file is in its way. Move that aside, then sync again."
        ) from None
    return draft.before[path]


def _file_for_review(memory: Memory, draft: Draft, clash: Clash) -> str:
    here = draft.read(clash.copy) or b""
    there = draft.read(clash.path) or b""
    steps = [Step("delete", clash.copy, revision_of(here))]
    reason = f"Two machines changed {clash.path}. The later version to sync is in {clash.copy}. "
    outcome = "Keep this to delete that copy"
    with contextlib.suppress(Invalid):
        if is_page(clash.path) and len(here) < MAX_PAGE_BYTES // 2:
            text = decode(clash.losing or here)
            steps.insert(0, Step("change", clash.path, revision_of(there), text))
            outcome = "Keep this to put it in the other's place"
    reason += f"{outcome}; discard this to leave both pages."
    return memory.proposer().propose(
        draft, steps, f"Conflict in {clash.path}", "conflict", reason, "sync"
    )


def _commit(
    wiki: Wiki,
    note: Note,
    ours: str,
    theirs: Tree,
    merged: Merged,
    carried: Mapping[str, str | None],
) -> str:
    """Write the merge commit.

    It is built on the remote's tree, so that entries that we never write need no naming.
    """
    git = wiki.git
    message = message_of(replace(note, moves=dict(merged.moves)))
    root = git.run("rev-parse", f"{theirs.commit}^{{tree}}").strip()
    stream = [
        f"commit {_INCOMING}\ncommitter sync <> {int(note.time)} +0000\n".encode(),
        sized(message.encode()),
        f"from {ours or theirs.commit}\n".encode(),
        f"merge {theirs.commit}\n".encode() if ours else b"",
        b'M 040000 %s ""\n' % root,
    ]
    gone = [*(theirs.files.keys() - merged.files.keys()), *(p for p in carried if not carried[p])]
    stream += [b"D %s\n" % quote_path(path) for path in gone]
    for path, entry in carried.items():
        if entry and entry != theirs.carried.get(path):
            stream.append(b"M %s %s\n" % (entry.encode(), quote_path(path)))
    stream += [
        _file(p, content) for p, content in merged.files.items() if content != theirs.files.get(p)
    ]
    git.clear_stale_locks(_INCOMING)
    git.run("fast-import", "--quiet", "--force", stdin=b"".join(stream), writes=True)
    return commit_at(git, _INCOMING)


def _file(path: str, content: Content) -> bytes:
    if isinstance(content, str):
        return b"M 100644 %s %s\n" % (content.encode(), quote_path(path))
    return b"M 100644 inline %s\n%s" % (quote_path(path), sized(content))


def _advance(wiki: Wiki, commit: str) -> None:
    git = wiki.git
    _point(wiki, git.branch(), commit)
    git.run("update-ref", "-d", _INCOMING, writes=True)
    wiki.history.checkout.update_index("read-tree", "--reset", "HEAD")


def _point(wiki: Wiki, ref: str, commit: str) -> None:
    wiki.git.clear_stale_locks(ref, "HEAD", "packed-refs")
    wiki.git.run("update-ref", ref, commit, writes=True)


def _note(memory: Memory) -> Note:
    return Note(new_change_id(), _SUMMARY, "sync", "upkeep", memory.now(), memory.wiki.machine)
