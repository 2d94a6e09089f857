"""Compares how much two pages say alike, by their words alone."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lorewell.memory.text.claims import sentences
from lorewell_indexer.search.analysis import stems, tokens
from lorewell_indexer.search.stopwords import STOP_WORDS

READ_CHARS = 5000
_MIN_WORDS = 3
_SAME = 0.7
# With the model's word that two pages mean the same, far fewer words need to be shared.
_SAME_MEANING = 0.85
_SOME_WORDS = 0.25
_STOCK_TITLES = 3
_IGNORED = frozenset(stems([*STOP_WORDS, "always", "never", "dont", "avoid"]))


@dataclass(frozen=True, slots=True)
class Wording:
    words: frozenset[str]  # the stems that carry the subject
    numbers: frozenset[str]


def wording_of(title: str, body: str) -> Wording:
    """The stems and numbers of a page's body.

    The title counts only where the body says too little: twins are often titled apart."""
    found = set(map(sys.intern, tokens(body[:READ_CHARS])))
    if len(found - _IGNORED) < _MIN_WORDS:
        found |= set(tokens(title))
    numbers = frozenset(token for token in found if token[0].isdigit())
    return Wording(frozenset(found - _IGNORED - numbers), numbers)


def wordings_of(pages: Sequence[tuple[str, str]]) -> list[Wording]:
    """The wording of each (title, body), less sentences found under several unrelated titles."""
    said = [sentences(body[:READ_CHARS]) for _, body in pages]
    titles = [wording_of(title, "").words for title, _ in pages]
    under: dict[str, set[frozenset[str]]] = defaultdict(set)
    for title, own in zip(titles, said, strict=True):
        for sentence in own:
            under[sentence].add(title)
    strangers = {
        sentence: _unrelated(held, sentence)
        for sentence, held in under.items()
        if len(held) >= _STOCK_TITLES
    }
    stock = {sentence: held for sentence, held in strangers.items() if len(held) >= _STOCK_TITLES}
    return [
        wording_of(title, " ".join(s for s in own if words not in stock.get(s, ())))
        for (title, _), words, own in zip(pages, titles, said, strict=True)
    ]


def overlap(one: Wording, other: Wording) -> float:
    """The share of their words that both have."""
    shared = len(one.words & other.words)
    return shared / ((len(one.words) + len(other.words) - shared) or 1)


def is_duplicate(one: Wording, other: Wording, cosine: float = 0) -> bool:
    """Whether they say the same, short of a denial, which `disagreement` looks for."""
    needed = _SOME_WORDS if cosine >= _SAME_MEANING else _SAME
    if one.numbers - other.numbers and other.numbers - one.numbers:
        return False
    return min(len(one.words), len(other.words)) >= _MIN_WORDS and overlap(one, other) >= needed


def _unrelated(titles: set[frozenset[str]], sentence: str) -> set[frozenset[str]]:
    """The titles that share few words with the sentence, unlike those of copies of one page."""
    words = wording_of("", sentence).words
    return {title for title in titles if 2 * len(title & words) < len(title)}
