import pytest

from lorewell.memory.pages import updates
from lorewell.memory.sessions import endings, session_pages
from support import git, write
from support.agents import Agent
from support.pasts import commit
from support.upkeep import configured

CAUSE = "Each line was rounded alone, so the remainder was lost."


def session(memory, prompt, files=(), answer="Done.", commands=(), **who):
    agent = Agent(memory, **who)
    agent.start()
    agent.prompt(prompt)
    for file in files:
        agent.tool("Edit", f"{agent.cwd}/{file}")
    for command in commands:
        agent.run(*command)
    agent.stop(answer)
    agent.end()
    memory.wiki.clock.advance(hours=1)
    return agent


def others(memory, **who):
    for name in ("login", "search", "mailer", "themes"):
        session(memory, f"Rework the {name} screen", [f"src/{name}.py", "CHANGES.md"], **who)


@pytest.fixture
def coupons(memory):
    made = ("git commit -am 'Split by remainder'", "[main abc1234] Split by remainder")
    agent = session(memory, "Coupon totals are a cent short", ["src/coupons.py"], CAUSE, [made])
    others(memory)
    return f"{agent.session[-8:]}.md"


def started(memory, **who):
    agent = Agent(memory, "codex", **who)
    agent.briefing = agent.start()
    return agent


def test_reading_its_file_brings_the_session_once(memory, repo, coupons):
    agent = started(memory)
    assert CAUSE not in agent.briefing + agent.prompt("Something is off in the basket")
    told = agent.tool("Read", repo / "src/coupons.py")
    for part in (coupons, "a cent short", CAUSE, "`src/coupons.py`"):
        assert part in told
    assert told.count("sessions/") == 1 and "memory_write" not in told
    assert agent.tool("Read", repo / "src/coupons.py") == ""


@pytest.mark.parametrize("prompt", ["Have a look at @coupons.py", "coupon totals: a cent short"])
def test_so_does_naming_it_or_its_subject(memory, coupons, prompt):
    assert coupons in started(memory).prompt(prompt)


def test_so_do_the_words_searched_for(memory, coupons):
    agent = started(memory)
    agent.prompt("go on")
    given = {"tool_name": "Grep", "tool_input": {"pattern": "coupon remainder rounded"}}
    assert coupons in agent.send("PostToolUse", **given)


def test_silence_on_new_work_on_plain_work_in_the_midst_of_edits_and_when_off(
    memory, repo, coupons
):
    agent = started(memory)
    assert agent.prompt("Add an invoice exporter") + agent.tool("Read", repo / "src/pdf.py") == ""
    agent.tool("Edit", repo / "src/pdf.py")
    assert agent.tool("Read", repo / "src/login.py") == ""
    assert coupons in agent.tool("Read", repo / "src/coupons.py")
    assert started(configured(memory, recall__sessions="false")).prompt("See coupons.py") == ""


def test_a_long_session_gives_the_turn_that_matters_and_its_fate(memory, repo):
    agent = Agent(memory)
    for prompt, file, answer in (
        ("Speed up the product importer", "importer.py", "It streams now."),
        ("Could we cache exchange rates?", None, "Yes, for an hour."),
        ("yes do it", "rates.py", "Rates are cached in Redis."),
    ):
        agent.prompt(prompt)
        file and agent.tool("Edit", repo / file)
        agent.stop(answer)
    agent.prompt("no, back out")
    agent.run("git checkout -- rates.py")
    agent.end()
    others(memory)
    told = started(memory).prompt("rates.py is slow")
    assert "Could we cache exchange rates?" in told
    assert "then reverted" in told
    assert "streams" not in told
    assert "reverted" not in started(memory).prompt("importer.py is slow")


def test_a_sessions_own_commit_gets_no_line_after_the_session(memory, repo):
    subject = "Split coupons by the largest remainder"
    name = commit(repo, f"{subject}\n\nIt is needed because {CAUSE}", {"src/coupons.py": "1"})
    made = (f"git commit -am '{subject}'", f"[main {name}] {subject}")
    session(memory, "Coupon totals are a cent short", ["src/coupons.py"], CAUSE, [made])
    others(memory)
    agent = started(memory)
    agent.prompt("Something is off in the basket")
    told = "".join(agent.tool("Read", repo / "src/coupons.py") for _ in range(2))
    assert told.count(CAUSE) == 1


def test_a_commit_that_was_reverted_later_is_marked(memory, repo, coupons):
    write(repo, {"a": "1"})
    git(repo, "add", "a"), git(repo, "commit", "-m", "Split by remainder")
    git(repo, "revert", "--no-edit", "HEAD")
    assert "and later reverted" in started(memory).prompt("See coupons.py")


@pytest.mark.parametrize("who", ["memory", "hybrid"])
def test_a_question_about_the_past_brings_the_passage(request, who):
    memory = request.getfixturevalue(who)
    session(memory, "Our invoices go to Finance each Friday, by the way", answer="Noted.")
    session(memory, "Pick a queue", answer="Long talk. " * 60 + "We chose SQS as Kafka needs ops.")
    others(memory)
    agent = started(memory)
    assert "each Friday" in agent.prompt("What did I tell you about invoices?")
    assert "as Kafka needs ops" in agent.prompt("why did we choose SQS over Kafka?")
    assert agent.prompt("What did I tell you about penguins?") == ""


def test_on_a_server_it_stays_within_the_tokens_projects(memory):
    def token(project):
        return memory.acting(cwd="", project=project, name=project, projects=frozenset({project}))

    first = session(token("shop"), "Coupon totals", ["src/coupons.py"], CAUSE, cwd="/hers/shop")
    others(token("shop"), cwd="/hers/shop")
    for project in ("shop", "blog"):
        agent = started(token(project), cwd="/his/shop")
        told = agent.prompt("Why did we touch coupon totals?") + agent.tool(
            "Read", "src/coupons.py"
        )
        assert (first.session[-8:] in told) == (project == "shop")


def test_an_older_page_gets_its_list_of_files_from_its_text(memory, coupons):
    [path] = (p for p in memory.lookup.having(["type"], "session") if p.endswith(coupons))
    updates.edit(memory, path, fields={session_pages.CHANGED: None, session_pages.DESCRIBED: None})
    endings.tidy(memory.acting(kind="upkeep", cwd=""))
    assert coupons in started(memory).prompt("See coupons.py")
