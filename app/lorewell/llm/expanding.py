"""Expands a query into a model's rewordings, and merges their search results."""

from collections import defaultdict
from dataclasses import replace

from pydantic import Field

from lorewell.llm import consent
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import Hit, Results, search
from lorewell.memory.search.reach import Reach
from lorewell.memory.search.retrieval import with_cautions
from lorewell.memory.text.agent_text import one_line
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.paths import fold

_MAX_QUERIES = 4
_QUERY_CHARS = 1000
_FUSION_RANK = 10


class Queries(Answer):
    queries: list[str] = Field(max_length=20)


def expand_query(memory: Memory, query: str) -> list[str]:
    llm_client = LlmClient(memory, [consent.current_project(memory)])
    data = {"query": llm_client.clean(query, _QUERY_CHARS)}
    given = (
        one_line(q, 100)
        for q in llm_client.ask("expand", TASKS["expand"], data, Queries, 1000).queries
    )
    return [q for q in dict.fromkeys(given) if q and fold(q) != fold(query)][:_MAX_QUERIES]


def widened(memory: Memory, own: Results, others: list[str], reach: Reach, limit: int) -> Results:
    """Search for the other queries too, and fuse all the results by rank.

    The user's own words weigh as much as all the model's together.
    """
    lists = [(own, 1.0)]
    reach = own.asked.reach if own.asked else reach
    lists += [
        (search(memory, Query(q, literal=True), reach, limit), 1 / len(others)) for q in others
    ]
    scores: dict[str, float] = defaultdict(float)
    hits: dict[str, Hit] = {}
    for results, weight in lists:
        for rank, hit in enumerate(results.hits):
            scores[hit.entry.path] += weight * _FUSION_RANK / (_FUSION_RANK + rank)
            hits.setdefault(hit.entry.path, hit)
    best = sorted(scores, key=lambda path: -scores[path])[:limit]
    fused = [replace(hits[p], score=scores[p], parts={"fusion": scores[p]}) for p in best]
    return replace(own, hits=with_cautions(memory, fused))
