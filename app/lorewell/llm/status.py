"""Reports the LLM's settings and state, and tests whether it answers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lorewell.llm import advisor, consent, destinations, grading, ledger, queue
from lorewell.llm.errors import BadAnswer
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.core.memory import Memory
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki.paths import fold

_NOTE = "The kite over the harbour is green."
_OTHER_NOTE = "Bread rises in a warm kitchen."


class Colour(Answer):
    colour: str


@dataclass(frozen=True)
class Status:
    provider: str | None
    origin: str | None
    model: str | None
    reranker: str | None
    advisor: str
    project: str | None
    allowed: bool  # for this project
    allowed_projects: list[str]
    allowed_global: bool
    tokens_today: int
    daily_tokens: int
    jobs: list[dict[str, object]]
    problems: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Tested:
    provider: str
    origin: str
    model: str
    seconds: float


def status(memory: Memory) -> Status:
    """Report the LLM's settings, consent, usage and problems, without sending anything."""
    config = memory.config.llm
    project = consent.current_project(memory)
    places = destinations.configured(config)
    problems = []
    checks: list[Callable[[], object]] = [LlmClient(memory, [], place).prepare for place in places]
    if config.advisor != "off":
        checks.append(partial(advisor.destination, memory))
    for check in checks:
        try:
            check()
        except LorewellError as error:
            problems.append(str(error))
    given = [set(consent.consents(memory, place)) for place in places]
    allowed = set.intersection(*given) if given else set()
    chat = places[0] if config.provider else None
    reranker = destinations.reranker(config)
    return Status(
        chat.provider if chat else None,
        chat.origin if chat else None,
        chat.model or None if chat else None,
        reranker.origin if reranker else None,
        config.advisor,
        project or None,
        fold(project) in allowed,
        sorted(filter(None, allowed)),
        consent.GLOBAL in allowed,
        ledger.spent_today(memory),
        config.daily_tokens,
        [
            {
                "session": j.session,
                "state": j.state,
                "attempts": j.attempts,
                "error": j.error or None,
            }
            for j in queue.unfinished(memory)
        ],
        problems,
        [place.warning for place in places if place.warning],
    )


def try_out(memory: Memory) -> list[Tested]:
    """Test each destination with made-up text.

    That needs no consent, but counts against the cap.
    """
    config = memory.config.llm
    tested = []
    for place in destinations.required(config):
        llm_client = LlmClient(memory, [], place)
        llm_client.prepare()
        started = time.monotonic()
        if place.provider == "rerank":
            grading.rerank(llm_client, "test", "What colour is the kite?", [_NOTE, _OTHER_NOTE])
        else:
            try:
                llm_client.ask("test", TASKS["test"], {"note": _NOTE}, Colour, 500)
            except BadAnswer as error:
                error.args = (f"{place.origin} was reached. {error}",)
                raise
        seconds = round(time.monotonic() - started, 2)
        tested.append(Tested(place.provider, place.origin, place.model, seconds))
    return tested
