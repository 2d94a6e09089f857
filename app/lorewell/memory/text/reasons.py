"""Tells the sentences that give a reason, or a ruling, from the rest."""

import re
from functools import cache

from lorewell.memory.text.data_files import table_beside

CAUSE = 2
PURPOSE = 1
_MIN_CHARS = 25  # "Found the root cause." says that there is one, and not what it is.


def reason_weight(sentence: str) -> int:
    """`CAUSE` if it says why, `PURPOSE` if it says what for, and otherwise 0."""
    sentence = sentence.replace("’", "'")
    is_short = len(sentence.encode()) < _MIN_CHARS and ": " not in sentence
    if is_short or sentence.endswith(("?", ":")) or _pattern("intentions").match(sentence):
        return 0
    if _pattern("causes").search(sentence):
        return CAUSE
    return PURPOSE if _pattern("purposes").search(sentence) else 0


def announces_cause(sentence: str) -> bool:
    """Whether it only leads to the cause, which the next sentence gives: "Found the culprit."."""
    is_brief = len(sentence.encode()) < 2 * _MIN_CHARS or sentence.endswith(":")
    return is_brief and not sentence.endswith("?") and bool(_pattern("causes").search(sentence))


def is_ruling(sentence: str) -> bool:
    return not sentence.endswith("?") and bool(
        _pattern("rulings").search(sentence.replace("’", "'"))
    )


def stated_reasons(sentences: list[str]) -> list[tuple[int, str]]:
    """Each reason with its weight. One that is announced comes with the sentence after it."""
    found = []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
        is_open = following and not _pattern("intentions").match(following.replace("’", "'"))
        if announces_cause(sentence) and is_open and not following.endswith(("?", ":")):
            found.append((CAUSE, f"{sentence} {following}"))
        elif weight := reason_weight(sentence):
            found.append((weight, sentence))
    return found


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(table_beside(__file__)[name]), re.IGNORECASE)
