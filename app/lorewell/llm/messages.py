"""What a provider is given and what it returns."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from lorewell.llm.errors import Late
from lorewell.memory.text.data_files import table_beside

T = TypeVar("T")
MAX_ANSWER_CHARS = 200_000
# Why a model stopped: it had finished, met the request's limit, filled its context, or declined.
Stop = Literal["done", "limit", "context", "refusal"]
TASKS: dict[str, str] = table_beside(__file__)


@dataclass(frozen=True)
class Request:
    system: str
    text: str
    schema: dict[str, Any] | None
    answer_tokens: int
    seconds: float
    reasoning_tokens: int = 0  # providers count a model's reasoning against the answer's limit
    low_effort: bool = False
    limit_name: str = ""  # where a server has asked for another than its usual

    @property
    def max_tokens(self) -> int:
        return self.answer_tokens + self.reasoning_tokens


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int = 0  # as the provider counts them, if it says
    stop: Stop = "done"


def counted(*numbers: object) -> int:
    """Sum a provider's token counts, skipping implausible ones, as they are untrusted."""
    return sum(n for n in numbers if type(n) is int and 0 < n < 10**9)


def late(seconds: float) -> Late:
    return Late(f"No answer came in {seconds:.3g} s. Try again, or raise llm.timeout_seconds.")


def within(seconds: float, work: Callable[[], T]) -> T:
    """Run work in a thread, and raise `Late` if it takes longer than `seconds`.

    An HTTP time-out is for each read, so only this stops the wait for a trickling answer.
    """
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
