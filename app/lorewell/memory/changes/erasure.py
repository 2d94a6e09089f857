"""Removes every trace of a page that this machine holds. It cannot be undone."""

import contextlib
import json
import shutil
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from lorewell.client.atomic import write_atomically
from lorewell.memory.changes.erasure_plan import Plan, plan_for
from lorewell.memory.changes.history import catch_up, page_path
from lorewell.memory.changes.page_trail import Trail, trail_of
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import Invalid, LorewellError, NotFound, Refused
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import MAX_PAGE_BYTES, revision_of
from lorewell_indexer.wiki.paths import is_missing
from lorewell_indexer.wiki_history.commits import ERASED_SUMMARY
from lorewell_indexer.wiki_history.erasing import EVERYTHING, erase_pages
from lorewell_indexer.wiki_history.lifelines import Lifelines

OUT_OF_REACH = (
    "git remotes and other machines that have synced",
    "backups, and a repository of your own around the wiki",
    "agents' own transcripts",
    "other pages that repeat the text",
)


@dataclass(frozen=True)
class Erased:
    """What an erasure removes, or removed, and what stays."""

    path: str
    paths: list[str]  # every name that the page has had
    versions: int  # in git, its proposals' included
    proposals: list[str]  # those still waiting, and what was learned from a session
    sessions: list[str]  # pages from which its text is taken out
    events: int
    repeated_in: list[str]  # other pages that hold some of its text
    repeated_in_history: list[str]  # other pages that once did


def preview(memory: Memory, ref: str) -> Erased:
    """What `erase` would do. A page that was deleted is named by its last path."""
    with memory.change("Erase", recorded=False):
        return _outline(_resumed(memory, ref) or _plan(memory, ref))


def erase(memory: Memory, ref: str) -> Erased:
    """Erase a page for good. It returns only once git has been seen to hold no version of it."""
    resumed = _resumed(memory, ref)
    finish(memory)
    if resumed:
        return _outline(resumed)
    with memory.change("Erase", recorded=False) as draft:
        entry = memory.lookup.entry((plan := _plan(memory, ref)).path)
        if memory.caller.kind == "agent" and entry and entry.fields.flag("guard"):
            raise Refused(f"{plan.path} is the user's guard. Ask them to erase it.")
        _begin(memory.wiki, draft, plan)
    _complete(memory, plan)
    return _outline(plan)


def erase_versions(memory: Memory, versions: Collection[tuple[str, str]], tip: str) -> list[str]:
    """Erase the pages that these commits of `tip` hold at these paths. Returns the files removed.

    A page that its owner keeps to this machine only leaves history.
    """
    wiki = memory.wiki
    with memory.change("Erase", recorded=False) as draft:
        catch_up(wiki)
        lifelines = Lifelines(wiki.git, tip, *EVERYTHING)
        git_rules = wiki.git_rules()
        trail = Trail(lifelines.with_earlier_lives(_pages_at(lifelines, versions)))
        here = lifelines.files_at(wiki.git.head())
        files = [path for path, file in here.items() if file.page in trail.pages]
        files = [p for p in files if not is_missing(wiki.root, p) and not git_rules.is_private(p)]
        path = min(files or (path for _, path in versions))
        _begin(wiki, draft, plan := plan_for(memory, lifelines, path, trail, files))
    _complete(memory, plan)
    return list(plan.files)


def unfinished(wiki: Wiki) -> Plan | None:
    """The erasure that was interrupted, if one was."""
    try:
        return Plan(**json.loads(_plan_file(wiki).read_text()))
    except FileNotFoundError:
        return None


def finish(memory: Memory) -> None:
    if plan := unfinished(memory.wiki):
        with memory.change("Erase", recorded=False) as draft:
            _begin(memory.wiki, draft, plan)
        _complete(memory, plan)


def _resumed(memory: Memory, ref: str) -> Plan | None:
    """The interrupted erasure, if the reference is to its page and not to a newer namesake."""
    plan = unfinished(memory.wiki)
    if plan is None or page_path(memory, ref) != plan.path:
        return None
    entry = memory.lookup.entry(plan.path)
    return plan if entry is None or entry.revision == plan.files.get(plan.path) else None


def _plan(memory: Memory, ref: str) -> Plan:
    wiki = memory.wiki
    catch_up(wiki)
    path = page_path(memory, ref)
    if is_mounted(path):
        raise Invalid(
            f"{path} is in the team's repository, whose history Lorewell never rewrites. "
            "`lorewell delete` removes the file."
        )
    if is_scope_file(path):
        raise Invalid(f"{path} makes its folder a scope. Move its text to a page and erase that.")
    lifelines = Lifelines(wiki.git, wiki.git.head(), *EVERYTHING)
    trail = trail_of(wiki, lifelines, path)
    files = [path] if (wiki.root / path).is_file() else []
    if not memory.can_see(path) or not (files or trail.changes):
        raise NotFound(f"No page goes or went by {ref!r}. Give its path.")
    if trail.moved_to:
        raise NotFound(f"{path} was moved, and is now {trail.moved_to}. Erase it by that name.")
    return plan_for(memory, lifelines, path, trail, files)


def _begin(wiki: Wiki, draft: Draft, plan: Plan) -> None:
    """Draft the erasure's file changes, and save its plan.

    The files go first, or history would record them again."""
    wiki.state.database.require_file()
    for path, revision in plan.files.items():
        if revision_of((draft.read(path) or b"")[: MAX_PAGE_BYTES + 1]) == revision:
            draft.put(path, None)
    for path, traces in plan.sessions.items():
        if draft.exists(path):
            text = draft.text(path)
            for trace in traces:
                text = text.replace(trace, "(erased)")
            draft.write(path, text)
    write_atomically(str(_plan_file(wiki)), json.dumps(asdict(plan)).encode())


def _complete(memory: Memory, plan: Plan) -> None:
    """Erase the page from git, the attic, local state, drafts and indexes. Safe to repeat."""
    wiki = memory.wiki
    with wiki.store.lock():
        if plan.versions:
            _erase_from_git(wiki, plan)
        _erase_from_attic(wiki, plan)
    wiki.state.purge(plan.texts)
    _erase_drafts(wiki, plan)
    # Neither index overwrites what it deletes.
    shutil.rmtree(wiki.index.home / "briefings", ignore_errors=True)
    wiki.index.rebuild()
    if encoder := memory.encoder():
        meaning = wiki.index.meaning(encoder)
        meaning.store.compact(meaning.layout().keys, always=True)
    else:
        wiki.index.drop_vectors()
    with wiki.store.lock():
        wiki.missing_pages.accept()  # It may have the page's name.
    _plan_file(wiki).unlink(missing_ok=True)


def _erase_from_git(wiki: Wiki, plan: Plan) -> None:
    git = wiki.git
    wiki.history.prepare()
    lifelines = Lifelines(git, git.head(), *EVERYTHING)
    pages = _pages_at(lifelines, [(commit, path) for commit, path, _ in plan.versions])
    erase_pages(wiki.history, lifelines, pages)
    others = (held for page, held in lifelines.versions.items() if page not in pages)
    blobs = {blob for _, _, blob in plan.versions} - {v.blob for held in others for v in held}
    if left := blobs - git.missing(blobs):
        raise LorewellError(
            f"{plan.path} is not erased yet: git still holds it as object {min(left)}. A linked "
            f"worktree, the index or a `.keep` file in {git.directory} can cause that. "
            "Remove it, and erase the page again."
        )


def _erase_drafts(wiki: Wiki, plan: Plan) -> None:
    """Delete the app's unsaved texts of the page, and the copies that were made for `$EDITOR`."""
    for file in wiki.drafts.glob("*/*.json"):
        with contextlib.suppress(ValueError, LookupError):
            if json.loads(file.read_bytes())["name"] in plan.paths:
                shutil.rmtree(file.parent)
    names = {path.rpartition("/")[2] for path in plan.paths}
    for file in wiki.drafts.parent.glob("*/*"):
        # Other pages have the same file name.
        if file.name in names and any(text.encode() in file.read_bytes() for text in plan.texts):
            shutil.rmtree(file.parent)


def _erase_from_attic(wiki: Wiki, plan: Plan) -> None:
    """Drop the page's versions from the attic, and its name from notes. Other files' parts stay."""
    attic = wiki.history.attic
    for revision in plan.attic:
        attic.drop(revision)
    for change, paths in plan.notes.items():
        if note := attic.note(change):
            local = {path: pair for path, pair in note.local.items() if path not in paths}
            names = {*paths, *plan.paths}
            moves = {old: new for old, new in note.moves.items() if not names >= {old, new}}
            attic.save(replace(note, summary=ERASED_SUMMARY, reason="", local=local, moves=moves))


def _pages_at(lifelines: Lifelines, versions: Collection[tuple[str, str]]) -> set[int]:
    steps = (lifelines.steps.get(commit, {}).get(path, (None, None)) for commit, path in versions)
    return {file.page for _, file in steps if file}


def _outline(plan: Plan) -> Erased:
    return Erased(
        plan.path,
        plan.paths,
        len({blob for _, _, blob in plan.versions}),
        sorted(plan.files.keys() - set(plan.paths)),
        sorted(plan.sessions),
        plan.events,
        plan.repeated_in,
        plan.repeated_in_history,
    )


def _plan_file(wiki: Wiki) -> Path:
    return wiki.local / "erasing.json"
