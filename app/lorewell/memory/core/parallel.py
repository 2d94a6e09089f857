"""Runs searches side by side. Most of their time is spent outside the interpreter's lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
_HELPERS = ThreadPoolExecutor(2, "together")


def in_parallel(*steps: Callable[[], T]) -> list[T]:
    """Run the steps in parallel. This thread takes the first, and any that no helper has begun."""
    others = [(step, _HELPERS.submit(step)) for step in steps[1:]]
    first = [step() for step in steps[:1]]
    own = {begun: step() for step, begun in reversed(others) if begun.cancel()}
    return first + [own[begun] if begun in own else begun.result() for _, begun in others]
