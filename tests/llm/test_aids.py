"""Tags, query expansion, contradictions, merge summaries and the catch-up."""

import pytest

from lorewell.llm import contradictions, summaries, tagging
from lorewell.llm.errors import BadAnswer
from lorewell.memory.changes import inbox
from lorewell.memory.pages import updates
from lorewell.memory.search import reader
from lorewell_indexer.errors import Invalid
from support import run, run_json, tree
from support.agents import TOKEN, add

MERGED = "Store prices as integer cents with `Money`. Round coupons down. See [[Tax]]."


@pytest.fixture
def pair(allowed):
    add(allowed, "Tax", "Added last.")
    first = add(allowed, "Cents", "Store prices as integer cents with `Money`.", tags=["money"])
    return [first.path, add(allowed, "Coupons", "Round coupons down. See [[Tax]].").path]


@pytest.mark.slow
def test_tags_are_cleaned_and_applied_on_request(allowed, server, pair):
    server.says({"tags": ["#Money", "Price Rules", "[[x]]", "2024", "a: b", "checkout"]})
    assert tagging.suggest_tags(allowed, "Cents") == ["price-rules", "checkout"]
    assert run_json("llm", "tags", "Cents", "--apply")["updated"] == pair[:1]
    assert list(reader.show(allowed, "Cents").page.tags) == ["money", "price-rules", "checkout"]


def test_a_pinned_page_is_neither_tagged_nor_merged(allowed, server, pair):
    updates.edit(allowed, pair[1], fields={"pinned": "true"})
    before = tree(allowed.wiki.root)
    server.says({"text": MERGED})
    assert tagging.apply_tags(allowed, pair[1], ["x1"]).conflicts == pair[1:]
    assert (
        summaries.merge_with(allowed, summaries.merge_summary(allowed, pair)).conflicts == pair[1:]
    )
    assert before.items() <= tree(allowed.wiki.root).items() and inbox.count(allowed) == 2


@pytest.mark.slow
def test_an_expanded_search_finds_other_words(allowed, server, pair):
    server.says({"queries": ["coupons", "Vouchers", ""]})
    found = run_json("--keyword-only", "search", "--expand", "vouchers")
    assert (found["expanded"], [hit["path"] for hit in found["hits"]]) == (["coupons"], pair[1:])


@pytest.mark.slow
def test_a_contradiction_must_quote_both_pages(allowed, server):
    add(allowed, "Queue", "Background jobs run on Redis queues.")
    add(allowed, "Jobs", "Background jobs run from a Postgres table.")

    def clash(data):
        first, second = (data["pairs"][0][side]["text"] for side in ("first", "second"))
        return {"contradictions": [{"pair": 0, "first": first, "second": second, "reason": "Two"}]}

    invented = {"pair": 0, "first": "jobs never run at all", "second": "x", "reason": "Made up"}
    server.says({"contradictions": [invented, invented | {"pair": 7}]}, clash)
    assert not contradictions.check(allowed)
    assert contradictions.contradiction(allowed, "Queue", "Jobs") == "Two"
    assert run_json("--keyword-only", "lint", "--llm")["summary"]["llm-contradiction"] == 1


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [("Node 20", "Node 22", "Two"), ("20", "22", "Two"), ("Node 2", "Node 22", ""), ("", "22", "")],
)
def test_a_short_quotation_shows_a_contradiction(allowed, server, first, second, reason):
    add(allowed, "Runtime", "We build on Node 20.")
    add(allowed, "Engines", "We build on Node 22.")
    clash = {"pair": 0, "first": first, "second": second, "reason": "Two"}
    server.says({"contradictions": [{"pair": None}, clash]})
    assert contradictions.contradiction(allowed, "Runtime", "Engines") == reason


@pytest.mark.slow
def test_a_merge_summary_is_shown_then_saved_as_derived(allowed, server, pair):
    server.says({"text": f"{MERGED} [[New]]"})
    assert MERGED in run("merge", "--llm", *pair, ok=False).stderr
    assert run_json("merge", "--llm", "--yes", *pair)["updated"] == pair
    page = reader.show(allowed, pair[0]).page
    assert MERGED in page.body and "[[New" not in page.body and page.fields["basis"] == "derived"


@pytest.mark.parametrize(
    "text",
    [
        MERGED.replace("`Money`", "a class"),
        "Use `Money`, always.",
        MERGED + " Bananas ripen quickly beside apples while zebras graze across distant savannah"
        " plains, watching lions, herons, storks, beetles, termites, vultures, jackals.",
    ],
)
def test_a_summary_that_loses_or_invents_is_refused(allowed, server, pair, text):
    server.says({"text": text})
    with pytest.raises(BadAnswer):
        summaries.merge_summary(allowed, pair)


def test_a_summary_must_keep_what_sets_each_page_apart(allowed, server):
    first = "1. Background jobs run on Redis queues, with 3 retries."
    add(allowed, "Queue", first)
    add(allowed, "Jobs", "Background jobs run from a Postgres table.")
    whole = "Background jobs run on Redis queues or from a Postgres table, with 3 retries."
    server.says({"text": first}, {"text": whole.replace("3", "5")}, {"text": whole})
    for _ in range(2):
        with pytest.raises(BadAnswer, match="left out"):
            summaries.merge_summary(allowed, ["Queue", "Jobs"])
    assert summaries.merge_summary(allowed, ["Queue", "Jobs"]).body.strip() == whole


def test_a_page_with_a_secret_is_not_summarised_without_it(allowed, server, pair):
    updates.edit(allowed.acting(redacts=False), pair[0], append=f"Sign with {TOKEN}.")
    with pytest.raises(Invalid, match="never sent"):
        summaries.merge_summary(allowed, pair)
    assert not server.requests


def test_a_page_edited_meanwhile_is_not_merged(allowed, server, pair):
    server.says({"text": MERGED})
    summary = summaries.merge_summary(allowed, pair)
    updates.edit(allowed, pair[1], append="Except on Sundays.")
    with pytest.raises(updates.Stale):
        summaries.merge_with(allowed, summary)


@pytest.mark.slow
def test_the_catch_up_is_prose_about_the_project(allowed, server, pair):
    server.says({"text": "Prices are integer cents, and coupons round down."})
    assert "coupons round down" in run("llm", "catch-up", "--since", "30d").stdout
    assert "Round coupons down" in server.data["notes"]
