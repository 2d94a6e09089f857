"""Finds the commit that undid another, whose approach was thus abandoned."""

from dataclasses import dataclass

from lorewell.memory.repo_history.commit_index import REVERTS, SHORT_ID, short_id
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.text.commit_messages import own_words
from lorewell.memory.text.times import local_day
from lorewell_indexer.index.lookup import Filter, Lookup
from lorewell_indexer.wiki.page import Entry

_REASON_CHARS = 600
_MAX_CHAIN = 4


@dataclass(frozen=True)
class Revert:
    entry: Entry
    reason: str

    @property
    def text(self) -> str:
        when = f"reverted on {local_day(self.entry.updated)} in {short_id(self.entry)}"
        return f"{when}: {one_line(self.reason, _REASON_CHARS)}" if self.reason else f"{when}."


def revert_of(
    lookup: Lookup, within: Filter, commit: str, subject: str, depth: int = 0
) -> Revert | None:
    """Find the commit that reverted this one, unless the revert was itself reverted.

    It looks by id and then, as a rebase changes that, by subject.
    """
    paths = lookup.having([REVERTS], commit[:SHORT_ID]) if commit else []
    paths = paths or lookup.having(["title"], f'Revert "{subject}"')
    entries = lookup.entries(path for path in paths if path not in within.hidden)
    last = max(entries, key=lambda entry: entry.updated, default=None)
    if last is None or depth == _MAX_CHAIN:
        return None
    # A commit of the same subject that came after the revert was not the one reverted.
    own = [e for e in lookup.entries(lookup.having(["title"], subject)) if short_id(e) == commit]
    if any(entry.updated > last.updated for entry in own):
        return None
    if revert_of(lookup, within, short_id(last), last.title, depth + 1):
        return None
    return Revert(last, own_words(lookup.bodies([last.path]).get(last.path, "")))
