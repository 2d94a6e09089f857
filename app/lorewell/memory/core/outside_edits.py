"""Finds what other programs have changed in the wiki since git last saw it."""

import contextlib
from pathlib import Path

from lorewell.memory.core.gate import Gate
from lorewell_indexer.sync.index import Index
from lorewell_indexer.sync.lookup import Filter
from lorewell_indexer.wiki.git import Git
from lorewell_indexer.wiki.history import Changes
from lorewell_indexer.wiki.page import read_bytes
from lorewell_indexer.wiki.paths import is_direct, is_ignored, is_missing, is_page


def outside_edits(index: Index, git: Git, gate: Gate) -> Changes:
    """Each page that may enter git and differs from it, as git has it and as the disk does."""
    index.refresh()
    committed = git.tree()
    present = index.lookup.revisions(Filter())
    files: dict[str, bytes | None] = {
        path: None
        for path in sorted(committed.keys() - present.keys())
        if is_page(path)
        and not any(map(is_ignored, path.split("/")))
        and is_missing(index.root, path)
        and not gate.ignores(path)
    }
    differing = [path for path, now in present.items() if committed.get(path, "")[:16] != now]
    for entry in index.lookup.entries(differing):
        # The catalog settles most local pages, such as thousands of sessions, without a read.
        if not gate.is_local_page(entry.path, entry.fields):
            data = _content(index.root, entry.path)
            if data is not None and not gate.is_local(entry.path, data):
                files[entry.path] = data
    known = [path for path in files if path in committed]
    before = dict(zip(known, git.objects([committed[path] for path in known]), strict=True))
    return {p: (before.get(p), data) for p, data in files.items() if before.get(p) != data}


def _content(root: Path, path: str) -> bytes | None:
    with contextlib.suppress(OSError):
        return read_bytes(root / path) if is_direct(root, path) else None
    return None
