"""Whose words a rule holds: the user's, which an agent is to follow, or anyone else's.

A rule is the user's when a person wrote or confirmed its present words. An agent's are marked
in the header with their digest. The mark travels with the file, and lapses on a person's rewording.
"""

import contextlib
import hashlib
import re
from collections.abc import Mapping

from lorewell.memory.core.scopes import is_scope_file
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.page import Entry, Page, parse_page
from lorewell_indexer.wiki.paths import fold, is_page
from lorewell_indexer.wiki.private import without_private

APPROVED = "approved"  # the header key of a rule that a person confirmed
UNCONFIRMED = "unconfirmed"  # the header key with the digest of an agent's words
RULE_TYPES = ("rule", "preference")
# A move rewrites links, and a formatter all else but the words.
_LINK = re.compile(r"\[\[[^\]\n]{0,300}\]\]|\]\([^)\n]{0,500}\)")
_WORD = re.compile(r"[^\W_]+")
_MAY_BE_RULE = re.compile(rb"rule|preference|guard|format|approved", re.IGNORECASE)


def is_rule(fields: Fields) -> bool:
    """Whether the page tells an agent what to do. A scope's file, which has `format`, does."""
    kind = fields.word("type")
    is_remembered = kind == "fact" and (fields.flag(APPROVED) or UNCONFIRMED in fields)
    return kind in RULE_TYPES or is_remembered or fields.flag("guard") or "format" in fields


def digest(entry: Entry, body: str) -> str:
    """A hash of the page's title, description and body. It omits the file name: moves change it."""
    parts = (entry.fields.text("title"), entry.fields.text("description"), body)
    words = _WORD.findall(fold(_LINK.sub(" ", without_private("\n".join(parts)))))
    # It starts with a letter, or an editor might take it for a number and rewrite it.
    return "w" + hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:12]


def is_unconfirmed(entry: Entry, body: str) -> bool:
    """Whether its words are still those that an agent wrote."""
    mark = entry.fields.text(UNCONFIRMED)
    return bool(mark) and mark == digest(entry, body) and not entry.fields.flag(APPROVED)


def is_users_rule(entry: Entry, body: str) -> bool:
    """Whether the page itself shows that the user wrote or confirmed this rule.

    `whose_rule.users_rules` also asks history of pages with no mark."""
    fields = entry.fields
    is_stray_scope = "format" in fields and not is_scope_file(entry.path)
    if entry.problem or is_stray_scope or not is_rule(fields):
        return False
    if fields.flag(APPROVED):
        return True
    if fields.get(UNCONFIRMED):
        return not is_unconfirmed(entry, body)
    return not (fields.get("agent") or fields.get("origin") or fields.get("learned"))


def confirm(draft: Draft, path: str) -> None:
    """Record that the user stands behind a rule's present words."""
    page = draft.page(path)
    if is_rule(page.fields) and not (page.problem or _is_plainly_users(page)):
        draft.write(path, _with_header(page, {APPROVED: "true", UNCONFIRMED: None}))


def record(draft: Draft, only: str = "") -> None:
    """Mark the rules that an agent has reworded in a draft. Doing so again changes nothing."""
    if draft.note.undoes or not draft.recorded:
        return
    origins = {new: old for old, new in draft.note.moves.items()}
    for path in [only] if only else list(draft.after):
        before = draft.before.get(origins.get(path, path))
        after = draft.after.get(path)
        is_own = is_page(path) and not is_mounted(path)  # A clone's header proves nothing.
        if is_own and after and after != before and _MAY_BE_RULE.search(after):
            record_version(draft, path, parse_page(path, before) if before else None)


def record_version(draft: Draft, path: str, old: Page | None) -> None:
    """Mark one rule as unconfirmed if its words are an agent's. It was `old` before this change."""
    new = parse_page(path, draft.read(path) or b"")
    if new.problem or not is_rule(new.fields):
        return
    if draft.note.kind == "agent":
        is_due = _is_reworded(old, new)
    else:  # A merge or a mended link must not pass an agent's words off as a person's.
        keeps_mark = old and old.fields.get(UNCONFIRMED) == new.fields.get(UNCONFIRMED)
        is_due = bool(old and keeps_mark and is_unconfirmed(old, old.body))
    if is_due:
        with contextlib.suppress(Invalid):
            draft.write(path, marked(new, draft.note.actor))


def marked(page: Page, agent: str) -> str:
    """The page's text, with a header that marks its words as that agent's and unconfirmed."""
    header = {"agent": page.fields.text("agent") or agent, UNCONFIRMED: digest(page, page.body)}
    return _with_header(page, header | {APPROVED: None, "learned": None})


def _is_reworded(old: Page | None, new: Page) -> bool:
    if is_scope_file(new.path) and not new.body.strip():
        return False  # Making a scope is bookkeeping.
    if new.fields.get("origin") and new.fields.keys().isdisjoint((APPROVED, UNCONFIRMED)):
        return False  # What was imported is a note, whoever ran the import.
    if old is None or not is_rule(old.fields) or digest(old, old.body) != digest(new, new.body):
        return True
    # Nor does it make its own rule the user's by a change to the header.
    return is_users_rule(new, new.body) and not is_users_rule(old, old.body)


def _with_header(page: Page, header: Mapping[str, str | None]) -> str:
    from lorewell_indexer.wiki.edits import set_fields  # It loads YAML, which reading need not.

    return set_fields(page.text, header)


def _is_plainly_users(page: Page) -> bool:
    return is_users_rule(page, page.body) and UNCONFIRMED not in page.fields
