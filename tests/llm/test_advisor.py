import subprocess
import sys

import pytest

from lorewell.llm import advisor, destinations, ledger
from lorewell.memory.search import queries, retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.settings import config_edits
from support import eventually
from support.agents import Agent, add, call
from support.llm import Step, allow, configure

QUERY = "refund ledger rounding"


@pytest.fixture
def ranked(allowed, monkeypatch):
    monkeypatch.setattr(advisor, "_PROMPT_SECONDS", 60)
    with allowed.change("Add pages"):
        for number in range(4):
            add(allowed, f"Note {number}", f"{QUERY} " + "filler " * 10 * number)
    return configure(allowed, advisor="rank", advisor_deadline_ms=60_000)


def grading(grade):
    return lambda data: {"grades": [{"id": n["id"], "grade": grade(n)} for n in data["notes"]]}


def last_first(note):
    return note["id"]


def found(memory, query=QUERY, limit=10, offset=0):
    results = retrieval.search(memory, query, Reach(), limit, offset, advisor=advisor.advise)
    return [hit.entry.title for hit in results.hits]


def ordinary(memory, query=QUERY):
    return [hit.entry.title for hit in queries.search(memory, query).hits]


def test_rank_orders_and_select_also_filters(ranked, server):
    server.says(grading(last_first))
    assert found(ranked) == ordinary(ranked)[::-1]
    assert found(configure(ranked, advisor="select")) == ordinary(ranked)[:0:-1]
    assert "with the advisor" in call(ranked, "memory_search", query=QUERY)


def test_the_pages_of_one_search_agree_and_cost_one_call(ranked, server):
    server.says(grading(last_first))
    assert found(ranked, limit=2) + found(ranked, limit=2, offset=2) == ordinary(ranked)[::-1]
    assert len(server.requests) == 1


def test_pinned_named_and_unallowed_pages_stay_and_are_not_sent(ranked, server):
    add(ranked, "Pinned", QUERY, pinned="true")
    add(ranked, "Shared", QUERY, scope="global")
    add(ranked, "Refund ledger rounding", "Named by the query.")
    server.says(grading(lambda _: 0))
    kept = found(configure(ranked, advisor="select"))
    assert sorted(kept) == ["Pinned", "Refund ledger rounding", "Shared"]
    assert all(note["title"].startswith("Note") for note in server.data["notes"])


def test_at_most_thirty_are_sent(ranked, server):
    with ranked.change("Add pages"):
        for number in range(4, 40):
            add(ranked, f"Note {number}", QUERY)
    server.says(grading(lambda _: 1))
    assert len(found(ranked, limit=40)) == 40 and len(server.data["notes"]) == 30


@pytest.mark.parametrize(
    "step",
    [
        Step({"grades": [{"id": 3, "grade": 3}]}),
        Step({"grades": [{"id": n, "grade": 3} for n in (3, 3, 1, 0)]}),
        Step({"grades": [{"id": n, "grade": 9} for n in range(4)]}),
        Step(grading(last_first), truncated=True),
        Step("The fourth, I think."),
        Step(status=429, headers={"Retry-After": 0}),
    ],
)
def test_a_partial_or_invalid_answer_leaves_the_order(ranked, server, step):
    server.says(step)
    assert found(configure(ranked, advisor="select")) == ordinary(ranked)
    assert len(server.requests) == 1


def test_a_late_answer_leaves_the_order(ranked, server):
    server.says(Step(hangs=True))
    assert found(configure(ranked, advisor_deadline_ms=1500)) == ordinary(ranked)
    eventually(lambda: [c.outcome for c in ledger.calls(ranked)] == ["late"])


def test_an_advisor_that_keeps_failing_is_rested(ranked, server, clock):
    server.says("nonsense")
    for _ in range(5):
        found(ranked)
    assert len(server.requests) == 3
    clock.advance(seconds=301)
    found(ranked)
    assert len(server.requests) == 4


@pytest.mark.parametrize("scores", [[0.01, 0.2, 0.5, 0.9], [-9, -1, 0.5, 7]])
def test_a_reranker_needs_its_own_consent(ranked, server, scores):
    server.says({"results": [{"index": n, "relevance_score": s} for n, s in enumerate(scores)]})
    memory = configure(ranked, advisor="select", rerank_url=f"{server.url}/rerank")
    assert found(memory) == ordinary(memory) and not server.requests
    assert found(allow(memory)) == ordinary(memory)[:0:-1]
    assert len(server.data["documents"]) == 4 and "authorization" not in server.headers[0]


def test_a_command_is_never_the_advisor(ranked):
    destinations.set_up(ranked.wiki.home, "command", command="/nowhere/claude")
    assert found(allow(ranked)) == ordinary(ranked) and not ledger.calls(ranked)


def test_prompt_recall_is_thinned_but_keeps_what_is_named(ranked, server):
    config_edits.store(ranked.wiki.home, ["briefing", "max_chars"], 0)
    add(ranked, "Webhook signature retries", "Webhook signature retries need the raw payload.")
    prompt = "Why do webhook signature retries fail on the raw payload? See [[Note 2]]"
    server.says("nonsense", grading(lambda _: 0))
    memory = configure(ranked, advisor="select")
    assert "need the raw" in Agent(memory).prompt(prompt)
    told = Agent(memory).prompt(prompt)
    assert "Note 2" in told and "need the raw" not in told


@pytest.mark.slow
def test_with_the_advisor_off_nothing_of_it_is_loaded(allowed):
    add(allowed, "Webhook signature retries", "They need the raw payload.")
    script = """
import json, os, sys
from lorewell.cli.opening import open_memory
from lorewell.hooks.handling import Request, handle
from lorewell.service.searching import answer_search
memory = open_memory().acting(keyword_only=True)
for name in ("SessionStart", "UserPromptSubmit", "PreCompact", "SessionEnd"):
    event = {"hook_event_name": name, "session_id": "s", "prompt": "webhook signature retries"}
    answer = handle(memory, Request("claude", "", name, json.dumps(event).encode()))
    answer.afterwards and answer.afterwards()
assert "raw payload" in answer_search(memory, {"words": ["webhook"], "as_json": True})["output"]
print([m for m in sys.modules if m.startswith(("lorewell.llm", "openai", "anthropic"))])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr
