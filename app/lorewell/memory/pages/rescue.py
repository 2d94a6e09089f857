"""Saves a person's text when its page changed, or went, while they were editing."""

import contextlib

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import new_id
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.updates import Receipt, receipt
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.header import BrokenHeader, read_header
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import parent, stem
from lorewell_indexer.wiki_history.git import GitError
from lorewell_indexer.wiki_history.merging import merge_bytes

_MAX_HOPS = 10


def combined(memory: Memory, base: Page, mine: str, theirs: Page) -> str | None:
    """Both edits in one text, or None if they touch the same lines."""
    merged = merge_bytes(memory.wiki.git, base.text.encode(), mine.encode(), theirs.text.encode())
    return None if merged is None else merged.decode()


def moved_to(memory: Memory, page: Page) -> str:
    """Where a page that has left its path is now, or nothing if that is not known."""
    wiki = memory.wiki
    lookup = memory.lookup
    wiki.refresh()
    if (page_id := page.fields.text("id")) and len(same := lookup.having(["id"], page_id)) == 1:
        return same[0]
    alike = (path for path, now in lookup.revisions(Filter()).items() if now == page.revision)
    if renamed := [e.path for e in lookup.entries(alike) if e.modified == page.modified]:
        return renamed[0]
    path = page.path
    with contextlib.suppress(GitError):
        for _ in range(_MAX_HOPS):
            last = wiki.history.log(path, limit=1)
            if not (path := last[0].note.moves.get(path, "") if last else ""):
                break
            if wiki.file(path).is_file():
                return path
    return ""


def save_beside(memory: Memory, path: str, text: str) -> Receipt:
    """Save the text at the path if that is free, else as a new page next to it."""
    with memory.change(f"Keep an edit of {path}") as draft:
        if draft.exists(path):
            path = free_path(memory, draft, parent(path), f"{stem(path)}-mine")
        with contextlib.suppress(BrokenHeader):
            if memory.lookup.having(["id"], read_header(text).fields().text("id")):
                text = set_fields(text, {"id": new_id(memory.now())})
        draft.write(path, text)
        return receipt(draft, path)
