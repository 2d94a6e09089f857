"""Picks the redactor for text that is bound for a scope."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.identity import Identity
from lorewell.memory.core.scopes import Scope, Scopes
from lorewell.memory.settings.config import Config
from lorewell.memory.text.redaction import MARK, Redactor, redactor_for
from lorewell_indexer.wiki.fields import FALSE_WORDS

# A name such as `ubuntu` or `dev` is also a word, and tells nothing.
_TELLING_HOST = re.compile(r"(?=.*[\d.-]).{5,}|.{12,}")


def redactor_in(
    scope: Scope | None, scopes: Scopes, config: Config, caller: Caller, identity: Identity | None
) -> Redactor:
    """The redactor for a scope. A project can say `redact: false`, but not for a team's pages."""
    patterns = tuple(config.redaction.patterns)
    allowed = tuple(config.redaction.allow)
    if scope and scope.is_team:
        strict = redactor_for(patterns, allowed, True, True)
        return Shareable.like(strict, identity.checkout if identity else None)
    project = scopes.project(scope.project) if scope and scope.project else None
    opted_out = project and (project.fields.word("redact") or "true") in FALSE_WORDS
    return redactor_for(patterns, allowed, caller.redacts and not opted_out, caller.redacts)


@dataclass(frozen=True)
class Shareable(Redactor):
    """A redactor for team pages that also hides this machine's paths and host name.

    A path in the checkout becomes relative to it, and another in the home starts with `~`."""

    checkout: str = ""

    @classmethod
    def like(cls, other: Redactor, checkout: Path | None) -> "Shareable":
        return cls(other.custom, other.allowed, checkout=str(checkout or ""))

    def __call__(self, text: str, replaces: str = "") -> str:
        home = os.path.expanduser("~")
        folders = [
            (self.checkout, "", "."),
            *((h, "~/", "~") for h in (os.path.realpath(home), home)),
        ]
        for folder, opening, alone in folders:
            if folder.strip("/") and folder in text:
                start = rf"(?<![\w.~-]){re.escape(folder)}"
                text = re.sub(rf"{start}/(?=[\w.*])", opening, text)
                text = re.sub(rf"{start}(?![\w-]|\.\w)", alone, text)
        for name in (host := socket.gethostname(), host.partition(".")[0]):
            if _TELLING_HOST.fullmatch(name):
                text = re.sub(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", f"{MARK}host]", text)
        return super().__call__(text)
