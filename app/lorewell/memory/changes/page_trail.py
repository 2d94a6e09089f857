"""Traces one page through history: in git, and in the attic for as long as it was local."""

from dataclasses import dataclass, field

from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.wiki.paths import is_missing
from lorewell_indexer.wiki_history.commits import Commit
from lorewell_indexer.wiki_history.lifelines import Lifelines

_NONE = ("", "")


@dataclass
class Trail:
    pages: set[int] = field(default_factory=set)  # its numbers in the lifelines
    changes: list[tuple[Commit, str]] = field(default_factory=list)  # newest first, with its path
    local: dict[str, set[str]] = field(default_factory=dict)  # its paths in each attic note
    revisions: set[str] = field(default_factory=set)  # of its local versions
    moved_to: str = ""  # where it is now, if it was named by a path that it has left


def trail_of(wiki: Wiki, lifelines: Lifelines, path: str) -> Trail:
    """The trail of the page at a path or, if none is there, of the last one that was."""
    trail = Trail()
    noted = wiki.history.attic.change_ids()
    commits = [diff.commit for diff in lifelines.ancestry()]
    commits = [wiki.history.whole(c) if c.note.id in noted else c for c in commits]
    is_gone = is_missing(wiki.root, path)
    if file := lifelines.present.get(path):
        trail.pages = lifelines.with_earlier_lives([file.page])
    name = path  # its path at the time, while it may be local
    for commit in commits:
        note = commit.note
        steps = lifelines.steps[commit.sha]
        origins = {new: old for old, new in note.moves.items()}
        if is_gone and not trail.pages and not trail.changes:
            if file := steps.get(path, (None, None))[0]:
                trail.pages = lifelines.with_earlier_lives([file.page])
                now = (p for p, other in lifelines.present.items() if other.page == file.page)
                trail.moved_to = next(now, "")
            if path in note.local and note.moves.get(path) in note.local:
                trail.moved_to = "" if is_missing(wiki.root, note.moves[path]) else note.moves[path]
        elif name in note.local and not note.local[name][1]:
            name = ""  # Another page left that name then.
        here = name if name in note.local else _place(lifelines, commit, trail.pages)
        if not here:
            continue
        trail.changes.append((commit, here))
        origin = origins.get(here, here)
        if own := {here, origin} & note.local.keys():
            trail.local[note.id] = own
            trail.revisions |= {note.local.get(origin, _NONE)[0], note.local.get(here, _NONE)[1]}
            if (file := steps.get(origin, (None, None))[0]) and file.page not in trail.pages:
                trail.pages |= lifelines.with_earlier_lives([file.page])  # It was shared till then.
        name = origin if origin in note.local and note.local[origin][0] else ""
    trail.revisions.discard("")
    return trail


def _place(lifelines: Lifelines, commit: Commit, pages: set[int]) -> str:
    """Where the commit wrote the page, or else deleted it. A merge may only have passed it on."""
    steps = lifelines.steps[commit.sha].items()
    written = [(path, new) for path, (_, new) in steps if new and new.page in pages]
    if len(commit.parents) > 1:
        made = (p for p, f in written if (commit.sha, p, f.blob) in lifelines.versions[f.page])
        return next(made, "")
    deleted = (path for path, (old, _) in steps if old and old.page in pages)
    return written[0][0] if written else next(deleted, "")
