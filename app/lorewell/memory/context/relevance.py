"""Decides whether any page is worth putting before an agent unasked.

A ranking always has a winner, so the gate looks at raw evidence, less what this wiki's
lower hits have for the same text: a crowded subject needs more to stand out.
"""

from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import Hit, hit_of
from lorewell.memory.search.reach import Reach, filter_for
from lorewell_indexer.search.analysis import tokens
from lorewell_indexer.search.query import Query
from lorewell_indexer.sync.finder import Match, Matches

MAX_RECALLED = 3
_MAX_TEXT_CHARS = 3000
_CANDIDATES = 8
_BY_WORDS, _BY_BOTH = 2.2, 0.358  # what a page must exceed
_WORDS_WORTH = 0.07  # of one unit of word evidence, as a cosine
_CROWD_COSINE, _CROWD_BM25 = 0.4, 0.5
_TITLE_WORTH = 1.5
# Past some fifty pages, the best unrelated one gets better with the logarithm of their number.
_CHANCE_GROWTH, _SMALL_WIKI_IDF = 0.028, 3.6
_USUAL_COSINE = 0.12  # stands in for the lower hits of a wiki too small to have any


def relevant(memory: Memory, text: str, without: frozenset[str] = frozenset()) -> list[Hit]:
    """The filed pages that clearly bear on a prompt or an error, best first. Often none."""
    within = filter_for(memory, Reach(unfiled=False, sessions=False))
    if not within.folders or not text.strip():
        return []
    query = Query(text[:_MAX_TEXT_CHARS], exact=True, literal=True)
    encoder = memory.encoder(wait=not memory.wiki.watched)
    matches = memory.wiki.index.search(query, within, _CANDIDATES, encoder, now=memory.now())
    judged = sorted(((_strength(m, matches), m) for m in matches.found), key=lambda pair: -pair[0])
    passing = [match for strength, match in judged[:MAX_RECALLED] if strength > 1]
    return [hit_of(match, matches) for match in passing if match.entry.path not in without]


def _strength(match: Match, matches: Matches) -> float:
    """Above 1, the page passes."""
    words, evidence = _word_evidence(match, matches), match.evidence
    chance = 1 + _CHANCE_GROWTH * max(0.0, matches.rarest_idf - _SMALL_WIKI_IDF)
    by_words = words / (_BY_WORDS * chance)
    if evidence.cosine is None:
        return by_words
    crowd = _USUAL_COSINE if matches.also_ran.cosine is None else matches.also_ran.cosine
    by_both = (evidence.cosine - _CROWD_COSINE * crowd + _WORDS_WORTH * words) / (_BY_BOTH * chance)
    return max(by_both, by_words) if evidence.pending else by_both


def _word_evidence(match: Match, matches: Matches) -> float:
    """In units of one word that no other page holds."""
    title = set(" ".join(match.opening.split("\n")[:2]).split())
    held = set(match.opening.split())
    if match.evidence.passage:
        held.update(tokens(match.about + match.passage))
    shared = [term for term in matches.terms if not held.isdisjoint(term.options)]
    bm25 = match.evidence.page_bm25 - _CROWD_BM25 * matches.also_ran.page_bm25
    evidence = (bm25 / matches.rarest_idf + sum(term.rarity**2 for term in shared)) / 2
    # A short prompt has few words to match, so it counts how much of it the page covers.
    if any(not title.isdisjoint(term.options) for term in shared):
        evidence += _TITLE_WORTH * len(shared) / max(2, len(matches.terms))
    return evidence
