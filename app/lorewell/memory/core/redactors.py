"""Picks the redactor for text that is bound for a scope."""

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.identity import Identity
from lorewell.memory.core.scopes import Scope, Scopes
from lorewell.memory.settings.config import Config
from lorewell.memory.text.redaction import Redactor, redactor_for
from lorewell.memory.text.shareable import Shareable
from lorewell_indexer.wiki.fields import FALSE_WORDS


def redactor_in(
    scope: Scope | None, scopes: Scopes, config: Config, caller: Caller, identity: Identity | None
) -> Redactor:
    """A project's file can say `redact: false`, but not for what goes to a team."""
    patterns = tuple(config.redaction.patterns)
    allowed = tuple(config.redaction.allow)
    if scope and scope.is_team:
        strict = redactor_for(patterns, allowed, True, True)
        return Shareable.like(strict, identity.checkout if identity else None)
    project = scopes.project(scope.project) if scope and scope.project else None
    opted_out = project and (project.fields.word("redact") or "true") in FALSE_WORDS
    return redactor_for(patterns, allowed, caller.redacts and not opted_out, caller.redacts)
