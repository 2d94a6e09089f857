"""A wiki as one caller sees it. Every operation takes a `Memory` as its first argument."""

import contextlib
import copy
import getpass
import hashlib
import itertools
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lorewell.memory.core import (
    access,
    authorship,
    guards,
    private_sections,
    project_match,
    prompt_files,
)
from lorewell.memory.core.audiences import Audience
from lorewell.memory.core.caller import ALL_PERSONAS, Caller
from lorewell.memory.core.identity import Identity
from lorewell.memory.core.models import load_encoder, model_files
from lorewell.memory.core.scopes import Place, Scope, Scopes
from lorewell.memory.core.team import changes as team_changes
from lorewell.memory.core.team.layer import Team
from lorewell.memory.core.team.layout import layout_for
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.config import Config
from lorewell.memory.text.redaction import Redactor, redactor_for
from lorewell.memory.text.shareable import Shareable
from lorewell_indexer.errors import LorewellError, Refused
from lorewell_indexer.search.models import ModelFiles
from lorewell_indexer.sync.lookup import Lookup
from lorewell_indexer.wiki.draft import Draft, Note
from lorewell_indexer.wiki.fields import FALSE_WORDS
from lorewell_indexer.wiki.history import new_change_id
from lorewell_indexer.wiki.mounts import Mounts
from lorewell_indexer.wiki.paths import fold, is_under

if TYPE_CHECKING:
    from lorewell.memory.core.approval import Proposer
    from lorewell_indexer.search.encoder import Encoder

log = logging.getLogger(__name__)


class AlreadyDone(LorewellError):
    """A retried request whose change was made the first time."""


class Proposed(LorewellError):
    def __init__(self, path: str) -> None:
        super().__init__(f"Nothing has changed yet: it waits for the user in the inbox, as {path}.")


class Memory:
    """Cheap to make: take a new one for each request, as it remembers the settings and folder."""

    def __init__(self, wiki: Wiki, caller: Caller) -> None:
        self.wiki = wiki
        self.caller = caller
        self._change_numbers = itertools.count(1)  # within the caller's request
        self._project_in: tuple[Scopes | None, Scope | None] = (None, None)
        self._followed: set[str] = set()  # the checkouts that this request has looked at
        wiki.index.look_again()

    def acting(self, **changes: Any) -> "Memory":
        """The same wiki, for a caller who differs in these fields. With none, a new request."""
        other = Memory(self.wiki, replace(self.caller, **changes))
        other._followed = set(self._followed if changes else ())
        if other.caller.request_key == self.caller.request_key:
            other._change_numbers = self._change_numbers
        return other

    def as_overseer(self) -> "Memory":
        """The view for chores: a person here who has taken no persona looks after them all."""
        is_owner = self.caller.kind == "person" and self.caller.is_local and not self.persona
        return self.acting(persona=ALL_PERSONAS) if is_owner else self

    def now(self) -> float:
        return self.wiki.clock()

    @cached_property
    def config(self) -> Config:
        return self.wiki.config

    @cached_property
    def team(self) -> Team | None:
        """The team memory of the caller's checkout, whose pages the index then has as they are."""
        if not (self.identity and self.caller.reads_team):
            return None
        if (layout := layout_for(self.identity, self.caller.cwd)) is None:
            return None
        layer = self.wiki.layer
        if (mount := layer.mount(layout.top)) not in self._followed:
            self.wiki.follow_checkout(mount)
            self._followed.add(mount)
        return Team(mount, layer.apart_from_wiki(layout))

    @property
    def mounts(self) -> Mounts | None:
        """A token or a background job never opens a file in a checkout."""
        return self.wiki.layer if self.caller.is_local else None

    @property
    def lookup(self) -> Lookup:
        _ = self.team
        return self.wiki.lookup

    @property
    def scopes(self) -> Scopes:
        _ = self.team
        return self.wiki.scopes

    @cached_property
    def identity(self) -> Identity | None:
        cwd = self.caller.cwd
        return project_match.working_identity(cwd, self.wiki) if cwd else None

    @property
    def project(self) -> Scope | None:
        """The caller's project, if it exists yet."""
        if (scopes := self.scopes) is not self._project_in[0]:
            self._project_in = (scopes, self._find_project(scopes))
        return self._project_in[1]

    def _find_project(self, scopes: Scopes) -> Scope | None:
        if self.caller.project or self.identity is None:
            return scopes.project(self.caller.project)
        if (inside := self.folder_in_wiki) is not None:
            scope = scopes.folder_place(inside).scope
            return scopes.project(scope.project) if scope else None
        return project_match.project_of(self.identity, self.wiki)

    @cached_property
    def folder_in_wiki(self) -> str | None:
        """Where the caller stands, if that is in a wiki that is not itself part of a project."""
        if self.identity is None:
            return None
        cwd, root = os.path.realpath(self.caller.cwd), self.wiki.root
        if not is_under(cwd, str(root)) or self.identity.checkout not in (None, root):
            return None
        return cwd.removeprefix(str(root)).lstrip("/")

    @cached_property
    def persona(self) -> str:
        """The name of the persona in force, or nothing."""
        name = self.caller.persona
        if not name and self.identity and self.identity.marker:
            name = project_match.claimed("persona", self.identity, self.scopes, self.wiki.state)
        name = name or (self.config.persona if self.caller.is_local else "")
        known = self.scopes.persona(name) if name else None
        return known.persona if known else name

    @cached_property
    def reads_shared(self) -> bool:
        """A persona's file can say `shared: false`."""
        scope = self.scopes.persona(self.persona) if self.persona else None
        return scope is None or (scope.fields.word("shared") or "true") not in FALSE_WORDS

    def may_see(self, place: Place) -> bool:
        """Apply the limits that no flag lifts: the token's projects, the persona, the checkout."""
        scope = place.scope
        if scope and scope.is_team and not (self.team and self.team.mount == scope.folder):
            return False
        if not access.allows(self.caller, scope.project if scope else ""):
            return False
        if self.caller.kind == "upkeep" or self.caller.persona == ALL_PERSONAS:
            return True
        if scope and scope.persona:
            return fold(scope.persona) == fold(self.persona)
        return self.reads_shared

    def may_see_project(self, name: str, persona: str = "") -> bool:
        """As `may_see`, for the project that a name leads to now, or would make."""
        return self.may_see(Place(Scope("", access.resolved(self.scopes, name), persona)))

    def can_see(self, path: str) -> bool:
        return self.may_see(self.scopes.place(path)) and self.audience.sees(path)

    @cached_property
    def audience(self) -> Audience:
        return Audience(self.wiki, self.caller)

    @property
    def model(self) -> ModelFiles:
        return model_files(self.config, self.wiki.home, self.caller.model_dir)

    @property
    def keyword_only(self) -> bool:
        return self.caller.keyword_only or self.config.keyword_only

    def encoder(self, wait: bool = True) -> "Encoder | None":
        return None if self.keyword_only else load_encoder(self.model, wait)

    @cached_property
    def redactor(self) -> Redactor:
        """For text that goes to the caller's own project. See `writing_to` for any other."""
        return self._redactor_in(self.project)

    def writing_to(self, scope: Scope | None) -> "Memory":
        """The same caller, redacting as this scope's project asks. None always redacts."""
        other = copy.copy(self)
        other.redactor = self._redactor_in(scope)
        return other

    def _redactor_in(self, scope: Scope | None) -> Redactor:
        """A project's file can say `redact: false`, but not for what goes to a team."""
        if scope and scope.is_team:
            rules = self.config.redaction
            strict = redactor_for(tuple(rules.patterns), tuple(rules.allow), True, True)
            return Shareable.like(strict, self.identity.checkout if self.identity else None)
        project = self.scopes.project(scope.project) if scope and scope.project else None
        opted_out = project and (project.fields.word("redact") or "true") in FALSE_WORDS
        rules = self.config.redaction
        secrets = self.caller.redacts and not opted_out
        return redactor_for(tuple(rules.patterns), tuple(rules.allow), secrets, self.caller.redacts)

    def redact(self, text: str) -> str:
        return self.redactor(text)

    @property
    def proposer(self) -> "Proposer":
        from lorewell.memory.core.approval import Proposer  # Reading needs no YAML writer.

        return Proposer(self.scopes, self.writing_to(None).redact, self.caller.session)

    @property
    def actor(self) -> str:
        if self.caller.name:
            return self.caller.name
        with contextlib.suppress(KeyError, OSError):
            if self.caller.kind == "person":
                return getpass.getuser()
        return self.caller.kind

    @contextlib.contextmanager
    def change(
        self, summary: str = "", *, reason: str = "", recorded: bool = True, reviewed: bool = True
    ) -> Iterator[Draft]:
        """Save everything written to the draft as one undoable change, or none of it.

        A change begun inside another becomes part of it. With no summary, `draft.describe` gives
        one later. An unrecorded change is for local files only, and leaves no history. An agent's
        change waits for approval, where that is asked for, unless it is not `reviewed`.
        One that changes a guard always waits.
        """
        wiki = self.wiki
        if (outer := wiki.thread.draft) is not None:
            outer.describe(summary)
            yield outer
            return
        self.check_writable()
        redact = self.writing_to(None).redact  # The history is every project's.
        with wiki.store.lock() as recovered:
            wiki.index.look_again()
            wiki.check_folder()
            wiki.remember_ignored()
            if recovered:
                wiki.index.refresh()
            note = Note(self._change_id(), summary, self.actor, self.caller.kind, self.now())
            note.machine, note.reason = wiki.machine, redact(reason)
            wiki.thread.draft = draft = Draft(wiki.root, note, recorded, mounts=self.mounts)
            try:
                yield draft
                draft.describe("Edit")
                private_sections.restore(draft)
                authorship.record(draft)
                access.check_change(self.caller, draft)
                team_changes.check_change(self.caller, self.team, draft)
                if recorded and self._needs_approval(draft, reviewed):
                    draft.outcome.proposal = self.proposer.hold(draft)
            finally:
                wiki.thread.draft = None
            note.summary = redact(note.summary)
            team_changes.carry_trust(self.caller, wiki.layer, draft)
            changed = wiki.store.apply(draft)
            self._follow(changed, recorded)
            prompt_files.protect(wiki, (path for path in changed if draft.before[path] is None))
        if changed:
            draft.outcome.change = note.id
            for listener in wiki.listeners:
                listener()
        if draft.outcome.proposal and not self.caller.reports_proposals:
            raise Proposed(draft.outcome.proposal)

    def check_writable(self) -> None:
        if self.caller.read_only:
            raise Refused("This connection is read-only. Nothing was changed.")
        if newer := self.scopes.newer:
            raise Refused(
                f"{newer[0]} is in a newer format, so the wiki is read-only. Upgrade Lorewell."
            )

    def _needs_approval(self, draft: Draft, reviewed: bool) -> bool:
        if self.caller.kind != "agent":
            return False
        is_asked_for = reviewed and self.config.approval == "review"
        return is_asked_for or guards.are_changed(draft, self.leads_to_guard)

    def leads_to_guard(self, source: str, target: str, is_wikilink: bool) -> bool:
        path = self.lookup.resolver(self.scopes.qualifiers).resolve(source, target, is_wikilink)
        entry = self.lookup.entry(path) if path else None
        return entry is not None and entry.fields.flag("guard")

    def _change_id(self) -> str:
        if not self.caller.request_key:
            return new_change_id()
        seed = f"{self.caller.request_key}/{next(self._change_numbers)}"
        change_id = hashlib.sha256(seed.encode()).hexdigest()[:12]
        if self.wiki.store.has_applied(change_id):
            raise AlreadyDone(f"This was already saved, as change {change_id}.")
        return change_id

    def _follow(self, changed: list[str], recorded: bool) -> None:
        """The pages are saved by now, so neither the index nor git may fail the change."""
        if not changed:
            return
        # Writers who wait side by side share one commit of the keyword index, and one run of git.
        is_put_off = recorded and self.wiki.store.put_off_recording()
        # A hook need not wait for a claimed handoff's words to be indexed: the watcher does that.
        can_wait = is_put_off or (self.wiki.watched and not recorded)
        try:
            self.wiki.index.refresh(changed, keywords=not can_wait)
        except Exception as error:
            log.warning("The index is behind: %s", error)
        if recorded and not is_put_off:
            self.wiki.store.record()
