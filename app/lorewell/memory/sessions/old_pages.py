"""Gives the session pages of earlier releases the header that their turns would get today."""

import contextlib

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import holds_prompts
from lorewell.memory.pages import seals
from lorewell.memory.sessions import descriptions
from lorewell.memory.sessions.page_turns import turns_of
from lorewell.memory.sessions.session_pages import CHANGED, DESCRIBED, DESCRIBER, MAX_CHANGED
from lorewell_indexer.errors import Invalid, NotFound
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import Entry

_BATCH = 50  # so that no writer waits long for the lock


def describe_again(memory: Memory) -> None:
    """Rewrite the headers of session pages that an earlier release described.

    Their text stays as it is, and so does a title or a description that a person wrote.
    """
    lookup = memory.lookup
    entries = lookup.entries(filter(holds_prompts, lookup.having(["type"], "session")))
    old = [entry for entry in entries if entry.fields.text(DESCRIBED) != DESCRIBER]
    for start in range(0, len(old), _BATCH):
        batch = old[start : start + _BATCH]
        bodies = lookup.bodies(entry.path for entry in batch)
        headers = [(entry, _header(entry, bodies.get(entry.path, ""))) for entry in batch]
        if due := [(entry, header) for entry, header in headers if header]:
            recorded = memory.config.sync.sessions
            with memory.change("Describe old sessions", recorded=recorded, reviewed=False) as draft:
                for entry, header in due:
                    with contextlib.suppress(Invalid, NotFound):
                        _write(draft, entry, header)


def _header(entry: Entry, body: str) -> dict[str, Value]:
    if not (turns := turns_of(body)):
        return {}
    header: dict[str, Value] = {DESCRIBED: DESCRIBER}
    is_captured = "captured" in entry.fields
    lead, colon, name = entry.title.partition(": ") if is_captured else ("", "", entry.title)
    if descriptions.is_drawn_from(name, turns) and (title := descriptions.title(turns)):
        header["title"] = f"{lead}{colon}{title}"
    is_ours = descriptions.is_drawn_from(entry.fields.text("description"), turns)
    if is_ours and (description := descriptions.description(turns)):
        header["description"] = description
    changed = [path for turn in turns for path in turn.changed if not path.startswith("/")]
    if changed and CHANGED not in entry.fields:
        header[CHANGED] = list(dict.fromkeys(changed))[:MAX_CHANGED]
    return header


def _write(draft: Draft, entry: Entry, header: dict[str, Value]) -> None:
    page = draft.page(entry.path)
    if page.revision != entry.revision:
        return
    text = set_fields(page.text, header)
    if seals.is_untouched(page):  # A later import may still bring it up to date.
        text = seals.sealed(text, page.fields.text(seals.REVISION).partition("-")[0])
    draft.write(entry.path, text)
