"""Lorewell runs on every Python 3.11, Debian 12's 3.11.2 among them."""

import re
from pathlib import Path

PROJECT = Path(__file__).parents[2]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+|\{[a-z_]+\}[*+?]\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, `(?:…)*+` can match wrongly, which let keys past redaction.

    `(?>(?:…)*)` means the same, and works.
    """
    sources = [*PROJECT.glob("app/**/*.py"), *PROJECT.glob("indexer/**/*.py")]
    assert sources
    assert [file.name for file in sources if POSSESSIVE_GROUP.search(file.read_text())] == []
