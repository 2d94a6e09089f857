"""Parses a query into words and phrases. No input is a syntax error."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice, pairwise

from lorewell_indexer.errors import Invalid
from lorewell_indexer.search.analysis import analysed, is_unspaced, split, stems
from lorewell_indexer.search.spelling import compounds, guesses, halves
from lorewell_indexer.search.stopwords import STOP_WORDS
from lorewell_indexer.search.vocabulary import Vocabulary
from lorewell_indexer.search.word_tables import read_table

MAX_QUERY_CHARS = 10_000
_MAX_TERMS = 48
_MAX_REPAIRS = 4
_MAX_SENTENCES = 8
_MIN_SENTENCE_WORDS = 3
_GUESS = 0.6  # what a completed or corrected word is worth beside one that was typed
_EQUIVALENT = 0.9
_SYNONYM = 0.7
_LONE_CHARACTER = 0.3  # in an unspaced script, pairs carry the meaning
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_ISE_OR_IZE = re.compile(r"(?<=\w{3}[iy])[sz](?=(?:e[dsr]?|ers|ing|able|ations?)$)")


@dataclass(frozen=True, slots=True)
class Query:
    """A search. `literal` takes quotes as text.

    `exact` takes the text as it is: no word is completed or repaired, no sentence weighed alone.
    """

    text: str
    all_words: bool = False
    typing: bool = False  # the last word may be unfinished
    exact: bool = False
    literal: bool = False
    meant: str = ""  # what the model reads, if that is more than the text
    hurried: bool = False  # passages are scored only for as many pages as are asked for

    def __post_init__(self) -> None:
        if len(self.text) > MAX_QUERY_CHARS:
            raise Invalid(f"A query can have {MAX_QUERY_CHARS:,} characters at most. Shorten it.")

    def sentences(self) -> list[str]:
        """The query's first few sentences, if it has several. One vector for all fits none."""
        parts = [] if self.exact else _SENTENCE_END.split(self.text)
        found = [part for part in parts if len(part.split()) >= _MIN_SENTENCE_WORDS]
        return found[:_MAX_SENTENCES] if len(found) > 1 else []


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
    may_loosen: bool = False  # the quotes stand among other words, as in a pasted error


def parse(query: Query, vocabulary: Vocabulary) -> Terms:
    parts, wholes = split(query.text)
    words = [word for word in parts if word not in STOP_WORDS] or parts
    if query.typing and parts and parts[-1] not in words and len(parts[-1]) > 2:
        words.append(parts[-1])
    unfinished = parts[-1] if query.typing and parts and not query.text[-1].isspace() else None
    words, guessed = (words, {}) if query.exact else _repaired(words, unfinished, vocabulary)
    joined = compounds(parts[:_MAX_TERMS], vocabulary)
    whole_tokens = stems(wholes)
    terms: dict[str, Term] = {}
    stemmed = stems(words)
    for word, token in zip(words, stemmed, strict=True):
        if token in terms:
            continue
        alike = [*equivalents(word), *(t for t in joined.get(word, ()) if t not in whole_tokens)]
        options = dict.fromkeys(guessed.get(word, ()), _GUESS) | dict.fromkeys(alike, _EQUIVALENT)
        options[token] = _LONE_CHARACTER if wholes and is_unspaced(word) else 1.0
        terms[token] = _term(options, vocabulary)
        if not query.all_words and not query.exact:
            terms[token] = _with_synonyms(terms[token], synonyms(token), vocabulary)
    for token in whole_tokens:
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
        bool(quoted) and not query.all_words and any(split(_QUOTED.sub(" ", query.text))),
    )


def _repaired(
    words: list[str], unfinished: str | None, vocabulary: Vocabulary
) -> tuple[list[str], dict[str, list[str]]]:
    """Split unknown words that ran together. Returns the words, and guesses at other unknowns."""
    tokens = dict(zip(words, stems(words), strict=True))
    unknown = (word for word, token in tokens.items() if not vocabulary.frequency(token))
    doubtful = {*islice(unknown, _MAX_REPAIRS), *filter(None, [unfinished])} & tokens.keys()
    guessed = {word: guesses(word, tokens[word], vocabulary) for word in doubtful}
    parted = {
        word: [half for half in halves(word, vocabulary) if half not in STOP_WORDS]
        for word in doubtful
        if not guessed[word] and not vocabulary.frequency(tokens[word])
    }
    return [part for word in words for part in parted.get(word) or [word]], guessed


def _term(options: dict[str, float], vocabulary: Vocabulary, whole: bool = False) -> Term:
    """Weigh a word's spellings. They share one rarity, or a rare one would outscore the word."""
    holders = {token: count for token in options if (count := vocabulary.frequency(token))}
    shared = vocabulary.idf(max(1, sum(holders.values())))
    worths = {t: options[t] * shared / vocabulary.idf(count) for t, count in holders.items()}
    return Term(worths or options, shared / vocabulary.idf(1), whole)


def _with_synonyms(term: Term, others: list[str], vocabulary: Vocabulary) -> Term:
    """Add synonyms, which leave the word as rare as it was and never outscore it."""
    typed = term.rarity * vocabulary.idf(1)
    idfs = {t: vocabulary.idf(count) for t in others if (count := vocabulary.frequency(t))}
    worths = {token: _SYNONYM * min(1, typed / idf) for token, idf in idfs.items()}
    return replace(term, options=worths | term.options)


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
