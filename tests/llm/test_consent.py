"""No request is made without consent, or past the cap."""

import subprocess
import sys

import pytest

from lorewell.llm import (
    advisor,
    background,
    consent,
    contradictions,
    destinations,
    distilling,
    expanding,
    ledger,
    status,
    summaries,
    tagging,
)
from lorewell.llm.consolidating import consolidate, improve
from lorewell.llm.errors import CapReached, NotAllowed
from lorewell.memory.admin.wikis import init
from lorewell.memory.core.memory import begin_request
from lorewell.memory.search import retrieval
from lorewell.memory.search.reach import Reach
from lorewell_indexer.errors import Refused
from support import repository, run, run_json
from support.agents import TOKEN, Agent, add
from support.llm import PROMPT, Server, Step, allow, configure, lessons, set_up, worked

FEATURES = [
    consolidate,
    lambda m: distilling.distil(m, {"README.md": "A shop."}),
    lambda m: tagging.suggest_tags(m, "Cents"),
    lambda m: expanding.expand_query(m, "cents"),
    lambda m: contradictions.check(m),
    lambda m: contradictions.contradiction(m, "Cents", "Floats"),
    lambda m: summaries.merge_summary(m, ["Cents", "Floats"]),
    summaries.prose_catch_up,
]


def tries_everything(memory, refusal):
    memory = configure(memory, advisor="select", consolidate_at=["end"], improve_every="1h")
    add(memory, "Cents", "Store prices as integer cents.")
    add(memory, "Floats", "Store prices as floats, never as integer cents.")
    worked(memory)
    for feature in FEATURES:
        with pytest.raises(refusal):
            feature(memory.next_request())
    assert not improve(memory, all=True).sessions
    assert not retrieval.search(memory, "prices", Reach(), 5, advisor=advisor.advise).advised
    background.work(memory.acting(kind="upkeep"), [memory.caller])


def test_nothing_is_sent_without_consent(memory, server):
    tries_everything(set_up(memory, server), NotAllowed)
    assert not server.requests


def test_nothing_is_sent_after_revoking(allowed, server):
    assert consent.revoke(allowed, "Shop") == ["shop"]
    tries_everything(allowed, NotAllowed)
    assert not server.requests


def test_nothing_is_sent_past_the_cap(allowed, server):
    tries_everything(configure(allowed, daily_tokens=300), CapReached)
    assert not server.requests


def test_consent_is_for_one_project_provider_and_origin(allowed, server, home):
    blog = repository(home / "code/blog", "git@example.com:acme/blog.git")
    worked(allowed)
    with pytest.raises(NotAllowed, match="--project blog"):
        consolidate(allowed, worked(allowed, cwd=blog).session)
    with pytest.raises(NotAllowed):
        consolidate(set_up(allowed, server, "anthropic"))
    other = Server()
    try:
        with pytest.raises(NotAllowed):
            consolidate(set_up(allowed, other))
    finally:
        other.close()
    assert not server.requests and not other.requests


def test_consent_does_not_pass_to_another_repository_of_that_name(allowed, server):
    file = allowed.wiki.root / "projects/shop/_project.md"
    file.write_text(file.read_text().replace("acme/shop", "rival/shop"))
    allowed.wiki.refresh()
    assert not consent.consents(allowed.next_request(), destinations.chat(allowed.config.llm))


def test_revoking_stops_a_run_between_its_requests(allowed, server):
    agent = Agent(allowed)
    for number in range(8):
        agent.prompt(f"{PROMPT} {number} " + "and more " * 220)
    server.says(lambda _: consent.revoke(allowed, None) and lessons())
    with pytest.raises(NotAllowed, match="earlier turns are saved"):
        consolidate(allowed)
    assert len(server.requests) == 1


def test_global_pages_need_their_own_consent(allowed, server):
    add(allowed, "Money", "Everywhere prices are integer cents, says Zebedee.", scope="global")
    worked(allowed)
    consolidate(allowed)
    server.says({"text": "Prices are now integer cents."})
    summaries.prose_catch_up(allowed.next_request())
    assert "Zebedee" not in server.heard and "Money" not in server.heard
    consent.allow(allowed, consent.GLOBAL)
    summaries.prose_catch_up(allowed.next_request())
    assert "Zebedee" in server.heard


def test_an_agent_cannot_give_consent(memory, server):
    with pytest.raises(Refused):
        consent.allow(set_up(memory, server).acting(kind="agent"), "shop")


def test_secrets_that_a_page_holds_are_redacted(allowed, server):
    body = f"Deploy with {TOKEN}. " + "x " * 2962 + TOKEN
    add(allowed.acting(redacts=False), "Deploying", body)
    server.says({"tags": []})
    tagging.suggest_tags(allowed.acting(redacts=False), "Deploying")
    assert "Deploy with" in server.heard and "ghp_" not in server.heard


def test_the_test_sends_made_up_text_only(memory, server):
    add(memory, "Cents", "Store prices as integer cents.")
    server.says({"colour": "green"})
    status.try_out(set_up(memory, server))
    assert server.data == {"note": "The kite over the harbour is green."}
    assert "shop" not in server.heard


def test_the_cap_is_shared_by_wikis_and_starts_anew_each_day(allowed, server, home, clock):
    server.says(Step({"colour": "green"}, tokens=199_500))
    status.try_out(allowed)
    second = init(home / "second", allowed.wiki.home)[0]
    second.clock = clock
    with pytest.raises(CapReached, match="199,500 of the daily cap"):
        status.try_out(begin_request(second, allowed.caller))
    clock.advance(days=1)
    status.try_out(allowed)
    assert len(server.requests) == 2


@pytest.mark.slow
def test_racing_processes_cannot_pass_the_cap(allowed):
    configure(allowed, daily_tokens=2500)
    script = """
import contextlib
from lorewell.cli.opening import open_memory
from lorewell.llm import destinations, errors, ledger
memory = open_memory(refresh=False)
print(flush=True); input()
for _ in range(20):
    with contextlib.suppress(errors.CapReached):
        ledger.reserve(memory, destinations.chat(memory.config.llm), "test", "", 100)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    for racer in racers:
        racer.communicate()
    assert [racer.returncode for racer in racers] == [0] * 3
    assert len(ledger.calls(allowed)) == 25


def test_a_damaged_ledger_stops_all_calls(allowed, server):
    (allowed.wiki.home / "llm.db").write_text("not a database, though long enough to be read")
    with pytest.raises(Refused, match="ledger"):
        status.try_out(allowed)
    assert not server.requests


@pytest.mark.slow
def test_the_commands_from_setup_to_undo(memory, server):
    worked(memory)
    assert "llm setup" in run("consolidate", ok=False).stderr
    run("llm", "setup", "--provider", "openai", "--url", f"{server.url}/v1", "--model", "small")
    assert "llm allow" in run("consolidate", ok=False).stderr
    shown = run("llm", "allow", ok=False).stderr
    assert server.url in shown and "prompts" in shown and "--yes" in shown
    assert run_json("llm", "allow", "--project", "shop", "--yes")["origins"] == [server.url]
    assert not server.requests
    learned = run_json("consolidate")
    assert run_json("improve")["sessions"] == []
    now = run_json("llm", "status")
    assert (now["allowed"], now["tokens_today"]) == (True, 100)
    assert run_json("llm", "log")["calls"][0]["purpose"] == "consolidate"
    run("undo", *learned["changes"])
    assert not (memory.wiki.root / learned["added"][0]).exists()
    assert run_json("llm", "revoke") == {"revoked": ["shop"]}


def test_allowing_makes_the_project_of_a_new_repository(memory, server):
    assert allow(set_up(memory, server)).project.project == "shop"
