import pytest

from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions
from lorewell.memory.search import reader
from lorewell.memory.sessions import reassignment, session_store
from support import run, run_json, tree
from support.agents import Agent, add, call, session_pages


@pytest.fixture
def scratch(home):
    (folder := home / "scratch/try-1").mkdir(parents=True)
    return folder


def places(memory):
    return [str(file.parent.relative_to(memory.wiki.root)) for file in session_pages(memory)]


def test_work_in_a_throwaway_folder_follows_the_files_that_it_touched(memory, repo, scratch):
    agent = Agent(memory, cwd=scratch)
    agent.prompt("Look around")
    agent.stop()
    assert places(memory) == ["global/sessions"] and not memory.scopes.projects
    agent.tool("Read", scratch / "notes.txt")
    agent.tool("Edit", repo / "src/cart.py")
    there = memory.acting(cwd=str(scratch), name="claude-code")
    assert "projects/shop/notes/" in call(there, "memory_write", title="Found", body="x")
    agent.stop()
    agent.end()
    assert places(memory) == ["projects/shop/sessions"]
    assert "- Changed: `src/cart.py`" in Agent(memory, "codex").start()


def test_a_session_with_no_project_concerns_only_its_folder(memory, home, scratch):
    Agent(memory, cwd=home).work("At home")
    assert Agent(memory).start() == Agent(memory, cwd=scratch).start() == ""
    assert "Last request: At home" in Agent(memory, cwd=home).start()


def test_a_session_in_a_repository_stays_there(memory, home):
    agent = Agent(memory)
    agent.tool("Edit", home / "code/blog/a.md")
    agent.stop()
    assert places(memory) == ["projects/shop/sessions"]


@pytest.mark.slow
def test_relocate_moves_what_was_saved_before_the_project_was_known(memory, repo, scratch):
    agent = Agent(memory, cwd=scratch)
    there = memory.acting(cwd=str(scratch), name="claude-code", session=agent.session)
    add(memory, "Early", "A namesake")
    stray = additions.add(there, "Early", "Saved early")
    add(there, "For all", "x", scope="global")
    add(memory, "Link", "See [[projects/try-1/notes/early]]")
    agent.tool("Edit", repo / "src/cart.py")
    agent.stop()
    before = tree(memory.wiki.root)
    assert stray.path in run("relocate", ok=False).stderr and tree(memory.wiki.root) == before
    moved = "projects/shop/notes/early-2.md"
    assert run_json("relocate", "--yes")["moves"] == [{"from": stray.path, "to": moved}]
    memory.wiki.refresh()
    assert reader.show(memory, "Link").links == [moved]
    assert not reassignment.relocate(memory).moves


def test_moving_a_session_takes_its_page_its_handoff_and_its_future(memory):
    agent = Agent(memory)
    agent.work("Really about the blog")
    kept = add(memory.acting(name="claude-code", session=agent.session), "Decision", "x")
    before = tree(memory.wiki.root)
    assert (
        len(reassignment.move_session(memory, agent.session[:8], "blog", dry_run=True).moves) == 2
    )
    assert (
        tree(memory.wiki.root) == before
        and session_store.get(memory, agent.session).project == "shop"
    )
    reassignment.move_session(memory, agent.session, "blog")
    agent.work("More")
    assert places(memory) == ["projects/blog/sessions"] and memory.lookup.entry(kept.path)
    assert [handoff.project for handoff in handoffs.list_handoffs(memory, all=True)] == ["blog"]


@pytest.mark.slow
def test_all_of_a_projects_sessions_move_as_one_change(memory, home):
    agents = [Agent(memory), Agent(memory, "codex")]
    for number, agent in enumerate(agents):
        agent.work(f"Blog post {number}")
    imported = add(memory, "An imported session", "x", type="session").path
    kept, before = add(memory, "Decision", "x").path, tree(memory.wiki.root)
    moving = ("move", "--session", "all", "--project", "blog")
    assert "--yes" in run(*moving, ok=False).stderr and tree(memory.wiki.root) == before
    assert "no project 'x'" in run(*moving, "--from", "x", ok=False).stderr
    moves = run_json(*moving, "--from", "shop", "--yes", cwd=home)["moves"]
    assert imported in [move["from"] for move in moves]
    assert [path for path in tree(memory.wiki.root) if "/shop/" in path and "/_p" not in path] == [
        kept
    ]
    assert {session_store.get(memory, agent.session).project for agent in agents} == {"blog"}
    assert "shop has no sessions" in run(*moving, "--yes", ok=False).stderr
