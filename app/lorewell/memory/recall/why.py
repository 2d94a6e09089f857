"""Explains why a file, a line or an identifier is as it is, from pages, sessions and commits."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.recall import recall
from lorewell.memory.recall.record_notes import CommitNote, SessionNote, View
from lorewell.memory.recall.records import Kind, commit_source, session_source
from lorewell.memory.repo_history import blame
from lorewell.memory.repo_history.commit_index import SHORT_ID, git_of, page_of, screen_for
from lorewell.memory.repo_history.log import Commit, read_commits
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.search.retrieval import cautions
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.sessions.descriptions import is_commit
from lorewell.memory.sessions.markup import relative
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.prompts import topics
from lorewell.memory.sessions.session_pages import CHANGED
from lorewell.memory.text.agent_text import WHOLE_BODY_CHARS
from lorewell.memory.text.commit_messages import reverted_id
from lorewell.memory.text.excerpts import excerpt
from lorewell.memory.validity.quotations import without_leads
from lorewell.memory.validity.staleness import stale_pages
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import fold

_MOST = {"page": 8, "session": 5, "commit": 10}
_LEAST_COMMITS = 3  # With fewer that give a reason, the latest others are told too.
_LOOKED_AT = 30
_MAX_TARGET_CHARS = 500
_WITH_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?:?")


@dataclass(frozen=True)
class Reason:
    kind: Kind
    ref: str  # a page's path, or a commit's short id
    time: float
    title: str
    text: str
    stale: bool = False  # a page that is in doubt, or a commit that was reverted


@dataclass(frozen=True)
class _Target:
    name: str  # what a text would call it
    path: str = ""  # in the checkout
    lines: tuple[int, int] | None = None


def why(memory: Memory, target: str, from_top: bool = False) -> list[Reason]:
    """Collect the reasons behind a file, a line or an identifier, oldest first.

    With `from_top`, a path is relative to the top of the checkout.
    """
    if from_top:
        memory = memory.acting(cwd=Policy(memory).root)
    sought, commits = _resolved(memory, target.strip())
    view = View(topics(sought.name), frozenset([fold(sought.path)]), commit_source(memory))
    found = [
        *_pages(memory, sought),
        *_sessions(memory, sought, commits, view),
        *_commit_reasons(commits, sought, view),
    ]
    return sorted(found, key=lambda reason: reason.time)


def _resolved(memory: Memory, target: str) -> tuple[_Target, list[Commit]]:
    """Parse the target and find its commits. A name that no file has, or had, is an identifier."""
    if not target or len(target) > _MAX_TARGET_CHARS or not target.isprintable():
        raise Invalid("Name a file, FILE:LINE or an identifier, on one line.")
    name = target
    lines = None
    if numbered := _WITH_LINES.fullmatch(target):
        name = numbered[1]
        first = int(numbered[2])
        lines = (first, int(numbered[3] or first))
        if not 0 < lines[0] <= lines[1]:
            raise Invalid(f"{target} names no line. They are counted from 1.")
    git = git_of(memory)
    path = _in_checkout(memory, name)
    ids = blame.of_file(git, path) if git and path else []
    is_there = memory.caller.is_local and os.path.exists(os.path.join(Policy(memory).root, path))
    if path and (ids or is_there or memory.lookup.having([CHANGED], path) or "/" in name):
        sought = _Target(os.path.basename(path), path, lines)
        ids = blame.of_lines(git, path, *lines) if git and lines else ids
    else:
        sought = _Target(target.removesuffix("()"))
        ids = blame.of_identifier(git, sought.name) if git else []
    commits = map(screen_for(memory), read_commits(git, ids)) if git else ()
    return sought, [commit for commit in commits if commit.subject]


def _in_checkout(memory: Memory, name: str) -> str:
    """Resolve a name to a path in the checkout, from the caller's folder or else from the top."""
    if not memory.caller.is_local:
        return os.path.normpath(name)
    policy = Policy(memory)
    here = policy.resolved(name)
    from_top = policy.resolved(os.path.join(policy.root, name))
    path = relative(
        from_top if os.path.exists(from_top) > os.path.exists(here) else here, policy.root
    )
    if path.startswith("/") and os.path.exists(path):
        raise Invalid(f"{name} is not within this project. Ask from a folder of its own.")
    return "" if path.startswith("/") else path


def _pages(memory: Memory, target: _Target) -> Iterator[Reason]:
    within = filter_for(memory, Reach(sessions=False))
    about = recall.pages_about(memory, [fold(target.path)] if target.path else [])
    tied = memory.lookup.listing(replace(within, only=frozenset(about)))
    naming = [entry for entry in _naming(memory, within, target.name) if entry.path not in about]
    entries = [entry for entry in tied + naming if entry.type != "session"][: _MOST["page"]]
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    warnings = cautions(memory, entries)
    stale = stale_pages(memory, entries)

    def worth(sentence: str) -> float:
        return 1 + (9 if fold(target.name) in fold(sentence) else 0)

    for entry in entries:
        body = bodies.get(entry.path, "").strip()
        body = excerpt(body, worth, WHOLE_BODY_CHARS) if len(body) > WHOLE_BODY_CHARS else body
        text = "\n".join([*(f"[{note}]" for note in warnings[entry.path]), body])
        text = text.strip() or entry.title
        is_stale = entry.path in stale or bool(entry.fields.word("flag"))
        yield Reason("page", entry.path, entry.updated, entry.title, text, is_stale)


def _sessions(
    memory: Memory, target: _Target, commits: Sequence[Commit], view: View
) -> list[Reason]:
    """Find the sessions that made these commits.

    Unless the target is a line, also find those that changed or discussed it.
    """
    if (source := session_source(memory)) is None:
        return []
    facts = ((CHANGED, (target.path,)),)
    changed = memory.lookup.listing(replace(source.within, facts=facts), limit=_LOOKED_AT)
    entries = changed + _naming(memory, source.within, target.name)
    for commit in commits[: _MOST["commit"]]:
        entries += _naming(memory, source.within, commit.subject[:60].rpartition(" ")[0])
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    notes = []
    for entry in {entry.path: entry for entry in entries if entry.path in bodies}.values():
        turns = turns_of(bodies[entry.path])
        made = [
            c
            for c in commits
            for t in turns
            for own in t.commits
            if is_commit(own, c.id, c.subject)
        ]
        spoken = any(target.name in remark.text for turn in turns for remark in turn.remarks)
        own_view = replace(view, words=view.words | topics(made[0].subject)) if made else view
        note = SessionNote(entry, bodies[entry.path], own_view)
        if target.lines and commits:
            is_wanted = bool(made)
        else:
            is_wanted = bool(made) or entry in changed or (spoken and note.teaches)
        notes += [note] if is_wanted else []
    notes.sort(key=lambda note: (not note.teaches, -note.entry.updated))
    return [
        Reason("session", note.ref, note.entry.updated, note.entry.title, note.account)
        for note in notes[: _MOST["session"]]
    ]


def _commit_reasons(commits: Sequence[Commit], target: _Target, view: View) -> Iterator[Reason]:
    notes = [CommitNote(page := page_of(commit), page.body, view) for commit in commits]
    telling = [note for note in notes if note.teaches or target.lines][: _MOST["commit"]]
    others = [note for note in notes if note not in telling]
    chosen = telling + others[: max(0, _LEAST_COMMITS - len(telling))]
    reverts = {reverted_id(note.body)[:SHORT_ID]: note.ref for note in notes}
    for note in (note for note in reversed(notes) if note in chosen):
        text = f"{note.entry.title}\n{note.account}".strip()
        revert = reverts.get(note.ref, "")
        is_abandoned = bool(revert) and revert not in reverts
        if is_abandoned and revert not in text:
            text += f"\nAbandoned: reverted in {revert}."
        yield Reason("commit", note.ref, note.entry.updated, note.entry.title, text, is_abandoned)


def _naming(memory: Memory, within: Filter, name: str) -> list[Entry]:
    """The latest pages that hold this name as it is spelled, and not only its words."""
    holding = memory.wiki.index.holding(name)
    entries = memory.lookup.listing(replace(within, only=holding), limit=_LOOKED_AT)
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    texts = {e.path: f"{e.title}\n{without_leads(bodies.get(e.path, ''))}" for e in entries}
    return [entry for entry in entries if fold(name) in fold(texts[entry.path])]
