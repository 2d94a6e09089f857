"""Hosts that hear little, and those that run other hosts' hooks."""

import json
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lorewell.hooks.handling import Request, handle
from lorewell.hosts.checks import abilities
from lorewell.hosts.dialects import DIALECTS
from lorewell.hosts.launch import Launch
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import injection_log, session_store
from lorewell.memory.settings import hook_log
from support import run, write
from support.agents import PAYLOADS, Agent, add

ENVIRONMENTS = {"copilot": {"COPILOT_PROJECT_DIR": "/"}}


@pytest.fixture(autouse=True)
def waiting(memory):
    add(memory, "Release day", "Releases go out on Tuesdays.")
    handoffs.begin(memory, "Totals remain.")


def recording(host, repo):
    text = (PAYLOADS / host / "session.jsonl").read_text().replace("/home/dev/shop-web", str(repo))
    return list(map(json.loads, text.splitlines()))


def send(memory, named, fields, event="", **environment):
    request = Request(named, event, uuid.uuid4().hex, json.dumps(fields).encode())
    answer = handle(memory.acting(environment={"PATH": "/bin"} | environment), request)
    if answer.afterwards:
        answer.afterwards()
    assert not hook_log.recent_errors(memory.wiki.home)
    return answer.output.decode()


def captured(memory):
    [session] = session_store.list_sessions(memory)
    return session, [(e.kind, e.text, e.detail) for e in session_store.events(memory, session.id)]


@pytest.mark.parametrize(
    ("host", "hooks", "opening"),
    [
        ("cursor", ["claude", "cursor"], '{"additional_context"'),
        ("grok", ["claude", "cursor", "grok"], '{"hookSpecificOutput": {"hookEventName": "PostT'),
        ("copilot", ["claude", "vscode", "copilot"], '{"additionalContext"'),
        ("kimi", ["kimi"], '{"message"'),
    ],
)
def test_a_recorded_session_counts_once_whichever_hooks_run(memory, repo, host, hooks, opening):
    environment, said = ENVIRONMENTS.get(host, {}), []
    with ThreadPoolExecutor(3) as pool:
        for fields in recording(host, repo):
            sent = [pool.submit(send, memory, name, fields, **environment) for name in hooks]
            said += [answer.result() for answer in sent]
    [briefing] = [text for text in said if "Totals remain." in text]
    assert briefing.startswith(opening) and "on Tuesdays" in briefing
    session, events = captured(memory)
    assert (session.agent, session.prompts) == (DIALECTS[host].agent, 1)
    assert len(set(events)) == len(events)
    [error] = [detail for kind, _, detail in events if kind == "failure"]
    assert error.startswith("Error: ELOCK") and "shellId" not in error
    assert {ran.host for ran in hook_log.last_runs(memory.wiki.home)} == {host}


def test_claude_code_launched_by_another_host_is_still_itself(memory, repo):
    inherited = dict.fromkeys(("COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR", "CURSOR_VERSION"), "x")
    fields = {"cwd": str(repo), "session_id": "s", "prompt": "Go.", "transcript_path": "/s.jsonl"}
    send(memory, "claude", fields, "UserPromptSubmit", **inherited)
    assert captured(memory)[0].agent == "claude-code"


def test_grok_claims_and_logs_nothing_until_a_tool_can_carry_it(memory, repo):
    add(memory, "Cents", "Prices are integer cents.", project="blog")
    start, prompt, tool, *_ = recording("grok", repo)
    assert send(memory, "grok", prompt | {"prompt": "See [[cents]]."}) == ""
    assert send(memory, "grok", start) == ""
    assert handoffs.list_handoffs(memory) and not injection_log.list_injections(memory)
    calls = [tool | {"tool_name": "list_dir", "timestamp": str(n)} for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        said = "".join(pool.map(lambda call: send(memory, "grok", call), calls))
    assert said.count("Totals remain.") == said.count("integer cents") == 1
    assert not handoffs.list_handoffs(memory)


def test_a_subagent_of_grok_works_in_its_parents_session_and_claims_nothing(memory, repo):
    parent, child = Agent(memory, "grok"), Agent(memory, "grok")
    parent.prompt("Port the coupon code.")
    child.prompt("Look around.", subagentType="explore")
    assert child.tool("Edit", repo / "a.py", subagentType="explore") == ""
    child.send("SessionEnd", subagentType="explore")
    session, events = captured(memory)
    assert not session.ended and [kind for kind, *_ in events] == ["prompt", "edited"]
    assert handoffs.list_handoffs(memory)


def test_a_handoff_that_came_too_late_to_be_heard_waits_again(memory):
    Agent(memory).answer_to("SessionStart").unheard()
    assert "Totals remain." in Agent(memory, "codex").start()


@pytest.mark.parametrize("host", ["copilot", "grok", "kimi", "cursor", "vscode"])
def test_a_guard_holds_once_and_is_no_failure(memory, repo, host):
    body = "It wiped a colleague's work. " + "Ask first. " * 40 + "The end."
    add(memory, "No force", body, commands="git push -f", guard="true")
    call = {"session_id": "s", "cwd": str(repo), "tool_name": "Bash"}
    call["tool_input"] = {"command": "git push -f"}
    held = json.loads(send(memory, host, call | {"tool_use_id": "1"}, "PreToolUse"))
    held = held.get("hookSpecificOutput", held)
    reason = held.get("user_message") or held["permissionDecisionReason"]
    assert "deny" in held.values() and "wiped a colleague" in reason
    assert len(reason) <= 256 if host == "grok" else "The end." in reason
    send(memory, host, call | {"tool_use_id": "1", "error": reason}, "PostToolUseFailure")
    assert not session_store.events(memory, "s")
    assert send(memory, host, call | {"tool_use_id": "2"}, "PreToolUse") == ""


@pytest.mark.parametrize("named", ["claude", "cursor"])
def test_cursors_here_document_reaches_the_hook(memory, repo, named):
    event = json.dumps(recording("cursor", repo)[0])
    script = f"{Launch.here().hook_command(named)} <<'CURSOR_HOOK_EOF'\n{event}\nCURSOR_HOOK_EOF"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, input="")
    assert "on Tuesdays" in json.loads(done.stdout)["additional_context"]


@pytest.mark.parametrize("named", ["claude", "copilot", "vscode"])
def test_vs_code_is_captured_recalled_for_and_hands_off_with_no_end(memory, repo, home, named):
    transcript = "workspaceStorage/1/GitHub.copilot-chat/transcripts/s.jsonl"
    answer = {"type": "assistant.message", "data": {"content": "The zebra test is left."}}
    write(home, {transcript: f"{json.dumps(answer)}\n{{cut"})

    def event(name, **fields):
        fields |= {"hook_event_name": name, "session_id": "s", "cwd": str(repo)}
        known = {} if name == "SessionStart" else {"transcript_path": str(home / transcript)}
        return send(memory, named, fields | known | {"timestamp": uuid.uuid4().hex})

    def tool(name, response="", **given):
        return event("PostToolUse", tool_name=name, tool_input=given, tool_response=response)

    assert "Totals remain." in json.loads(event("SessionStart"))["additionalContext"]
    add(memory, "Cart", "Totals are cents.", files=["cart.py"])
    add(memory, "Stale lock", "ELOCKHELD means that the lock file has to go.")
    assert event("UserPromptSubmit", prompt="Port the coupon code.") == ""
    assert "are cents" in tool("replace_string_in_file", filePath=str(repo / "cart.py"))
    tool("multi_replace_string_in_file", replacements=[{"filePath": str(repo / "b.py")}] * 2)
    failed = "Error: ELOCKHELD\n\nCommand exited with code 1"
    assert "has to go" in tool("run_in_terminal", failed, command="make")
    event("Stop")
    session, events = captured(memory)
    assert session.agent == "vscode"
    assert [kind for kind, *_ in events] == ["prompt", "edited", "edited", "failure", "answer"]
    assert "zebra test" in handoffs.list_handoffs(memory)[0].body


def test_a_server_never_reads_the_transcript_that_an_event_names(memory, repo, home):
    record = {"type": "assistant.message", "data": {"content": "On the server's disk."}}
    write(home, {"events.jsonl": json.dumps(record)})
    fields = {"session_id": "s", "cwd": str(repo), "transcript_path": str(home / "events.jsonl")}
    send(memory.acting(cwd="", project="shop", name="ann"), "copilot", fields, "Stop")
    assert not session_store.list_sessions(memory, all=True)


def test_antigravity_old_and_new(memory, repo):
    def invocation(conversation, number, **fields):
        fields |= {"conversationId": conversation, "workspacePaths": [str(repo)]}
        said = send(memory, "antigravity", fields | {"invocationNum": number}, "PreInvocation")
        return said and json.loads(said)["injectSteps"][0]

    assert "on Tuesdays" in invocation("old", 0)["ephemeralMessage"]
    assert invocation("old", 1) == ""
    typed = {"lastUserInput": "Is [[release-day]] right?"}
    assert "on Tuesdays" in invocation("new", 0, **typed)["systemMessage"]["systemMessage"]
    assert invocation("new", 1, **typed) == ""
    assert captured(memory)[0].prompts == 1


@pytest.mark.slow
def test_the_manual_and_doctor_show_what_each_host_declares():
    manual = (Path(__file__).parents[2] / "docs/install.md").read_text()
    for name, dialect in DIALECTS.items():
        row = " | ".join([f"| `{name}`", *abilities(dialect).values(), dialect.checked])
        assert row in manual
    run("install", "grok", "--yes")
    told = " ".join(run("doctor").stdout.split())
    assert "Briefing: first tool; prompt recall: next tool" in told
    assert "seen in the real program" in told
