"""Loads the patterns and word sets of `phrases.toml`."""

import re
from functools import cache

from lorewell.memory.text.data_files import table_beside

_TABLE = table_beside(__file__)


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(_TABLE[name]), re.IGNORECASE)


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(_TABLE[name].split())
