"""One request: a wiki as one caller sees it. Every operation takes a `Memory` first."""

import contextlib
import copy
import getpass
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lorewell.memory.core import access
from lorewell.memory.core.audiences import Audience
from lorewell.memory.core.caller import ALL_PERSONAS, Caller
from lorewell.memory.core.location import locate, persona_at, project_at
from lorewell.memory.core.models import encoder_for, model_files
from lorewell.memory.core.redactors import redactor_in
from lorewell.memory.core.scopes import Place, Scope, Scopes
from lorewell.memory.core.transaction import Transactions
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.config import Config
from lorewell.memory.text.redaction import Redactor
from lorewell_indexer.errors import Refused
from lorewell_indexer.search.models import ModelFiles
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki_history.note import Note

if TYPE_CHECKING:
    from lorewell.memory.core.approval import Proposer
    from lorewell_indexer.search.encoder import Encoder


def begin_request(wiki: Wiki, caller: Caller) -> "Memory":
    """Take a new snapshot of the index, find where the caller stands, and index its team pages."""
    wiki.index.renew_snapshot()
    return Memory(wiki, caller, Transactions(wiki), set())


class Memory:
    """Get one from `begin_request`. It belongs to one thread, and keeps the settings as they were.

    Its properties only read. The rules behind them are in `location`, `access`, `audiences`,
    `redactors`, `models` and `transaction`.
    """

    def __init__(
        self, wiki: Wiki, caller: Caller, transactions: Transactions, followed: set[str]
    ) -> None:
        self.wiki = wiki
        self.caller = caller
        self.lookup = wiki.lookup
        self.transactions = transactions
        self.location = locate(wiki, caller, followed)
        self.identity = self.location.identity
        self.team = self.location.team
        self.folder_in_wiki = self.location.folder_in_wiki
        self._followed = followed
        self._project_in: tuple[Scopes | None, Scope | None] = (None, None)

    def acting(self, **changes: Any) -> "Memory":
        """The same request, and any change in hand, for a caller who differs in these fields."""
        caller = replace(self.caller, **changes)
        has_own_key = caller.request_key != self.caller.request_key
        transactions = Transactions(self.wiki) if has_own_key else self.transactions
        return Memory(self.wiki, caller, transactions, set(self._followed))

    def next_request(self) -> "Memory":
        """The same caller, with the settings, the folder and the index as they are now.

        Inside a change, it stays part of that change.
        """
        other = begin_request(self.wiki, self.caller)
        if self.draft is not None:
            other.transactions = self.transactions
        other.transactions.numbers = self.transactions.numbers
        return other

    def as_overseer(self) -> "Memory":
        """The view for maintenance, in which a local person with no persona sees every persona."""
        is_owner = self.caller.kind == "person" and self.caller.is_local and not self.persona
        return self.acting(persona=ALL_PERSONAS) if is_owner else self

    def now(self) -> float:
        return self.wiki.clock()

    @cached_property
    def config(self) -> Config:
        return self.wiki.config

    @property
    def scopes(self) -> Scopes:
        return self.wiki.scopes

    @property
    def project(self) -> Scope | None:
        """The caller's project, if it exists yet."""
        if (scopes := self.scopes) is not self._project_in[0]:
            self._project_in = (scopes, project_at(self.wiki, self.caller, self.location))
        return self._project_in[1]

    @cached_property
    def persona(self) -> str:
        """The name of the persona in force, or nothing."""
        takes_default = self.caller.is_local and not self.caller.persona
        default = self.config.persona if takes_default else ""
        return persona_at(self.wiki, self.caller, self.location, default)

    @property
    def actor(self) -> str:
        """The caller's name in history."""
        if self.caller.name:
            return self.caller.name
        with contextlib.suppress(KeyError, OSError):
            if self.caller.kind == "person":
                return getpass.getuser()
        return self.caller.kind

    @cached_property
    def limits(self) -> access.Limits:
        mount = self.team.mount if self.team else ""
        return access.Limits.of(self.caller, mount, self.persona, self.scopes)

    @cached_property
    def audience(self) -> Audience:
        return Audience(self.wiki, self.caller)

    def may_see(self, place: Place) -> bool:
        return self.limits.allow(place.scope)

    def may_see_project(self, name: str, persona: str = "") -> bool:
        """As `may_see`, for the project that a name leads to now, or would make."""
        return self.limits.allow(Scope("", access.resolved(self.scopes, name), persona))

    def can_see(self, path: str) -> bool:
        return self.may_see(self.scopes.place(path)) and self.audience.sees(path)

    def can_see_page(self, entry: Entry) -> bool:
        """As `can_see`, for a page that has been looked up already."""
        return self.may_see(self.scopes.place(entry.path)) and self.audience.sees_page(entry)

    @property
    def model(self) -> ModelFiles:
        return model_files(self.config, self.wiki.home, self.caller.model_dir)

    @property
    def keyword_only(self) -> bool:
        return self.caller.keyword_only or self.config.keyword_only

    def encoder(self, wait: bool = True) -> "Encoder | None":
        return encoder_for(self.caller, self.config, self.wiki.home, wait)

    @cached_property
    def redactor(self) -> Redactor:
        """The redactor for text that goes to the caller's own project. Else see `writing_to`."""
        return self.writing_to(self.project).redactor

    def writing_to(self, scope: Scope | None) -> "Memory":
        """The same caller, redacting as this scope's project asks. None always redacts."""
        other = copy.copy(self)
        other.redactor = redactor_in(scope, self.scopes, self.config, self.caller, self.identity)
        return other

    def redact(self, text: str) -> str:
        return self.redactor(text)

    @property
    def draft(self) -> Draft | None:
        """The draft of the change that this request is making, if any."""
        return self.transactions.draft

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
        if (outer := self.draft) is not None:
            outer.describe(summary)
            yield outer
            return
        self.check_writable()
        redact = self.writing_to(None).redact  # The history is every project's.
        note = Note("", summary, self.actor, self.caller.kind, 0, reason=reason)
        needs_review = reviewed and self.config.approval == "review"
        with self.transactions.begin(self, note, redact, recorded, needs_review) as draft:
            yield draft

    def check_writable(self) -> None:
        if self.caller.read_only:
            raise Refused("This connection is read-only. Nothing was changed.")
        if newer := self.scopes.newer:
            raise Refused(
                f"{newer[0]} is in a newer format, so the wiki is read-only. Upgrade Lorewell."
            )

    def new_draft(self, note: Note, recorded: bool = True) -> Draft:
        """An empty draft. That of a token or a background job cannot open a checkout's files."""
        mounts = self.wiki.checkouts if self.caller.is_local else None
        return Draft(self.wiki.root, note, recorded, mounts=mounts)

    def proposer(self) -> "Proposer":
        from lorewell.memory.core.approval import Proposer  # Reading needs no YAML writer.

        return Proposer(self.scopes, self.writing_to(None).redact, self.caller.session)

    def propose_instead(self, draft: Draft) -> str:
        return self.proposer().hold(draft)
