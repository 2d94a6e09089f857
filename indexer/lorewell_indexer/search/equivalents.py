"""English words that stand for each other, and that a stemmer cannot bring together."""

import re
from functools import cache, lru_cache

from lorewell_indexer.search.analysis import stems
from lorewell_indexer.search.word_tables import read_table

_ISE_OR_IZE = re.compile(r"(?<=\w{3}[iy])[sz](?=(?:e[dsr]?|ers|ing|able|ations?)$)")


@lru_cache(maxsize=8192)
def equivalents(word: str) -> tuple[str, ...]:
    """The tokens of the word's spellings, its own among them."""
    other_spelling = _ISE_OR_IZE.sub(lambda letter: "z" if letter[0] == "s" else "s", word)
    tokens = stems([word, other_spelling])
    listed = _others("equivalents.txt")
    return (*tokens, *(other for known in tokens for other in listed.get(known, ())))


def synonyms(token: str) -> list[str]:
    """Other words that mean nearly the same in notes about software."""
    return _others("synonyms.txt").get(token, [])


@cache
def _others(table: str) -> dict[str, list[str]]:
    """For each token of a table, the others that share a line with it."""
    groups: dict[str, set[str]] = {}
    for group in read_table(table):
        tokens = stems(group)
        for token in tokens:
            groups.setdefault(token, set()).update(tokens)
    return {token: sorted(group - {token}) for token, group in groups.items()}
