"""What survives a compaction, and what one session passes to the next."""

import pytest

from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import session_store
from lorewell.memory.sessions.prompts import without_host_text
from support import git
from support.agents import Agent, add, session_pages
from support.pasts import chat

HANDED = "## Handoff from"


def handoff(memory):
    return handoffs.list_handoffs(memory.next_request())[0].body


def test_after_compaction_a_session_gets_its_own_state_first(memory, repo):
    with memory.change("Fill"):
        for number in range(40):
            add(memory, f"Rule {number}", "Some rule that takes up room. " * 6, type="rule")
    Agent(memory).work("Another session's errand")
    agent = Agent(memory)
    agent.start()
    agent.prompt("Migrate the cart to cents. Don't touch the invoices.")
    agent.tool("Edit", repo / "cart.py")
    agent.fail("pytest", "FAILED test_totals")
    agent.prompt("go on")
    agent.send("PreCompact")
    own, _, rest = agent.start("compact").partition("## Rule")
    parts = ("Migrate the cart", "Instruction: Don't touch the invoices.", "`cart.py`")
    for part in (*parts, "test_totals", f"{agent.session[-8:]}.md"):
        assert part in own
    assert rest and "errand" not in own + rest


def test_a_handoff_and_a_title_carry_the_substance(memory, repo):
    agent = Agent(memory)
    for prompt, answer in (
        ("hi, get the latest main", "Up to date."),
        ("Why do refunds get counted twice?", "I looked around. " * 130 + "The cause: a retry."),
        ("thanks", "You're welcome!"),
    ):
        agent.prompt(prompt)
        agent.stop(answer)
    frames = "".join(f'  File "/long/path/to/module{n}.py", line 1, in run\n' for n in range(4))
    agent.fail("make report", f"Traceback (most recent call last):\n{frames}KeyError: 'currency'")
    agent.end()
    for part in ("Last request: Why do refunds", "The cause: a retry.", "KeyError: 'currency'"):
        assert part in handoff(memory)
    header = session_pages(memory)[0].read_text().partition("\n---")[0]
    assert "Why do refunds get counted twice?" in header and "a retry" in header
    assert "welcome" not in handoff(memory) + header


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<task-notification>\n<status>done</status>\n</task-notification>", ""),
        (
            "<ide_opened_file>a.py</ide_opened_file>\nFix it\n<system-reminder>x</system-reminder>",
            "Fix it",
        ),
        ("This session is being continued from a previous conversation that…", ""),
        ("[Request interrupted by user]", ""),
        (
            "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>now</command-args>",
            "/ship now",
        ),
        (
            "# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nCrop it",
            "Crop it",
        ),
        ("What does `<system-reminder>` mean?", "What does `<system-reminder>` mean?"),
    ],
)
def test_the_hosts_words_are_not_the_users(memory, sent, typed):
    assert without_host_text(sent) == typed
    agent = Agent(memory)
    agent.prompt(sent)
    assert [e.text for e in session_store.events(memory, agent.session)] == (
        [typed] if typed else []
    )


@pytest.mark.parametrize("ends", [True, False])
def test_a_session_with_no_prompt_does_not_use_up_the_handoff(memory, clock, ends):
    Agent(memory).work("Port the coupons")
    idle = Agent(memory)
    assert HANDED in idle.start()
    idle.end() if ends else clock.advance(hours=1)
    assert "Port the coupons" in Agent(memory).work("Carry on with the port").partition(HANDED)[2]
    assert len(handoffs.claimed(memory.next_request())) == 1


def test_a_handoff_waits_for_its_branch_while_that_exists(memory, repo):
    git(repo, "worktree", "add", "-b", "coupons", tree := repo / ".trees/coupons")
    Agent(memory, cwd=tree).work("Port the coupons")
    assert HANDED not in Agent(memory).work("What time zone is the server in?")
    assert "Port the coupons" in Agent(memory, cwd=tree).start().partition(HANDED)[2]
    handoffs.begin(memory.acting(cwd=str(tree)), "By hand")
    told = Agent(memory).start()
    assert "on the branch coupons" in told and "By hand" not in told
    git(repo, "worktree", "remove", tree), git(repo, "branch", "-D", "coupons")
    assert "By hand" in Agent(memory).start()


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("pytest 2>&1 | tail", "FAILED test_a.py::test_b\n1 failed, 3 passed", "failure"),
        ("make; echo done", "make: *** [all] Error 2\ndone", "failure"),
        ("npm test | tail", "Error: expected by the test\n12 passed", "command"),
        ("grep -r Error: . | head", "a.py: raise KeyError: 1", "command"),
        ("./demo 'a|b'", "Error: shown on purpose", "command"),
    ],
)
def test_a_failure_behind_a_pipe_is_a_failure(memory, command, output, kind):
    agent = Agent(memory)
    agent.run(command, output)
    assert [event.kind for event in session_store.events(memory, agent.session)] == [kind]


def test_a_session_hears_once_that_another_changed_its_file(memory, repo, clock):
    first, second = Agent(memory), Agent(memory, "codex")
    first.tool("Edit", repo / "cart.py")
    clock.advance(seconds=60)
    assert second.tool("Edit", repo / "cart.py") == ""
    assert first.tool("Read", repo / "other.py") == ""
    told = first.tool("Read", repo / "cart.py")
    assert f"Another session (codex {second.session[-8:]}) changed `cart.py`" in told
    assert first.tool("Edit", repo / "cart.py") == ""


def test_a_short_request_gives_the_title_before_its_longer_correction(memory):
    correction = "No, round once at the end, because totals drift."
    chat(memory, "Fix the coupon rounding", "Done.", correction, "Done.", files=["cart.py"])
    [page] = memory.next_request().lookup.entries(memory.lookup.having(["type"], "session"))
    assert page.title.endswith(": Fix the coupon rounding")
    assert f"The user then said: “{correction}”" in page.fields.text("description")
