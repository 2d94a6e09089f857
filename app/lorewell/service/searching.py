"""`lorewell search` as plain data, the same from the service and from the command's own process."""

from typing import Any

from lorewell.memory.core import Memory
from lorewell.memory.finding import Results, search
from lorewell.memory.lifetime import past_moment
from lorewell.memory.reach import Reach, described
from lorewell.memory.staleness import cautions
from lorewell_indexer.search.query import Query


def search_report(
    memory: Memory,
    text: str,
    limit: int,
    explain: bool,
    all_words: bool,
    since: str,
    until: str,
    reach: dict[str, Any],
    expand: bool = False,
) -> dict[str, Any]:
    """`reach` holds fields of `Reach`."""
    within = Reach(
        **reach,
        since=past_moment(since, memory.now()) if since else None,
        until=past_moment(until, memory.now(), end_of_day=True) if until else None,
    )
    results, aided = _results(memory, Query(text, all_words=all_words), within, limit, expand)
    report = results.as_json(explain) | {"searched": described(memory, within)} | aided
    warnings = cautions(memory, (hit.entry for hit in results.hits))
    for hit in report["hits"]:
        hit["cautions"] = warnings.get(hit["path"], [])
    return report


def _results(
    memory: Memory, query: Query, within: Reach, limit: int, expand: bool
) -> tuple[Results, dict[str, Any]]:
    """With what an LLM did for them. None of it is loaded unless it is asked for."""
    if expand:
        from lorewell.llm import expanding

        results = search(memory, query, within, limit)
        others = expanding.expand_query(memory, query.text)
        return expanding.widened(memory, results, others, within, limit), {"expanded": others}
    if memory.config.llm.advisor != "off":
        from lorewell.llm.advisor import advised_search

        results, advised = advised_search(memory, query, within, limit)
        return results, {"advised": advised}
    return search(memory, query, within, limit), {}
