"""Saves a person's text when its page changed, or went, while they were editing."""

import contextlib

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.headers import new_id
from lorewell.memory.pages.placement import free_path
from lorewell.memory.pages.updates import Receipt, receipt
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.header import BrokenHeader, read_header
from lorewell_indexer.wiki.merging import merge_bytes
from lorewell_indexer.wiki.page import Page
from lorewell_indexer.wiki.paths import parent, stem


def combined(memory: Memory, base: Page, mine: str, theirs: Page) -> str | None:
    """Both edits in one text, or None if they touch the same lines."""
    merged = merge_bytes(memory.wiki.git, base.text.encode(), mine.encode(), theirs.text.encode())
    return None if merged is None else merged.decode()


def save_beside(memory: Memory, path: str, text: str) -> Receipt:
    """At the path if that is free, else as a new page next to it."""
    with memory.change(f"Keep an edit of {path}") as draft:
        if draft.exists(path):
            path = free_path(memory, draft, parent(path), f"{stem(path)}-mine")
        with contextlib.suppress(BrokenHeader):
            if memory.lookup.having(["id"], read_header(text).fields().text("id")):
                text = set_fields(text, {"id": new_id(memory.now())})
        draft.write(path, text)
        return receipt(draft, path)
