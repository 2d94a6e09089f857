import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lorewell.client import last_briefing
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import endings, session_store
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from support import repository, run, run_json
from support.agents import TOKEN, Agent, add, call, session_pages

HANDED = "## Handoff from"


def statuses(memory):
    return [handoff.status for handoff in handoffs.list_handoffs(memory, all=True, closed=True)]


def test_one_host_hands_to_another_exactly_once(memory, repo):
    claude = Agent(memory)
    claude.prompt("Migrate the cart")
    claude.tool("Edit", repo / "src/cart.py")
    claude.fail("make lint", "error: unused import")
    claude.run("make lint")
    claude.fail("make test", "FAILED test_totals")
    claude.stop("Totals remain to do.")
    claude.end()
    text = Agent(memory, "codex").start()
    assert f"{HANDED} claude-code" in text and "unused import" not in text
    for said in ("Migrate the cart", "Totals remain to do.", "`src/cart.py`", "test_totals"):
        assert text.count(said) == 1
    assert HANDED not in Agent(memory, "gemini").start()


def test_of_many_sessions_starting_at_once_one_claims_it(memory):
    handoffs.begin(memory, "Only one may have this")
    wikis = [Wiki(memory.wiki.root, memory.wiki.home) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        texts = pool.map(lambda wiki: Agent(begin_request(wiki, memory.caller)).start(), wikis)
    assert sum(HANDED in text for text in texts) == 1


def test_a_session_never_claims_its_own_and_its_next_replaces_it(memory):
    agent = Agent(memory)
    agent.work("First")
    assert HANDED not in agent.start("resume")
    with pytest.raises(Refused):
        handoffs.accept(memory.acting(session=agent.session), handoffs.list_handoffs(memory)[0].id)
    agent.work("Second")
    [pending] = handoffs.list_handoffs(memory, closed=True)
    assert "Last request: Second" in pending.body


def test_the_newest_matching_one_wins_and_expires_older_matches_alone(memory, repo):
    folders = {"Older": "api", "Newer": "api", "Sibling": "api-v2"}
    agents = {prompt: Agent(memory, cwd=repo / folder) for prompt, folder in folders.items()}
    for prompt, agent in agents.items():
        agent.prompt(prompt)
    for agent in reversed(agents.values()):
        agent.end()
    assert "Last request: Newer" in Agent(memory, cwd=repo / "api/deep").start()
    assert statuses(memory) == ["pending", "claimed", "expired"]


def test_a_manual_one_wins_anywhere_in_the_project_and_nowhere_else(memory, repo, home):
    handoffs.begin(memory.acting(cwd=str(repo / "api")), f"By hand {TOKEN}", ["Ship"], ["When?"])
    other = Agent(memory, cwd=repo / "web")
    other.prompt("Automatic")
    other.end()
    assert "By hand" not in Agent(memory, cwd=repository(home / "code/blog")).start()
    text = Agent(memory, cwd=repo / "web").start()
    assert "By hand [REDACTED:token]\n\nNext steps:\n- Ship\n\nOpen questions:\n- When?" in text
    assert [handoff.automatic for handoff in handoffs.list_handoffs(memory)] == [True]


def test_a_manual_one_stands_for_its_sessions_automatic_one(memory):
    agent = Agent(memory)
    agent.prompt("Work")
    handoffs.begin(memory.acting(session=agent.session), "In my own words")
    agent.end()
    assert "In my own words" in Agent(memory).start()
    assert not handoffs.list_handoffs(memory)


def test_an_end_hook_that_was_killed_is_made_up_for_at_the_next_start(memory):
    agent = Agent(memory)
    agent.prompt("Interrupted work")
    late = agent.answer_to("SessionEnd")
    assert "Last request: Interrupted work" in Agent(memory, "codex").start()
    late.afterwards()
    assert statuses(memory) == ["claimed"] and len(session_pages(memory)) == 1


def test_an_answer_that_arrives_after_the_end_still_reaches_the_handoff(memory):
    agent = Agent(memory)
    agent.prompt("Work")
    agent.end()
    agent.stop("Late answer")
    assert ["Late answer" in handoff.body for handoff in handoffs.list_handoffs(memory)] == [True]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /proc.")
def test_a_running_session_is_only_mentioned_and_a_killed_one_hands_off(memory, clock):
    with subprocess.Popen(["sleep", "600"]) as host:
        try:
            Agent(memory.acting(environment={"LOREWELL_HOST_PID": str(host.pid)})).prompt("Busy")
            clock.advance(hours=1)
            text = Agent(memory, "codex").start()
            assert "may still be running" in text and "Busy" in text and not statuses(memory)
            assert "Busy" in session_pages(memory)[0].read_text()
        finally:
            host.kill()
    assert HANDED in Agent(memory, "codex").start() and len(session_pages(memory)) == 1


def test_the_job_writes_up_a_session_that_has_gone_quiet(memory, clock):
    Agent(memory).prompt("Left open")
    upkeep = memory.acting(kind="upkeep", cwd="")
    endings.catch_up(upkeep)
    assert not statuses(memory)
    clock.advance(hours=1)
    endings.catch_up(upkeep)
    assert [(h.project, h.creator) for h in handoffs.list_handoffs(memory)] == [
        ("shop", "claude-code")
    ]


def test_a_host_with_no_end_event_hands_off_at_each_turn(memory):
    agent = Agent(memory, "command-code")
    agent.stop("So far")
    assert "So far" in handoffs.list_handoffs(memory)[0].body


def test_a_briefing_that_came_too_late_goes_with_the_next_prompt(memory):
    handoffs.begin(memory, "Do not lose this")
    agent = Agent(memory)
    agent.answer_to("SessionStart").unheard()
    assert "Do not lose this" in agent.prompt("Hello")
    assert agent.prompt("Again") == ""
    assert "Do not lose this" in agent.start("compact")


def test_the_kept_briefing_holds_no_handoff(memory, repo):
    add(memory, "Cents", "x")
    handoffs.begin(memory, "Once only")
    Agent(memory).start()
    place = (str(memory.wiki.home), str(memory.wiki.root), "claude", str(repo), "")
    kept = last_briefing.read(last_briefing.file_for(*place)).decode()
    assert "hookSpecificOutput" in kept and "Cents" in kept and "Once only" not in kept


def test_on_a_server_a_handoff_is_its_creators_unless_shared(memory):
    ann, bob = (memory.acting(cwd="", project="shop", name=n, kind="agent") for n in ("ann", "bob"))
    Agent(ann, cwd="/their/shop").work("Hers")
    private, shared = handoffs.begin(ann, "Private"), handoffs.begin(ann, "Open", shared=True)
    assert [handoff.id for handoff in handoffs.list_handoffs(bob)] == [shared.id]
    with pytest.raises(NotFound):
        handoffs.accept(bob, private.id)
    with pytest.raises(Refused):
        handoffs.cancel(bob, shared.id)
    admin = bob.acting(admin=True)
    assert "Cancelled" in call(admin, "memory_handoff", action="cancel", id=private.id)
    assert "Open" in Agent(bob, cwd="/their/shop").start()
    assert HANDED not in Agent(bob, cwd="/their/shop").start()
    assert "Last request: Hers" in Agent(ann, cwd="/their/shop/api").start()


def test_a_read_only_caller_is_briefed_but_claims_and_leaves_nothing(memory):
    add(memory, "Cents", "x")
    handoffs.begin(memory, "Not for readers")
    assert "Cents" in Agent(memory.acting(read_only=True)).work("Hello")
    assert statuses(memory) == ["pending"] and not session_pages(memory)


def test_a_token_leaves_nothing_in_a_project_that_is_not_its_own(memory):
    remote = memory.acting(cwd="", project="shop", name="ann", projects=frozenset({"blog"}))
    assert Agent(remote, cwd="/their/shop").work("Hello") == ""
    assert not session_store.active_since(memory, 0) and not memory.scopes.projects


@pytest.mark.parametrize("summary", [" ", "x" * 8001])
def test_a_summary_is_needed_and_bounded(memory, summary):
    with pytest.raises(Invalid, match="8,000"):
        handoffs.begin(memory, summary)


def test_the_tool(memory):
    call(memory, "memory_handoff", action="begin", summary="Half done", next_steps="One\nTwo")
    [left] = handoffs.list_handoffs(memory)
    assert left.id in call(memory, "memory_handoff", action="list")
    assert "- One\n- Two" in call(memory, "memory_handoff", action="show", id=left.id)
    assert "Half done" in call(memory, "memory_handoff", action="accept", id=left.id)
    with pytest.raises(Conflict, match="already claimed"):
        call(memory, "memory_handoff", action="cancel", id=left.id)
    assert "No page matches" in call(memory, "memory_search", query="half done")


@pytest.mark.slow
def test_the_commands(memory):
    first = run_json("handoff", "begin", "-", "--next", "Ship", input="From a pipe")["id"]
    second = handoffs.begin(memory, "Second").id
    assert run_json("handoff", "cancel", second)["status"] == "cancelled"
    assert [handoff["id"] for handoff in run_json("handoff", "list")["handoffs"]] == [first]
    assert "- Ship" in run("handoff", "accept", first).stdout
    assert "already claimed" in run("handoff", "accept", first, ok=False).stderr
