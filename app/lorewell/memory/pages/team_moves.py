"""Checks and cleans a page that moves between the wiki and a team's checkout, by any command."""

import os
from collections.abc import Iterator, Mapping

from lorewell.memory.core.authorship import APPROVED, is_rule
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import Scope, holds_prompts, is_scope_file
from lorewell.memory.core.team_pages.reading import CLAIMS, CONFLICTED, LOCAL_KEYS, team_page
from lorewell.memory.pages.updates import naming, set_header
from lorewell.memory.text.plurals import counted
from lorewell.memory.text.redaction import MARK
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import set_fields
from lorewell_indexer.wiki.header import read_header
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.mounts import is_mounted, mount_of
from lorewell_indexer.wiki.paths import is_page
from lorewell_indexer.wiki.resolver import Resolver, relative_target

_SHORTEST_SESSION_ID = 8


def make_ready(memory: Memory, draft: Draft, moves: Mapping[str, str]) -> list[str]:
    """Adapt each page that is about to move to or from a checkout, and return the warnings."""
    warnings = []
    for old, new in moves.items():
        if is_mounted(new) and not is_mounted(old):
            _check_shareable(memory, draft, old)
            warnings += _for_team(memory, draft, old, new) if is_page(old) else []
        elif is_mounted(old) and not is_mounted(new):
            warnings += _for_wiki(memory, draft, old, new)
    return warnings


def lost_links(
    memory: Memory, draft: Draft, moves: Mapping[str, str], before: Resolver, after: Resolver
) -> Iterator[str]:
    """Warn of each link that teammates cannot follow once the draft has the moves."""
    for old, new in moves.items():
        if is_mounted(new) and not is_mounted(old) and is_page(new):
            links = dict.fromkeys((k.target, k.wiki) for k in find_links(draft.text(new)))
            for target, wiki in links:
                found = after.resolve(new, target, wiki)
                beside = relative_target(new, target)
                is_there = mount_of(beside) and os.path.lexists(memory.wiki.file(beside))
                if not (is_mounted(found) if found else is_there):
                    cause = f"{found} is only yours" if found else "it leads nowhere"
                    yield f"Teammates cannot follow the link to {target} in {new}: {cause}."
    leaving = [old for old, new in moves.items() if is_mounted(old) and not is_mounted(new)]
    sources = memory.lookup.mentioning(memory.lookup.entries(leaving)) if leaving else []
    staying = (path for path in sources if is_mounted(path) and path not in moves)
    for path, written in memory.lookup.link_targets(filter(memory.can_see, staying)).items():
        for target in dict.fromkeys(
            t for t, w, _ in written if before.resolve(path, t, w) in leaving
        ):
            yield f"Teammates can no longer follow the link to {target} in {path}."


def _check_shareable(memory: Memory, draft: Draft, path: str) -> None:
    place = memory.scopes.place(path)
    if is_scope_file(path):
        raise Invalid(f"{path} makes its folder a scope, so it stays. Put its text in a rule.")
    is_session = holds_prompts(path) or (is_page(path) and draft.page(path).type == "session")
    if place.special or is_session:
        raise Invalid(f"{path} belongs to a session, so it stays. Write a page of what matters.")
    if is_page(path) and draft.page(path).fields.flag("provisional"):
        raise Invalid(f"{path} quotes a session. Read and keep it in `lorewell inbox` first.")
    if memory.wiki.git_rules().is_private(path):
        raise Invalid(
            f"{path} is kept on this machine, by `sync: false`, an ignore pattern or a private "
            "section. Lift that first, or move the section to a page of its own."
        )


def _for_team(memory: Memory, draft: Draft, old: str, new: str) -> list[str]:
    text = original = draft.text(old)
    with naming(old):
        fields = read_header(text).fields()
        dropped = [*LOCAL_KEYS, *(key for key in fields if key.startswith("source_"))]
        # A learned page's end is only its lease.
        dropped += ["expires"] if fields.flag("provisional") else []
        dropped += ["id"] if fields.word("id").startswith("learned-") else []
        text = set_fields(text, dict.fromkeys(dropped))
    if len(session := fields.text("session")) >= _SHORTEST_SESSION_ID:
        text = text.replace(session, f"{MARK}session]")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    clean = mark + memory.writing_to(Scope(mount_of(new))).redact(text.removeprefix(mark))
    if team_page(new, clean.encode()).problem:
        clean = _cleaned_by_value(memory, new, text)
    if problem := team_page(new, clean.encode()).problem:
        raise Invalid(f"{old} was not shared: {problem}.")
    draft.write(old, clean)
    if count := max(0, clean.count(MARK) - original.count(MARK)):
        return [f"{counted(count, 'secret or private detail')} left out of {new}. Read it over."]
    return [f"Paths of this machine were made relative in {new}."] if clean != text else []


def _cleaned_by_value(memory: Memory, path: str, text: str) -> str:
    """Redact the header's values one by one, in quotes, as a bare redaction mark is not YAML."""
    redact = memory.writing_to(Scope(mount_of(path))).redact
    header = read_header(text)

    def value_of(key: str, value: str) -> str:
        return redact(f"{key}: {value}").partition(": ")[2]

    changes = {
        key: value_of(key, value) if isinstance(value, str) else [value_of(key, v) for v in value]
        for key, value in header.fields().items()
    }
    head = set_fields(text[: header.body_start], changes)
    return redact(head) + redact(text[header.body_start :])


def _for_wiki(memory: Memory, draft: Draft, old: str, new: str) -> list[str]:
    """Strip a team page of untrusted claims before it enters the wiki, where headers count."""
    data = draft.read(old) or b""
    page = draft.page(old)
    if team_page(old, data).problem == CONFLICTED:
        raise Invalid(f"{old} was not moved: {CONFLICTED}.")
    trust = memory.wiki.checkouts.trust(old, data)
    claims = [] if trust else [key for key in CLAIMS if key in page.fields]
    changes: dict[str, str | None] = dict.fromkeys((*LOCAL_KEYS, *claims))
    if not trust and page.fields.word("basis") == "human":
        changes["basis"] = None
    if is_rule(page.fields) and trust != "approved":
        changes["agent"] = page.fields.text("agent") or "team"
    elif is_rule(page.fields) and page.fields.get("agent"):
        changes[APPROVED] = "true"
    set_header(draft, old, changes)
    return [f"{new} was not approved, so it lost {' and '.join(claims)}."] if claims else []
