"""Checks each change to a team's files, and records the texts that the user vouches for."""

from lorewell.memory.core.authorship import is_users_rule
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.team_pages.checkouts import Checkouts, Team
from lorewell.memory.core.team_pages.files import MAX_PAGE_BYTES
from lorewell.memory.core.team_pages.reading import Trust
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.mounts import is_mounted, mount_of, within_mount
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import is_page


def check_change(caller: Caller, team: Team | None, draft: Draft) -> None:
    for path in filter(is_mounted, changes := draft.changes()):
        if caller.kind == "person" and caller.is_local:
            # The owner may undo a change, or keep a proposal, from any folder.
            pass
        elif caller.kind != "agent" or team is None or team.mount != mount_of(path):
            raise Refused("That page is in a checkout, and can be changed only from there.")
        elif not caller.writes_for_team:
            raise Refused(
                f"{path} is the team's, in the repository, so nothing was changed. "
                'If the user asked for this, use memory_write with scope "team".'
            )
        if is_page(path) and len(changes[path][1] or b"") > MAX_PAGE_BYTES:
            raise Invalid(f"A team page can hold {MAX_PAGE_BYTES // 1000} KB at most. Split it.")


def carry_trust(caller: Caller, checkouts: Checkouts, draft: Draft) -> None:
    """Record trust in team pages that a person shares or writes. An edit keeps what a page had."""
    if caller.kind != "person" or draft.note.undoes:
        return
    origins = {new: old for old, new in draft.note.moves.items()}
    for path, (_, after) in draft.changes().items():
        if after is None or not is_mounted(path) or not is_page(path):
            continue
        before = draft.before.get(origin := origins.get(path, path))
        if before is not None and is_mounted(origin):
            trust: Trust = checkouts.trust(origin, before)
        else:
            page = parse_page(within_mount(origin), before or after)
            is_theirs = is_users_rule(page, page.body)
            trust = "approved" if is_theirs else "own"
        if trust and checkouts.trust(path, after) != "approved":
            checkouts.set_trust(path, after, trust)
