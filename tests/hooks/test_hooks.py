"""Each host's exact output, and the real `lorewell-hook` under bad conditions."""

import json
import os
import shutil
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell.client import hook as client
from lorewell.hooks.handling import Request, handle
from lorewell.hosts.dialects import DIALECTS, read_event
from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import capture, session_store
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.settings import hook_log
from support import eventually, hang, run, run_json, write
from support.agents import PAYLOADS, Agent, add, recorded, session_pages

HEARD = {"SessionStart", "SubagentStart", "UserPromptSubmit", "BeforeAgent", "PreToolUse"}
HEARD |= {"PostToolUse", "AfterTool"}


def hook(event, repo, host="claude", **fields):
    payload = recorded(host, event, cwd=str(repo), **{"session_id": "one", **fields})
    done = run(host, program="lorewell-hook", input=json.dumps(payload))
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_every_recorded_payload_gets_that_hosts_exact_output_or_none(memory, repo, host):
    add(memory, "Deploy the shop", "We deploy the shop with make release.", files=["*.md"])
    write(repo, {"README.md": ""})
    spoke = set()
    for file in sorted((PAYLOADS / host).glob("[A-Z]*.json")):
        text = file.read_text().replace("/home/dev/shop-web", str(repo))
        payload = json.loads(text) | {"session_id": file.name}
        payload |= {"prompt": "[[deploy-the-shop]]"} if "prompt" in payload else {}
        answer = handle(memory.next_request(), Request(host, "", "k", json.dumps(payload).encode()))
        if answer.afterwards:
            answer.afterwards()
        if answer.output:
            spoke.add(event := payload["hook_event_name"])
            output = json.loads(answer.output)
            assert "make release" in output["hookSpecificOutput"].pop("additionalContext")
            assert output.pop("systemMessage", "Lorewell ").startswith("Lorewell ")
            assert output == {"hookSpecificOutput": {"hookEventName": event}}
    assert spoke == HEARD & {file.stem for file in (PAYLOADS / host).iterdir()}
    assert not hook_log.recent_errors(memory.wiki.home)
    assert (host, "SessionEnd") in {(r.host, r.event) for r in hook_log.last_runs(memory.wiki.home)}


@pytest.mark.parametrize(
    ("host", "event", "fields", "opening"),
    [
        ("cursor", "sessionStart", {"conversation_id": "c"}, '{"additional_context": "<lorewell'),
        ("kiro", "agentSpawn", {}, "<lorewell-notes>"),
        ("kimi", "UserPromptSubmit", {"prompt": [{"text": "Hi"}]}, '{"message": "<lorewell'),
        ("antigravity", "PreInvocation", {"conversationId": "c"}, '{"injectSteps": [{"ephemeralM'),
        ("grok", "PostToolUse", {"sessionId": "c"}, '{"hookSpecificOutput": {"hookEventName"'),
        ("devin", "SessionStart", {}, '{"hookSpecificOutput": {"hookEventName"'),
        ("command-code", "SessionStart", {}, '{"hookSpecificOutput": {"hookEventName"'),
    ],
)
def test_the_documented_hosts_are_briefed(memory, repo, home, host, event, fields, opening):
    add(memory, "Cents", "x")
    key = {"cursor": "workspace_roots", "antigravity": "workspacePaths"}.get(host)
    payload = json.dumps(fields | ({key: [str(repo)]} if key else {"cwd": str(repo)})).encode()
    request = Request(host, event, "k", payload)
    output = handle(memory.acting(cwd=str(home)), request).output.decode()
    assert output.startswith(opening) and "Cents" in output
    if host in ("kimi", "antigravity"):
        assert handle(memory.next_request(), request).output == b""


KEYS = ["tool_name", "tool_input", "tool_response", "command", "file_path", "error", "cwd", "text"]
WORDS = ["Bash", "Read", "apply_patch", "cat a > b", "cd", "\0", "\ud800", "/", "~/", ""]
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@pytest.mark.slow
def test_fields_of_any_shape_are_read_without_a_fault(memory):
    @settings(max_examples=150)
    @given(st.sampled_from(WORDS[:3]), st.dictionaries(st.sampled_from(KEYS[1:]), VALUES))
    def check(tool, fields):
        payload = json.dumps({"tool_name": tool, **fields}).encode()
        use = read_event(DIALECTS["codex"], payload, "PostToolUse").tool
        seen = capture.observed(memory, use, Policy(memory))
        assert capture.permitted(use, seen, Policy(memory))

    check()


def test_odd_characters_in_a_command_cost_nothing(memory):
    agent = Agent(memory, "codex")
    agent.run("cat a\0b '\ud800' > c\0; cd \0", "\ud800 error: x")
    agent.run("cat " + "a" * 5000 + " ~nobody/x")
    agent.prompt("\ud800 [[\0]] hi")
    agent.stop("\0\ud800 bye")
    assert len(session_store.events(memory, agent.session)) == 4


def test_a_remote_hook_never_reads_the_disk_by_its_folder(memory, repo):
    add(memory, "Theirs", "Blog fact", project="blog", files=["src/**"])
    write(repo, {".lorewell.toml": "[capture]\nenabled = false"})
    agent = Agent(memory.acting(cwd="", project="blog", name="ann"), cwd=repo)
    assert "Blog fact" in agent.tool("Edit", repo / "src/a.py")
    agent.stop()
    [page] = session_pages(memory)
    assert "projects/blog/sessions" in str(page) and "remote:" not in page.read_text()
    assert "agent: ann" in page.read_text() and "`src/a.py`" in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        (["claude"], "", "empty"),
        (["claude"], "{nope", "not JSON"),
        (["claude"], "[" * 100_000, "not JSON"),
        (["claude"], "[1]", "not a JSON object"),
        (["claude"], "x" * 9_000_000, "over 8 MB"),
        (["--frobnicate"], "{}", "not a host"),
        ([], "{}", "not a host"),
    ],
    ids=["empty", "malformed", "deep", "list", "huge", "flag", "bare"],
)
def test_bad_input_exits_zero_in_silence_and_is_logged(wiki, arguments, text, cause):
    done = run(*arguments, program="lorewell-hook", input=text)
    assert done.stdout == done.stderr == ""
    assert cause in hook_log.recent_errors(wiki.home)[0].message


@pytest.mark.parametrize("served", [False, True])
@pytest.mark.parametrize("fault", ["does not exist", "config.toml"])
def test_a_missing_wiki_or_a_bad_config_is_logged(wiki, repo, monkeypatch, fault, served):
    if served:
        monkeypatch.delenv("LOREWELL_SERVICE")
    if fault == "config.toml":
        write(wiki.home, {fault: "enabled = maybe"})
    else:
        shutil.rmtree(wiki.root)
    assert hook("SessionStart", repo) == hook("Stop", repo) == ""
    eventually(lambda: len(hook_log.recent_errors(wiki.home)) >= 2)
    assert all(fault in error.message for error in hook_log.recent_errors(wiki.home))
    assert {r.event for r in hook_log.last_runs(wiki.home)} == {"SessionStart", "Stop"}
    assert wiki.root.exists() == (fault == "config.toml")


def test_with_a_cold_and_then_a_hung_service_nothing_is_lost_or_doubled(memory, repo, service):
    add(memory, "Cents", "x")
    hook("UserPromptSubmit", repo)
    eventually(lambda: session_store.events(memory, "one"))
    pid = eventually(lambda: run_json("service", "status")["pid"])
    hang(pid)
    try:
        assert hook("PostToolUse", repo) == hook("Stop", repo) == hook("SessionEnd", repo) == ""
        eventually(lambda: len(session_store.events(memory, "one")) == 3, 90)
        eventually(
            lambda: any(
                "make release" in h.body for h in handoffs.list_handoffs(memory.next_request())
            ),
            90,
        )
    finally:
        os.kill(pid, signal.SIGCONT)
    # On a busy machine the start may be answered too late. The briefing then goes with a prompt.
    said = hook("SessionStart", repo, "codex", session_id="two")
    if "Handoff" not in said:
        eventually(lambda: "Handoff" in hook("UserPromptSubmit", repo, "codex", session_id="two"))
    assert [h.status for h in handoffs.list_handoffs(memory.next_request(), closed=True)] == [
        "claimed"
    ]
    assert len(session_store.events(memory, "one")) == 3
    assert session_pages(memory)[0].read_text().count("cat README.md") == 1


def test_a_late_start_prints_the_last_briefing_unless_it_is_damaged(memory, repo, monkeypatch):
    add(memory, "Cents", "x")
    Agent(memory).start()
    event = json.dumps(recorded("claude", "SessionStart", cwd=str(repo), source="startup"))
    monkeypatch.setenv("LOREWELL_SERVICE", "on")
    monkeypatch.setenv("LOREWELL_HOST_PID", "")
    monkeypatch.setattr(client, "read_all", lambda *_: (event.encode(), True))
    monkeypatch.setattr(client, "_run_worker", lambda *_: None)
    monkeypatch.setattr(client.wire, "start_service", lambda *_: None)
    said = json.loads(client._answer(["claude"]))
    assert "Cents" in said["hookSpecificOutput"]["additionalContext"]

    (file,) = (memory.wiki.index.home / "briefings").iterdir()
    whole = file.read_bytes()
    for damaged in (whole.replace(b"Cents", bytes(5)), whole[:-9], b"\xce" + whole[1:], b""):
        file.write_bytes(damaged)
        assert client._answer(["claude"]) == b""


def test_the_error_log_stays_small_and_holds_no_secret(home):
    for number in range(400):
        hook_log.record_error(home, "claude", "Stop", f"{number} password='hunter22' " + "x" * 900)
    assert hook_log.recent_errors(home, 1)[0].message.startswith("399 password='[REDACTED")
    assert sum(file.stat().st_size for file in (home / "hooks").iterdir()) < 110_000
