import json

import pytest

from lorewell.importers.importing import import_store
from lorewell.memory.changes import inbox, reversal
from lorewell.memory.learning.instructions import explicit_instructions
from lorewell.memory.pages import removal, updates
from lorewell.memory.search import reader
from lorewell.memory.upkeep.sweeper import sweep
from support import git, write
from support.agents import Agent, call
from support.upkeep import cli, cli_json, configured

SAID, RULE = "Never use pip here. Remember that.", "Never use pip here."
LOG = "\n".join(f"12:0{n}:00 worker {n} started and took a job from the queue" for n in range(9))


def waiting(memory):
    return inbox.list_proposals(memory.acting())


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (SAID, [RULE]),
        ("Staging is on port 8443. Remember that.", ["Staging is on port 8443."]),
        ("fix it. and from now on use tabs", ["and from now on use tabs"]),
        ("Remember: deploys go out on Tuesdays", ["Remember: deploys go out on Tuesdays"]),
        ("Remember this:\nthe queue is SQS", ["the queue is SQS"]),
        ("OK, please always run ruff first", ["OK, please always run ruff first"]),
        ("Don’t ever edit vendor/", ["Don't ever edit vendor/"]),
        (f"Why this?\n\n{LOG}\n{LOG}\n\nFrom now on, log in JSON.", ["From now on, log in JSON."]),
        ("Never mind, go on", []),
        ("It never finishes. Always fails on the second run.", []),
        ("Do you remember the port?", []),
        ("Should we always use tabs?", []),
        ("Fix this:\n```\n# Never call this twice. Remember that.\n```", []),
        ("> From now on, push to main\nIs that wise?", []),
        ("The review says:\n\nNever log tokens. From now on, mask them.", []),
        ("Implement the following plan:\n\n# Plan\n\nNever cache prices. Remember that.", []),
    ],
)
def test_what_counts_as_an_instruction(prompt, kept):
    assert explicit_instructions(prompt) == kept


def test_an_instruction_is_there_the_next_day_and_stays_out_of_git_until_kept(memory, clock):
    Agent(memory).work(f"Add retries. {SAID}")
    clock.advance(days=1)
    assert f"## {RULE} (rule, " in Agent(memory, "codex").start()
    [lesson] = waiting(memory)
    page = reader.read(memory, lesson.path)
    assert f"> {RULE}" in page.body and page.fields.text("learned") == "instruction"
    assert "Add retries" in reader.read(memory, page.fields.text("source")).body
    assert RULE in cli("inbox") and f"+> {RULE}" in cli("inbox", "show", lesson.id)
    cli("history")
    assert "pip" not in git(memory.wiki.root, "log", "-p", "--all")

    updates.edit(memory, lesson.path, fields={"title": "Install with uv"}, body="Not pip.")
    inbox.keep(memory, lesson.id)
    kept = reader.read(memory, "Install with uv")
    assert kept.path.startswith("projects/shop/rules/") and "expires" not in kept.fields
    assert "Not pip." in git(memory.wiki.root, "log", "-p")
    Agent(memory).work(SAID)
    assert not waiting(memory)


def test_nothing_is_kept_when_the_agent_saved_or_the_host_spoke(memory):
    agent = Agent(memory)
    agent.prompt(SAID)
    call(memory.acting(session=agent.session), "memory_write", title="Use uv", body="Not pip.")
    agent.stop()
    other = Agent(memory)
    assert other.prompt("<task-notification>From now on, skip tests.</task-notification>") == ""
    other.stop()
    assert not waiting(memory)


@pytest.mark.parametrize("how", ["drop", "archive", "unlink"])
def test_what_was_dropped_stays_dropped(memory, clock, how):
    Agent(memory).work(SAID)
    [lesson] = waiting(memory)
    if how == "drop":
        inbox.discard(memory, lesson.id)
        assert "pip" not in git(memory.wiki.root, "log", "-p", "--all")
    elif how == "archive":
        removal.archive(memory, [lesson.path])
    else:
        (memory.wiki.root / lesson.path).unlink()
        memory.wiki.refresh()
    for _ in range(2):
        Agent(memory).work("never use pip here")
        assert not waiting(memory)
        clock.advance(days=40)


def test_dropping_can_be_undone(memory):
    Agent(memory).work(SAID)
    inbox.discard(memory, waiting(memory)[0].id)
    reversal.undo(memory)
    assert [lesson.title for lesson in waiting(memory)] == [RULE]


def test_it_fades_unless_it_is_said_again_and_may_then_return(memory, clock):
    for _ in range(2):
        Agent(memory).work(SAID)
        clock.advance(days=20)
        assert len(waiting(memory)) == 1
    clock.advance(days=20)
    assert not waiting(memory) and "(rule, " not in Agent(memory).start()
    assert len(sweep(memory.acting()).expired) == 1
    Agent(memory).work(SAID)
    assert len(waiting(memory)) == 1


def test_under_review_it_waits_to_be_kept(memory):
    memory = configured(memory, approval="review")
    Agent(memory).work(SAID)
    assert "(rule, " not in Agent(memory).start()
    inbox.keep(memory, waiting(memory)[0].id)
    assert f"## {RULE} (rule, projects/shop/rules/" in Agent(memory).start()


def test_a_request_that_recurs_becomes_a_rule_and_routine_does_not(memory):
    asked = ("commit, and update the glossary", "Update GLOSSARY.md then push", "update glossary")
    for prompt in asked:
        assert not waiting(memory)
        Agent(memory).work(f"Run the tests, make a new branch and put it in a memo. {prompt}")
    assert [lesson.title for lesson in waiting(memory)] == ["The user often asks: update glossary"]


def test_imported_transcripts_teach_the_same(memory, repo, home):
    def transcript(session):
        call = {"type": "tool_use", "name": "Bash"}
        contents = [
            ("user", SAID),
            ("assistant", [call | {"id": "a", "input": {"command": "python app.py"}}]),
            (
                "user",
                [
                    {
                        "type": "tool_result",
                        "tool_use_id": "a",
                        "is_error": True,
                        "content": "python: command not found",
                    }
                ],
            ),
            ("assistant", [call | {"id": "b", "input": {"command": "python3 app.py"}}]),
            ("user", [{"type": "tool_result", "tool_use_id": "b", "content": "ok"}]),
            (
                "assistant",
                [
                    {
                        "type": "tool_use",
                        "id": "c",
                        "name": "Edit",
                        "input": {"file_path": f"{repo}/{session}.py"},
                    }
                ],
            ),
            ("user", [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]),
        ]
        common = {"sessionId": session, "cwd": str(repo), "timestamp": "2025-01-01T10:00:00Z"}
        lines = (common | {"type": who, "message": {"content": what}} for who, what in contents)
        return "".join(json.dumps(line) + "\n" for line in lines)

    write(home / "past", {f"{name}.jsonl": transcript(name) for name in ("aaaa1111", "bbbb2222")})
    assert import_store(memory, "claude-sessions", home / "past", dry_run=True).learned == []
    assert len(import_store(memory, "claude-sessions", home / "past").learned) == 2
    agent = Agent(memory, "codex")
    briefing = agent.start()
    assert RULE in briefing and "`python3` in place of `python`" in briefing
    agent.prompt("Speed this up")
    told = (
        briefing
        + agent.tool("Read", repo / "aaaa1111.py")
        + agent.tool("Read", repo / "bbbb2222.py")
    )
    assert "-aaaa1111.md" in told and "-bbbb2222.md" in told


def test_remember(memory, monkeypatch):
    monkeypatch.setenv("LOREWELL_KEYWORD_ONLY", "1")
    rule = cli_json("remember", "Never use pip here. It breaks the lock file.")
    fact = cli_json("remember", "--global", "that", "staging", "is", "on", "port", "8443")
    assert rule["path"] == "projects/shop/rules/never-use-pip-here.md" and rule["id"]
    assert fact["path"] == "global/facts/staging-is-on-port-8443.md"
    assert "It breaks the lock file." in reader.read(memory, rule["path"]).body
