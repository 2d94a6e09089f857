"""English words that say little about what a query is after. They are indexed all the same."""

from lorewell_indexer.search.word_tables import read_table

STOP_WORDS = frozenset(word for line in read_table("stop_words.txt") for word in line)
