"""Lets a model order, or also thin, what search found. Any failure leaves the ordinary order."""

import hashlib
import logging
import math
import time
from collections.abc import Sequence

from lorewell.llm import consent, destinations, ledger
from lorewell.llm.destinations import Destination
from lorewell.llm.messages import within
from lorewell.memory.core.memory import Memory
from lorewell.memory.recall.relevance import Judged
from lorewell.memory.search import refs
from lorewell.memory.search.queries import Hit
from lorewell.memory.search.retrieval import ADVISED_HITS
from lorewell_indexer.errors import Invalid, LorewellError
from lorewell_indexer.wiki.paths import fold, stem

log = logging.getLogger(__name__)
PURPOSE = "advice"
# The prompt hook gives up after a second, and would then recall nothing at all.
_PROMPT_SECONDS = 0.7
_FAILURES = 3
_REST_SECONDS = 300
_KEPT_ANSWERS = 64
_answers: dict[str, list[float]] = {}  # so that the pages of one search agree, and cost one call


def for_prompt(
    memory: Memory, prompt: str, strong: list[Judged], weak: list[Judged]
) -> tuple[list[Judged], list[Judged]]:
    """Order the pages that earned a body. In `select`, also drop some and take in near misses."""
    judged = strong + weak
    if (grades := _graded(memory, prompt, [j.hit for j in judged], True, True)) is None:
        return strong, weak
    chosen = [
        at for at in _arranged(memory, len(judged), grades) if at < len(strong) or at in grades
    ]
    if memory.config.llm.advisor == "rank":
        return [judged[at] for at in chosen if at < len(strong)], weak
    return [judged[at] for at in chosen], [
        j for at, j in enumerate(weak, len(strong)) if at not in grades
    ]


def advise(memory: Memory, text: str, hits: Sequence[Hit], asks: bool = True) -> list[Hit] | None:
    """Return the hits in the model's order, or None if it gave no advice."""
    grades = _graded(memory, text, hits, asks, False)
    return None if grades is None else [hits[at] for at in _arranged(memory, len(hits), grades)]


def _arranged(memory: Memory, count: int, grades: dict[int, float]) -> list[int]:
    """Return the hits' indexes in the order of their grades. An ungraded hit stays where it is."""
    ranked = sorted(grades, key=lambda at: -grades[at])
    kept = (at for at in ranked if grades[at] > 0 or memory.config.llm.advisor == "rank")
    places = (next(kept, None) if at in grades else at for at in range(count))
    return [at for at in places if at is not None]


def _graded(
    memory: Memory, text: str, hits: Sequence[Hit], asks: bool, hurried: bool
) -> dict[int, float] | None:
    """Have the model grade the hits, and return the grades by index.

    Pinned and named pages get none, nor do those that may not be sent.
    """
    config = memory.config.llm
    try:
        place = destination(memory)
        allowed = consent.consents(memory, place)
        if not text.strip() or fold(consent.current_project(memory)) not in allowed:
            return None
        places = [
            at
            for at, hit in enumerate(hits[:ADVISED_HITS])
            if consent.covers(memory, allowed, hit.entry.path)
            and not (hit.entry.pinned or _is_named(memory, text, hit))
        ]
        if len(places) < (1 if config.advisor == "select" else 2):
            return None
        grades = _grades(memory, place, text, [hits[at] for at in places], asks, hurried)
    except (LorewellError, OSError) as error:
        log.info("The advisor was passed over: %s", error)
        return None
    return None if grades is None else dict(zip(places, grades, strict=True))


def destination(memory: Memory) -> Destination:
    place = destinations.reranker(memory.config.llm) or destinations.chat(memory.config.llm)
    if place.provider == "command":
        raise Invalid("A command starts too slowly to advise. Set llm.rerank_url, or an endpoint.")
    return place


def _grades(
    memory: Memory, place: Destination, text: str, hits: list[Hit], asks: bool, hurried: bool
) -> list[float] | None:
    seen = repr((place, text, [(hit.entry.path, hit.entry.revision) for hit in hits]))
    key = hashlib.sha256(seen.encode()).hexdigest()
    if key in _answers or not asks or _is_resting(memory):
        return _answers.get(key)
    seconds = memory.config.llm.advisor_deadline_ms / 1000
    if hurried:
        seconds = min(seconds, _PROMPT_SECONDS)
    else:  # Loading an SDK takes longer than the deadline, and only a hook cannot wait for it.
        from lorewell.llm.llm_client import LlmClient

        LlmClient(memory, [], place).prepare()
    deadline = time.monotonic() + seconds

    def ask() -> list[float]:
        from lorewell.llm.grading import grade

        return grade(memory, place, PURPOSE, text, hits, deadline)

    grades = within(seconds, ask)
    if len(_answers) >= _KEPT_ANSWERS:
        _answers.clear()
    _answers[key] = grades
    return grades


def _is_resting(memory: Memory) -> bool:
    """Whether the advisor is paused after several failures in a row.

    An advisor that keeps failing would only cost every search its deadline, and tokens.
    """
    latest = ledger.calls(memory, _FAILURES, PURPOSE)
    has_failed = len(latest) == _FAILURES and all(call.outcome != "ok" for call in latest)
    return has_failed and math.isclose(memory.now(), latest[0].time, abs_tol=_REST_SECONDS)


def _is_named(memory: Memory, text: str, hit: Hit) -> bool:
    entry = hit.entry
    asked = fold(text.strip().strip('"'))
    names = {fold(n) for n in (entry.title, stem(entry.path), *entry.fields.aliases)}
    marks = [fold(entry.path), fold(entry.fields.text("id")), *(f"[[{name}" for name in names)]
    is_mentioned = any(mark and mark in asked for mark in marks)
    return asked in names or is_mentioned or refs.find(memory, text[:300]) == entry.path
