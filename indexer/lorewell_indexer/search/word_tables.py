"""Reads the tables of English words in the `words` folder."""

import os


def read_table(name: str) -> list[list[str]]:
    """The words of each line that is not a comment."""
    # `importlib.resources` would add milliseconds to the start of every search.
    with open(os.path.join(os.path.dirname(__file__), "words", name), encoding="utf-8") as file:
        return [line.split() for line in file if line.strip() and not line.startswith("#")]
