"""Reads what someone typed as words and phrases. No input is a syntax error."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase

from lorewell_indexer.errors import Invalid
from lorewell_indexer.search.analysis import analysed, is_unspaced, split, stems
from lorewell_indexer.search.equivalents import equivalents
from lorewell_indexer.search.stopwords import STOP_WORDS

MAX_QUERY_CHARS = 10_000
_MAX_TERMS = 48
_MAX_REPAIRS = 4
_GUESS = 0.6  # what a completed or corrected word is worth beside one that was typed
_EQUIVALENT = 0.9
_LONE_CHARACTER = 0.3  # in an unspaced script, pairs carry the meaning
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')


@dataclass(frozen=True, slots=True)
class Query:
    """`exact` turns off completion and typo repair; `literal` takes quotes as mere text."""

    text: str
    all_words: bool = False
    typing: bool = False  # the last word may be unfinished
    exact: bool = False
    literal: bool = False

    def __post_init__(self) -> None:
        if len(self.text) > MAX_QUERY_CHARS:
            raise Invalid(f"A query can have {MAX_QUERY_CHARS:,} characters at most. Shorten it.")


@dataclass(frozen=True, slots=True)
class Term:
    """One word of the query: the tokens that may stand for it, and what each is worth."""

    options: dict[str, float]
    rarity: float  # 1 for a word that one page holds, near 0 for one that all do
    whole: bool = False


@dataclass(frozen=True, slots=True)
class Terms:
    terms: list[Term]
    phrases: list[list[str]]  # each must occur
    neighbours: list[tuple[str, str]]  # words that stood side by side
    all_words: bool


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """How many pages hold a token, and the commonest tokens that start with a prefix."""

    frequency: Callable[[str], int]
    starting: Callable[[str], list[str]]
    pages: int

    def idf(self, holders: int) -> float:
        """As BM25 has it. Deleted pages can still be among the holders."""
        return math.log(1 + (max(self.pages - holders, 0) + 0.5) / (holders + 0.5))


def parse(query: Query, vocabulary: Vocabulary) -> Terms:
    parts, wholes = split(query.text)
    words = [word for word in parts if word not in STOP_WORDS] or parts
    if query.typing and parts and parts[-1] not in words and len(parts[-1]) > 2:
        words.append(parts[-1])
    unfinished = parts[-1] if query.typing and parts and not query.text[-1].isspace() else None
    terms: dict[str, Term] = {}
    repairs = 0 if query.exact else _MAX_REPAIRS
    stemmed = stems(words)
    for word, token in zip(words, stemmed, strict=True):
        if token in terms:
            continue
        options = {token: _LONE_CHARACTER if wholes and is_unspaced(word) else 1.0}
        if word == unfinished or (repairs and not vocabulary.frequency(token)):
            repairs = max(0, repairs - 1)
            options = dict.fromkeys(_guesses(word, token, vocabulary), _GUESS) | options
        terms[token] = _term(dict.fromkeys(equivalents(token), _EQUIVALENT) | options, vocabulary)
    for token in stems(wholes):
        terms.setdefault(token, _term({token: 1.0}, vocabulary, whole=True))
    if len(terms) > _MAX_TERMS:  # A pasted log: its rarest known words say the most.
        known = sorted(filter(vocabulary.frequency, terms), key=lambda t: -terms[t].rarity)
        terms = {token: terms[token] for token in known[:_MAX_TERMS]}
    quoted = [] if query.literal else _QUOTED.findall(query.text)
    return Terms(
        list(terms.values()),
        [phrase for text in quoted if (phrase := analysed(text)[0].split())],
        [(a, b) for a, b in dict.fromkeys(pairwise(stemmed)) if a != b and {a, b} <= terms.keys()],
        query.all_words,
    )


def _term(options: dict[str, float], vocabulary: Vocabulary, whole: bool = False) -> Term:
    """The spellings share one rarity, or a rare one would outscore the word that was typed."""
    holders = {token: count for token in options if (count := vocabulary.frequency(token))}
    shared = vocabulary.idf(max(1, sum(holders.values())))
    worths = {t: options[t] * shared / vocabulary.idf(count) for t, count in holders.items()}
    return Term(worths or options, shared / vocabulary.idf(1), whole)


def _guesses(word: str, token: str, vocabulary: Vocabulary) -> list[str]:
    """What an unknown or unfinished word may be: the start of a word, or one slip from it."""
    if is_unspaced(word):
        return []
    found = vocabulary.starting(word) if len(word) > 1 else []
    if found or not word.isalpha() or not 5 <= len(word) <= 24 or vocabulary.frequency(token):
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
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]
