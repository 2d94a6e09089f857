"""Recognises a question about earlier work."""

import re

from lorewell.memory.learning.typed_text import typed_text
from lorewell.memory.sessions.prompts import topic_words
from lorewell.memory.text.data_files import table_beside
from lorewell_indexer.search.periods import without_periods

_TABLE = table_beside(__file__)
_ABOUT_THE_PAST = re.compile("|".join(_TABLE["about_the_past"]), re.IGNORECASE)
_WORDS = frozenset(_TABLE["words"].split())
_MAX_CHARS = 300


def subject_asked_about(prompt: str) -> str | None:
    """Return the subject of a question about the past, which may be empty.

    None for other prompts.
    """
    if len(prompt) > _MAX_CHARS or not _ABOUT_THE_PAST.search(typed := typed_text(prompt)):
        return None
    return " ".join(word for word in topic_words(without_periods(typed)) if word not in _WORDS)
