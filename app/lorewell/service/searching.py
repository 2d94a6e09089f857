"""`lorewell search` as plain data, the same from the service and from the command's own process."""

from typing import Any

from lorewell.memory.core import Memory
from lorewell.memory.finding import search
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
) -> dict[str, Any]:
    """`reach` holds fields of `Reach`."""
    within = Reach(
        **reach,
        since=past_moment(since, memory.now()) if since else None,
        until=past_moment(until, memory.now(), end_of_day=True) if until else None,
    )
    results = search(memory, Query(text, all_words=all_words), within, limit)
    report = results.as_json(explain) | {"searched": described(memory, within)}
    warnings = cautions(memory, (hit.entry for hit in results.hits))
    for hit in report["hits"]:
        hit["cautions"] = warnings.get(hit["path"], [])
    return report
