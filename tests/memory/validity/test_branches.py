import pytest

from lorewell.memory.search import retrieval
from support import git
from support.upkeep import add, commit

LABEL = "Saved on the branch feature/queue, which is not merged: may not hold here"


def labels(memory, path):
    return retrieval.read(memory.next_request(), path).cautions


@pytest.fixture
def fact(memory, repo):
    """Saved on a branch before its first commit. The checkout is back on main."""
    commit(repo, {"a.py": "1"})
    git(repo, "branch", "-M", "main")
    git(repo, "switch", "-qc", "feature/queue")
    path = add(memory.next_request(), "Jobs go through the queue", type="fact")
    commit(repo, {"queue.py": "1"})
    assert labels(memory, path) == []
    git(repo, "switch", "-q", "main")
    return path


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_a_fact_is_labelled_until_its_branch_is_merged(memory, repo, fact, how):
    assert labels(memory, fact) == [LABEL]
    git(repo, "merge", "-q", "--no-edit", how, "feature/queue")
    commit(repo, {})
    assert labels(memory, fact) == []
    commit(repo, {"queue.py": "2"})
    assert labels(memory, fact) == []


def test_a_branch_that_is_only_behind_gets_no_label(memory, repo, fact):
    git(repo, "branch", "older")
    git(repo, "merge", "-q", "feature/queue")
    on_main = add(memory.next_request(), "Saved on main", type="fact")
    git(repo, "switch", "-q", "older")
    assert labels(memory, fact) == labels(memory, on_main) == []


def test_a_teammates_branch_counts_and_a_preference_does_not(memory, repo, fact, clock):
    git(repo, "switch", "-q", "feature/queue")
    liking = add(memory.next_request(), "Short answers", type="preference")
    git(repo, "switch", "-q", "main")
    git(repo, "update-ref", "refs/remotes/origin/feature/queue", "feature/queue")
    git(repo, "branch", "-qD", "feature/queue")
    assert (labels(memory, fact), labels(memory, liking)) == ([LABEL], [])
    git(repo, "update-ref", "-d", "refs/remotes/origin/feature/queue")
    clock.advance(days=1)
    assert labels(memory, fact) == []
