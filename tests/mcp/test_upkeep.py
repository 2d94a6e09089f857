"""Upkeep as an agent meets it, through hooks and the MCP server."""

import json

import pytest

from lorewell.hooks.handling import Request, handle
from lorewell.memory.changes import inbox
from lorewell.memory.mail import messages
from lorewell.memory.validity import staleness
from support import eventually, run, tree
from support.relay import Relay
from support.upkeep import add, cli, commit, configured, header

PROMPT = "why does the quokka gateway retry failed payments"
BODY = "The quokka gateway will retry failed payments three times."


def event(repo, name, session="one", **fields):
    return json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(repo), **fields})


def told(memory, name, session="one", **fields):
    payload = event(memory.caller.cwd, name, session, **fields)
    answer = handle(
        memory.next_request(), Request("claude", "", f"{hash(payload):x}", payload.encode())
    )
    return answer.output.decode()


def touching(memory, path, session="one"):
    used = {"tool_name": "Read", "tool_input": {"file_path": f"{memory.caller.cwd}/{path}"}}
    return told(memory, "PostToolUse", session, **used, tool_response={})


@pytest.mark.slow
def test_hooks_give_a_persona_its_own_pages_and_nobody_else(memory):
    for number in range(30):
        add(memory, f"Filler {number}", f"Unrelated note {number}.", project="blog")
    add(memory, "Shared note")
    add(memory.acting(persona="critic"), "Private verdict", BODY, files=["pay.py"])
    for persona in ("critic", "poet", ""):
        who = memory.acting(persona=persona)
        start = told(who, "SessionStart", f"a{persona}", source="startup")
        prompt = told(who, "UserPromptSubmit", f"b{persona}", prompt=PROMPT)
        answers = [start, prompt, touching(who, "pay.py", f"c{persona}")]
        assert "Shared note" in start
        assert ["Private verdict" in text for text in answers] == [persona == "critic"] * 3


def test_a_sessions_hooks_and_mcp_calls_take_the_same_persona(memory, repo, service, monkeypatch):
    shared = add(memory, "Shared note")
    monkeypatch.setenv("LOREWELL_PERSONA", "critic")
    with Relay() as relay:
        assert "personas/critic/" in relay.call("memory_write", title="Private verdict", body=BODY)
    start = event(repo, "SessionStart", source="startup")
    assert "Private verdict" in run("claude", program="lorewell-hook", input=start).stdout
    monkeypatch.delenv("LOREWELL_PERSONA")
    start = event(repo, "SessionStart", "two", source="startup")
    briefing = run("claude", program="lorewell-hook", input=start).stdout
    assert shared in briefing
    assert "Private verdict" not in briefing
    with Relay() as relay:
        assert "Private verdict" not in relay.call("memory_search", query="quokka")


@pytest.mark.slow
def test_a_running_agent_follows_a_profile_switch_only_when_asked(memory, repo, service, home):
    add(memory, "Personal note")
    cli("profile", "add", "work")
    run("--wiki", home / "lorewell-work", "add", "--title", "Work note", "Text")

    def hook(name, **fields):
        return run("claude", program="lorewell-hook", input=event(repo, name, **fields)).stdout

    with Relay() as relay:
        assert "Personal note" in hook("SessionStart", source="startup")
        cli("profile", "use", "work")
        relay.call("memory_write", title="Still at home", body="Text")
        assert "Work note" not in hook("UserPromptSubmit", prompt="what about my quince jam?")
        hook("Stop", last_assistant_message="It sets at 105 degrees.")
        assert "Work note" in hook("SessionStart", source="startup", session="a-new-one")
        eventually(lambda: list(memory.wiki.root.rglob("sessions/*.md")))
        assert list(memory.wiki.root.rglob("still-at-home.md"))
        assert not any(b"quince" in data for data in tree(home / "lorewell-work").values())
        cli("profile", "use", "work", "--running")
        relay.call("memory_write", title="After the switch", body="Text")
        briefing = hook("UserPromptSubmit", prompt="carry on")
        assert "Work note" in briefing
        assert "Personal note" not in briefing
    assert list((home / "lorewell-work").rglob("after-the-switch.md"))
    assert not list(memory.wiki.root.rglob("after-the-switch.md"))


def test_review_over_mcp(memory, service):
    path = add(memory, "Old ways", BODY)
    configured(memory, approval="review")
    with Relay() as relay:
        assert "propos" in relay.call("memory_write", title="New ways", body="Wombat").lower()
        assert "propos" in relay.call("memory_forget", ref=path).lower()
        assert "Wombat" not in relay.call("memory_search", query="wombat")
        assert path in relay.call("memory_search", query="quokka")
        assert relay.result("memory_maintain", action="keep")["isError"]
        relay.call("memory_feedback", ref=path, verdict="stale")
        assert "Flagged as stale" in relay.call("memory_search", query="quokka")
    assert inbox.count(memory) == 2
    assert header(memory, path)["flag"] == "stale"


def test_recall_says_that_a_page_is_stale(memory, repo):
    commit(repo, {"pay.py": "1"})
    add(memory, "Retries", BODY, files=["pay.py"], check="Read the gateway's docs")
    commit(repo, {"pay.py": "2"})
    staleness.refresh(memory)
    answers = told(memory, "SessionStart", source="startup"), touching(memory, "pay.py", "two")
    for text in (*answers, cli("search", "quokka")):
        assert "pay.py changed" in text
        assert "Check first" in text


def test_the_briefing_says_when_mail_waits_and_claims_none(memory):
    add(memory, "Ours")
    quiet = told(memory, "SessionStart", source="startup")
    messages.send(memory.acting(cwd=str(memory.wiki.home)), "shop", "Bump the wombat")
    briefing = told(memory, "SessionStart", "two", source="startup")
    assert "memory_message" in briefing
    assert "memory_message" not in quiet
    assert "wombat" not in briefing
    assert messages.waiting(memory) == 1


def test_off_silences_hooks_and_on_brings_the_briefing_back(memory):
    add(memory, "Ours", BODY)
    cli("off")
    assert told(memory, "SessionStart", source="startup") == ""
    assert told(memory, "UserPromptSubmit", prompt=PROMPT) == ""
    cli("on", "--here")
    assert "Ours" in told(memory, "UserPromptSubmit", prompt="carry on")


def test_the_reminder_comes_every_few_prompts(memory):
    memory = configured(memory, remind_every="2")
    answers = [told(memory, "UserPromptSubmit", prompt=f"step {number}") for number in range(4)]
    assert ["memory_write" in text for text in answers] == [False, True, False, True]


def test_an_id_may_be_used_again_once_it_is_answered(memory, service):
    with Relay() as relay:
        for title in ("First", "Second"):
            relay.count = 7
            assert "lready" not in relay.call("memory_write", title=title, body=f"The {title}")
    assert len(list(memory.wiki.root.glob("projects/shop/notes/*.md"))) == 2
