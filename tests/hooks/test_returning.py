"""Resumed, forked, cleared and compacted conversations."""

import json
import time

import pytest

from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import session_store
from support.agents import PAYLOADS, Agent, add

HANDED = "## Handoff from"


@pytest.fixture(autouse=True)
def pages(memory):
    memory.wiki.clock = time.time  # What is new goes by the times of files.
    add(memory, "Release day", "Releases go out on Tuesdays.")


def test_claude_code_as_recorded_through_branch_compact_clear_resume_and_fork(memory, repo):
    starts = []
    for line in (PAYLOADS / "claude/interactive.jsonl").read_text().splitlines():
        fields = json.loads(line.replace("/home/dev/shop-web", str(repo)))
        fields |= {"seconds_since_last_response": 0} if fields.get("source") == "fork" else {}
        said = Agent(memory).send(fields["hook_event_name"], **fields)
        if "source" in fields:
            starts.append((fields["source"], "on Tuesdays" in said, HANDED in said))
    assert starts == [
        ("startup", True, False),
        ("fork", False, False),
        ("compact", True, False),
        ("clear", True, True),
        ("resume", False, True),  # The cleared session has worked since.
        ("fork", False, False),
    ]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_resumed_session_gets_only_what_is_new(memory, host):
    agent, waiting = Agent(memory, host), Agent(memory, "gemini")
    agent.work("Port the coupon code.")
    assert agent.start("resume") == ""
    add(memory, "Cents", "Prices are integer cents.")
    said = agent.start("resume")
    assert "integer cents" in said and "Tuesdays" not in said
    assert agent.start("resume") == ""
    [file] = memory.wiki.root.rglob("release-day.md")
    time.sleep(0.02)
    file.write_text(file.read_text().replace("Tuesdays", "Fridays"))
    memory.wiki.refresh()
    assert "on Fridays" in agent.start("resume")
    assert HANDED in waiting.start()


@pytest.mark.parametrize("host", ["copilot", "gemini"])
def test_a_host_that_drops_the_briefing_on_resume_gets_it_again(memory, host):
    agent = Agent(memory, host)
    agent.work("Port the coupon code.")
    said = agent.answer_to("SessionStart", source="resume").output.decode()
    assert "on Tuesdays" in said and HANDED not in said


def test_an_older_handoff_waits_for_a_new_session(memory, clock):
    memory.wiki.clock = clock
    agent = Agent(memory)
    agent.start()
    handoffs.begin(memory, "Totals remain.")
    clock.advance(seconds=60)
    agent.prompt("Port the coupon code.")
    assert HANDED not in agent.start("resume")
    assert "Totals remain." in Agent(memory).start()


def test_a_fork_has_what_its_own_parent_was_told(memory, clock, repo):
    add(memory, "Cart", "Totals are cents.", files=["cart.py"])
    memory.wiki.clock = clock
    clock.advance(seconds=600)
    Agent(memory).work("Port the coupon code.")
    clock.advance(seconds=600)
    stranger = Agent(memory)
    stranger.prompt("Rename the blog.")  # Never briefed, and the latest.
    fork = Agent(memory)
    assert fork.start("fork", seconds_since_last_response=601) == ""
    assert fork.tool("Read", repo / "cart.py") == fork.prompt("Go on.") == ""
    # With no parent on record, it is briefed, but still takes no handoff.
    said = Agent(memory).start("fork", seconds_since_last_response=9000)
    assert "on Tuesdays" in said and HANDED not in said and handoffs.list_handoffs(memory)


def test_a_session_that_was_never_briefed_is_when_it_resumes(memory):
    assert "on Tuesdays" in Agent(memory).start("resume")


def test_a_host_with_no_start_after_compaction_is_briefed_by_its_next_tool(memory, repo):
    agent = Agent(memory, "grok")
    agent.prompt("Port the coupon code.", prompt_id="1")
    assert "on Tuesdays" in agent.tool("Edit", repo / "coupons.py", tool_use_id="2")
    agent.send("PreCompact")
    handoffs.begin(memory, "Totals remain.")
    said = agent.tool("Read", repo / "cart.py", tool_use_id="3")
    assert "This session so far" in said and "on Tuesdays" in said and HANDED not in said
    assert agent.tool("Read", repo / "cart.py", tool_use_id="4") == ""
    assert session_store.get(memory, agent.session).prompts == 1
