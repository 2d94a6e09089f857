"""Whose words a page holds: the user's, which an agent is to follow, or anyone else's."""

from lorewell.memory.core.scopes import is_scope_file
from lorewell_indexer.wiki.draft import Draft
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.page import Entry, parse_page
from lorewell_indexer.wiki.paths import is_page

APPROVED = "approved"  # the header key of a rule that a person kept
_RULE_TYPES = ("rule", "preference")


def is_rule(fields: Fields) -> bool:
    """Whether the page tells an agent what to do. A scope's file, which has `format`, does."""
    return fields.word("type") in _RULE_TYPES or fields.flag("guard") or "format" in fields


def is_users_rule(entry: Entry) -> bool:
    """Whether it is a rule that the user wrote, kept or typed."""
    fields = entry.fields
    if (
        entry.problem
        or not is_rule(fields)
        or ("format" in fields and not is_scope_file(entry.path))
    ):
        return False
    is_typed = fields.word("learned") == "instruction"
    return is_typed or fields.flag(APPROVED) or not (fields.get("agent") or fields.get("origin"))


def after_agents_edit(fields: Fields, agent: str) -> dict[str, str | None]:
    """The header changes that keep an agent's words from passing for the user's."""
    if not is_rule(fields):
        return {}
    return {"agent": fields.text("agent") or agent, APPROVED: None, "learned": None}


def changes_a_guard(draft: Draft) -> bool:
    """Whether the draft sets, widens or lifts a guard on a page that stays. Only a person may."""
    origins = {new: old for old, new in draft.note.moves.items()}
    for path, (_, after) in draft.changes().items():
        before = draft.before.get(origins.get(path, path))
        if after is not None and is_page(path) and _guarded(path, after) != _guarded(path, before):
            return True
    return False


def _guarded(path: str, data: bytes | None) -> list[str] | None:
    fields = parse_page(path, data).fields if data and b"guard" in data.lower() else Fields()
    return fields.each("commands") if fields.flag("guard") else None
