"""The pages that an agent is never given unasked. Search still finds them."""

from dataclasses import replace

from lorewell.memory.core.guards import WITHHELD_TAG
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages.other_tools import APPLIES, NEVER
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.validity import copies, quotations
from lorewell_indexer.index.lookup import Filter

_CURATED = Reach(unfiled=False, sessions=False)


def pushable(memory: Memory, reach: Reach = _CURATED) -> Filter:
    """The pages within a reach that a briefing or a recall may give."""
    return filter_for(memory, replace(reach, without=reach.without | withheld(memory)))


def withheld(memory: Memory) -> frozenset[str]:
    def marked() -> frozenset[str]:
        having = memory.lookup.having
        return frozenset(having(["tag"], WITHHELD_TAG) + having([APPLIES], NEVER))

    tagged = memory.wiki.derived("withheld", marked)
    said_elsewhere = quotations.of_others(memory) | quotations.of_other_folders(memory)
    # A person who previews a briefing sees what an agent would.
    unseen = memory.acting(kind="agent").audience.hidden() if memory.audience.is_owner else ()
    return tagged.union(copies.unwanted(memory), said_elsewhere, unseen)
