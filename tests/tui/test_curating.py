"""Seeing what agents believe, and shaping it."""

import pytest

from lorewell.memory.changes import inbox
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions, feedback
from lorewell.memory.search import reader
from support import git, write
from support.agents import Agent
from support.tui import drive

pytestmark = pytest.mark.slow
CORRECTION = "No, not minor. We only do patch releases until launch."


@pytest.fixture
def session(memory, repo, clock):
    agent = Agent(memory, session="0a1b2c3d-release")
    agent.start()
    agent.prompt("Prepare a release of the cart")
    agent.edit(repo / "src/cart.py", "total = 1\n")
    agent.run("npm version minor")
    agent.stop("The version is now 0.5.0.")
    agent.prompt(CORRECTION)
    agent.stop("The cart release is now 0.4.8.\n\nThe lock file is stale because npm is pinned.")
    agent.end()
    clock.advance(days=3)
    return agent


def is_held(memory, command):
    answer = Agent(memory).answer_to(
        "PreToolUse", tool_name="Bash", tool_input={"command": command}
    )
    return b"deny" in answer.output


def groups(ui):
    return [(row.group, row.entry.title) for row in ui.app.view.results.items]


def test_it_opens_on_the_projects_memory(shop, session, memory, home, play):
    additions.add(memory, "Squash", "Always.", fields={"type": "rule"})
    additions.add(memory.acting(kind="agent"), "Tabs", "Use them.", fields={"type": "rule"})
    handoffs.begin(memory, "Finish the refunds")

    @play
    async def steps(ui):
        assert groups(ui)[0] == ("Where the work stands", "Finish the refunds")
        assert ("Waiting for you", "Tabs") in groups(ui)
        assert ("Rules and guards", "Squash") in groups(ui)
        assert ("Decisions", "Prices are cents") in groups(ui)
        assert ("Recent notes", "Deploy steps") in groups(ui)
        await ui.click("Tabs", times=2)
        assert ui.app.current_mode == "review" and ui.app.view.rows.current.title == "Tabs"

    async def elsewhere(ui):
        assert {group for group, _ in groups(ui)} == {""}
        assert "session" not in {row.entry.type for row in ui.app.view.results.items}
        await ui.type("release of the cart")
        assert ui.app.view.results.current.entry.type == "session"

    drive(memory.wiki, memory.acting(cwd=str(home)).caller, elsewhere)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_a_remark_becomes_a_guard_in_five_keys(session, memory, play, size):
    async def steps(ui):
        await ui.type('"only do patch" type:session')
        await ui.press("enter", "+", "enter", "!", "enter")
        assert "rule · guard" in ui.text and "Prepare a release" in ui.text
        assert is_held(memory, "git pull && npm version minor")
        assert not is_held(memory, "npm version patch")
        await ui.press("f3", "f2")
        assert "git pull && npm version minor" in ui.text

    play(steps, size=size)
    rule = reader.read(memory.next_request(), "We only do patch releases until launch")
    assert "sessions/" not in rule.text, "A session's name holds a prompt, and this page is synced."


def test_a_session_reads_as_a_conversation(session, repo, play):
    @play
    async def steps(ui):
        await ui.press("f3", "end", "enter")
        assert "shop · main · claude-code" in ui.text and "◆ decision" in ui.text
        assert "▸ Changed 1 file · ran 1 command" in ui.text and "npm version" not in ui.text
        await ui.click("▸ Changed 1 file")
        assert "npm version minor" in ui.text
        await ui.press(".", "r")
        assert "npm version" not in ui.text
        assert ui.app.clipboard == f"cd {repo} && claude --resume {session.session}"
        await ui.press("]", "]", "]", "]", "[", "+")
        assert ui.app.screen.values["title"] == "We only do patch releases until launch"


def test_finding_opens_a_fold_and_picks_its_line(session, memory, play):
    @play
    async def steps(ui):
        await ui.type("cart type:session\n")
        assert "captured" not in "".join(line.plain for line in ui.app.view.pane.reader.lines)
        await ui.burst("/", "=npm version")
        assert "Ran npm version minor" in ui.text
        await ui.burst("ctrl+u", "=lock file", "escape", "+")
        assert ui.app.screen.values["title"] == "The lock file is stale because npm is pinned"
        assert ui.app.screen.values["type"] == "gotcha"


def test_review_rewords_a_page_or_makes_it_a_guard(memory, clock, play):
    agent = memory.acting(kind="agent", name="codex")
    additions.add(agent, "Avoid force", "It loses work.\n\nAsk first.", fields={"type": "rule"})
    clock.advance(seconds=5)
    additions.add(agent, "Never run `git clean -fdx`", "It took .env.", fields={"type": "rule"})

    @play
    async def steps(ui):
        await ui.burst("f4", "e", "= pushes", "enter")
        await ui.burst("g", "enter")

    assert inbox.count(memory.next_request()) == 0
    assert (
        reader.read(memory.next_request(), "Avoid force pushes").body
        == "It loses work.\n\nAsk first.\n"
    )
    assert is_held(memory, "git clean -xdf")


def test_the_code_view_shows_why(session, memory, repo, play):
    write(repo, {"src/tax.py": "", "README.md": ""})
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Keep totals whole\n\nFloats drifted, because coupons were split.")
    additions.add(memory, "Carts expire", "After a day.", fields={"files": "src/cart.py"})
    feedback.give(memory, "carts-expire", "stale")

    @play
    async def steps(ui):
        await ui.burst("f10")
        assert any(
            line.split()[2:6] == ["1", "1", "1", "││"] for line in ui.lines if "▸ src" in line
        )
        await ui.burst("right", "down")
        places = [ui.text.index(w) for w in ("· session", "page · ! stale", "Floats drifted")]
        assert places[0] < places[1]
        await ui.click("Keep totals whole")
        assert "src/tax.py" in ui.text
        await ui.press("escape")
        await ui.click("Carts expire")
        assert ui.app.view.pane.page.title == "Carts expire"


def test_one_page_is_exported_and_imported(shop, home, play):
    file = home / "prices-are-cents.md"

    @play
    async def steps(ui):
        await ui.burst("ctrl+space", "x", "enter")
        file.write_text(file.read_text().replace("Store integers", "Store whole numbers"))
        await ui.burst("ctrl+space", "x", "enter")
        assert "already exists" in ui.text
        await ui.burst("escape", "ctrl+space", "i", "=~/prices-are-cents.md", "enter")
        assert "whole numbers" in (shop / "decisions/prices-are-cents.md").read_text()
        write(home, {"loose.md": "# Loose ends\n\nTie them.\n"})
        await ui.burst("ctrl+space", "i", "=~/loose.md", "enter")
        assert ui.app.view.pane.page.title == "Loose ends"
