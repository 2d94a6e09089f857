"""An event belongs to the repository that it works in, wherever its session began."""

import shutil

import pytest

from lorewell.memory.mail import handoffs
from lorewell.memory.sessions import session_pages
from support import git, repository, write
from support.agents import Agent, add
from support.pasts import commit
from support.teams import rules_in


@pytest.fixture
def shop(memory, repo):
    commit(repo, "Add the cart", {"cart.py": "total = 0\n"})
    guard = {"type": "rule", "guard": "true", "commands": "git push --force"}
    add(memory, "Never force-push", "It wiped a colleague's work.", **guard)
    add(memory, "Totals are cents", "Never a float.", type="gotcha", files="cart.py")
    return repo


@pytest.fixture
def blog(memory, home):
    folder = repository(home / "code/blog", "git@example.com:acme/blog.git")
    commit(folder, "Add the feed", {"feed.py": "posts = []\n"})
    add(memory.acting(cwd=str(folder)), "Posts need a date", "Or the feed skips them.", type="rule")
    return folder


def refusal(agent, command, **given):
    call = {"tool_name": "Bash", "tool_input": {"command": command, **given}}
    return agent.answer_to("PreToolUse", **call).output.decode()


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("cd shop && git push --force", True),
        ("git -C shop push -f", True),
        ("cd $HOME/code/shop; git push -f", True),
        ("cd blog && git status && cd ../shop && git push -f && cd ../blog && make", True),
        ("cd shop && git status && cd ../blog && git push -f", False),
        ("git push -f", False),
    ],
)
def test_a_guard_holds_from_above_its_repository(memory, shop, blog, command, is_held):
    agent = Agent(memory, cwd=shop.parent)
    agent.start()
    assert ("Not run" in refusal(agent, command)) == is_held


def test_a_guard_follows_the_folder_that_the_host_is_given(memory, shop, blog):
    assert "Not run" in refusal(Agent(memory, "codex", blog), "git push -f", workdir=str(shop))
    assert "Not run" not in refusal(Agent(memory, "codex"), "git push -f", workdir=str(blog))


def test_a_session_above_repositories_gets_each_ones_memory_once(memory, shop, blog):
    agent = Agent(memory, cwd=shop.parent)
    assert "cents" not in agent.start()
    agent.prompt("Look at the totals, and then at the feed")
    told = agent.tool("Read", shop / "cart.py")
    assert "Never a float" in told and "colleague" in rules_in(told) and "date" not in told
    assert agent.tool("Read", shop / "cart.py") == ""
    assert "Or the feed skips them" in rules_in(agent.run("cat blog/feed.py"))


def test_a_look_into_another_repository_brings_only_that_files_pages(memory, shop, blog):
    agent = Agent(memory, cwd=blog)
    agent.start()
    told = agent.tool("Read", shop / "cart.py")
    assert "Never a float" in told and "colleague" not in told
    assert "colleague" in agent.edit(shop / "cart.py", "total = 1\n")


@pytest.mark.parametrize("starts_above", [True, False])
def test_each_repository_gets_its_turns_its_lessons_and_a_handoff(memory, shop, blog, starts_above):
    agent = Agent(memory, cwd=shop.parent if starts_above else shop)
    agent.start()
    agent.prompt("Round the totals in the cart")
    agent.edit(shop / "cart.py", "total = 1\n")
    agent.stop("The totals are rounded.")
    agent.prompt("Sort the feed. From now on, always use ruff in this repository.")
    agent.edit(blog / "feed.py", "posts = [1]\n")
    agent.stop("The feed is sorted.")
    agent.end()
    pages = session_pages.pages_of(memory.next_request(), agent.session)
    assert [(p.path.split("/")[1], p.fields.each("changed")) for p in pages] == [
        ("shop", ["cart.py"]),
        ("blog", ["feed.py"]),
    ]
    in_shop, in_blog = Agent(memory).start(), Agent(memory, cwd=blog).start()
    assert "Last answer: The totals are rounded." in in_shop and "ruff" not in in_shop
    assert "Last answer: The feed is sorted." in in_blog and "> From now on, always" in in_blog


def test_capture_that_is_off_there_stays_off(memory, shop, blog):
    write(blog, {".lorewell.toml": "[capture]\nenabled = false\n"})
    agent = Agent(memory)
    agent.start()
    agent.prompt("Build them")
    agent.run("cd ../blog && make quokka")
    agent.stop()
    assert "quokka" not in "".join(f.read_text() for f in memory.wiki.root.rglob("*.md"))


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_worktree_that_is_entered_in_mid_session(memory, shop, is_removed):
    agent = Agent(memory)
    agent.start()
    agent.prompt("Add coupons, in a worktree")
    agent.tool("Read", shop / "README.md")
    git(shop, "worktree", "add", "-q", "-b", "coupons", worktree := shop / ".claude/worktrees/x")
    agent.cwd = str(worktree)
    assert "Not run" in refusal(agent, "git push -f")
    agent.edit(worktree / "cart.py", "total = 2\n")
    agent.stop("Coupons work.")
    if is_removed:
        git(shop, "worktree", "remove", "--force", worktree)
    agent.end()
    [page] = session_pages.pages_of(memory.next_request(), agent.session)
    assert (page.fields.each("changed"), page.fields.text("branch")) == (["cart.py"], "coupons")
    [left] = handoffs.list_handoffs(memory.next_request(), all=True)
    assert "Changed: `cart.py`" in left.body and left.branch == (
        "main" if is_removed else "coupons"
    )


@pytest.mark.parametrize(
    ("url", "files"),
    [
        ("gh:acme/shop", {".gitconfig": '[url "git@example.com:"]\n\tinsteadOf = gh:\n'}),
        ("work:acme/shop.git", {".ssh/config": "Host home work\n  HostName example.com\n"}),
        ("ssh://git@example.com-2/acme/shop", {".ssh/config": "Host *-2\nHostname=EXAMPLE.com\n"}),
        (
            "git@example.com:acme/shop",
            {".ssh/config": "Host example.com\nHostName ssh.example.com"},
        ),
    ],
)
def test_a_clone_through_an_alias_is_the_same_project(memory, shop, home, url, files):
    assert shutil.which("ssh")
    write(home, files)
    there = memory.acting(cwd=str(repository(home / "other", url)))
    assert there.project.project == "shop" and there.identity.remote == "example.com/acme/shop"


def test_a_submodule_has_the_outer_memory_until_it_has_its_own(memory, shop, home):
    library = repository(home / "library")
    commit(library, "Start", {"money.py": ""})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "libs/money")
    add(memory, "Vendored", "Patch it upstream.", files="libs/money/**")
    agent = Agent(memory, cwd=shop / "libs/money")
    assert "Never force-push" in agent.start()
    assert "Patch it" in Agent(memory).tool("Read", shop / "libs/money/money.py")
    write(memory.wiki.root, {"projects/money/_project.md": f"---\nremotes: [{library}]\n---\n"})
    memory.wiki.refresh()
    assert memory.acting(cwd=agent.cwd).project.project == "money"
