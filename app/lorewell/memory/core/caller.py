"""Who is asking, and from where. It travels with each request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from lorewell_indexer.wiki.fields import TRUE_WORDS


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
    redacts: bool = True
    request_key: str = ""  # the same key never makes the same change twice
    # The caller's own, for credentials. It is never stored.
    environment: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], cwd: str) -> "Caller":
        return cls(
            cwd=cwd,
            environment=environment,
            persona=environment.get("LOREWELL_PERSONA", ""),
            keyword_only=environment.get("LOREWELL_KEYWORD_ONLY", "").lower() in TRUE_WORDS,
            model_dir=environment.get("LOREWELL_MODEL_DIR", ""),
        )
