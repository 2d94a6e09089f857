"""Keeps the mounts that a search leaves out from changing how rare its words are.

Each worktree repeats its repository's pages, which would make all their words look common.
"""

from dataclasses import replace
from functools import cache

from lorewell_indexer.search.keywords import KeywordIndex
from lorewell_indexer.search.query import Query, Terms, parse
from lorewell_indexer.search.vocabulary import Vocabulary


def weighed_terms(
    query: Query, keywords: KeywordIndex, apart: frozenset[str]
) -> tuple[Terms, Vocabulary]:
    """The query's terms and the vocabulary, as they would be without the folders `apart`."""
    whole = keywords.vocabulary()
    if not apart:
        return parse(query, whole), whole

    @cache
    def frequency(token: str) -> int:
        return keywords.count_outside(apart, token) if whole.frequency(token) else 0

    near = replace(whole, frequency=frequency, pages=keywords.count_outside(apart))

    def corrected(options: dict[str, float]) -> dict[str, float]:
        """Tantivy scores by the whole index, which this cancels."""
        return {
            token: worth * near.idf(max(1, frequency(token))) / whole.idf(whole.frequency(token))
            for token, worth in options.items()
        }

    terms = parse(query, near)
    weighed = [replace(term, options=corrected(term.options)) for term in terms.terms]
    return replace(terms, terms=weighed), near
