"""The words that an index holds."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Vocabulary:
    frequency: Callable[[str], int]  # how many pages hold a token
    starting: Callable[[str], list[str]]  # the commonest tokens with a prefix
    together: Callable[[list[str]], bool]  # whether one page holds all these tokens
    pages: int

    def idf(self, holders: int) -> float:
        """BM25's inverse document frequency. Deleted pages can still be among the holders."""
        return math.log(1 + (max(self.pages - holders, 0) + 0.5) / (holders + 0.5))
