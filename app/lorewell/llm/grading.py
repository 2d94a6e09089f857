"""Asks a chat model or a reranker how well each candidate answers a query."""

import math
from collections.abc import Sequence

from pydantic import Field

from lorewell.llm import consent
from lorewell.llm.destinations import Destination
from lorewell.llm.errors import BadAnswer
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import Hit
from lorewell_indexer.wiki.private import without_private

_QUERY_CHARS = 1500
_PASSAGE_CHARS = 400
_IRRELEVANT = 0.05  # a reranker's probability


class Grade(Answer):
    id: int
    grade: int = Field(ge=0, le=3)


class Grades(Answer):
    grades: list[Grade]


class Score(Answer):
    index: int
    relevance_score: float


class Scores(Answer):
    results: list[Score]


def grade(
    memory: Memory,
    place: Destination,
    purpose: str,
    query: str,
    hits: Sequence[Hit],
    deadline: float,
) -> list[float]:
    """Return the model's grade for each hit. A page graded 0 or less is irrelevant."""
    llm_client = LlmClient(memory, [consent.current_project(memory)], place)
    notes = [llm_client.page(hit.entry, _passage(hit), _PASSAGE_CHARS) for hit in hits]
    query = llm_client.clean(query, _QUERY_CHARS)
    if place.provider == "rerank":
        return rerank(
            llm_client, purpose, query, [f"{n['title']}\n{n['text']}" for n in notes], deadline
        )

    def check(answer: Grades) -> None:
        _check_whole([each.id for each in answer.grades], len(notes))

    data = {"query": query, "notes": [{"id": at, **note} for at, note in enumerate(notes)]}
    answer = llm_client.ask(
        purpose, TASKS["grade"], data, Grades, 200 + 20 * len(notes), deadline, check
    )
    return [each.grade for each in sorted(answer.grades, key=lambda each: each.id)]


def rerank(
    llm_client: LlmClient,
    purpose: str,
    query: str,
    documents: list[str],
    deadline: float | None = None,
) -> list[float]:
    def check(answer: Scores) -> None:
        _check_whole([each.index for each in answer.results], len(documents))

    data = {"query": query, "documents": documents, "top_n": len(documents)}
    # A reranker reads the query once for each document.
    answer = llm_client.ask(
        purpose, "", data, Scores, len(query.encode()) * len(documents), deadline, check
    )
    scores = [each.relevance_score for each in sorted(answer.results, key=lambda s: s.index)]
    are_logits = any(not 0 <= score <= 1 for score in scores)
    cut = math.log(_IRRELEVANT / (1 - _IRRELEVANT)) if are_logits else _IRRELEVANT
    return [score - cut for score in scores]


def _check_whole(numbers: list[int], count: int) -> None:
    if sorted(numbers) != list(range(count)):
        raise BadAnswer("did not grade each page once")


def _passage(hit: Hit) -> str:
    """Return a hit's text to send: its extract, or its body if it has a private section.

    An extract may come from inside such a section, without its tags.
    """
    return hit.extract if hit.extract and without_private(hit.body) == hit.body else hit.body
