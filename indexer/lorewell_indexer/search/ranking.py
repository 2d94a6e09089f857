"""Combines the evidence for each candidate page into one score."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

# Words count for more the further their best page is ahead of their fifth.
_WORDS_WEIGHT = 0.15
_LEAD_WEIGHT = 0.3
# They count for more in a long query, too: each adds evidence, while its one vector blurs.
_LONG_QUERY_WEIGHT = 0.1
_SHORT_QUERY_TERMS = 6
_LONG_QUERY_TERMS = 16
_PAGE_SHARE = 0.4  # the rest is the best passage's
_NEIGHBOUR_SHARE = 0.2
_DATE_BONUS = 0.2
_NAME_BONUS = 0.5
_LINK_SHARE = 0.1
# With no word in common, a page must be at least this near to count as a match.
_MIN_LONE_COSINE = 0.22


@dataclass(slots=True)
class Evidence:
    """What each signal says about one page. Cosines run from 0, for unrelated, to 1."""

    page_bm25: float = 0.0
    passage_bm25: float = 0.0
    cosine: float | None = None  # None without vectors
    sentence_cosine: float | None = None  # the best of any one sentence, if the query has several
    passages: int = 1
    pending: bool = False  # some of its passages have no vector yet
    date: float = 0.0
    named: bool = False
    word_passage: int | None = None
    near_passage: int = 0
    parts: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return sum(self.parts.values())

    @property
    def passage(self) -> int:
        return self.near_passage if self.word_passage is None else self.word_passage


def rank(candidates: dict[int, Evidence], term_count: int) -> list[int]:
    """Fill in each candidate's score parts, and order those that match."""
    words = _word_scores(candidates)
    cosines = _cosines(candidates, words)
    weight = _words_weight(words, term_count) if cosines else 1.0
    for page, evidence in candidates.items():
        parts = {
            "words": weight * words[page],
            "meaning": (1 - weight) * cosines.get(page, 0.0),
            "date": _DATE_BONUS * evidence.date,
            "name": _NAME_BONUS * evidence.named,
        }
        evidence.parts = {name: part for name, part in parts.items() if part}
    matching = (
        page
        for page, evidence in candidates.items()
        if words[page] or evidence.named or (evidence.cosine or 0) >= _MIN_LONE_COSINE
    )
    return sorted(matching, key=lambda page: -candidates[page].score)


def best_stretch(scores: dict[int, float], is_whole: bool) -> float:
    """Score the best passage plus a share of its better neighbour: an answer can straddle a cut.

    A passage that is the whole page is its own neighbour, or short pages would fall behind."""
    if is_whole:
        return (1 + _NEIGHBOUR_SHARE) * max(scores.values())
    return max(
        score + _NEIGHBOUR_SHARE * max(scores.get(number - 1, 0), scores.get(number + 1, 0))
        for number, score in scores.items()
    )


def lift_linked(
    order: list[int], candidates: dict[int, Evidence], linked: Collection[int]
) -> list[int]:
    """Raise the scores of the pages that the best ones link to a little, and sort again."""
    for page in linked:
        candidates[page].parts["links"] = _LINK_SHARE * candidates[page].score
    return sorted(order, key=lambda page: -candidates[page].score) if linked else order


def baseline(candidates: dict[int, Evidence]) -> Evidence:
    """The fifth best score by each signal, typical of a page that merely shares the subject."""
    return Evidence(
        page_bm25=_fifth(e.page_bm25 for e in candidates.values()) or 0.0,
        cosine=_fifth(e.cosine for e in candidates.values() if e.cosine is not None),
    )


def _fifth(values: Iterable[float]) -> float | None:
    return next(iter(sorted(values, reverse=True)[4:]), None)


def _words_weight(words: dict[int, float], term_count: int) -> float:
    lead = 1 - (_fifth(words.values()) or 0.0)
    length = (term_count - _SHORT_QUERY_TERMS) / (_LONG_QUERY_TERMS - _SHORT_QUERY_TERMS)
    return _WORDS_WEIGHT + _LEAD_WEIGHT * lead + _LONG_QUERY_WEIGHT * min(1, max(0, length))


def _word_scores(candidates: dict[int, Evidence]) -> dict[int, float]:
    """A blend of page and best-passage BM25, each as a share of the best."""
    top_page = max((e.page_bm25 for e in candidates.values()), default=0) or 1
    top_passage = max((e.passage_bm25 for e in candidates.values()), default=0) or 1
    sums = {
        page: _PAGE_SHARE * e.page_bm25 / top_page
        + (1 - _PAGE_SHARE) * e.passage_bm25 / top_passage
        for page, e in candidates.items()
    }
    top = max(sums.values(), default=0) or 1
    return {page: total / top for page, total in sums.items()}


def _nearness(evidence: Evidence) -> float:
    """The mean of the whole query's cosine and its best sentence's."""
    cosines = [c for c in (evidence.cosine, evidence.sentence_cosine) if c is not None]
    return sum(cosines) / len(cosines)


def _cosines(candidates: dict[int, Evidence], words: dict[int, float]) -> dict[int, float]:
    """Each page's cosine. One that waits for vectors borrows the cosine at its keyword rank."""
    cosines = {page: _nearness(e) for page, e in candidates.items() if e.cosine is not None}
    known = sorted(cosines.values(), reverse=True)
    by_words = sorted((page for page in candidates if words[page]), key=lambda p: -words[p])
    for place, page in enumerate(by_words):
        if known and candidates[page].pending:
            cosines[page] = max(cosines.get(page, 0.0), known[min(place, len(known) - 1)])
    return cosines
