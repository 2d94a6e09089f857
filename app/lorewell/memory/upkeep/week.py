"""What memory did in the last seven days, from this machine's records."""

from collections import Counter
from dataclasses import dataclass

from lorewell.memory.changes import provisional
from lorewell.memory.core.memory import Memory
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach
from lorewell.memory.sessions import injection_log
from lorewell.memory.sessions.injection_log import Injection
from lorewell.memory.validity import usage
from lorewell_indexer.wiki.page import Entry

WEEK = 7 * 86_400
_FILED = Reach(all=True, unfiled=False, sessions=False)


@dataclass(frozen=True)
class Week:
    sessions: int  # that were given anything
    by_trigger: dict[str, int]  # commonest first
    recalled: list[tuple[Entry, int]]  # with how often, and a briefing's pages last
    learned: list[Entry]  # from sessions, with no agent's help
    saved: list[Entry]  # by agents
    held: list[Injection]  # one for each command that a guard held, newest first
    unused: list[Entry]


def week(memory: Memory) -> Week:
    start = memory.now() - WEEK
    logged = [i for i in injection_log.list_injections(memory, limit=-1) if i.time >= start]
    given = [injection for injection in logged if injection.trigger != "guard"]
    times = Counter(injection.path for injection in given)
    prompted = Counter(injection.path for injection in given if injection.trigger != "briefing")
    recalled = sorted(
        memory.lookup.entries(times), key=lambda e: (-prompted[e.path], -times[e.path])
    )
    pages = list_pages(memory, _FILED, order="created")
    new = {e.path: e for e in (*pages, *provisional.waiting(memory)) if e.created >= start}.values()
    return Week(
        sessions=len({injection.session for injection in given}),
        by_trigger=dict(Counter(injection.trigger for injection in given).most_common()),
        recalled=[(entry, times[entry.path]) for entry in recalled],
        learned=[entry for entry in new if entry.fields.get("learned")],
        saved=[e for e in new if e.fields.get("agent") and not e.fields.get("learned")],
        held=[injection for injection in logged if injection.trigger == "guard"],
        unused=unused(memory),
    )


def unused(memory: Memory) -> list[Entry]:
    """The filed pages over a week old that no agent was given or has read, oldest first."""
    pages = reversed(list_pages(memory, _FILED, order="created"))
    old = [entry for entry in pages if entry.created < memory.now() - WEEK]
    given = {injection.path for injection in injection_log.list_injections(memory, limit=-1)}
    used = usage.uses(memory, old)
    return [entry for entry in old if not used[entry.path].count and entry.path not in given]
