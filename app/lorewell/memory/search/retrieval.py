"""The search and the read behind every front end: with cautions, and counted as use."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lorewell.memory.core.authorship import UNCONFIRMED
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.other_tools import APPLIES, NEVER
from lorewell.memory.core.team_pages.reading import is_waiting
from lorewell.memory.search import queries, reader
from lorewell.memory.search.contradictions import pairs
from lorewell.memory.search.queries import MAX_HITS, Hit, Results
from lorewell.memory.search.reach import Reach, superseded
from lorewell.memory.search.reader import Shown
from lorewell.memory.validity import quotations, staleness, usage
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.search.query import Query
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.private import private_sections

# Given a query, its hits and whether it may make a call, it returns a better order or None.
Advisor = Callable[[Memory, str, list[Hit], bool], list[Hit] | None]
ADVISED_HITS = 30
_COUNTED_HITS = 3
_HELD_BACK = "It has a private section, so the page stays on this machine and out of history"
_SAVED = "Written by an agent, and not yet confirmed by the user"
_UNAPPROVED = "Only a note for your agents, until `lorewell team approve`"


def search(
    memory: Memory,
    query: str | Query,
    reach: Reach,
    limit: int,
    offset: int = 0,
    *,
    advisor: Advisor | None = None,
    counts: bool = True,
) -> Results:
    """Find pages. For an agent, the first three hits count as used."""
    queries.check_range(limit, offset)
    reach = replace(reach, without=reach.without | memory.audience.left_out_of_search())
    query = Query(query) if isinstance(query, str) else query
    end = offset + limit
    if advisor:
        results = queries.search(memory, query, reach, min(MAX_HITS, end + ADVISED_HITS))
        # Only the first page of hits may cost a call. Later ones reuse its answer.
        advice = advisor(memory, query.text, results.hits, not offset)
        hits = (results.hits if advice is None else advice)[offset:]
        results = replace(results, hits=hits, advised=advice is not None)
    else:
        results = queries.search(memory, query, reach, min(limit + 1, MAX_HITS - offset), offset)
    hits = with_cautions(memory, pairs.newer_first(memory, results.hits[:limit], _entry_of))
    if counts and not offset:
        _count(memory, (hit.entry for hit in hits[:_COUNTED_HITS]))
    return replace(results, hits=hits, has_more=len(results.hits) > limit)


def newest(memory: Memory, reach: Reach, limit: int, offset: int = 0) -> Results:
    """List pages in the shape of hits. Being listed does not count as a use."""
    entries = queries.list_pages(memory, reach, limit + 1, offset)
    bodies = memory.lookup.bodies(entry.path for entry in entries)
    hits = [Hit(entry, 0, bodies.get(entry.path, ""), "", {}) for entry in entries[:limit]]
    return Results("list", with_cautions(memory, hits), frozenset(), has_more=len(entries) > limit)


def read(memory: Memory, ref: str, counts: bool = True) -> Shown:
    """Read a page with its links. For an agent, that counts as a use."""
    shown = reader.show(memory, ref)
    page = shown.page
    if counts:
        _count(memory, [page])
    problem = [f"Shown as text, as {page.problem}."] if page.problem else []
    problem += [_HELD_BACK] if memory.audience.is_owner and private_sections(page.text) else []
    said = list(map(str, quotations.behind(memory, [page]).values()))
    return replace(shown, cautions=problem + cautions(memory, [page])[page.path] + said)


def cautions(memory: Memory, entries: list[Entry]) -> dict[str, list[str]]:
    """What a reader should know before relying on each of these pages, by path."""
    doubts = staleness.cautions(memory, entries)
    contradicted = pairs.cautions(memory, entries)
    retired = {"Superseded": superseded(memory), "Expired": expired(memory)}
    is_marked = any(UNCONFIRMED in entry.fields for entry in entries)
    saved = {entry.path for entry in quotations.unconfirmed(memory)} if is_marked else set()
    return {
        entry.path: [state for state, paths in retired.items() if entry.path in paths]
        + _not_in_force(entry)
        + contradicted.get(entry.path, [])
        + doubts.get(entry.path, [])
        + ([_SAVED] if entry.path in saved else [])
        + ([_UNAPPROVED] if memory.caller.kind == "person" and is_waiting(entry) else [])
        for entry in entries
    }


def _not_in_force(entry: Entry) -> list[str]:
    is_record = entry.type == "decision" and entry.fields.text(APPLIES) == NEVER
    return [f"Not in force: it is {entry.fields.word('status')}"] if is_record else []


def with_cautions(memory: Memory, hits: list[Hit]) -> list[Hit]:
    found = cautions(memory, [hit.entry for hit in hits])
    return [replace(hit, cautions=found[hit.entry.path]) for hit in hits]


def _entry_of(hit: Hit) -> Entry:
    return hit.entry


def _count(memory: Memory, entries: Iterable[Entry]) -> None:
    """Count the pages as used, if the caller is an agent.

    A person who looks at a page may well be about to retire it."""
    if memory.caller.kind == "agent":
        usage.record_use(memory, entries)
