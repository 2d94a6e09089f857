import pytest

from lorewell.memory.recall.why import why
from lorewell_indexer.errors import Invalid
from support import git, run, run_json, write
from support.agents import TOKEN, Agent, add, call
from support.pasts import chat, commit

WHY = "An eighth attempt trips the bank's rate limit, and locks the account."
CODE = "import time\n\nMAX_ATTEMPTS = {}\n\n\nPAUSE = {}\n"


@pytest.fixture
def past(memory, repo):
    """The names of a first commit, one with a reason, its session, and a later commit."""
    first = commit(repo, "Add retries", {"src/retry.py": CODE.format(10, 1)})
    agent = Agent(memory)
    agent.prompt("The bank locks us out. Never retry more than seven times.")
    capped = commit(repo, f"Cap the retries\n\n{WHY}", {"src/retry.py": CODE.format(7, 1)})
    agent.run("git commit -qF message")
    agent.stop()
    paused = commit(repo, "Pause longer", {"src/retry.py": CODE.format(7, 2)})
    return first, capped, agent.session[-8:], paused


def refs(memory, target):
    return [reason.ref.removesuffix(".md")[-8:] for reason in why(memory.next_request(), target)]


def test_a_line_goes_by_blame_to_its_commits_and_their_session(memory, repo, past):
    first, capped, session, paused = past
    assert {*refs(memory, "src/retry.py:3")} == {first, capped, session}
    assert {*refs(memory, "src/retry.py:6")} == {first, paused}
    write(repo, {"src/retry.py": "# A new first line\n" + CODE.format(7, 2)})
    assert capped in refs(memory, "src/retry.py:4")


def test_a_file_is_found_from_any_folder_and_through_a_rename(memory, repo, past):
    page = add(memory, "Retries", "They are costly.", files=["src/*.py"])
    inside = memory.acting(cwd=str(repo / "src"))
    for caller, name in (
        (memory, "./src/retry.py"),
        (inside, "retry.py"),
        (inside, "src/retry.py"),
    ):
        assert {page.path, past[1]} <= {reason.ref for reason in why(caller, name)}
    git(repo, "mv", "src/retry.py", "src/again.py")
    git(repo, "commit", "-qm", "Rename")
    assert past[1] in refs(memory, "src/again.py")


def test_an_identifier_is_found_in_code_in_messages_and_in_talk(memory, repo, past):
    spoke = chat(memory, "MAX_ATTEMPTS must stay odd, as the bank pairs calls.", "Noted.")
    chat(memory, "What is the max of our attempts?", "Seven.")
    named = commit(repo, "Explain MAX_ATTEMPTS in the manual", {"manual.md": "x"})
    assert {*refs(memory, "MAX_ATTEMPTS")} == {past[0], spoke, named}


def test_an_instruction_is_no_reason_for_the_file_that_was_being_worked_on(memory, repo, past):
    agent = Agent(memory)
    agent.prompt("Tidy the imports of retry.py")
    agent.prompt("Always use pnpm here, never npm.")
    agent.stop()
    assert "retry.py" in call(
        memory.next_request(), "memory_read", ref="Always use pnpm here, never npm."
    )
    assert [r for r in why(memory.next_request(), "src/retry.py") if r.kind == "page"] == []


def test_secrets_and_ignored_paths_stay_out(memory, repo):
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["payroll/**"]'})
    commit(repo, f"Log in with {TOKEN}", {"a.py": "1"})
    commit(repo, "Give Ann a zebra", {"a.py": "2", "payroll/ann.csv": "1"})
    [reason] = why(memory.next_request(), "a.py")
    assert reason.text.startswith("Log in with [REDACTED")


@pytest.mark.parametrize(
    ("target", "cause"),
    [("", "Name a file"), ("src/retry.py:0", "from 1"), ("src/retry.py:99", "only 6 lines")],
)
def test_a_bad_target_is_refused_with_its_cause(memory, past, target, cause):
    with pytest.raises(Invalid, match=cause):
        why(memory, target)


@pytest.mark.parametrize("target", ["--output=x", ":(top)*", "$(touch x)", "a.py:3", "日本語"])
def test_a_target_stays_text(memory, repo, past, target):
    assert why(memory, target) == []
    assert not (repo / "x").exists()


def test_an_agent_asks_with_about(memory, past):
    told = call(memory, "memory_search", about="src/retry.py:3")
    assert told.index(past[0]) < told.index(past[1])
    assert WHY in told
    assert "Never retry more than seven times." in told
    assert "<lorewell-notes>" in told
    with pytest.raises(Invalid, match="stands by itself"):
        call(memory, "memory_search", about="a.py", query="retries")


@pytest.mark.slow
def test_the_command_needs_no_bootstrap_and_no_service(memory, past):
    reasons = run_json("why", "src/retry.py")["reasons"]
    assert all(reason.keys() >= {"kind", "ref", "time", "text"} for reason in reasons)
    assert {reason["kind"] for reason in reasons} == {"commit", "session"}
    assert WHY in run("why", "src/retry.py:3").stdout
    assert "No page, session or commit" in run("why", "nothing_at_all").stderr
