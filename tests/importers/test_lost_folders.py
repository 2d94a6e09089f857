"""Sessions whose folders are gone come in under their repositories."""

import json
import sqlite3

import pytest

from lorewell.cli import doctor
from lorewell.importers.readers.transcripts import claude
from lorewell.llm.consolidating import consolidate
from lorewell.memory.changes import inbox, undoing
from lorewell.memory.sessions import listing
from lorewell_indexer.errors import Invalid
from support import git, repository, write
from support.agents import Agent, stored
from support.imports import DATA, bring, page
from support.llm import Server, allow, set_up
from support.pasts import commit
from support.transcripts import transcript
from support.upkeep import cli, cli_json

CART = ["src/cart/totals.py", "src/cart/coupons.py", "src/cart/tax.py"]


def imported(memory, home, **options):
    return bring(memory, "claude-sessions", home / ".claude/projects", **options)


def filed(memory, *sessions):
    return [listing.find_session(memory.next_request(), session).project for session in sessions]


@pytest.mark.parametrize(
    "folder",
    [
        "conductor/workspaces/shop/davao",
        "conductor/workspaces/Shop/davao/src",
        "code/shop/.claude/worktrees/coupons",
        "code/shop/.worktrees/coupons",
        "code/shop.worktrees/coupons",
        "code/shop/deleted/package",
        ".cursor/worktrees/shop/a1b",
        ".codex/worktrees/7f3a/shop",
        "old-laptop/shop",
    ],
)
def test_a_path_names_the_repository(memory, home, folder):
    session = transcript(home, folder)
    [group] = imported(memory, home).groups
    assert group.project == "shop" and filed(memory, session) == ["shop"]
    assert memory.next_request().project.fields.each("remotes") == ["example.com/acme/shop"]


def test_so_do_its_remote_commits_branches_and_files(memory, home, repo):
    made = commit(repo, "Add the cart", dict.fromkeys(CART, ""))
    git(repo, "branch", "fix-rounding")
    pushed = "To example.com:acme/shop.git\n   1a2b..3c4d  main -> main"
    sessions = [
        transcript(home, "w/one", runs=[("git push", pushed)]),
        transcript(home, "w/two", runs=[("git commit -m x", f"[main {made}] Add the cart")]),
        transcript(home, "w/three", branch="fix-rounding"),
        transcript(home, "w/four", files=CART),
        transcript(home, "w/five", runs=[("cd ../one && git push", pushed)], files=["README.md"]),
    ]
    imported(memory, home)
    assert filed(memory, *sessions) == ["shop"] * 4 + ["five"]


def test_folders_of_a_repository_that_is_nowhere_here_are_grouped(memory, home):
    together = [transcript(home, f"w/billing-{n}", files=CART) for n in ("a", "b")]
    apart = [
        transcript(home, f"conductor/workspaces/api/{owner}", runs=[("git push", output)])
        for owner in ("acme", "zeta")
        if (output := f"To https://example.com/{owner}/api.git")
    ]
    loose = transcript(home, "Downloads/zip-3")
    imported(memory, home)
    assert filed(memory, *together, loose) == ["billing", "billing", ""]
    assert len(set(filed(memory, *apart))) == 2


def test_lessons_and_ignored_paths_hold_across_worktrees(memory, home, repo):
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["payroll/**"]\n'})
    for city in ("davao", "lima", "oslo"):
        files = ["src/cart.py", "payroll/quokka.csv"]
        transcript(home, f"conductor/workspaces/shop/{city}", "update the changelog", files)
    report = imported(memory, home)
    assert len(report.learned) == 1 and b"quokka" not in stored(memory)
    assert page(memory, report.added[0]).fields.each("changed") == ["src/cart.py"]
    undoing.undo(memory.next_request())
    assert inbox.list_proposals(memory.next_request()) == []
    assert len(imported(memory, home).learned) == 1


def test_the_grouping_is_shown_and_can_be_corrected(memory, home):
    sessions = [transcript(home, f"conductor/workspaces/shop/{city}") for city in ("davao", "lima")]
    shown = cli("import", "claude-sessions", "--dry-run")
    assert (
        "1. shop, by their paths\n     2 sessions from ~/conductor/workspaces/shop/davao" in shown
    )
    with pytest.raises(Invalid, match="No session ran"):
        cli("import", "claude-sessions", "--map", "~/elsewhere=blog")
    cli("import", "claude-sessions", "--map", "~/conductor/workspaces/shop/lima=Blog")
    memory.wiki.refresh()
    assert filed(memory, *sessions) == ["shop", "blog"]


def test_a_session_that_entered_a_worktree_or_began_above_its_repository(memory, home, repo):
    entered = transcript(home, repo, files=[".claude/worktrees/x/cart.py"])
    above = transcript(home, "code", files=["shop/cart.py"])
    report = imported(memory, home)
    assert filed(memory, entered, above) == ["shop", "shop"]
    assert [page(memory, path).fields.each("changed") for path in report.added] == [["cart.py"]] * 2


def test_an_imported_session_is_a_session_everywhere(memory, home, repo):
    session = transcript(home, repo, "Keep prices as integer cents, because floats round", CART)
    imported(memory, home)
    Agent(memory).work("Add a date picker")
    listed = cli_json("session", "list")["sessions"]
    assert [s["title"][:11] for s in listed] == ["Add a date ", "Keep prices"]
    assert "because floats round" in cli("session", "show", session[-8:])
    server = Server()
    try:
        assert consolidate(allow(set_up(memory, server)), session[:8]).sessions == [session]
    finally:
        server.close()
    assert "because floats round" in server.heard and len(listing.pages_of(memory, session)) == 1
    cli("move", "--session", session, "--project", "blog", "--yes")
    assert cli_json("session", "show", session)["path"].startswith("projects/blog/sessions/")


def test_an_interrupted_import_keeps_what_it_read(memory, home, repo, monkeypatch):
    for _ in range(3):
        transcript(home, repo)
    real, calls = claude._session, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(claude, "_session", interrupted)
    first = imported(memory, home)
    assert (first.interrupted, len(first.added)) == (True, 2)
    assert len(imported(memory, home).added) == 1


def test_words_are_found_before_the_vectors_are_made(hybrid, home, repo):
    transcript(home, repo, "Feed the quokka")
    imported(hybrid, home)
    assert hybrid.wiki.index.embedded(hybrid.encoder())[0] == 0
    assert cli_json("--keyword-only", "search", "quokka")["hits"]


def test_doctor_joins_what_was_split_in_one_undoable_step(memory, home):
    files = {".ssh/config": "Host work\n  HostName example.com\n"}
    for name, remote in (("blog", "example.com/acme/blog"), ("acme-blog", "work/acme/blog")):
        files[f"wiki/projects/{name}/_project.md"] = f"---\nremotes: [{remote}]\n---\n"
        files[f"wiki/projects/{name}/notes/feed.md"] = f"Of {name}."
    for city in ("davao", "lima"):
        header = f"type: session\nfolder: {home}/conductor/workspaces/shop/{city}"
        files[f"wiki/projects/{city}/_project.md"] = f"---\ntitle: {city}\n---\n"
        files[f"wiki/projects/{city}/sessions/one.md"] = f"---\n{header}\n---\nIn {city}."
    write(home, files)

    def names():
        memory.wiki.refresh()
        return sorted(project.project for project in memory.wiki.scopes.projects)

    assert any("davao, lima belong to shop" in check.message for check in doctor.examine())
    doctor.mend()
    assert names() == ["blog", "shop"] and len(list(home.glob("wiki/projects/*/*/*.md"))) == 4
    assert (
        memory.acting(cwd=str(repository(home / "b", "work:acme/blog"))).project.project == "blog"
    )
    undoing.undo(memory.next_request())
    assert names() == ["acme-blog", "blog", "davao", "lima"]


@pytest.mark.parametrize("host", ["opencode", "copilot"])
def test_the_past_sessions_of_opencode_and_copilot(memory, home, repo, host):
    if host == "opencode":
        (file := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
        dump = (DATA / "stores/opencode.sql").read_text().replace("/home/dev/shop-web", str(repo))
        with sqlite3.connect(file) as db:
            db.executescript(dump)
    else:
        text = (DATA / "transcripts/copilot.jsonl").read_text()
        events = text.replace("/home/dev/shop-web", str(repo))
        write(home, {".copilot/session-state/3cdf/events.jsonl": events})
    assert f"{host}-sessions" in [store["format"] for store in cli_json("import")["stores"]]
    report = cli_json("import", f"{host}-sessions")
    memory.wiki.refresh()
    [found] = [page(memory, path) for path in report["added"]]
    assert found.path.startswith("projects/shop/") and found.title == "Add coupons to the cart."
    assert found.fields.each("changed") == ["coupons.py"] and "Find the totals" not in found.body
    for line in ("- Read `cart.py`", "gave `Error: no such table", "- Ran `git status --short`"):
        assert line in found.body
    assert "A subagent's report:\n\n> There are no others.\n" in found.body
    assert "Always use integer cents here." in Agent(memory).start()


@pytest.mark.parametrize("half", [r"\ude00", r"\ud83d", r"\ude00\ud83d", r"\\\ude00"])
@pytest.mark.parametrize("padding", [0, 65_430, 65_436, 65_441])
def test_half_a_character_costs_only_itself(memory, home, half, padding):
    text = json.dumps("x" * padding + " HALF \N{GRINNING FACE} \\ude00 end").replace("HALF", half)
    chat = '[{"uuid": "c", "name": "Cut", "chat_messages": [{"sender": "human", "text": %s}]}]'
    write(home, {"chats.json": chat % text})
    [path] = bring(memory, "claude-ai", home / "chats.json").added
    assert "\N{GRINNING FACE} \\ude00 end" in page(memory, path).body


def test_a_chatgpt_export_with_half_a_character_is_imported(memory, home):
    text = (DATA / "samples/chatgpt/conversations.json").read_text()
    write(home, {"conversations.json": text.replace('"title": "', r'"title": "\ude00', 1)})
    whole = bring(memory, "chatgpt", dry_run=True)
    assert len(bring(memory, "chatgpt", home / "conversations.json").added) == len(whole.added)
