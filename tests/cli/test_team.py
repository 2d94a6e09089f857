"""Two people, each with a home of their own, and one bare remote: through the real programs."""

import json
import os
import socket

import pytest

from support import eventually, git, run, run_json, tree, write
from support.agents import TOKEN
from support.machines import bare
from support.teams import page, team_files

CENTS = "docs/memory/decisions/prices-are-integer-cents.md"


class Person:
    def __init__(self, home, name, remote):
        self.home, self.repo = home / name, home / name / "shop"
        self.home.mkdir()
        git(self.home, "clone", "-q", remote, "shop")
        self.lorewell("init")

    def options(self, cwd):
        places = {"LOREWELL_HOME": self.home / ".lorewell", "LOREWELL_WIKI": self.home / "wiki"}
        return {"cwd": cwd or self.repo, "env": os.environ | places}

    def lorewell(self, *arguments, cwd=None, ok=True):
        return run_json(*arguments, ok=ok, **self.options(cwd))

    def hook(self, event, cwd=None, **fields):
        cwd = cwd or self.repo
        given = {"hook_event_name": event, "session_id": os.urandom(8).hex(), "cwd": str(cwd)}
        payload = json.dumps(given | fields)
        return run("claude", program="lorewell-hook", input=payload, **self.options(cwd)).stdout

    def briefing(self, cwd=None):
        return self.hook("SessionStart", cwd, source="startup")

    def commit(self, cwd=None):
        git(cwd or self.repo, "add", "-A")
        git(cwd or self.repo, "commit", "-q", "-m", "Work")

    def status(self):
        return git(self.repo, "status", "--porcelain", "--ignored")


@pytest.mark.slow
def test_a_page_travels_with_the_code_through_branches_a_conflict_and_back(home):
    remote = bare(home / "shop.git")
    ann = Person(home, "ann", remote)
    write(ann.repo, {"src/pricing.py": "PRICE = 1\n"})
    ann.commit()
    body = "Store every price as integer cents, as floats drift."
    title = ("--title", "Prices are integer cents", "--type", "decision")
    own = ann.lorewell("add", *title, "--files", "src/pricing.py", body)["path"]
    ann.lorewell("add", "--title", "My checklist", "See [[prices-are-integer-cents]].")

    # Sharing changes files, and nothing of git's.
    before = tree(ann.repo / ".git")
    ann.lorewell("team", "init")
    shared = ann.lorewell("team", "share", own)["moves"][0]["to"]
    assert tree(ann.repo / ".git") == before
    assert set(tree(ann.repo)) == {".lorewell.toml", CENTS, "src/pricing.py"}
    assert not (ann.home / "wiki" / own).exists()
    assert ann.lorewell("show", "My checklist")["links"] == [shared]
    text = (ann.repo / CENTS).read_text()
    assert str(home) not in text and f"host: {socket.gethostname()}" not in text
    ann.commit()
    git(ann.repo, "push", "-q", "origin", "main")

    # A plain clone is all that a teammate needs.
    bob = Person(home, "bob", remote)
    assert body in bob.briefing() and "team decision" in bob.briefing()
    assert body in bob.hook("UserPromptSubmit", prompt="Why is a price kept in integer cents?")
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(bob.repo / "src/pricing.py")}}
    assert body in bob.hook("PostToolUse", **reading)
    [hit] = [h for h in bob.lorewell("search", "floats drift")["hits"] if h["team"]]
    assert bob.lorewell("show", hit["path"])["body"].strip() == body
    assert bob.status() == ""
    assert not any(h["team"] for h in bob.lorewell("search", "--all", "cents", cwd=home)["hits"])

    # A branch has its own pages, and so has a worktree beside it.
    git(bob.repo, "switch", "-q", "-c", "decimals")
    bob.lorewell("edit", CENTS, "--body", "Store every price as a decimal.")
    bob.commit()
    git(bob.repo, "worktree", "add", "-q", other := bob.home / "elsewhere/shop", "main")
    assert body in bob.briefing(other) and "a decimal" not in bob.briefing(other)
    assert "a decimal" in bob.briefing() and body not in bob.briefing()
    git(bob.repo, "worktree", "remove", other)
    git(bob.repo, "switch", "-q", "main")
    assert body in bob.briefing()

    # A conflict is reported, and neither side is told to an agent.
    ann.lorewell("edit", CENTS, "--body", "Store every price in thousandths.")
    ann.commit()
    git(ann.repo, "push", "-q", "origin", "main")
    git(bob.repo, "pull", "-q", "origin", "main")
    with pytest.raises(AssertionError):
        git(bob.repo, "merge", "decimals")
    assert "Store every price" not in bob.briefing() and CENTS not in bob.briefing()
    assert "merge conflict" in bob.lorewell("status")["problems"][0]["message"]
    assert [p["rule"] for p in bob.lorewell("team", "check", ok=False)["problems"]] == ["conflict"]
    git(bob.repo, "checkout", "-q", "--ours", CENTS)
    bob.commit()
    assert "thousandths" in bob.briefing()

    # Unsharing takes it home, and from the teammate at the next pull.
    assert ann.lorewell("team", "unshare", "Prices are integer cents")["moves"][0]["to"] == own
    assert ann.lorewell("show", "My checklist")["links"] == [own]
    assert ann.status() == f" D {CENTS}\n"
    ann.commit()
    git(ann.repo, "push", "-q", "origin", "main")
    git(bob.repo, "pull", "-q", "--no-rebase", "origin", "main")
    assert "thousandths" in ann.briefing() and "thousandths" not in bob.briefing()
    assert bob.status() == ""


@pytest.mark.slow
def test_the_service_follows_a_checkout_at_once(service, wiki, repo):
    team_files(repo, {"a.md": page("Deploys need a ticket")})
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", "Notes")
    run("search", "ticket")  # It starts the service.
    eventually(lambda: run_json("service", "status")["pid"])
    for ref, count in (("main", 1), ("main~", 0), ("main", 1)):
        git(repo, "checkout", "-q", ref)
        assert len(run_json("search", "ticket")["hits"]) == count


@pytest.mark.slow
def test_check_needs_no_wiki_and_names_what_a_branch_affects(home, repo):
    write(repo, {"src/a.py": "", "src/b.py": "", "docs/flow.png": b"png"})
    good = "See [[b]], [the code](../../src/a.py), [all](../../src/) and ![[flow.png]]."
    pages = {"a.md": page("A", good, files="src/a.py"), "b.md": page("B", files="src/b.py")}
    team_files(repo, pages)
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", "Notes")
    git(repo, "switch", "-q", "-c", "work")
    write(repo, {"src/a.py": "1", "src/b.py": "2", "docs/memory/b.md": pages["b.md"] + "More."})
    git(repo, "commit", "-q", "-am", "Work")
    found = run_json("team", "check", "--since", "main")
    affected = [{"path": "docs/memory/a.md", "title": "A", "files": ["src/a.py"]}]
    assert found == {"pages": 2, "problems": [], "affected": affected}
    run("team", "check", "--since", "main", "--strict", ok=False)
    assert "shallow" in run("team", "check", "--since", "--output=x", ok=False).stderr

    bad = f"Fine.\nUse {TOKEN} for [[nothing]] or [this](../../../home.md)."
    write(repo, {"docs/memory/c.md": page("C", bad, host="laptop", files="../x")})
    done = run("team", "check", "--json", ok=False)
    problems = [(p["rule"], p["line"]) for p in json.loads(done.stdout)["problems"]]
    assert problems == [
        ("bad-value", None),
        ("personal", None),
        ("secret", 7),
        ("broken-link", 7),
        ("broken-link", 7),
    ]
    assert TOKEN not in done.stdout
    assert sorted(path.name for path in home.iterdir()) == ["code"]


@pytest.mark.slow
def test_init_inside_a_repository_points_to_team_init(home, repo):
    assert "lorewell team init" in run("init", "docs/memory").stderr
    assert "your own wiki" in run("team", "init", ok=False).stderr
    assert "team init" not in run("init", home / "wiki").stderr
    assert "repository of its own" in run("team", "init", ok=False).stderr


@pytest.mark.slow
def test_approval_is_never_given_unasked(wiki, repo):
    team_files(repo, {"a.md": page("Never push to main", type="rule")})
    assert "--yes" in run("team", "approve", ok=False).stderr
    assert len(run_json("team")["waiting"]) == 1
    assert len(run_json("team", "approve", "--yes")["approved"]) == 1
    assert run_json("team")["waiting"] == []
