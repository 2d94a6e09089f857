"""Turns text into the tokens that are indexed and searched.

Each run of non-blank characters gives its *parts* (`parse`, `http`, `request`) and, where there
are several, its *whole* (`parsehttprequest`), so that every spelling of an identifier meets.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

import tantivy

from lorewell_indexer.search.word_tables import read_table

_MAX_TOKEN_CHARS = 80
_MAX_REMEMBERED = 100_000
_PUNCTUATION = '.,;:!?()[]{}"`*'
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul, which
# joins its particles to the word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200f\ufe0f]")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_APOSTROPHE = re.compile(r"(?<=\w)['’](?:s\b|(?=(?:t|d|m|ll|re|ve)\b))", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_KEPT_APART = {form: forms[0] for forms in read_table("kept_apart.txt") for form in forms}


@cache
def _stemmer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer("english")).build()


@cache
def _patterns(is_ascii: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for a run of joined words, and for a word. The Unicode ones are slow to compile."""
    # Indic vowel signs are marks, which \w leaves out.
    any_letters = rf"(?>(?:[^\W_{_UNSPACED}]++|[\u0900-\u0963\u0966-\u0dff]++){{1,1000}})"
    letters, unspaced = ("[A-Za-z0-9]++", "(?!)") if is_ascii else (any_letters, f"[{_UNSPACED}]+")
    word = rf"{letters}(?:(?:\+\+|(?<=\b[A-Za-z])#)(?!\w))?"
    joined = rf"{word}(?>(?:(?:[-_.]++|::){word}){{0,1000}})"
    return re.compile(rf"({unspaced})|{joined}"), re.compile(word)


def stems(words: list[str]) -> list[str]:
    text = " ".join(words)
    stemmed = _stemmer().analyze(text)
    if _KEPT_APART.keys().isdisjoint(words):
        return stemmed
    return [_KEPT_APART.get(word, stem) for word, stem in zip(text.split(), stemmed, strict=True)]


def split(chunk: str) -> tuple[list[str], list[str]]:
    """The parts and the wholes of some text, folded but not stemmed."""
    if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():
        return [chunk.lower()[:_MAX_TOKEN_CHARS]], []
    if not chunk.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", chunk))
        chunk = unicodedata.normalize("NFC", bare)
    parts: list[str] = []
    wholes: list[str] = []
    runs, word_pattern = _patterns(chunk.isascii())
    for run in runs.finditer(_APOSTROPHE.sub("", chunk)):
        if run[1]:
            parts += run[1]
            wholes += map("".join, pairwise(run[1]))
            continue
        words = word_pattern.findall(run[0])
        pieces = [_HUMP.split(word) for word in words]
        parts += (_folded(piece) for word in pieces for piece in word)
        wholes += (_folded(w) for w, humps in zip(words, pieces, strict=True) if len(humps) > 1)
        if len(words) > 1:
            # 2.4.1 is not 241.
            wholes.append(_folded(("." if all(map(str.isdigit, words)) else "").join(words)))
    return parts, wholes


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


def _folded(word: str) -> str:
    word = word[:_MAX_TOKEN_CHARS]
    return word.lower() if word.isascii() else word.casefold().translate(_UNACCENTED)


class _Remembered(dict[str, tuple[str, str]]):
    """A cache of each chunk's tokens: most chunks are words that were seen before."""

    def __missing__(self, chunk: str) -> tuple[str, str]:
        if (bare := chunk.strip(_PUNCTUATION)) != chunk:
            tokens = self[bare]
        else:
            parts, wholes = split(chunk)
            tokens = " ".join(stems(parts)), " ".join(stems(wholes)) if wholes else ""
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        if len(chunk) <= _MAX_TOKEN_CHARS:
            self[chunk] = tokens
        return tokens


_remembered = _Remembered()


def analysed(text: str) -> tuple[str, str]:
    """The stemmed parts, in order, and the stemmed wholes, each joined by spaces."""
    found = list(map(_remembered.__getitem__, text.split()))
    return " ".join([pair[0] for pair in found]), " ".join([p[1] for p in found if p[1]])


def tokens(text: str) -> list[str]:
    return " ".join(analysed(text)).split()
