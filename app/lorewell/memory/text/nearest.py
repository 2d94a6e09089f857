"""Suggests the name that a mistyped one was meant to be."""

import difflib
from collections.abc import Iterable


def nearest(name: str, known: Iterable[str]) -> str:
    """The known name most like this one, or nothing. `section.key` is also found by its key."""
    names = list(known)
    wanted = name[:100].lower().replace("-", "_")
    key = wanted.rpartition(".")[2]
    misplaced = [other for other in names if other.rpartition(".")[2] == key]
    found = difflib.get_close_matches(wanted, misplaced, 1, cutoff=0)
    return next(iter(found or difflib.get_close_matches(wanted, names, 1, cutoff=0.7)), "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The text " (did you mean …?)" to follow a mistyped name, or nothing."""
    near = nearest(name, known)
    return f" (did you mean {near}?)" if near else ""
