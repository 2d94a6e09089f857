import subprocess

import pytest

from lorewell.background.jobs import JOBS
from lorewell.background.schedule import Schedule
from lorewell.memory.pages import feedback
from lorewell.memory.text.globs import matching
from lorewell.memory.upkeep import lint
from lorewell.memory.validity import staleness
from lorewell_indexer.errors import Invalid
from support import git, write
from support.upkeep import add, agent, cli, cli_json, commit, header, saved, tool

CODE = {"src/pricing/total.py": "1", "src/pricing/tax.py": "1", "README.md": "1"}


@pytest.fixture
def page(memory, repo):
    commit(repo, CODE)
    return add(memory, "Prices are cents", files=["src/pricing/**"])


def cautions(memory, path):
    return staleness.cautions(memory, [memory.lookup.entry(path)]).get(path, [])


def judged(memory, path):
    staleness.refresh(memory)
    return " ".join(cautions(memory, path))


def test_a_page_goes_stale_and_is_confirmed(memory, repo, page):
    commit(repo, {"README.md": "2"})
    assert cli_json("lint")["problems"] == []

    (repo / "src/pricing/tax.py").unlink()
    commit(repo, {"src/pricing/total.py": "2"})
    [problem] = cli_json("lint")["problems"]
    assert (problem["path"], problem["rule"]) == (page, "stale")
    assert "src/pricing/total.py changed and src/pricing/tax.py gone" in cautions(memory, page)[0]

    assert "Confirmed" in cli("confirm", page)
    assert git(repo, "rev-parse", "HEAD").startswith(header(memory, page)["confirmed"])
    assert cautions(memory, page) == []
    assert cli_json("lint")["problems"] == []

    commit(repo, {"src/pricing/total.py": "3"})
    assert "[stale]" in tool(agent(memory), "memory_maintain", action="lint")
    tool(agent(memory), "memory_maintain", action="confirm", ref=page)
    assert judged(memory, page) == ""


def test_the_job_does_the_work_and_recall_runs_no_git(memory, repo, page, monkeypatch):
    commit(repo, {"src/pricing/total.py": "2"})
    assert cautions(memory, page) == []
    Schedule(memory.wiki).run_due(JOBS)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert "total.py changed" in cautions(memory, page)[0]
    staleness.refresh(memory)  # Nothing has moved, so this needs no git either.


def test_an_unrelated_commit_costs_one_git_call_and_keeps_the_verdicts(memory, repo, monkeypatch):
    pages = []
    for name in "abc":
        commit(repo, {f"{name}.py": "1"})
        pages.append(add(memory, name, files=[f"{name}.py"]))
    commit(repo, {"a.py": "2"})
    staleness.refresh(memory)
    commit(repo, {"other.py": "1"})
    calls, start = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or start(*a, **k))
    assert [bool(judged(memory, page)) for page in pages] == [True, False, False]
    assert len(calls) == 1


def test_a_worktree_is_judged_by_its_own_head(memory, repo, page, home):
    git(repo, "worktree", "add", "-q", "-b", "side", str(home / "side"))
    commit(home / "side", {"src/pricing/tax.py": "2"})
    assert "tax.py changed" in judged(memory.acting(cwd=str(home / "side")), page)
    assert judged(memory, page) == ""


def test_being_behind_or_squash_merged_is_not_stale(memory, repo):
    commit(repo, CODE)
    git(repo, "switch", "-q", "-c", "feature")
    commit(repo, {"src/pricing/total.py": "2"})
    page = add(memory, "New total", files=["src/pricing/total.py"])
    git(repo, "switch", "-q", "main")
    assert judged(memory, page).startswith("Saved on the branch feature")
    commit(repo, {"src/pricing/total.py": "2", "README.md": "2"})
    assert judged(memory, page) == ""
    commit(repo, {"src/pricing/total.py": "3"})
    assert "changed" in judged(memory, page)


def test_committing_the_work_that_a_page_describes_is_not_stale(memory, repo, clock):
    commit(repo, CODE)
    write(repo, {"src/pricing/total.py": "2"})
    clock.now = (repo / "src/pricing/total.py").stat().st_ctime + 2
    page = add(memory, "Work in progress", files=["src/pricing"])
    commit(repo, {})
    assert judged(memory, page) == ""


@pytest.mark.parametrize("confirmed", ["0123456789ab", "--output=x", "HEAD~1"])
def test_a_commit_that_is_not_here_gives_no_verdict(memory, repo, page, confirmed):
    path = "projects/shop/odd.md"
    saved(memory, {path: f"---\nfiles: src\nconfirmed: '{confirmed}'\n---\nText\n"})
    assert judged(memory, path) == ""


def test_a_hand_written_page_is_stale_when_its_files_are_gone(memory, page):
    there, gone = "projects/shop/there.md", "projects/shop/gone.md"
    saved(memory, {there: "---\nFiles: a.py, *.md\n---\n", gone: "---\nfiles: lib/**\n---\n"})
    assert (judged(memory, there), judged(memory, gone)) == ("", "May be stale: lib/** gone")


def test_confirming_needs_the_repository(memory, repo, page, home):
    repo.rename(home / "moved")
    with pytest.raises(Invalid, match="from its repository"):
        feedback.confirm(memory.acting(cwd=str(home)), page)


def test_basis_check_and_flag_are_shown_until_confirmed(memory, clock):
    page = add(memory, "Quota", basis="observed", check="Run quota.sh", check_until="2d")
    assert cautions(memory, page) == ["Basis: observed", "Check first: Run quota.sh"]
    clock.advance(days=3)
    feedback.give(memory, page, "stale")
    shown = cautions(memory, page)
    assert "Flagged as stale" in shown[0]
    assert "a lead, not a premise" in shown[-1]
    assert lint.summary(lint.lint(memory)) == {"flagged": 1, "check-due": 1}
    feedback.confirm(memory, page, until="5d")
    assert len(cautions(memory, page)) == 2


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("./src/", "src/deep/a.py", True),
        ("src/a", "src/ab/c.py", False),
        ("*.sql", "db/1.sql", True),
        ("src\\ui\\*.{ts, tsx}", "src/ui/a.tsx", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("**/" * 200 + "*a" * 200 + "b", "a/" * 50 + "a" * 250, False),
        ("{a,b}" * 200, "ab", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_globs(pattern, path, matches):
    assert bool(matching([pattern], [path])) == matches
