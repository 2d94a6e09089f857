"""Records an agent's edits to the wiki's files with its own tools as that agent's change."""

import contextlib
import os
from collections.abc import Collection, Iterable

from lorewell.memory.core import authorship, guards
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.proposal_format import Step, base_of
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.pages.headers import STANDING, new_id, provenance
from lorewell.memory.pages.updates import set_header
from lorewell.memory.validity import whose_rule
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import parse_page, read_bytes
from lorewell_indexer.wiki.paths import is_page
from lorewell_indexer.wiki_history.commits import OUTSIDE

_MAX_PAGES = 50


def pages_among(memory: Memory, files: Iterable[str]) -> list[str]:
    """Those of these files that are, or would be, pages in a scope of the wiki."""
    root = f"{memory.wiki.root}/"
    real = (os.path.realpath(file) for file in files if is_page(file) and memory.caller.is_local)
    paths = dict.fromkeys(file.removeprefix(root) for file in real if file.startswith(root))
    return [path for path in paths if memory.scopes.place(path).is_filed][:_MAX_PAGES]


def note_before(memory: Memory, paths: Iterable[str]) -> None:
    """Store these pages' content in local state, since a tool is about to touch them."""
    for path in paths:
        data = _content(memory, path)
        text = None if data is None else data.decode(errors="surrogateescape")
        memory.wiki.state.set(_key(memory, path), {"text": text})


def take_up(
    memory: Memory, named: Iterable[str], edited: Collection[str], written: Collection[str]
) -> list[str]:
    """Mark the pages that a tool changed as the agent's, and turn changed guards into proposals.

    Returns the guards that were put back until the user decides. A page that was merely `named`
    counts only if it is known to have changed."""
    held = []
    for path in dict.fromkeys([*named, *edited, *written]):
        now = _content(memory, path)
        if kept := memory.wiki.state.take(_key(memory, path)):
            before = None if kept["text"] is None else kept["text"].encode(errors="surrogateescape")
        elif path in edited or path in written:
            before = _last_recorded(memory, path, now)
        else:
            continue
        if before == now:
            continue
        # Of an edit to a page that git does not hold, there may be no earlier version to put back.
        is_known = bool(kept) or before is not None or path in written
        with contextlib.suppress(Invalid):  # Such as a file that is no text.
            if is_known and guards.differ(
                (path, before), (path, now), memory.transactions.leads_to_guard
            ):
                _put_back(memory, path, before)
                held.append(path)
            elif now is not None:
                _mark(memory, path, before, is_new=is_known and before is None)
    return held


def _put_back(memory: Memory, path: str, before: bytes | None) -> None:
    summary = f"Change {path}, which bears on a guard"
    with memory.acting(kind="upkeep").change(f"Propose: {summary}") as draft:
        text = None if draft.read(path) is None else draft.text(path)
        if text is not None and not (page := draft.page(path)).problem:
            text = (
                authorship.marked(page, memory.actor) if authorship.is_rule(page.fields) else text
            )
        action = "add" if before is None else "delete" if text is None else "change"
        draft.put(path, before)
        memory.proposer().propose(draft, [Step(action, path, base_of(before), text)], summary)


def _mark(memory: Memory, path: str, before: bytes | None, is_new: bool) -> None:
    with memory.change(f"Mark {path} as written by {memory.actor}", reviewed=False) as draft:
        if is_new and not is_scope_file(path):
            _stamp(memory, draft, path)
        authorship.record_version(draft, path, None if before is None else parse_page(path, before))


def _stamp(memory: Memory, draft: Draft, path: str) -> None:
    """Give a new page the header that `memory_write` would have stamped."""
    fields = draft.page(path).fields
    own = {key: fields.text(key) for key in ("id", "created") if key in fields}
    stamps = {"id": new_id(memory.now())} | provenance(memory) | own
    set_header(draft, path, {**stamps, **dict.fromkeys(STANDING)})


def _last_recorded(memory: Memory, path: str, now: bytes | None) -> bytes | None:
    """The page before this edit, from history, for a host that says nothing before a tool.

    History may have this very edit by now."""
    for kind, old, new in whose_rule.versions(memory, [path])[-1:]:
        if new.text.encode() != now or kind != OUTSIDE:
            return new.text.encode()
        return old.text.encode() if old else None
    return None


def _content(memory: Memory, path: str) -> bytes | None:
    with contextlib.suppress(OSError):
        return read_bytes(memory.wiki.root / path)
    return None


def _key(memory: Memory, path: str) -> str:
    return f"before a tool of {memory.caller.session}: {path}"
