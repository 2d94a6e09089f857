"""Makes one change to the wiki: under its lock, checked, saved whole, indexed and recorded."""

import contextlib
import hashlib
import itertools
import logging
from collections.abc import Callable, Iterator
from typing import Protocol

from lorewell.memory.core import access, authorship, guards, private_sections, prompt_files
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.location import Location
from lorewell.memory.core.team_pages import changes as team_changes
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki_history.history import new_change_id
from lorewell_indexer.wiki_history.note import Note

log = logging.getLogger(__name__)


class AlreadyDone(LorewellError):
    """A retried request whose change was made the first time."""


class Proposed(LorewellError):
    def __init__(self, path: str) -> None:
        super().__init__(f"Nothing has changed yet: it waits for the user in the inbox, as {path}.")


class Writer(Protocol):
    """What a change needs to know of the request that makes it."""

    caller: Caller
    location: Location

    def new_draft(self, note: Note, recorded: bool) -> Draft: ...

    def propose_instead(self, draft: Draft) -> str: ...


class Transactions:
    """One request's changes. `draft` is the one that is being written, if any."""

    def __init__(self, wiki: Wiki) -> None:
        self.draft: Draft | None = None
        self.numbers = itertools.count(1)  # of the changes under one request key
        self._wiki = wiki

    @contextlib.contextmanager
    def begin(
        self,
        writer: Writer,
        note: Note,
        redact: Callable[[str], str],
        recorded: bool,
        needs_review: bool,
    ) -> Iterator[Draft]:
        wiki = self._wiki
        caller = writer.caller
        with wiki.store.lock() as was_interrupted:
            wiki.index.renew_snapshot()
            wiki.check_folder()
            wiki.remember_ignored()
            if was_interrupted:
                wiki.index.refresh()
            note.id = self._change_id(caller)
            note.time = wiki.clock()
            note.machine = wiki.machine
            note.reason = redact(note.reason)
            self.draft = draft = writer.new_draft(note, recorded)
            try:
                yield draft
                self._check(writer, draft, needs_review)
            finally:
                self.draft = None
            note.summary = redact(note.summary)
            team_changes.carry_trust(caller, wiki.checkouts, draft)
            changed = wiki.store.apply(draft)
            self._index_and_record(changed, recorded)
            prompt_files.protect(wiki, (path for path in changed if draft.before[path] is None))
        if changed:
            draft.outcome.change = note.id
            wiki.background.note_change()
        if draft.outcome.proposal and not caller.reports_proposals:
            raise Proposed(draft.outcome.proposal)

    def _check(self, writer: Writer, draft: Draft, needs_review: bool) -> None:
        """Complete the draft, refuse what the caller may not do, and hold back what must wait."""
        caller = writer.caller
        draft.describe("Edit")
        private_sections.restore(draft)
        authorship.record(draft)
        access.check_change(caller, draft)
        team_changes.check_change(caller, writer.location.team, draft)
        is_reviewable = draft.recorded and caller.kind == "agent"
        if is_reviewable and (needs_review or guards.are_changed(draft, self.leads_to_guard)):
            draft.outcome.proposal = writer.propose_instead(draft)

    def leads_to_guard(self, source: str, target: str, is_wikilink: bool) -> bool:
        lookup = self._wiki.lookup
        path = lookup.resolver(self._wiki.scopes.qualifiers).resolve(source, target, is_wikilink)
        entry = lookup.entry(path) if path else None
        return entry is not None and entry.fields.flag("guard")

    def _change_id(self, caller: Caller) -> str:
        if not caller.request_key:
            return new_change_id()
        seed = f"{caller.request_key}/{next(self.numbers)}"
        change_id = hashlib.sha256(seed.encode()).hexdigest()[:12]
        if self._wiki.store.has_applied(change_id):
            raise AlreadyDone(f"This was already saved, as change {change_id}.")
        return change_id

    def _index_and_record(self, changed: list[str], recorded: bool) -> None:
        """Index and commit a saved change. The pages are saved by now, so neither may fail it."""
        if not changed:
            return
        wiki = self._wiki
        # Writers who wait side by side share one commit of the keyword index, and one run of git.
        is_put_off = recorded and wiki.store.put_off_recording()
        # A hook need not wait for a claimed handoff's words to be indexed: the watcher does that.
        can_wait = is_put_off or (wiki.background.is_running and not recorded)
        try:
            wiki.index.refresh(changed, keywords=not can_wait)
        except Exception as error:
            log.warning("The index is behind: %s", error)
        if recorded and not is_put_off:
            wiki.store.record()
