"""Finds how a wiki spells the words of a query: finished, corrected, joined or apart."""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase

from lorewell_indexer.search.analysis import is_unspaced, stems
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.search.vocabulary import Vocabulary

_MAX_WORD_CHARS = 24
_MIN_HALF_CHARS = 3
# The stop words that end a compound: login, timeout, setup, failover.
_PARTICLES = frozenset(("in", "out", "up", "down", "on", "off", "over"))


def compounds(words: list[str], vocabulary: Vocabulary) -> dict[str, list[str]]:
    """For each word, the known tokens that it makes with a neighbour, as in "web socket"."""
    pairs = [
        (first, second)
        for first, second in pairwise(words)
        if first.isalpha() and first not in STOP_WORDS and not is_unspaced(first)
        if second not in STOP_WORDS or second in _PARTICLES
    ]
    found: dict[str, list[str]] = {}
    for pair, token in zip(pairs, stems(list(map("".join, pairs))), strict=True):
        for word in pair if vocabulary.frequency(token) else ():
            found.setdefault(word, []).append(token)
    return found


def halves(word: str, vocabulary: Vocabulary) -> list[str]:
    """The two words that an unknown one is made of, if a page holds both."""
    if not word.isalpha() or len(word) > _MAX_WORD_CHARS:
        return []
    cuts = range(_MIN_HALF_CHARS, len(word) - _MIN_HALF_CHARS + 1)
    pairs = ([word[:cut], word[cut:]] for cut in cuts)
    return next((pair for pair in pairs if vocabulary.together(stems(pair))), [])


def guesses(word: str, token: str, vocabulary: Vocabulary) -> list[str]:
    """Completions of an unknown or unfinished word, or else known words one typo away from it."""
    if is_unspaced(word):
        return []
    found = vocabulary.starting(word) if len(word) > 1 else []
    if (
        found
        or not word.isalpha()
        or not 5 <= len(word) <= _MAX_WORD_CHARS
        or vocabulary.frequency(token)
    ):
        return found
    # "migrati" has run past the stem "migrat".
    cut = (word[:length] for length in range(len(word) - 1, max(5, len(word) - 4), -1))
    slips = set(stems(list(_one_slip_from(word)))) | set(cut)
    known = sorted(((vocabulary.frequency(slip), slip) for slip in slips), reverse=True)
    return [slip for count, slip in known[:3] if count]


def _one_slip_from(word: str) -> Iterator[str]:
    block = ord(max(word)) & ~0x7F
    nearby = (chr(code) for code in range(block, block + 0x80))
    letters = ascii_lowercase if word.isascii() else [c for c in nearby if c.islower()]
    for at in range(len(word) + 1):
        head = word[:at]
        tail = word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]
