"""Applies a sync's changes and moves to the files that stay on this machine."""

import contextlib
from collections.abc import Mapping

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.pages import page_moves
from lorewell.memory.sync.lineage import Sides
from lorewell.memory.sync.path_merge import free_name, project_name, renamed
from lorewell.memory.sync.text_merge import merge_page
from lorewell.memory.sync.tree_merge import Merged, conflict_name
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.paths import fold, holds_links, is_page
from lorewell_indexer.wiki.private import has_private, private_sections


def keep_private_sections(memory: Memory, draft: Draft, sides: Sides, merged: Merged) -> set[str]:
    """Merge the remote's changes into pages that have gained a private section here.

    Returns the paths that this has settled. Git keeps the version without the section.
    """
    settled = set()
    for path, known in sides.ours.files.items():
        home = merged.places.get(path, path)
        content = merged.files.get(home)
        if not is_page(path) or content is None or (home, content) == (path, known):
            continue
        own = _read(draft, path)
        if not (own and has_private(own)) or memory.wiki.git_rules().is_opted_out(path):
            continue
        if home != path and draft.exists(home):
            continue
        theirs = sides.blobs[content] if isinstance(content, str) else content
        both = merge_page(memory.wiki.git, sides.blobs[known], own, theirs, lenient=False)
        if both is None or _sections(both) != _sections(own):
            draft.put(conflict_name(home, theirs, set(map(fold, merged.files))), theirs)
            both = own
        draft.put(path, None)
        draft.put(home, both)
        settled |= {path, home}
    return settled


def follow_moves(memory: Memory, draft: Draft, sides: Sides, merged: Merged) -> None:
    """Move local files with a renamed project, and update their links to pages that moved.

    Call it once the draft holds the merge.
    """
    moves = {old: new for old, new in merged.places.items() if draft.after.get(old, b"") is None}
    if not moves:
        return
    files = page_moves.all_files(memory, Draft(draft.root, draft.note))
    local = sorted(files - sides.ours.files.keys() - draft.after.keys())
    projects = {
        project_name(old): project_name(new)
        for old, new in moves.items()
        if is_scope_file(old) and project_name(old) and project_name(new)
    }
    taken = set(map(fold, files | merged.files.keys()))
    along = {}
    for path in local:
        if (home := renamed(path, projects)) != path and _read(draft, path) is not None:
            along[path] = (
                free_name(home, ["here", "here-2"], taken) if fold(home) in taken else home
            )
    _relink(memory, draft, local, moves | along, files)
    page_moves.keep_local(memory, draft, along)
    for old, new in along.items():
        draft.put(new, draft.read(old))
        draft.put(old, None)


def _relink(
    memory: Memory, draft: Draft, local: list[str], moves: Mapping[str, str], files: set[str]
) -> None:
    relinker = page_moves.relinker_for(memory, moves, files)
    linking = page_moves.linking_pages(memory, moves)
    for path in local:
        if path in linking or (holds_links(path) and not is_page(path)):
            with contextlib.suppress(Invalid, NotFound):  # Unreadable: never rewritten.
                draft.write(path, relinker.relink(path, draft.text(path))[0])


def _read(draft: Draft, path: str) -> bytes | None:
    with contextlib.suppress(Invalid, OSError):
        return draft.read(path)
    return None


def _sections(data: bytes) -> list[str]:
    return private_sections(data.decode(errors="replace"))
