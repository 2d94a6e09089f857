"""A past decision comes back whole, with its reason, before the edit."""

import pytest

from lorewell.memory.briefing.briefing import preview
from lorewell.memory.core.index_jobs import embed_all
from lorewell.memory.pages import updates
from support import git, write
from support.agents import Agent, call
from support.pasts import begun, chat, commit, errands

REPORT = "Refund totals lose a cent when split_refund divides a coupon between parcels. Fix it."
FIRST = (
    "Refund totals are a cent off when split_refund divides a coupon between parcels.",
    "I looked through it. " * 30 + "Should the odd cent be rounded up, or down?",
    "Down.",
    "Then I would give the remainder to the first parcel.",
    "No, give the remainder to the heaviest parcel, since the courier invoices that one.",
    "Done. All tests pass.",
)
AMENDMENT = (
    "A change to how split_refund divides a coupon between parcels: couriers now bill per order.",
    "Then should the remainder of the refund still go to the heaviest parcel?",
    "No, the remainder now goes to the last parcel that ships.",
    "Done.",
)
WHY = "Retries stop at seven, because an eighth trips the bank's rate limit and locks the account."


@pytest.fixture(params=["memory", "hybrid"])
def either(request):
    return request.getfixturevalue(request.param)


def settled(memory, repo):
    errands(memory, repo)
    embed_all(memory.next_request())
    return begun(memory)


def test_the_users_words_come_in_order_with_what_they_lean_on(either, repo):
    name = chat(either, *FIRST)
    agent = settled(either, repo)
    told = agent.prompt(REPORT)
    parts = [name, "rounded up, or down?", "User: Down.", "first parcel", "User: No, give the"]
    assert [told.index(part) for part in parts] == sorted(told.index(part) for part in parts)
    assert "All tests pass" not in told
    assert "lorewell-rules" not in told
    assert "heaviest" not in agent.prompt(REPORT)


def test_a_later_record_follows_and_is_said_to_prevail(either, repo):
    chat(either, *FIRST, days=30)
    chat(either, *AMENDMENT)
    before, prevails, after = settled(either, repo).prompt(REPORT).partition("later prevails")
    assert prevails
    assert "heaviest parcel, since" in before
    assert "the last parcel that ships" in after


def test_an_unrelated_request_hears_of_none_of_it(either, repo):
    names = [chat(either, *FIRST), commit(repo, f"Cap retries\n\n{WHY}", {"retry.py": "7"})]
    told = settled(either, repo).prompt("Translate the privacy policy into Portuguese")
    assert not any(name in told for name in names)


@pytest.mark.parametrize("prompt", ["Add a changeset for the gift wrap feature", "Have a look"])
def test_a_proposal_never_comes_without_the_reply_that_overruled_it(memory, repo, prompt):
    proposal = "I used minor rather than patch, because the changeset adds a feature."
    turns = ("Add a changeset for the coupon feature", proposal, "patch, we're in beta", "Ok.")
    name = chat(memory, *turns, files=["changeset.md"])
    agent = settled(memory, repo)
    told = agent.prompt(prompt) + agent.tool("Read", repo / "changeset.md")
    assert name in told
    assert "minor" not in told or "we're in beta" in told


def test_the_last_session_is_told_whole_though_its_handoff_was_given(memory, repo):
    errands(memory, repo)
    chat(memory, *FIRST)
    assert "User: Down." in begun(memory).prompt(REPORT)


def test_reading_a_file_brings_the_session_that_discussed_its_code(memory, repo):
    name = chat(memory, *FIRST)
    write(repo, {"money.py": "def split_refund(total): ...\n"})
    agent = settled(memory, repo)
    assert name not in agent.prompt("The parcels come out wrong")
    assert name in agent.tool("Read", repo / "money.py")


def test_a_commit_comes_whole_for_its_subject_and_as_a_line_for_its_file(either, repo):
    name = commit(repo, f"Cap retries\n\n{WHY}\n\nSigned-off-by: A <a@b.c>", {"retry.py": "7"})
    plain = commit(repo, "Simplify", {"retry.py": "10"})
    told = settled(either, repo).prompt(
        "Our retries trip the bank's rate limit and lock the account"
    )
    assert f"## Commit {name}" in told
    assert WHY in told
    assert "Signed-off" not in told
    agent = begun(either)
    told = agent.prompt("Something is failing") + agent.tool("Read", repo / "retry.py")
    assert name in told
    assert plain not in told


def test_a_file_that_a_long_plan_names_in_passing_waits_until_it_is_read(memory, repo):
    name = commit(repo, f"Cap retries\n\n{WHY}", {"retry.py": "7"})
    assert name in settled(memory, repo).prompt("Have a look at @retry.py")
    agent = begun(memory)
    plan = "Translate the privacy policy into Portuguese, page by page. " * 8
    assert name not in agent.prompt(f"{plan}Leave retry.py alone.")
    assert name in agent.tool("Read", repo / "retry.py")


def test_a_reverted_commit_is_an_abandoned_approach_until_it_is_brought_back(memory, repo):
    name = commit(repo, f"Cap retries\n\n{WHY}", {"retry.py": "7"})
    git(repo, "revert", "--no-edit", "HEAD")
    git(repo, "commit", "--amend", "-m", git(repo, "log", "-1", "--format=%B") + "It starved jobs.")
    revert = git(repo, "rev-parse", "HEAD").strip()
    prompt = "Our retries trip the bank's rate limit and lock the account"
    told = settled(memory, repo).prompt(prompt)
    assert name in told
    assert "Abandoned: reverted on" in told
    assert "It starved jobs." in told
    git(repo, "revert", "--no-edit", revert)
    assert "Abandoned" not in begun(memory).prompt(prompt)


def test_the_first_request_alone_gets_a_line_of_likely_files_that_exist(memory, repo):
    chat(memory, "Coupon totals are short", "Done.", files=["src/coupons.py", "src/gone.py"])
    write(repo, {"src/coupons.py": ""})
    agent = settled(memory, repo)
    assert agent.prompt("hi") == ""
    hint = agent.prompt("Coupon totals overflow").partition("A hint")[2]
    assert "src/coupons.py" in hint.partition("Likely files: ")[2]
    assert "gone.py" not in hint
    assert "Likely" not in agent.prompt("Coupon totals again")


RED = "FAILED tests/test_tax.py::test_vat - KeyError: 'NO'\n1 failed in {}s"


@pytest.mark.parametrize("by_another", [False, True])
def test_a_check_that_was_already_red_is_said_to_be_so_once(memory, repo, by_another):
    agent = Agent(memory)
    first = Agent(memory) if by_another else agent
    first.prompt("Look at the cart")
    assert first.fail("pytest", RED.format(0.3)) == ""
    agent.tool("Edit", repo / "cart.py")
    assert agent.fail("pytest -q", f"FAILED tests/test_cart.py::test_new\n{RED.format(1)}") == ""
    assert "was already failing before your edits" in agent.fail("pytest -q", RED.format(0.5))
    assert agent.fail("pytest -q", RED.format(0.5)) == ""


def test_a_check_that_has_passed_since_is_not(memory, repo):
    earlier, agent = Agent(memory), Agent(memory)
    earlier.fail("pytest", RED.format(1))
    earlier.run("pytest")
    agent.tool("Edit", repo / "cart.py")
    assert agent.fail("pytest", RED.format(1)) == ""
    agent = Agent(memory)
    agent.fail("pytest", RED.format(1))
    agent.run("pytest")
    agent.tool("Edit", repo / "cart.py")
    assert agent.fail("pytest", RED.format(1)) == ""


@pytest.mark.parametrize("prompt", [REPORT, "why did we give the remainder to the heaviest?"])
def test_a_preview_is_the_hooks_own_answer(memory, repo, prompt):
    chat(memory, *FIRST)
    errands(memory, repo)
    shown = preview(memory.next_request(), prompt).text
    told = begun(memory).prompt(prompt)
    assert "courier" in told
    assert shown.endswith(told)


def test_a_pinned_page_of_an_adopted_vault_is_briefed(memory):
    write(memory.wiki.root, {"Notes/Style.md": "Tabs, not spaces.\n", "Notes/Diary.md": "Rain.\n"})
    memory.wiki.refresh()
    updates.edit(memory, "Notes/Style.md", fields={"pinned": "true"})
    told = Agent(memory).start()
    assert "Tabs, not spaces." in told
    assert "Diary" not in told


def test_search_shows_the_turn_and_read_gives_it_with_its_reply(memory):
    filler = [text for n in range(8) for text in (f"Errand {n}", "Nothing of note here. " * 20)]
    turns = ("Pick a queue", "Filler. " * 80 + "Kafka needs a zookeeper.", "No, take Redis.", "Ok")
    chat(memory, *filler, *turns, *filler)
    found = call(memory, "memory_search", query="zookeeper")
    assert "User: Pick a queue\nAgent: Kafka needs a zookeeper.\nUser, next: No, take" in found
    [path] = memory.lookup.having(["type"], "session")
    read = call(memory, "memory_read", ref=path, query="zookeeper").partition("]\n\n")[2]
    assert "zookeeper" in read
    assert "The user replied:\n\n> No, take Redis." in read
    assert "Nothing of note" not in read
    assert "Nothing in" in call(memory, "memory_read", ref=path, query="penguin")


def test_read_gives_the_sections_of_a_page_that_match(memory):
    body = "# Ops\n\n## Deploys\n\nOn Tuesdays.\n\n```\n# backups\n```\n\n## Backups\n\nNightly.\n"
    write(memory.wiki.root, {"global/ops.md": body})
    memory.wiki.refresh()
    read = call(memory, "memory_read", ref="global/ops.md", query="when are the nightly backups")
    assert "## Backups\n\nNightly." in read
    assert "Tuesdays" not in read


@pytest.mark.slow
def test_last_week_is_a_dated_line_for_each_session(memory, clock):
    old = chat(memory, "An errand of long ago", "Done.", days=25)
    names = [
        chat(memory, f"Mend widget {n} of the till", "PR created.", days=0.1) for n in range(43)
    ]
    listed = call(memory, "memory_briefing", since="7d")
    assert "last here" not in listed
    clock.advance(days=4)
    question = "What did we do last week?"
    for text in (
        listed,
        call(memory, "memory_search", query=question),
        begun(memory).prompt(question),
    ):
        lines = [line for line in text.splitlines() if line.startswith("- 20")]
        assert all(any(name in line and "Mend widget" in line for line in lines) for name in names)
        assert old not in text


def test_an_earlier_run_of_the_same_request_is_not_told_as_if_it_held_today(memory, repo):
    request = "Audit the staged diff against the release branch, and rank each defect by severity"
    chat(memory, request, "The staged diff has one defect, because the SSH shim is never closed.")
    assert "SSH shim" not in settled(memory, repo).prompt(request)


def test_a_busy_file_alone_brings_no_session(memory, repo):
    for number in range(5):
        commit(repo, f"Adjust layout {number}", {"app.tsx": str(number)})
    reason = "The button was hidden because its row had no height."
    name = chat(memory, "Show the rerun button", reason, files=["app.tsx"])
    agent = settled(memory, repo)
    agent.prompt("Let people upload a report")
    assert name not in agent.tool("Read", repo / "app.tsx")
