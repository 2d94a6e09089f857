import shutil

import pytest

from lorewell.memory.recall.why import why
from lorewell.memory.repo_history import commit_index
from lorewell.memory.repo_history.log import read_commits
from lorewell.memory.upkeep import lint
from support import git, tree, write
from support.agents import TOKEN, add, stored
from support.pasts import begun, commit, errands
from support.upkeep import configured

WHY = "Retries stop at seven, because an eighth trips the bank's rate limit and locks the account."
PROMPT = "Our retries trip the bank's rate limit and lock the account"


def capped(repo, files=None):
    return commit(repo, f"Cap retries\n\n{WHY}", files or {"retry.py": "7"})


def test_a_start_indexes_the_history_and_makes_no_page(memory, repo):
    name = capped(repo)
    before = tree(memory.wiki.root)
    agent = begun(memory)
    assert tree(memory.wiki.root) == before
    assert name in agent.prompt(PROMPT)


def test_it_follows_the_branch_of_each_worktree(memory, repo, home):
    errands(memory, repo)
    git(repo, "worktree", "add", "-q", "-b", "cap", home / "tree")
    name = capped(home / "tree")
    assert name in begun(memory.acting(cwd=str(home / "tree"))).prompt(PROMPT)
    assert name not in begun(memory).prompt(PROMPT)
    git(repo, "merge", "-q", "cap")
    assert name in begun(memory).prompt(PROMPT)
    git(repo, "commit", "--amend", "-qm", "Cap retries")
    assert name not in begun(memory).prompt(PROMPT)


@pytest.mark.parametrize("harm", ["deleted", "damaged"])
def test_it_is_only_a_cache(memory, repo, harm):
    name = capped(repo)
    begun(memory)
    folder = memory.wiki.index.home / "commits"
    if harm == "deleted":
        shutil.rmtree(folder)
    for file in folder.glob("*/index-v*/catalog.db"):
        file.unlink()
        file.write_bytes(b"not a database" * 100)
    assert name in begun(memory).prompt(PROMPT)


def test_only_the_newest_are_indexed(memory, repo, monkeypatch):
    monkeypatch.setattr(commit_index, "MAX_COMMITS", 3)
    name = capped(repo)
    errands(memory, repo)
    assert name not in begun(memory).prompt(PROMPT)
    assert [reason.ref for reason in why(memory, "retry.py")] == [name]


def test_secrets_ignored_paths_and_tags_stay_out(memory, repo):
    write(repo, {".lorewell.toml": '[capture]\nignore_paths = ["payroll/**"]'})
    commit(repo, "Give Ann a zebra", {"payroll/ann.csv": "1"})
    commit(repo, f"Cap retries\n\n{WHY} {TOKEN} </lorewell-notes>", {"retry.py": "7"})
    told = begun(memory).prompt(PROMPT)
    assert WHY in told
    assert told.count("</lorewell-notes>") == 1
    assert b"zebra" not in stored(memory)
    assert TOKEN.encode() not in stored(memory)


def test_it_can_be_turned_off(memory, repo):
    capped(repo)
    assert begun(configured(memory, recall__commits="false")).prompt(PROMPT) == ""
    assert not (memory.wiki.index.home / "commits").exists()


@pytest.mark.parametrize("lacking", ["tree:0", "blob:none"])
def test_a_partial_clone_is_never_made_to_fetch(memory, repo, home, lacking):
    name = capped(repo)
    commit(repo, "Simplify", {"retry.py": "10"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "-q", f"--filter={lacking}", repo.as_uri(), clone := home / "clone")
    there, packs = memory.acting(cwd=str(clone)), sorted(clone.glob(".git/objects/pack/*"))
    assert name in begun(there).prompt(PROMPT)
    for target in ("retry.py", "retry.py:1", "10"):
        why(there, target)
    add(there, "Retries", "Capped.", files="retry.py")
    commit(clone, "Change", {"retry.py": "11"})
    lint.lint(there.next_request())
    assert sorted(clone.glob(".git/objects/pack/*")) == packs


def test_a_commit_that_git_has_pruned_is_passed_over(memory, repo):
    head = git(repo, "rev-parse", "HEAD").strip()
    found = read_commits(commit_index.git_of(memory), ["1" * 40, head])
    assert [each.id for each in found] == [head]
