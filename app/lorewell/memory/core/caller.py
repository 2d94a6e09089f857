"""Who is asking, and from where. It travels with each request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from lorewell_indexer.wiki.fields import TRUE_WORDS

ALL_PERSONAS = "*"  # as a persona: sees every persona's pages, and writes as none


@dataclass(frozen=True)
class Caller:
    cwd: str = ""  # empty for a caller on another machine
    kind: Literal["person", "agent", "upkeep"] = "person"
    name: str = ""  # the agent, token or job; a person goes by their login
    session: str = ""
    model: str = ""
    persona: str = ""
    project: str = ""  # named outright, in place of the folder's
    keyword_only: bool = False
    model_dir: str = ""
    read_only: bool = False
    projects: frozenset[str] | None = None  # if set, all that this caller may see or change
    admin: bool = False  # a server's admin token, which may take another's handoff
    reads_team: bool = True  # false where a server has the wiki, and only this folder's rules count
    writes_for_team: bool = False  # an agent that named the team's scope
    reports_proposals: bool = True  # if not, a change that has to wait raises `Proposed`
    redacts: bool = True
    request_key: str = ""  # the same key never makes the same change twice
    # The caller's own, for credentials. It is never stored.
    environment: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_local(self) -> bool:
        """Whether it works in a folder of this machine. Tokens and background jobs do not."""
        return bool(self.cwd)

    @property
    def is_token(self) -> bool:
        """Whether it acts for someone on another machine, and not for the wiki's owner."""
        return not self.cwd and self.kind == "agent"

    @property
    def is_limited(self) -> bool:
        """Whether it may see and change only some projects."""
        return self.projects is not None

    @property
    def is_placed(self) -> bool:
        """Whether it has a folder or names a project. Otherwise it means all that it may read."""
        return bool(self.cwd or self.project)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], cwd: str) -> "Caller":
        return cls(
            cwd=cwd,
            environment=environment,
            persona=environment.get("LOREWELL_PERSONA", ""),
            keyword_only=environment.get("LOREWELL_KEYWORD_ONLY", "").lower() in TRUE_WORDS,
            model_dir=environment.get("LOREWELL_MODEL_DIR", ""),
        )
