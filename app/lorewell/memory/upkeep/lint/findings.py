"""What lint reports."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lorewell_indexer.storage.draft import Draft


@dataclass(frozen=True)
class Fix:
    description: str
    apply: Callable[[Draft], None] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Finding:
    path: str
    rule: str
    message: str
    other: str = ""  # the second page, where two are at odds
    fix: Fix | None = None  # only where it takes no judgement

    def as_json(self) -> dict[str, str | None]:
        fix = self.fix.description if self.fix else None
        found = {"path": self.path, "rule": self.rule, "message": self.message}
        return {**found, "other": self.other or None, "fix": fix}
