"""Browsers' sessions. They live in memory, so a restart signs everyone out."""

import secrets
from dataclasses import dataclass

from lorewell.memory.admin import tokens
from lorewell.memory.admin.tokens import Token
from lorewell.memory.core.wiki import Wiki

COOKIE = "lorewell_session"
SESSION_SECONDS = 30 * 86_400
LINK_SECONDS = 3600
_MAX_SESSIONS = 10_000
_OWNER = Token("", "read")  # It has no name, as the owner's own sessions have none.


@dataclass(frozen=True)
class _Session:
    token_digest: str  # empty for the owner, who came by the printed link
    ends: float


class SignIns:
    def __init__(self, wiki: Wiki) -> None:
        self.wiki = wiki
        self._codes: dict[str, float] = {}
        self._sessions: dict[str, _Session] = {}

    def new_code(self) -> str:
        """For a link that signs its first user in as the owner."""
        code = secrets.token_urlsafe(24)
        self._codes[tokens.digest_of(code)] = self.wiki.clock() + LINK_SECONDS
        return code

    def with_code(self, code: str) -> str | None:
        """The cookie's value."""
        is_valid = self._codes.pop(tokens.digest_of(code), 0) > self.wiki.clock()
        return self._begin("") if is_valid else None

    def with_token(self, secret: str) -> str | None:
        digest = tokens.digest_of(secret)
        return self._begin(digest) if tokens.find(self.wiki, digest) else None

    def token_of(self, cookie: str) -> Token | None:
        """Looked up each time, so that revoking a token ends its sessions."""
        session = self._sessions.get(tokens.digest_of(cookie))
        if session is None or session.ends < self.wiki.clock():
            return None
        return tokens.find(self.wiki, session.token_digest) if session.token_digest else _OWNER

    def end(self, cookie: str) -> None:
        self._sessions.pop(tokens.digest_of(cookie), None)

    def _begin(self, token_digest: str) -> str:
        if len(self._sessions) >= _MAX_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        cookie = secrets.token_urlsafe(32)
        ends = self.wiki.clock() + SESSION_SECONDS
        self._sessions[tokens.digest_of(cookie)] = _Session(token_digest, ends)
        return cookie
