"""What a provider is given and what it returns."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from lorewell.llm.errors import Late
from lorewell.memory.text.data_files import table_beside

T = TypeVar("T")
MAX_ANSWER_CHARS = 200_000
TASKS: dict[str, str] = table_beside(__file__)


@dataclass(frozen=True)
class Request:
    system: str
    text: str
    schema: dict[str, Any] | None
    max_tokens: int
    seconds: float


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int = 0  # as the provider counts them, if it says
    truncated: bool = False


def counted(*numbers: object) -> int:
    """A provider's figures, which are as untrusted as its answer."""
    return sum(n for n in numbers if type(n) is int and 0 < n < 10**9)


def late(seconds: float) -> Late:
    return Late(f"No answer came in {seconds:.3g} s. Try again, or raise llm.timeout_seconds.")


def within(seconds: float, work: Callable[[], T]) -> T:
    """An HTTP time-out is for each read, so only this stops the wait for a trickling answer."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="llm", daemon=True).start()
    try:
        return future.result(min(seconds, threading.TIMEOUT_MAX))
    except TimeoutError:
        raise late(seconds) from None
