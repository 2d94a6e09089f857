"""Has a model read pairs of similar pages for claims that cannot both hold. It changes nothing."""

from collections.abc import Iterator, Sequence

from pydantic import Field, OnErrorOmit

from lorewell.llm import consent, grounding
from lorewell.llm.llm_client import Answer, LlmClient
from lorewell.llm.messages import TASKS
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import reader
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach, known_project
from lorewell.memory.search.similar import similar
from lorewell.memory.text.agent_text import one_line
from lorewell.memory.upkeep.lint import Finding
from lorewell_indexer.wiki.page import Entry

RULE = "llm-contradiction"
_NEWEST = 30
_NEIGHBOURS = 2
_MAX_PAIRS = 24
_PAIRS_AT_ONCE = 6
_PAGE_CHARS = 1000
Pair = tuple[Entry, Entry]


class Clash(Answer):
    pair: int
    first: str
    second: str
    reason: str = Field(min_length=3)


class Clashes(Answer):
    contradictions: list[OnErrorOmit[Clash]]


def contradiction(memory: Memory, ref: str, other: str) -> str:
    """Ask the model why two pages cannot both hold. Empty if they can."""
    pair = reader.show(memory, ref).page, reader.show(memory, other).page
    llm_client = LlmClient.for_pages(memory, (page.path for page in pair))
    return next((reason for _, reason in _judged(llm_client, [pair])), "")


def check(memory: Memory, project: str = "") -> list[Finding]:
    """Have the model compare a project's latest pages with their nearest for contradictions."""
    name = known_project(memory, project).project if project else consent.current_project(memory)
    llm_client = LlmClient(memory, [name])
    reach = Reach(project=name, unfiled=False, sessions=False)
    scored: dict[frozenset[str], tuple[float, Pair]] = {}
    for entry in list_pages(memory, reach, _NEWEST):
        for near in (
            similar(memory, entry.path, _NEIGHBOURS, reach) if llm_client.covers(entry.path) else ()
        ):
            if llm_client.covers(near.entry.path):
                paths = frozenset((entry.path, near.entry.path))
                scored.setdefault(paths, (near.score, (entry, near.entry)))
    pairs = [pair for _, pair in sorted(scored.values(), key=lambda s: -s[0])][:_MAX_PAIRS]
    return [
        Finding(one.path, RULE, f"A model finds it at odds with {other.path}: {why}", other.path)
        for at in range(0, len(pairs), _PAIRS_AT_ONCE)
        for (one, other), why in _judged(llm_client, pairs[at : at + _PAIRS_AT_ONCE])
    ]


def _judged(llm_client: LlmClient, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, str]]:
    bodies = llm_client.memory.lookup.bodies(entry.path for pair in pairs for entry in pair)
    shown = [
        [llm_client.page(e, bodies.get(e.path, ""), _PAGE_CHARS) for e in pair] for pair in pairs
    ]
    data = {"pairs": [{"pair": n, "first": a, "second": b} for n, (a, b) in enumerate(shown)]}
    clashes = {
        c.pair: c
        for c in llm_client.ask(
            "contradictions", TASKS["contradictions"], data, Clashes
        ).contradictions
    }
    for number, pages in enumerate(shown):
        if (clash := clashes.get(number)) and clash.first != clash.second:
            cited = zip(pages, (clash.first, clash.second), strict=True)
            if all(grounding.quotes(f"{p['title']}\n{p['text']}", words) for p, words in cited):
                yield pairs[number], one_line(clash.reason, 300)
