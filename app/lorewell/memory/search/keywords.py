"""The words that tell a page from the rest of the wiki."""

import math
import re
from collections import Counter
from itertools import chain

from lorewell.memory.core.memory import Memory
from lorewell.memory.search import reader
from lorewell_indexer.errors import Invalid
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.analysis import is_unspaced, split, stems, tokens
from lorewell_indexer.search.stopwords import STOP_WORDS

MAX_KEYWORDS = 100
_READ_CHARS = 20_000
_TITLE_WEIGHT = 2
# Japanese changes script between words, and its hiragana are mostly grammar.
_HIRAGANA = re.compile("[\u3041-\u309f]")
_JAPANESE_WORD = re.compile("[\u30a1-\u30fa\u30fc]{2,20}|[\u3400-\u9fff\u3005]{2,8}")
_JAPANESE = re.compile("[\u3005\u3040-\u30ff\u3400-\u9fff]+")


def keywords(memory: Memory, ref: str, limit: int = 10) -> list[str]:
    """A page's keywords, most distinguishing first. `lint.stop_words` are left out."""
    if not 1 <= limit <= MAX_KEYWORDS:
        raise Invalid(f"Ask for from 1 to {MAX_KEYWORDS} keywords.")
    page = reader.read(memory, ref)
    return keywords_in(memory, page.title, page.body, limit)


def keywords_in(memory: Memory, title: str, body: str, limit: int) -> list[str]:
    """A text's keywords, by TF-IDF over stems, each shown as the page first spells it."""
    text = f"{title}\n" * _TITLE_WEIGHT + body[:_READ_CHARS]
    japanese = _JAPANESE_WORD.findall(text) if _HIRAGANA.search(text) else []
    words = _words(_JAPANESE.sub(" ", text) if japanese else text) + japanese
    stopped = set(tokens(" ".join(memory.config.lint.stop_words)))
    stemmed = stems(words)
    spellings = dict(zip(reversed(stemmed), reversed(words), strict=True))
    counts = Counter(token for token in stemmed if token not in stopped)
    # The index holds pairs of characters, and a word is no commoner than its rarest pair.
    pairs = {word: split(word)[1] for word in japanese}
    holders = memory.wiki.index.frequencies({*counts, *chain.from_iterable(pairs.values())})
    holders |= {word: min(holders[pair] for pair in own) for word, own in pairs.items() if own}
    pages = memory.wiki.derived("page count", lambda: memory.lookup.count(Filter()))

    def weight(token: str) -> float:
        return (1 + math.log(counts[token])) * math.log(1 + pages / max(1, holders[token]))

    return [spellings[token] for token in sorted(counts, key=weight, reverse=True)[:limit]]


def _words(text: str) -> list[str]:
    found: list[str] = []
    for chunk in text.split():
        parts, wholes = split(chunk)
        found += (w for w in parts if len(w) > 1 and w not in STOP_WORDS and not w.isdigit())
        found += filter(is_unspaced, wholes)
    return found
