"""The `command` provider, with the real hosts wrapped so as to reach the scripted model."""

import json
import os
import sys
from pathlib import Path

import pytest

from lorewell.llm import destinations, ledger, status
from lorewell.llm.consolidating import consolidate
from lorewell.llm.errors import BadAnswer, Late, NotReady, Unavailable
from lorewell.memory.sessions import session_store
from support import BIN, eventually, run
from support.hosts import FOLDER, PROGRAMS, ROOT, install_hosts
from support.llm import PROMPT, allow, configure, lessons, worked

WRAPPER = """
import os, sys
prompt, words = sys.stdin.read(), sys.argv[1:]
# drive_host.py gives these itself.
words = [w for w in words if w not in ("--print", "exec", "--skip-git-repo-check", "-")]
child = "LOREWELL_CHILD=" + os.environ["LOREWELL_CHILD"]
effort = "CLAUDE_CODE_EFFORT_LEVEL=" + os.environ.get("CLAUDE_CODE_EFFORT_LEVEL", "")
rest = ["--cwd", os.getcwd(), "--prompt", prompt, "--env", child, "--env", effort, "--", *words]
os.execv(sys.executable, [sys.executable, *{drive!r}, *rest])
"""


def with_program(memory, name, source):
    file = memory.wiki.home.parent / name
    file.write_text(f"#!{sys.executable}\n{source}")
    file.chmod(0o700)
    destinations.set_up(memory.wiki.home, "command", command=str(file))
    return allow(memory.acting(environment=dict(os.environ)))


def offered(body):
    holders = [body, *body.get("input", [])]
    tools = [tool for holder in holders for tool in holder.get("tools") or []]
    return [member for tool in tools for member in tool.get("tools", [tool])]


@pytest.mark.hosts
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_real_host_consolidates_with_tools_off_and_is_not_captured(memory, home, host):
    install_hosts()
    (home / f".{host}").mkdir()
    run("install", host, "--yes")
    worked(memory)
    log = home.parent / "requests.jsonl"
    drive = [ROOT / "tests/hosts/drive_host.py", host, "--home", home, "--log", log]
    drive += ["--bin", FOLDER / "node_modules" / PROGRAMS[host], "--reply", json.dumps(lessons())]
    memory = with_program(memory, host, WRAPPER.format(drive=list(map(str, drive))))
    assert len(consolidate(memory).added) == 1
    [body] = [json.loads(line)["body"] for line in log.read_text().splitlines()]
    assert PROMPT in json.dumps(body) and "lorewell-notes" not in json.dumps(body)
    assert body["output_config" if host == "claude" else "reasoning"]["effort"] == "low"
    if host == "claude":
        assert not offered(body)
    else:  # It cannot be left with none, but none may run a command or start an agent.
        names = ("exec_command", "spawn_agent", "web_search", "memory_write")
        assert not [name for name in names if f'"{name}"' in json.dumps(offered(body))]
        assert "### `exec_command`" not in json.dumps(offered(body))
    assert len(session_store.active_since(memory, 0)) == 1 and ledger.calls(memory)[0].tokens == 15


def test_a_hook_that_the_child_runs_captures_nothing(memory):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "child", "prompt": PROMPT}
    source = f"""
import json, subprocess
subprocess.run([{str(BIN / "lorewell-hook")!r}, "claude"], input={json.dumps(event)!r}, text=True)
print(json.dumps({{"result": '{{"colour": "green"}}', "usage": {{"input_tokens": 7}}}}))
"""
    status.try_out(memory := with_program(memory, "claude", source))
    assert not session_store.active_since(memory, 0) and ledger.spent_today(memory) == 7


def test_failures_name_their_cause(memory):
    with pytest.raises(Unavailable, match="Not logged in"):
        status.try_out(with_program(memory, "claude", "raise SystemExit('Not logged in')"))
    with pytest.raises(BadAnswer, match="codex prints"):
        status.try_out(with_program(memory, "codex", "print('Hello')"))
    destinations.set_up(memory.wiki.home, "command", command="claude -p")
    with pytest.raises(NotReady, match="claude was not found"):
        status.try_out(memory.acting(environment={"PATH": "."}))


def failing(memory, host, printed):
    return with_program(memory, host, f"print({json.dumps(printed)!r})\nraise SystemExit(1)")


def test_only_a_host_that_is_signed_out_is_said_to_be(memory):
    said = "API Error: Claude's response exceeded the 8500 output token maximum."
    with pytest.raises(BadAnswer, match="cut short at 8,500 tokens"):
        status.try_out(failing(memory, "claude", {"is_error": True, "result": said, "usage": {}}))
    with pytest.raises(Unavailable, match="Check that it is signed in"):
        status.try_out(failing(memory, "claude", {"is_error": True, "result": "Run /login"}))
    failed = {"type": "turn.failed", "error": {"message": "You are over your usage limit."}}
    with pytest.raises(Unavailable, match="It said: You are over your usage limit"):
        status.try_out(failing(memory, "codex", failed))


def test_a_child_that_hangs_is_stopped(memory, home):
    source = (
        f"import os, time\nopen({str(home / 'pid')!r}, 'w').write(str(os.getpid()))\ntime.sleep(99)"
    )
    with pytest.raises(Late):
        status.try_out(configure(with_program(memory, "claude", source), timeout_seconds=2))
    with pytest.raises(ProcessLookupError):
        os.kill(int(eventually(Path(home / "pid").read_text)), 0)


def test_a_session_goes_only_to_the_endpoint_that_was_allowed(memory, home):
    worked(memory)
    source = f"import sys; sys.stdin.read(); open({str(home / 'ran')!r}, 'w'); sys.exit(1)"
    allowed = with_program(memory, "claude", source)
    elsewhere = dict(os.environ) | {"ANTHROPIC_BASE_URL": "https://gateway.example.com"}
    with pytest.raises(NotReady, match="ANTHROPIC_BASE_URL"):
        consolidate(allowed.acting(environment=elsewhere))
    assert not (home / "ran").exists()
    with pytest.raises(Unavailable):
        consolidate(allow(allowed.acting(environment=elsewhere)))
    assert (home / "ran").exists()
