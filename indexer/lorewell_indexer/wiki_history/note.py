"""What history says about a change: who made it, and why."""

from dataclasses import dataclass, field


@dataclass
class Note:
    id: str
    summary: str
    actor: str
    kind: str  # person, agent, upkeep or outside
    time: float
    machine: str = ""
    reason: str = ""
    undoes: str = ""
    moves: dict[str, str] = field(default_factory=dict)
    # Revisions before and after, for the files that are kept out of git.
    local: dict[str, tuple[str, str]] = field(default_factory=dict)
    author: str = ""  # who wrote a change that the actor reviewed and kept
