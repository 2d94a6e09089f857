"""What changed, who changed it and why."""

import contextlib
import difflib
import itertools
import logging
from dataclasses import dataclass, replace
from functools import partial

from lorewell.memory.changes.page_trail import trail_of
from lorewell.memory.core.caller import ALL_PERSONAS
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.core.proposal_format import Step
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search import reader, refs
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import LorewellError, NotFound, Refused
from lorewell_indexer.wiki.page import read_bytes, revision_of
from lorewell_indexer.wiki.paths import is_page, is_under, parent
from lorewell_indexer.wiki.private import has_private, without_private
from lorewell_indexer.wiki_history.attic import named
from lorewell_indexer.wiki_history.commits import OUTSIDE, Commit
from lorewell_indexer.wiki_history.git import GitError
from lorewell_indexer.wiki_history.lifelines import Lifelines
from lorewell_indexer.wiki_history.renames import find_moves

log = logging.getLogger(__name__)
_BATCH = 20


@dataclass(frozen=True)
class Change:
    id: str
    time: str
    actor: str
    summary: str
    kind: str  # person, agent, upkeep or outside
    reason: str
    undoes: str
    author: str = ""  # who wrote it, where the actor only reviewed and kept it

    @property
    def credit(self) -> str:
        return credit(self.actor, self.author)


@dataclass(frozen=True)
class FileChange:
    """One file before and after a change. None if it did not exist, or its text was not kept."""

    path: str
    before: str | None
    after: str | None
    moved_from: str = ""

    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        names = (self.moved_from or self.path, self.path)
        lines = "\n".join(difflib.unified_diff(old, new, *names, lineterm=""))
        return lines or (f"--- {names[0]}\n+++ {names[1]}" if self.moved_from else "")


def credit(actor: str, author: str) -> str:
    return f"{author}, kept by {actor}" if author else actor


def history(memory: Memory, ref: str = "", limit: int = 50, offset: int = 0) -> list[Change]:
    """List changes, newest first: all, or one page's. A deleted page is found by its path."""
    if ref:
        return [change for change, _ in page_history(memory, ref, limit + offset)[offset:]]
    record_outside_edits(memory.wiki, may_lag=True)
    recorded = memory.wiki.history
    if _sees_everything(memory):
        return [described(commit) for commit in recorded.log(None, limit, offset)]
    commits = recorded.within(partial(_sees_folder, memory), max(_BATCH, limit + offset))
    is_plain = not memory.audience.hidden()  # Then no commit's files need be looked up.
    seen = (
        described(commit)
        if is_plain and is_whole and not commit.note.local
        else _seen(memory, commit)
        for commit, is_whole in commits
        if is_whole or commit.note.kind == OUTSIDE
    )
    return list(itertools.islice(filter(None, seen), offset, offset + limit))


def page_history(memory: Memory, ref: str, limit: int = 50) -> list[tuple[Change, str]]:
    """One page's changes, newest first, each with the path that the page then had."""
    wiki = memory.wiki
    record_outside_edits(wiki, may_lag=True)
    path = page_path(memory, ref)
    trail = trail_of(wiki, Lifelines(wiki.git, wiki.git.head()), path)
    seen = ((_seen(memory, commit), name) for commit, name in trail.changes if _sees(memory, name))
    changes = list(itertools.islice(((change, name) for change, name in seen if change), limit))
    if not changes and not (memory.can_see(path) and memory.lookup.entry(path)):
        raise NotFound(f"No page goes or went by {ref!r}. Give its path.")
    return changes


def files_changed(memory: Memory, change_id: str) -> list[FileChange]:
    """Each file before and after one change."""
    commit, _ = _read(memory, change_id)
    wiki = memory.wiki
    note = commit.note
    contents = wiki.history.changes(commit)
    for path, (before, after) in note.local.items():
        file = wiki.file(path)
        now = read_bytes(file) if file.is_file() else None
        is_current = now is not None and revision_of(now) == after
        shared = contents.get(path, (None, None))[1]
        contents[path] = (
            wiki.history.attic.version(before),
            now if is_current else wiki.history.attic.version(after) or shared,
        )
    contents = {path: pair for path, pair in contents.items() if _sees(memory, path)}
    if not memory.audience.is_owner:
        contents = {path: (_public(old), _public(new)) for path, (old, new) in contents.items()}
    origins = {
        new: old for old, new in note.moves.items() if old in contents and _sees(memory, new)
    }
    vacated = set(origins.values()) - origins.keys()  # A file there now is a new one.
    return [
        FileChange(
            path,
            _text(contents[origins.get(path, path)][0]) if path not in vacated else None,
            _text(after),
            origins.get(path, ""),
        )
        for path, (_, after) in contents.items()
        if after is not None or path not in origins.values()
    ]


def proposed_change(memory: Memory, step: Step) -> FileChange:
    """What a step of a proposal does to the version that it was made against."""
    base = memory.wiki.git.objects([step.base])[0] if step.base.isalnum() else None
    if base is not None and revision_of(base) != step.base:  # Only a whole revision names a file.
        base = None
    before = _text(_public(base))
    after = None if step.action == "delete" else before if step.text is None else step.text
    return FileChange(step.to or step.path, before, after, step.path if step.to else "")


def _public(data: bytes | None) -> bytes | None:
    is_private = data is not None and has_private(data)
    return without_private(data.decode(errors="replace")).encode() if data and is_private else data


def read_change(memory: Memory, change_id: str) -> Change:
    return _read(memory, change_id)[1]


def _read(memory: Memory, change_id: str) -> tuple[Commit, Change]:
    commit = memory.wiki.history.find(change_id.strip().lower())
    if (change := _seen(memory, commit)) is None:
        raise NotFound(f"No single change has the id {change_id!r}. `lorewell history` lists them.")
    return commit, change


def find_change(memory: Memory, change_id: str) -> Commit:
    """Find a change's commit by id. Refuses one that touched pages hidden from the caller."""
    commit, change = _read(memory, change_id)
    if not is_visible(memory, commit):
        raise Refused(f"Change {change.id} also touched pages that are not yours to change.")
    return commit


def _seen(memory: Memory, commit: Commit) -> Change | None:
    """The change as the caller may see it, or None.

    Edits made outside Lorewell share a commit by chance, so each reader gets their own part."""
    if is_visible(memory, commit):
        return described(commit)
    if commit.note.kind != OUTSIDE or commit.note.local:
        return None
    own = [path for path in memory.wiki.history.paths(commit) if _sees(memory, path)]
    summary = f"Change {named(own)} outside Lorewell"  # Its own words may tell of the rest.
    return replace(described(commit), summary=summary, reason="") if own else None


def described(commit: Commit) -> Change:
    note = commit.note
    told = (note.actor, note.summary, note.kind, note.reason, note.undoes, note.author)
    return Change(note.id, stamp_of(note.time), *told)


def is_visible(memory: Memory, commit: Commit) -> bool:
    """Whether it touched nothing that is hidden from the caller. The owner sees all."""
    if _sees_everything(memory):
        return True
    paths = [*memory.wiki.history.paths(commit), *commit.note.local]
    if commit.note.local and not (memory.audience.is_owner or memory.caller.is_local):
        return False  # Its pages may be gone, with whatever said whose they were.
    return all(_sees(memory, path) for path in paths)


def _sees(memory: Memory, path: str) -> bool:
    if _sees_everything(memory):
        return True
    return _sees_folder(memory, parent(path)) and memory.audience.sees(path)


def _sees_everything(memory: Memory) -> bool:
    caller = memory.caller
    return (
        caller.kind != "agent" and caller.is_local and not caller.is_limited and not memory.persona
    )


def _sees_folder(memory: Memory, folder: str) -> bool:
    # A persona that was deleted has no scope file left to guard its pages.
    is_anothers = is_under(folder, "personas") and not f"{folder}/".startswith(
        f"personas/{memory.persona}/"
    )
    may_enter = memory.caller.persona == ALL_PERSONAS or not is_anothers
    return may_enter and memory.may_see(memory.scopes.folder_place(folder))


def record_outside_edits(wiki: Wiki, may_lag: bool = False) -> int:
    """Commit the queued changes, then the pages edited by other programs, and count those.

    With `may_lag`, an edit that the watcher has yet to hear of may be left for the next time.
    """
    try:
        return catch_up(wiki, may_lag=may_lag)
    except (GitError, Held, OSError) as error:
        log.warning("History is behind: %s", error)
        return 0


def pack(memory: Memory) -> None:
    """Let git pack its objects, if there are many."""
    if memory.wiki.git.exists():
        memory.wiki.git.run("-c", "gc.auto=3000", "-c", "gc.autoDetach=false", "gc", "--auto", "-q")


def catch_up(wiki: Wiki, accepts_loss: bool = False, may_lag: bool = False) -> int:
    """As `record_outside_edits`, but it raises on failure, for work that needs history whole."""
    with contextlib.nullcontext() if wiki.store.is_locked_here else wiki.store.lock():
        if not accepts_loss:
            wiki.check_folder()
        if wiki.git.exists() or wiki.store.queued():
            wiki.history.prepare()  # It says what history is waiting for, if anything.
        if not wiki.store.record():
            raise GitError("git is failing, so history is behind. Run `lorewell doctor`.")
        changes = wiki.noticed_edits() if may_lag else wiki.outside_edits()
        moves = find_moves(changes)
        if accepts_loss:
            wiki.missing_pages.accept()
        else:
            wiki.missing_pages.judge(changes, moves)
        wiki.history.record_outside(changes, moves, wiki.clock())
        return len(changes)


def moved_to(wiki: Wiki, path: str) -> str:
    """Where the page that had this path is now, if it was moved."""
    record_outside_edits(wiki)
    return trail_of(wiki, Lifelines(wiki.git, wiki.git.head()), path).moved_to


def present_path(memory: Memory, path: str) -> str:
    """Where the page that has or had this path is now."""
    wiki = memory.wiki
    if memory.can_see(path):
        if not (memory.lookup.entry(path) and (wiki.root / path).is_file()):
            wiki.index.refresh([path])
        if exact := reader.resolver(memory).exact(path):
            return exact
        moved = moved_to(wiki, path)
        if moved and (exact := reader.resolver(memory).exact(moved)):
            return exact
    raise NotFound("No page is at this address. It may have been deleted.")


def page_path(memory: Memory, ref: str) -> str:
    """The path of a page, or of one that may have been deleted."""
    try:
        return refs.resolve(memory, ref)
    except NotFound as missing:
        with contextlib.suppress(LorewellError):
            path = refs.inside(memory, ref)
            is_file = is_page(path) or (memory.wiki.root / path).is_file()
            return path if is_file or _was_file(memory.wiki, path) else f"{path}.md"
        raise missing from None


def _was_file(wiki: Wiki, path: str) -> bool:
    """Whether git has held another kind of file at the path, such as an attachment."""
    return any(path in wiki.history.paths(commit) for commit in wiki.history.log(path, 1))


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")
