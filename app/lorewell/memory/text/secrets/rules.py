"""Reads rules.toml, once, and only when a text is first redacted."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str = "secret"


@cache
def rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))


@cache
def words(table: str, *keys: str) -> frozenset[str]:
    """The words under these keys of one table."""
    return frozenset(word for key in keys for word in rules()[table][key].split())


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, as compiling is most of what a hook's first call costs."""
    return re.compile(pattern)
