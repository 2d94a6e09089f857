"""The real SDKs against a scripted server."""

import json
import os
import sys

import pytest

from lorewell.llm import destinations, ledger, queue, status
from lorewell.llm.consolidating import consolidate
from lorewell.llm.errors import BadAnswer, Late, NotReady, Rejected, Unavailable
from lorewell_indexer.errors import Invalid
from support import run, tree
from support.agents import Agent, stored
from support.llm import KEY, Server, Step, allow, configure, lesson, lessons, set_up, worked
from support.socks import socks_proxy

PAGE = "projects/shop/decisions/prices-are-integer-cents.md"


@pytest.fixture(params=["openai", "anthropic"])
def ready(request, memory, server):
    worked(memory)
    return allow(set_up(memory, server, request.param))


def outcomes(memory):
    return [(call.outcome, call.tokens) for call in reversed(ledger.calls(memory))]


@pytest.mark.slow
def test_success_uses_the_callers_key_and_keeps_it_nowhere(ready, server, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{name}_API_KEY", "of-this-process")
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "X-Other: of-this-process")
    server.says(lessons(lesson(body=f"Store prices as integer cents, says {KEY}.")))
    assert consolidate(ready).added == [PAGE]
    assert KEY in json.dumps(server.headers) and "of-this-process" not in json.dumps(server.headers)
    assert KEY.encode() not in stored(ready)
    assert outcomes(ready) == [("ok", 100)]


def test_a_brief_429_is_waited_out_and_a_long_one_is_queued(ready, server):
    server.says(
        Step(status=429, headers={"Retry-After": 0}), Step(status=429, headers={"Retry-After": 900})
    )
    with pytest.raises(Unavailable, match=r"429.*queued"):
        consolidate(ready)
    assert outcomes(ready) == [("unavailable", 0)] * 2
    [job] = queue.unfinished(ready)
    assert (job.state, job.due) == ("queued", ready.now() + 900)


def test_a_time_out_is_counted_as_if_it_was_answered(ready, server):
    server.says(Step(hangs=True))
    before = tree(ready.wiki.root)
    with pytest.raises(Late):
        consolidate(configure(ready, timeout_seconds=1))
    [(outcome, tokens)] = outcomes(ready)
    assert outcome == "late" and tokens > 4000 and tree(ready.wiki.root) == before


def test_truncated_and_nonsensical_answers_change_nothing(ready, server):
    before = tree(ready.wiki.root)
    steps = [
        Step(lessons(), truncated=True),
        Step(json.dumps(lessons())[:-20]),
        Step("As a language model, I like cents."),
        Step(""),
        Step({"lessons": "none"}),
        Step(lessons({"type": "fact"}, 7)),
        Step('{"lessons":' + "[" * 100_000),
        Step("{" + " " * 300_000),
        Step(raw="<html>Sign in</html>"),
        Step(raw="<html>Sign in</html>", headers={"Content-Type": "text/html"}),
        Step(raw="{}"),
        Step(raw='{"choices": [{"message": {"content": 5}}], "content": [{"type": "text"}]}'),
    ]
    for step in steps:
        server.says(step)
        with pytest.raises(BadAnswer):
            consolidate(ready)
    assert tree(ready.wiki.root) == before and len(server.requests) == len(steps)
    assert all(outcome == "invalid" and tokens for outcome, tokens in outcomes(ready))


def test_reasoning_and_fences_are_read_past(ready, server):
    text = f"<think>{{hm}}</think>Here:\n```json\n{json.dumps(lessons())}\n```"
    server.says(Step(text, tokens=None))
    assert consolidate(ready).added == [PAGE]
    assert outcomes(ready)[0][1] > 500


def test_an_error_never_shows_the_key(ready, server):
    for code in (401, 404):
        server.says(Step(f"Bad key {KEY}", status=code))
        with pytest.raises(Rejected, match=str(code)) as raised:
            consolidate(ready)
        assert KEY not in str(raised.value)


def test_a_redirect_is_not_followed(ready, server):
    other = Server()
    try:
        server.says(Step(status=307, headers={"Location": f"{other.url}/v1/messages"}))
        with pytest.raises(Rejected, match="redirect"):
            consolidate(ready)
        assert not other.requests
    finally:
        other.close()


def test_a_missing_extra_or_key_is_named(ready, server, monkeypatch):
    with pytest.raises(NotReady, match=r"\$MY_KEY is not set"):
        consolidate(configure(ready, key_variable="MY_KEY"))
    monkeypatch.setitem(sys.modules, ready.config.llm.provider, None)
    with pytest.raises(NotReady, match="`llm` extra"):
        consolidate(configure(ready, key_variable=None))
    assert "`llm` extra" in status.status(ready.next_request()).problems[0]
    assert not server.requests and not ledger.calls(ready)


def test_a_server_that_takes_no_schema_is_asked_without(allowed, server):
    worked(allowed)
    server.says(Step("response_format is not supported", status=400), lessons())
    assert consolidate(allowed).added == [PAGE]
    assert ["response_format" in body for body in server.requests] == [True, False]


@pytest.mark.parametrize(
    "values",
    [
        {"provider": "gemini", "model": "m"},
        {"provider": "openai"},
        {"provider": "openai", "model": "m", "url": "localhost:11434"},
        {"provider": "openai", "model": "m", "url": "http://localhost:port/"},
        {"provider": "openai", "model": "m", "url": "https://me:hunter2@example.com/v1"},
        {"provider": "openai", "model": "m", "url": "https://example.com/v1?key=hunter2"},
        {"provider": "openai", "model": "m", "variable": "sk-hunter2"},
        {"provider": "command", "command": "cat"},
        {"provider": "command", "command": "claude 'open"},
        {"provider": "command", "command": "claude", "url": "https://example.com"},
    ],
)
def test_a_bad_setup_is_refused_and_stores_nothing(memory, values):
    before = memory.config
    with pytest.raises(Invalid) as raised:
        destinations.set_up(memory.wiki.home, **values)
    assert "hunter2" not in str(raised.value) and memory.next_request().config == before


def test_an_origin_has_one_spelling():
    assert destinations.origin_of("HTTPS://Example.com:443/v1") == "https://example.com"
    assert destinations.origin_of("http://[::1]:8080/") == "http://[::1]:8080"


def effort(body):
    return body.get("reasoning_effort") or body.get("output_config", {}).get("effort")


def test_a_reasoning_model_has_room_and_is_asked_for_low_effort(ready, server):
    server.says({"colour": "green"})
    status.try_out(ready)
    assert server.requests[0]["max_tokens"] > 8000 and effort(server.requests[0]) == "low"


@pytest.mark.parametrize(
    "complaint",
    [
        "Unrecognized request argument supplied: reasoning_effort",
        "This model does not support the effort parameter.",
        '"small" does not support thinking',
    ],
)
def test_a_model_that_takes_no_effort_is_asked_for_it_once(ready, server, complaint):
    server.says(Step(complaint, status=400), {"colour": "green"})
    status.try_out(ready)
    status.try_out(ready)
    assert [effort(body) for body in server.requests] == ["low", None, None]


def test_a_model_with_a_low_limit_is_asked_for_less(ready, server):
    server.says(Step("max_tokens is too large: 12000", status=400), lessons())
    assert consolidate(ready).added == [PAGE]
    assert [body["max_tokens"] for body in server.requests] == [12_000, 4000]


def test_a_request_that_is_refused_in_every_form_fails(ready, server):
    server.says(Step("No such thing", status=400))
    with pytest.raises(Rejected, match="No such thing"):
        consolidate(ready)
    assert len(server.requests) <= 3


@pytest.mark.parametrize(
    ("finish", "stop", "written", "cause"),
    [
        ("length", "max_tokens", 12_000, "at 12,000 tokens, its reasoning included"),
        ("length", "model_context_window_exceeded", 300, "its context was full"),
        ("content_filter", "refusal", 5, "was a refusal"),
    ],
)
def test_a_cut_off_is_given_its_cause(ready, server, finish, stop, written, cause):
    body = {"choices": [{"message": {"content": ""}, "finish_reason": finish}]}
    body |= {"content": [], "stop_reason": stop}
    body["usage"] = {"prompt_tokens": 9, "completion_tokens": written}
    server.says(Step(raw=json.dumps(body)))
    with pytest.raises(BadAnswer, match=cause):
        consolidate(ready)


def test_ollamas_small_context_is_warned_of(memory):
    setup = ("llm", "setup", "--provider", "openai", "--model", "small", "--url")
    assert "OLLAMA_CONTEXT_LENGTH" in run(*setup, "http://localhost:11434/v1").stderr
    assert "4,096" in status.status(memory.next_request()).warnings[0]
    destinations.set_up(memory.wiki.home, "openai", "http://localhost:8080/v1", "small")
    assert not status.status(memory.next_request()).warnings


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_makers_key_goes_to_no_other_server(memory, server, provider):
    worked(memory)
    keyed = set_up(memory, server, provider)
    destinations.set_up(memory.wiki.home, provider, f"{server.url}/v1", "small")
    server.says(Step(status=401))
    with pytest.raises(Rejected, match="--key-variable"):
        consolidate(allow(keyed.next_request()))
    assert server.headers and KEY not in json.dumps(server.headers)


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("", "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://api.openai.com.example.com/v1", ""),
        ("https://notapi.openai.com/v1", ""),
        ("http://api.openai.com/v1", ""),
        ("http://eu.api.openai.com/v1", ""),
    ],
)
def test_the_maker_is_known_in_each_region(memory, url, variable):
    assert destinations.set_up(memory.wiki.home, "openai", url, "small").key_variable == variable


def completion(content, tokens_read=90):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    usage = {"prompt_tokens": tokens_read, "completion_tokens": 10}
    return Step(raw=json.dumps({"choices": [choice], "usage": usage}))


def test_a_server_that_wants_the_new_name_of_the_limit_gets_it(allowed, server):
    worked(allowed)
    refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server.says(Step(refusal, status=400), lessons())
    assert consolidate(allowed).added == [PAGE]
    consolidate(allowed.next_request(), worked(allowed).session)
    assert ["max_tokens" in request for request in server.requests] == [True, False, False]


def test_content_in_parts_is_read(allowed, server):
    worked(allowed)
    parts = [
        {"type": "thinking", "thinking": "Hm"},
        {"type": "text", "text": json.dumps(lessons())},
    ]
    server.says(completion(parts))
    assert consolidate(allowed).added == [PAGE]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Step(status=429, answer="insufficient_quota"), "no credit"),
        (Step(raw='{"error": {"message": "No endpoint for this model"}}'), "No endpoint"),
    ],
)
def test_a_lasting_error_is_named_and_not_tried_again(allowed, server, step, cause):
    worked(allowed)
    server.says(step)
    with pytest.raises(Rejected, match=cause):
        consolidate(allowed)
    assert len(server.requests) == 1


def test_a_wait_in_milliseconds_is_obeyed(allowed, server):
    worked(allowed)
    server.says(Step(status=429, headers={"retry-after-ms": 700_000}))
    with pytest.raises(Unavailable):
        consolidate(allowed)
    assert queue.unfinished(allowed)[0].due == allowed.now() + 700


def test_an_answer_to_a_request_that_was_cut_is_refused(allowed, server):
    agent = Agent(allowed)
    agent.start()
    for number in range(12):
        agent.prompt(f"Step {number}. " + "Prices are to be integer cents everywhere. " * 30)
        agent.stop("Because floats round. " * 40)
    agent.end()
    server.says(completion(json.dumps(lessons()), tokens_read=4096))
    with pytest.raises(BadAnswer, match="OLLAMA_CONTEXT_LENGTH"):
        consolidate(allowed)
    assert not (allowed.wiki.root / PAGE).exists()


def test_a_socks_proxy_is_used(allowed, server, monkeypatch):
    worked(allowed)
    with socks_proxy() as (url, targets):
        monkeypatch.setenv("ALL_PROXY", url)
        for name in ("NO_PROXY", "no_proxy", "HTTP_PROXY", "http_proxy", "all_proxy"):
            monkeypatch.delenv(name, raising=False)
        address = f"http://models.example.com:{server.server_port}/v1"
        destinations.set_up(allowed.wiki.home, "openai", address, "small")
        assert consolidate(allow(allowed.acting(environment=dict(os.environ)))).added == [PAGE]
    assert targets == ["models.example.com"]
