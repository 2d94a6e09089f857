"""The tokens that a server accepts. Only their hashes are kept, and never in the wiki."""

import hashlib
import json
import re
import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import scope_name
from lorewell.memory.core.state import insertion
from lorewell.memory.core.state_database import StateUnavailable
from lorewell.memory.core.state_file import DAMAGE_NOTE
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.text.times import stamp_of
from lorewell_indexer.errors import Conflict, Invalid, NotFound

Access = Literal["read", "write", "admin"]
_NAME = re.compile(r"\w[\w .@-]{0,63}")


@dataclass(frozen=True)
class Token:
    name: str
    access: Access
    projects: list[str] | None = None  # None for the whole wiki
    created: str = ""

    def caller(self, host: Caller) -> Caller:
        """The caller for this token. It takes only the search settings from the server's own."""
        return Caller(
            kind="agent",
            name=self.name,
            read_only=self.access == "read",
            admin=self.access == "admin",
            projects=None if self.projects is None else frozenset(self.projects),
            keyword_only=host.keyword_only,
            model_dir=host.model_dir,
        )


def create(
    memory: Memory, name: str, access: Access = "write", projects: Sequence[str] = ()
) -> tuple[Token, str]:
    """Create a token. Returns it with its secret, which cannot be had again."""
    if not _NAME.fullmatch(name := name.strip()):
        raise Invalid("A token's name has up to 64 letters, digits and `.@-_`. Choose another.")
    if access == "admin" and projects:
        raise Invalid("An admin token covers the whole wiki. Leave out the projects.")
    known = ((project, memory.scopes.project(project)) for project in projects)
    limit = sorted({scope.project if scope else scope_name(project) for project, scope in known})
    token = Token(name, access, limit or None, stamp_of(memory.now()))
    secret = f"lwt_{secrets.token_urlsafe(32)}"
    row = vars(token) | {"digest": digest_of(secret), "projects": json.dumps(token.projects)}
    try:
        memory.wiki.state.database.rows(*insertion("INSERT", "tokens", row))
    except sqlite3.IntegrityError:
        raise Conflict(f"There is a token {name!r}. Revoke it, or choose another name.") from None
    memory.wiki.state.take(_ties_key(token))
    followed(memory.wiki, token)
    return token, secret


def followed(wiki: Wiki, token: Token) -> Token:
    """The token with its projects' present names. A name may have passed to another repository."""
    if token.projects is None:
        return token
    known: dict[str, list[str]] = wiki.state.get(_ties_key(token), {})
    ties = {scope.project: scope.ties for scope in wiki.scopes.projects}
    if new := {
        name: sorted(ties[name]) for name in token.projects if ties.get(name) and name not in known
    }:
        wiki.state.set(_ties_key(token), known := known | new)
    names = []
    for name in token.projects:
        own = set(known.get(name, ()))
        is_same = not own or not own.isdisjoint(ties.get(name, ()))
        names += [name] if is_same else [other for other in ties if ties[other] == own]
    return replace(token, projects=names)


def rename_project(wiki: Wiki, old: str, new: str) -> None:
    for token in (token for token in list_tokens(wiki) if old in (token.projects or ())):
        projects = sorted({new if name == old else name for name in token.projects or ()})
        sql = "UPDATE tokens SET projects = ? WHERE name = ?"
        wiki.state.database.rows(sql, [json.dumps(projects), token.name])


def _ties_key(token: Token) -> str:
    return f"token:{token.name.lower()}:ties"


def list_tokens(wiki: Wiki) -> list[Token]:
    return _select(wiki, "1")


def revoke(wiki: Wiki, name: str) -> Token:
    if not (found := _select(wiki, "name = ?", name.strip())):
        raise NotFound(f"There is no token {name!r}. `lorewell token list` shows them.")
    wiki.state.database.rows("DELETE FROM tokens WHERE name = ?", [found[0].name])
    return found[0]


def find(wiki: Wiki, digest: str) -> Token | None:
    return next(iter(_select(wiki, "digest = ?", digest)), None)


def may_be_lost(wiki: Wiki) -> bool:
    """Whether damage has taken tokens that nobody has been told of yet."""
    return "tokens" in wiki.state.get(DAMAGE_NOTE, {}).get("lost", ())


def digest_of(secret: str) -> str:
    """The SHA-256 of a secret. A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()


def _select(wiki: Wiki, test: str, *values: str) -> list[Token]:
    sql = f"SELECT name, access, projects, created FROM tokens WHERE {test} ORDER BY name"
    database = wiki.state.database
    rows = database.rows(sql, values)
    if (stand_in := database.stand_in) and "tokens" in stand_in.unread_grants:
        raise StateUnavailable(f"The tokens cannot be read: {database.trouble}")
    return [token for row in rows if (token := _intact(*row))]


def _intact(name: str, access: Access, limit: str, created: str) -> Token | None:
    """Make a token of a row. None if the row is garbled: no access, rather than the wrong one."""
    try:
        projects = json.loads(limit)
    except (ValueError, TypeError):
        return None
    is_sound = access in get_args(Access) and isinstance(projects, list | None)
    return Token(name, access, projects, created) if is_sound else None
