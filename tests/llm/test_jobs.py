import pytest

from lorewell.background.jobs import JOBS
from lorewell.client import wire
from lorewell.llm import consent, consolidating, queue
from lorewell.memory.admin import switches
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import Invalid
from support import eventually
from support.agents import Agent
from support.llm import KEY, PROMPT, Step, configure, lessons, worked

PAGE = "projects/shop/decisions/prices-are-integer-cents.md"


def tick(memory, callers=None):
    """As a service that has just started, and so remembers nothing."""
    wiki = Wiki(memory.wiki.root, memory.wiki.home, memory.wiki.clock)
    upkeep = begin_request(wiki, Caller(kind="upkeep", keyword_only=True))
    next(job for job in JOBS if job.name == "llm").run(
        upkeep, [memory.caller] if callers is None else callers
    )


@pytest.fixture
def queued(allowed):
    worked(memory := configure(allowed, consolidate_at=["End"]))
    return memory


def test_nothing_runs_unless_opted_in(allowed, server):
    worked(allowed)
    tick(allowed)
    assert not server.requests


def test_the_hook_only_queues_and_the_job_runs_once(queued, server):
    assert not server.requests and [job.state for job in queue.unfinished(queued)] == ["queued"]
    tick(queued)
    tick(queued)
    assert len(server.requests) == 1 and (queued.wiki.root / PAGE).exists()


def test_compaction_queues_a_running_session(allowed, server):
    agent = Agent(configure(allowed, consolidate_at="compact"))
    agent.prompt(PROMPT)
    agent.send("PreCompact")
    tick(allowed)
    assert (allowed.wiki.root / PAGE).exists()


def test_a_session_that_reports_no_end_is_picked_up(allowed, server, clock):
    Agent(configure(allowed, consolidate_at="end")).prompt(PROMPT)
    tick(allowed)
    assert not server.requests
    clock.advance(hours=1)
    tick(allowed)
    assert len(server.requests) == 1


def test_a_job_waits_for_a_caller_with_the_key(queued, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "of-the-service")
    configure(queued, key_variable="MY_KEY")
    tick(queued, [])
    tick(queued)
    assert not server.requests and "MY_KEY" in queue.unfinished(queued)[0].error
    tick(queued, [queued.caller, Caller(environment={"MY_KEY": "of-a-caller"})])
    assert server.headers[0]["authorization"] == "Bearer of-a-caller"


def test_retries_back_off(queued, server, clock):
    server.says(Step(status=429), Step(status=503), lessons())
    counts = []
    for seconds in (0, 29, 2, 59, 2, 4000):
        clock.advance(seconds=seconds)
        tick(queued)
        counts.append(len(server.requests))
    assert counts == [1, 1, 2, 2, 3, 3] and (queued.wiki.root / PAGE).exists()


def test_nonsense_is_paid_for_three_times_at_most(queued, server, clock):
    server.says("nonsense")
    for _ in range(6):
        tick(queued)
        clock.advance(hours=2)
    assert len(server.requests) == 3 and queue.unfinished(queued)[0].state == "failed"


def test_a_job_over_the_cap_waits_for_the_next_day(queued, server, clock):
    tick(configure(queued, daily_tokens=10))
    tick(configure(queued, daily_tokens=None))
    assert not server.requests
    clock.advance(days=1)
    tick(queued)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "stop", [lambda m: consent.revoke(m, None), lambda m: switches.switch_project(m, "off")]
)
def test_revoking_or_switching_off_empties_the_queue(queued, server, stop):
    stop(queued)
    tick(queued)
    assert not server.requests and not queue.unfinished(queued)


def test_a_job_leaves_a_running_consolidation_alone(queued, server):
    with consolidating.turn(queued):
        tick(queued)
    assert not server.requests and queue.unfinished(queued)[0].attempts == 0


def test_reviews_keep_to_their_schedule(allowed, server, clock):
    worked(configure(allowed, improve_every="1d"))
    tick(allowed)
    worked(allowed)
    tick(allowed)
    assert len(server.requests) == 1
    clock.advance(days=1, seconds=1)
    tick(allowed)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "values", [{"consolidate_at": ["noon"]}, {"improve_every": "often"}, {"timeout_seconds": 0}]
)
def test_a_bad_setting_is_refused(memory, values):
    with pytest.raises(Invalid, match=next(iter(values))):
        configure(memory, **values)


def test_the_real_service_resumes_the_queue(queued, server, service, monkeypatch):
    root = str(queued.wiki.root)
    wire.start_service(root)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    eventually(lambda: wire.request(root, {"kind": "follow"}, 2), 90).close()
    eventually((queued.wiki.root / PAGE).exists, 120)
    assert [headers["authorization"] for headers in server.headers] == [f"Bearer {KEY}"]
