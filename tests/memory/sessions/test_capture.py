import html
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lorewell.hooks.handling import Request, handle
from lorewell.memory.changes import history
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages import removal
from lorewell.memory.search import reader
from lorewell.memory.sessions import endings, session_store
from lorewell.memory.sessions.capture_policy import Policy, set_capture
from lorewell.memory.settings import hook_log
from lorewell.memory.text.agent_text import wrapped
from support import git, run, run_json, tree, write
from support.agents import TOKEN, Agent, add, recorded, session_pages, stored


def kinds(memory, agent):
    return [event.kind for event in session_store.events(memory, agent.session)]


@pytest.mark.slow
def test_a_turn_becomes_a_readable_page_outside_git(memory, repo):
    agent = Agent(memory)
    agent.start()
    agent.prompt("Fix the coupon rounding", model="opus")
    agent.tool("Read", repo / "README.md")
    agent.tool("Edit", repo / "src/cart.py")
    agent.fail("pytest", "AssertionError: 1 != 2")
    agent.run("git commit -am 'Round down'", "[main 1a2b3c4] Round down\n 1 file changed")
    agent.stop("Coupons now round down.")
    [file] = session_pages(memory)
    page = reader.read(memory, str(file))
    assert page.path.startswith("projects/shop/sessions/") and page.type == "session"
    assert (page.fields["agent"], page.fields["model"]) == ("claude-code", "opus")
    assert page.body[9:] == (
        "Fix the coupon rounding\n\n"
        "- Read `README.md`\n- Changed `src/cart.py`\n"
        "- Failed: `pytest` gave `AssertionError: 1 != 2`\n"
        "- Ran `git commit -am 'Round down'`\n- Committed 1a2b3c4 Round down\n\n"
        "Answer:\n\n> Coupons now round down.\n"
    )
    agent.end()
    assert git(memory.wiki.root, "ls-files").split() == [
        "global/_global.md",
        "projects/shop/_project.md",
    ]
    assert "oupon" not in git(memory.wiki.root, "log", "-p", "--all")
    assert run_json("session", "list")["sessions"][0]["path"] == page.path
    assert "Round down" in run("session", "show", agent.session[:8]).stdout


def test_a_quiet_commit_is_captured_and_an_old_one_is_not(memory, repo, clock):
    agent = Agent(memory)
    git(repo, "commit", "-q", "--allow-empty", "-m", "Say nothing")
    agent.run("git add . && git commit -qF message.txt")
    clock.advance(hours=1)
    agent.run("git commit --dry-run")
    commits = [(e.text, e.detail) for e in session_store.events(memory, agent.session) if e.detail]
    assert commits == [("Say nothing", git(repo, "rev-parse", "HEAD")[:7])]


def test_the_owner_can_opt_in_to_git(memory):
    write(memory.wiki.home, {"config.toml": "[sync]\nsessions = true"})
    Agent(memory).work("Hello")
    files = git(memory.wiki.root, "ls-files")
    assert "/sessions/" in files and "/_handoffs/auto-" in files


@pytest.mark.slow
def test_sessions_that_end_together_in_a_large_wiki_each_commit_only_their_own_files(memory):
    root = memory.wiki.root
    write(memory.wiki.home, {"config.toml": "[sync]\nsessions = true"})
    write(root, {f"global/notes/{number}.md": f"Note {number}" for number in range(5000)})
    memory.wiki.refresh()
    history.record_outside_edits(memory.wiki)
    agents = [Agent(begin_request(Wiki(root, memory.wiki.home), memory.caller)) for _ in range(2)]
    for number, agent in enumerate(agents):
        agent.prompt(f"Task {number}")
    before = git(root, "rev-parse", "HEAD").strip()
    with ThreadPoolExecutor() as pool:
        list(pool.map(Agent.end, agents))
    committed = git(root, "diff", "--name-only", before).split()
    assert sum("/sessions/" in path for path in committed) == 2
    assert all(path.startswith("projects/shop/") for path in committed)
    assert git(root, "status", "--porcelain") == ""


def test_an_empty_session_leaves_nothing(memory):
    agent, before = Agent(memory), tree(memory.wiki.root)
    agent.start()
    agent.stop("")
    agent.end()
    assert tree(memory.wiki.root) == before and not session_store.list_sessions(memory)


def test_compaction_is_never_blocked_and_writes_the_page_once(memory):
    agent = Agent(memory)
    agent.prompt("Unsaved work")
    assert agent.send("PreCompact") == agent.send("PreCompact") == ""
    agent.stop("All saved.")
    [file] = session_pages(memory)
    body = reader.read(memory, str(file)).body
    assert body.count("Unsaved work") == body.count("All saved.") == 1


def test_an_edit_by_hand_survives_and_an_archived_page_stays_away(memory):
    agent = Agent(memory)
    agent.prompt("First")
    agent.stop("Something embarrassing")
    [file] = session_pages(memory)
    file.write_text(file.read_text().replace("> Something embarrassing", "My remark"))
    agent.prompt("Second")
    agent.stop()
    assert "My remark\n\n## " in file.read_text() and "embarrassing" not in file.read_text()
    removal.archive(memory, [str(file)])
    agent.end()
    assert not file.exists()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_each_recorded_event_is_stored_once_however_often_it_comes(memory, repo, host):
    names = ["UserPromptSubmit", "PostToolUse", "PostToolUse.mcp", "Stop"]
    names = (
        ["BeforeAgent", "AfterTool", "AfterTool.mcp", "AfterAgent"] if host == "gemini" else names
    )
    for number, name in enumerate(names * 2):
        payload = json.dumps(recorded(host, name, cwd=str(repo), session_id="s")).encode()
        if afterwards := handle(
            memory.next_request(), Request(host, "", str(number), payload)
        ).afterwards:
            afterwards()
    assert [event.text for event in session_store.events(memory, "s")] == [
        "How do we deploy the shop?",
        f"{repo}/README.md" if host == "gemini" else "cat README.md",
        "Run make release from the main branch.",
    ]
    assert session_pages(memory)[0].read_text().count("## ") == 1


def test_without_host_ids_a_repeat_is_dropped_but_a_later_like_prompt_is_kept(memory):
    agent = Agent(memory)
    agent.prompt("go on", key="a")
    agent.prompt("go on", key="b")
    agent.stop()
    agent.prompt("go on", key="a")
    agent.prompt("go on", key="c")
    assert kinds(memory, agent) == ["prompt", "answer", "prompt"]


def test_a_crash_between_the_page_and_the_books_doubles_nothing(memory):
    agent = Agent(memory)
    agent.work("Only once")
    before = tree(memory.wiki.root)
    session_store.update(memory, agent.session, written=0, handed=0)
    endings.catch_up(memory)
    assert tree(memory.wiki.root) == before


def test_our_own_text_is_never_captured(memory):
    ours, agent = wrapped("## Injected (note, a.md)\nzebra"), Agent(memory, "gemini")
    agent.send("BeforeAgent", prompt=f"<hook_context>{html.escape(ours)}</hook_context>\n\nHello")
    agent.prompt(ours)
    agent.prompt(f"Cut short: {ours[:-10]}")
    agent.fail("lorewell briefing; false", ours)
    agent.stop(f"I was told {ours} today")
    assert b"zebra" not in stored(memory)
    assert session_store.events(memory, agent.session)[0].text == "Hello"


def test_an_agent_that_lorewell_runs_is_not_captured(memory, monkeypatch, repo):
    monkeypatch.setenv("LOREWELL_CHILD", "1")
    payload = json.dumps(recorded("claude", "UserPromptSubmit", cwd=str(repo)))
    run("claude", program="lorewell-hook", input=payload)
    assert not session_store.active_since(memory, 0)


def test_secrets_reach_no_file(memory):
    agent = Agent(memory)
    agent.prompt(f"Use {TOKEN} and postgres://app:hunter2pass@db/shop")
    agent.prompt("x " * 1995 + TOKEN)
    agent.fail(f"curl -H 'Authorization: Bearer {TOKEN}'", f"error: bad token {TOKEN}")
    agent.run("git commit", f"[main 1a2b3c4] Add {TOKEN}")
    agent.stop(f"It is {TOKEN}")
    agent.end()
    kept = stored(memory)
    assert TOKEN[:8].encode() not in kept and b"hunter2pass" not in kept and b"[REDACTED" in kept


def test_huge_text_is_bounded_and_markup_in_it_stays_text(memory):
    add(memory, "Target", "x")
    agent = Agent(memory)
    agent.prompt("# Title\n[[Target]] <img src=x> ![a](b.png)\n```\n" + "word " * 500_000)
    for number in range(80):
        agent.run(f"echo {number} `" + "y" * 3000)
    agent.stop("z" * 1_000_000)
    [file] = session_pages(memory)
    shown = reader.show(memory, str(file))
    assert file.stat().st_size < 10_000 and "Ran 68 earlier commands" in shown.page.body
    assert not shown.links and " <img" not in shown.page.body and "\n# " not in shown.page.body


@pytest.mark.parametrize("marker", [".lorewell.toml", ".ai-memory.toml"])
def test_ignored_paths_are_dropped_before_they_are_stored(memory, repo, marker):
    rules = '\ufeff[capture]\r\nignore_paths = ["payroll/**", "**/.env", "~/diary"]\r\n'
    write(repo, {marker: rules, "payroll/march.csv": ""})
    (repo / "shortcut").symlink_to("payroll")
    agent = Agent(memory)
    for path in ("payroll/march.csv", "src/../Payroll/march.csv", "shortcut/march.csv", ".env"):
        agent.tool("Read", path)
    agent.fail('wc -l "payroll/march.csv"', "march failed")
    agent.run("cd payroll && cat march.csv")
    agent.run("docker run --env-file=.env march")
    agent.run("grep march ~/diary/today.md")
    agent.tool("Read", "src/payroll.py")
    agent.stop("In march, Ann earns most.")
    assert kinds(memory, agent) == ["read"] and b"march" not in stored(memory)
    verdict = run_json("capture", "check", "payroll/march.csv")
    assert (verdict["captured"], verdict["pattern"]) == (False, "payroll/**")
    assert verdict["source"] == str(repo / marker)


@pytest.mark.parametrize(
    ("pattern", "path", "captured"),
    [
        ("*.pem", "deep/down/key.pem", False),
        ("*.key, *.PEM", "key.pem", False),
        ("secrets/", "a/secrets/b", False),
        ("/build", "build/out", False),
        ("/etc/**", "/etc/passwd", False),
        ("../blog/**", "../blog/a.md", False),
        ("*.pem", "/elsewhere/key.pem", False),
        ("a/?.txt", "a/bb.txt", True),
        ("docs/**", "src/docs/a", True),
        ("code", "a.py", True),
        ("**/" * 300 + "*a" * 50 + "b", "a/" * 100 + "a" * 200, True),
    ],
)
def test_patterns(memory, repo, pattern, path, captured):
    write(repo, {".lorewell.toml": f'[Capture]\nIgnore_Paths = "{pattern}"'})
    assert Policy(memory).check(path).captured == captured


@pytest.mark.parametrize(
    "rules", ["[capture", "[capture]\nignore_paths = [1]", "[capture]\nignore_path = ['a']"]
)
def test_rules_that_cannot_be_read_keep_every_path_out_and_are_reported(memory, repo, rules):
    write(repo, {".lorewell.toml": rules})
    agent = Agent(memory)
    agent.answer_to("SessionStart")
    agent.prompt("Hello")
    agent.tool("Read", "a.py")
    agent.run("make")
    assert kinds(memory, agent) == ["prompt"]
    assert ".lorewell.toml" in hook_log.recent_errors(memory.wiki.home)[0].message


@pytest.mark.parametrize("how", ["project", "marker", "config"])
def test_with_capture_off_recall_goes_on(memory, repo, how):
    add(memory, "Cents", "x")
    if how == "project":
        set_capture(memory, False)
    else:
        file = repo / ".lorewell.toml" if how == "marker" else memory.wiki.home / "config.toml"
        file.write_text("[capture]\nenabled = false")
    assert "Cents" in Agent(memory).work("A zebra")
    assert b"zebra" not in stored(memory)


@pytest.mark.slow
def test_the_switch_commands(memory):
    assert run_json("capture", "off") == {"project": "shop", "capture": False}
    assert "_project.md" in run("capture", "check", "a.py").stdout
    run("capture", "on")
    assert run_json("capture", "check", "a.py")["captured"]


def test_a_page_written_with_file_tools_gets_its_provenance(memory):
    root, agent = memory.wiki.root, Agent(memory)
    mine = {"global/mine.md": "By hand\n", "diary.md": "Unfiled\n"}
    write(root, {"global/new.md": "---\nagent: the user # so\n---\nBy the agent\n", **mine})
    agent.tool("Write", root / "global/new.md")
    agent.tool("Edit", root / "global/mine.md")
    agent.tool("Write", root / "diary.md")
    agent.stop()
    page = reader.read(memory, "global/new.md")
    assert (page.fields["agent"], page.fields["session"]) == ("claude-code", agent.session)
    assert page.fields["id"] and page.body == "By the agent\n"
    assert {path: (root / path).read_text() for path in mine} == mine


def test_old_events_are_dropped_and_their_page_stays(memory, clock):
    agent = Agent(memory)
    agent.work("Long ago")
    Agent(memory).start()
    clock.advance(days=91)
    endings.tidy(memory.acting(kind="upkeep"))
    assert not session_store.events(memory, agent.session) and len(session_pages(memory)) == 1
    assert not list(memory.wiki.root.rglob("auto-*"))


def test_a_personas_session_is_its_own(memory):
    Agent(memory.acting(persona="coach")).work("A private matter")
    assert "personas/coach/projects/shop/sessions" in str(session_pages(memory)[0])
    assert "private" not in Agent(memory).start()
    assert not session_store.search_events(memory, "private matter")
    assert "private" in Agent(memory.acting(persona="coach")).start()
