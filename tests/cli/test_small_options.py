"""Options that the users of other memory tools look for."""

import json

import pytest

from lorewell.memory.sessions.scratch_folders import is_throwaway
from lorewell_indexer.errors import Refused
from support import write
from support.agents import Agent, call
from support.machines import Machine, bare, converge
from support.upkeep import add, cli, cli_json, configured


def test_list_can_keep_to_the_global_pages(memory):
    add(memory, "Ours")
    add(memory, "Everyone's", scope="global")
    assert [page["title"] for page in cli_json("list", "--global")["pages"]] == ["Everyone's"]


def test_lint_can_keep_to_one_page(memory):
    paths = [add(memory, title, f"See [[no {title}]].") for title in ("One", "Two")]
    assert [problem["path"] for problem in cli_json("lint", "Two")["problems"]] == paths[1:]


def test_explain_names_the_entities_that_matched(memory):
    add(memory, "Queues", "They are drained nightly.", entities="Order Service, Billing")
    assert cli_json("search", "--explain", "order service")["hits"][0]["entities"] == [
        "Order Service"
    ]
    assert "Order Service" in call(memory, "memory_search", query="order service", explain=True)


@pytest.mark.parametrize("low", ["0.2", "20", "low"])
def test_confidence_decides_a_close_call(memory, low):
    add(memory, "A guess", "The cache lasts an hour.", confidence=low)
    add(memory, "B known", "The cache lasts an hour.")
    assert [hit["title"] for hit in cli_json("search", "cache hour")["hits"]] == [
        "B known",
        "A guess",
    ]


def test_a_sync_that_only_pushes_brings_nothing_in(tmp_path):
    remote = bare(tmp_path / "remote.git")
    a, b = Machine(tmp_path / "a", remote), Machine(tmp_path / "b", remote)
    converge(a, b)
    a.write({"one.md": "One\n"})
    assert a.sync(push_only=True).pushed == 1
    b.write({"two.md": "Two\n"})
    with pytest.raises(Refused, match="Nothing was pushed"):
        b.sync(push_only=True)
    assert "one.md" not in b.files()


def test_a_folder_can_be_named_as_throwaway(memory, home):
    (folder := home / "spikes/one").mkdir(parents=True)
    assert not is_throwaway(memory.acting(cwd=str(folder)))
    assert is_throwaway(
        configured(memory, capture__throwaway_folders="~/spikes").acting(cwd=folder)
    )


def test_skills_go_to_a_folder_of_ones_choice_and_leave_it_again(memory, home):
    cli("config", "set", "skills_folder", "~/my/skills")
    cli("install", "claude", "--yes")
    assert list(home.glob("my/skills/*/SKILL.md")) and not (home / ".claude/skills").exists()
    assert cli_json("install", "claude", "--yes")["changes"] == []
    cli("uninstall", "claude", "--yes")
    assert not (home / "my").exists()


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_agent_is_reminded_once_when_a_compaction_is_near(memory, home, host):
    def told(tokens):
        usage = {"input_tokens": 10, "cache_read_input_tokens": tokens}
        info = {"last_token_usage": {"total_tokens": tokens}, "model_context_window": 200_000}
        line = {"message": {"usage": usage}} if host == "claude" else {"payload": {"info": info}}
        write(home, {"t.jsonl": json.dumps(line) + "\n"})
        return agent.prompt(f"Go on with step {tokens}", transcript_path=str(home / "t.jsonl"))

    (agent := Agent(memory, host)).start()
    assert ["soon be compacted" in told(n) for n in (50_000, 150_000, 160_000)] == [0, 1, 0]
