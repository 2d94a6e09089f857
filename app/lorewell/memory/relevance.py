"""Decides whether any page is worth putting before an agent unasked."""

import math

from lorewell.memory.core import Memory
from lorewell.memory.finding import Hit, hit_of
from lorewell.memory.reach import Reach, filter_for
from lorewell_indexer.search.query import Query
from lorewell_indexer.sync.finder import Match, Matches

MAX_RECALLED = 3
_MAX_TEXT_CHARS = 3000
_CANDIDATES = 8


def relevant(memory: Memory, text: str, without: frozenset[str] = frozenset()) -> list[Hit]:
    """The filed pages that clearly bear on a prompt or an error, best first. Often none."""
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    if not within.folders or not text.strip():
        return []
    query = Query(text[:_MAX_TEXT_CHARS], exact=True, literal=True)
    encoder = memory.encoder(wait=not memory.wiki.watched)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, encoder, now=memory.now())
    passing = [match for match in matches.found if _passes(match, matches)]
    fresh = (match for match in passing[:MAX_RECALLED] if match.entry.path not in without)
    return [hit_of(match, matches) for match in fresh]


def _passes(match: Match, matches: Matches) -> bool:
    evidence = match.evidence
    words = evidence.page_bm25 / math.log(1 + (matches.pages - 0.5) / 1.5)
    if evidence.cosine is None or evidence.pending:
        return words > 2.57
    return evidence.cosine + 0.05 * words > 0.479
