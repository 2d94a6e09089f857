import json
import re

import pytest

from lorewell.cli.doctor import examine
from lorewell.hosts.checks import host_checks
from lorewell.hosts.installer import HOSTS, Choices, connect
from lorewell.llm import consent, destinations
from lorewell.memory.admin import tokens
from lorewell.memory.pages import additions
from support import BIN, run, write
from support.agents import call


def said(status):
    return "\n".join(f"{c.name}: {c.message} {c.advice}" for c in examine() if c.status == status)


def test_every_host_is_found_in_order_whatever_this_shell_has_set(memory, monkeypatch):
    connect(list(HOSTS))
    monkeypatch.setenv("LOREWELL_KEYWORD_ONLY", "1")
    assert said("ok").count("Connected: ") == len(HOSTS)
    assert not said("problem")


@pytest.mark.slow
def test_it_explains_trust_until_a_hook_has_run_and_shows_hook_errors(memory, repo):
    connect(["codex"])
    assert "No hook has run yet. Codex skips hooks" in said("warning")
    event = {"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "a"}
    run("codex", program="lorewell-hook", input=json.dumps(event))
    run("codex", program="lorewell-hook", input="{not json")
    assert "Hooks last ran: SessionStart" in said("ok")
    assert "hook error: codex" in said("warning") and "No hook" not in said("warning")


def test_it_names_a_program_that_is_gone_and_a_part_that_is_missing(memory, home):
    connect(["claude", "gemini"])
    file = home / ".gemini/settings.json"
    file.write_text(file.read_text().replace(str(BIN), str(home / "gone")))
    (home / ".claude/CLAUDE.md").unlink()
    assert "gone/lorewell-hook, which is gone. Run `lorewell install gemini`" in said("problem")
    assert "claude: Missing or out of date: instructions." in said("warning")


def test_it_goes_on_past_a_bad_config_and_a_missing_wiki(home, monkeypatch):
    write(home, {".lorewell/config.toml": "enabld = true", ".codex/hooks.json": "{lorewell-hook"})
    monkeypatch.setenv("LOREWELL_WIKI", str(home / "missing"))
    result = json.loads(run("doctor", "--json", ok=False).stdout)
    problems = [check["name"] for check in result["checks"] if check["status"] == "problem"]
    assert problems == ["config", "wiki", "codex"] and result["ok"] is False


def test_it_reports_history_that_git_refuses_and_a_claim_that_waits(memory, repo):
    head = memory.wiki.root / ".git/objects"
    head.rename(away := head.with_name("away"))
    additions.add(memory, "Use pnpm", "Never npm.")
    assert said("problem").startswith("git: ")
    away.rename(head)
    write(repo, {".lorewell.toml": 'persona = "reviewer"'})
    assert "claims the persona reviewer" in said("warning")
    assert not said("problem") and not memory.wiki.store.queued()


@pytest.mark.slow
def test_fix_mends_history_and_state_and_then_succeeds(memory):
    additions.add(memory, "Use pnpm", "Never npm.")
    (memory.wiki.root / ".git/refs/heads/main").write_text("")
    memory.wiki.state.file.write_text("not a database " * 100)
    found = run("doctor", ok=False).stdout
    assert found.count("Run `lorewell doctor --fix`.") == 2
    result = json.loads(run("doctor", "--fix", "--json").stdout)
    assert result["ok"] and [each["name"] for each in result["fixed"]] == ["git", "state"]
    assert "Add Use pnpm" in run("history").stdout


@pytest.mark.slow
def test_fix_fails_while_a_problem_is_left(memory, repo):
    write(repo, {".lorewell.toml": 'projet = "shop"'})
    assert "did you mean project" in run("doctor", "--fix", ok=False).stderr


def test_it_names_the_steps_that_an_upgrade_leaves_to_the_user(memory, monkeypatch):
    assert not re.search("inbox:|tokens:|llm:", said("ok"))
    call(memory, "memory_write", title="Use tabs", type="rule", body="Always.")
    tokens.create(memory, "ann")
    destinations.set_up(memory.wiki.home, "openai", "http://localhost:1/v1", "any")
    told = said("ok")
    assert "inbox: Waiting for you: 1 item. Run `lorewell inbox`" in told
    assert "only its own sessions: ann. To share" in told
    assert "is sent no key. If it needs one" in told

    destinations.set_up(memory.wiki.home, "command", command="claude")
    consent.allow(memory.next_request(), "shop")
    assert "llm:" not in said("warning")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://localhost:1")
    assert "$ANTHROPIC_BASE_URL has changed" in said("warning")


def test_the_install_that_it_advises_keeps_the_hosts_server_tools_and_settings(home, monkeypatch):
    monkeypatch.setenv("LOREWELL_PERSONA", "reviewer")
    connect(["claude"], Choices(server="http://localhost:1", tools="ai-memory"))
    monkeypatch.delenv("LOREWELL_PERSONA")
    (home / ".claude/CLAUDE.md").unlink()
    [advice] = [check.advice for check in host_checks(None) if "out of date" in check.message]
    assert "LOREWELL_PERSONA=reviewer" in advice
    assert "lorewell install claude --server http://localhost:1 --tools ai-memory`" in advice
