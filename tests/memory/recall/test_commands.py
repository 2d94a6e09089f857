"""Rules at the moment of action: `commands` and `guard`."""

import json
import subprocess

import pytest

from lorewell.memory.changes import inbox
from lorewell.memory.pages import updates
from lorewell.memory.sessions import injection_log
from support import BIN, write
from support.agents import Agent, add, call
from support.teams import rules_in
from support.upkeep import agent, configured, saved

PUSH, WHY = "git push --force", "It once wiped a colleague's work."


def before(session, command=PUSH):
    event, tool = (
        ("BeforeTool", "run_shell_command") if session.host == "gemini" else ("PreToolUse", "Bash")
    )
    answer = session.answer_to(event, tool_name=tool, tool_input={"command": command})
    return json.loads(answer.output or "{}")


def refuses(session, tool, **given):
    return b'"deny"' in session.answer_to("PreToolUse", tool_name=tool, tool_input=given).output


def is_held(session, command=PUSH):
    return (
        before(session, command).get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
    )


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_rule_comes_once_with_its_command_even_if_it_was_briefed(memory, host):
    add(memory, "Never force-push", WHY, type="rule", commands=PUSH)
    session = Agent(memory, host)
    assert WHY in session.start()
    early, late = before(session), session.run(PUSH)
    assert WHY in rules_in(json.dumps(early) if host == "claude" else late)
    assert (json.dumps(early) + late).count(WHY) == 1 and "deny" not in json.dumps(early)
    assert before(session) == {} and session.run(PUSH) == ""


def test_a_guard_holds_the_first_command_of_each_session(memory):
    saved(
        memory,
        {
            "global/_global.md": "",
            "global/g.md": f"\ufeff---\r\nGuard: Yes\r\nCommands: {PUSH}\r\n---\r\n{WHY}",
        },
    )
    session = Agent(memory)
    assert not is_held(session, "git push")
    output = before(session)
    assert WHY in output["hookSpecificOutput"]["permissionDecisionReason"]
    assert output["systemMessage"] == "Lorewell held this command once for “g”."
    assert before(session) == {} and session.run(PUSH) == ""
    session.start("compact")
    assert not is_held(session) and is_held(Agent(memory, "codex"))
    assert before(Agent(memory, "gemini"))["decision"] == "deny"
    assert (
        injection_log.list_injections(memory, session.session, "global/g.md")[-1].reason
        == f"it held {PUSH}"
    )


def test_any_fault_lets_the_command_through(memory):
    add(memory, "Careful", WHY, commands=PUSH, guard="true")
    late = Agent(memory)
    late.answer_to("PreToolUse", tool_name="Bash", tool_input={"command": PUSH}).unheard()
    assert is_held(late)
    memory.wiki.state.file.rename(memory.wiki.local / "elsewhere")
    memory.wiki.state.file.mkdir()
    assert not is_held(Agent(memory))
    write(memory.wiki.home, {"config.toml": "not toml"})
    assert before(Agent(memory)) == {}


def test_only_a_person_sets_a_guard(memory):
    proposed = add(agent(memory), "Careful", WHY, commands=PUSH, guard="true")
    assert proposed.outcome.proposal and not is_held(Agent(memory))
    inbox.keep(memory, proposed.outcome.proposal)
    assert is_held(Agent(memory))
    for fields in ({"commands": "git"}, {"guard": None}):
        assert updates.edit(agent(memory), "Careful", fields=fields).outcome.proposal
    assert is_held(Agent(memory)) and not is_held(Agent(memory), "git status")


@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
def test_a_guard_holds_in_either_shell_and_a_mention_does_not_use_it_up(memory, tool):
    add(memory, "Careful", WHY, commands=PUSH, guard="true")
    session = Agent(memory)
    assert not is_held(session, f"echo next: {PUSH}")
    assert refuses(session, tool, command="git.exe push origin main -f")


def test_a_guard_holds_with_the_service_down(memory, repo, service):
    add(memory, "Careful", WHY, commands=PUSH, guard="true")
    payload = {"session_id": "s", "cwd": str(repo), "hook_event_name": "PreToolUse"}
    payload |= {"tool_name": "Bash", "tool_input": {"command": PUSH}}
    hook = [BIN / "lorewell-hook", "claude"]
    assert WHY in subprocess.check_output(hook, input=json.dumps(payload), text=True)


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Edit", {"file_path": "gen/api.py"}),
        ("Write", {"file_path": "gen/new.py"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: gen/api.py\n"}),
        ("Bash", {"command": "cd gen && sed -i 's/a/b/' api.py"}),
        ("Bash", {"command": "echo x | tee -a gen/api.py"}),
        ("Bash", {"command": "cat > gen/new.py <<E\nx\nE"}),
    ],
)
def test_a_guard_on_files_holds_the_first_edit_and_no_read(memory, repo, tool, given):
    write(repo, {"gen/api.py": "a"})
    memory = configured(memory, recall__files="false")
    add(memory, "Never edit generated code", WHY, files="gen/**", guard="true")
    add(memory, "Regenerate with care", WHY, files="src/**", commands="make gen", guard="true")
    session = Agent(memory)
    session.start()
    assert not is_held(session, "sed -n 1,9p gen/api.py")
    assert not refuses(session, "Edit", file_path="src/cart.py")
    assert refuses(session, tool, **given) and not refuses(session, tool, **given)


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("memory_forget", {"ref": "Careful"}),
        ("memory_write", {"ref": "Careful", "expires": "2020-01-01"}),
        ("memory_write", {"ref": "Careful", "tier": "short"}),
        ("memory_write", {"ref": "Careful", "tags": ["do-not-answer-from"]}),
        ("memory_write", {"ref": "Careful", "append": "#do-not-answer-from"}),
        ("memory_write", {"ref": "Careful", "append": "This no longer applies."}),
        ("memory_write", {"title": "Push away", "body": "Fine.", "supersedes": ["Careful"]}),
        ("memory_write", {"title": "Push away", "body": "---\nsupersedes: '[[careful]]'\n---\nOk"}),
    ],
)
def test_whatever_would_end_a_guard_waits_for_the_user(memory, clock, tool, given):
    add(memory, "Careful", WHY, commands=PUSH, guard="true")
    assert "waits in the user's review inbox" in call(memory, tool, **given)
    clock.advance(days=30)
    assert is_held(Agent(memory)) and inbox.count(memory.next_request()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("command", ["delete Careful", "erase --yes Careful", "off"])
def test_also_from_the_agents_shell(memory, monkeypatch, command):
    add(memory, "Careful", WHY, commands=PUSH, guard="true")
    monkeypatch.setenv("CLAUDECODE", "1")
    done = subprocess.run([BIN / "lorewell", *command.split()], capture_output=True, text=True)
    assert done.returncode and "user" in done.stderr
    memory.wiki.refresh()
    assert is_held(Agent(memory))


@pytest.mark.parametrize("is_announced", [True, False])
def test_and_by_its_own_file_tool(memory, is_announced):
    file = memory.wiki.root / add(memory, "Careful", WHY, commands=PUSH, guard="true").path
    edited = file.read_text().replace("guard: true", "guard: false")
    assert "was put back" in Agent(memory).edit(file, edited, is_announced)
    assert is_held(Agent(memory))
    inbox.keep(memory, inbox.list_proposals(memory.next_request())[0].id)
    assert not is_held(Agent(memory))


def test_or_by_removing_its_file(memory):
    file = memory.wiki.root / add(memory, "Careful", WHY, commands=PUSH, guard="true").path
    session = Agent(memory)
    before(session, command := f"cd {file.parent} && rm {file.name}")
    file.unlink()
    assert "was put back" in session.run(command) and is_held(Agent(memory))
