"""A crash can leave any of git's files empty."""

import pytest

from lorewell.memory.changes import health, history
from lorewell.memory.pages import additions, updates
from lorewell_indexer.wiki_history.git import GitError
from support import git, tree
from support.machines import Machine, bare, converge

PAGE = "global/notes/a.md"


def empty(wiki, name):
    file = wiki.git.directory / name
    if not file.is_file():
        sha = wiki.git.run("rev-parse", name).decode().strip()
        file = wiki.git.directory / "objects" / sha[:2] / sha[2:]
    file.unlink()
    file.touch()


def work(machine):
    additions.add(machine.memory, "A", "one", scope="global")
    for text in ("two", "three"):
        updates.edit(machine.memory, "A", append=text)


def repaired(machine):
    before = tree(machine.root)
    (problem,) = health.problems(machine.memory)
    assert "is empty" in problem.message and "doctor --fix" in problem.advice
    said = problem.repair()
    assert tree(machine.root) == before and health.problems(machine.memory) == []
    git(machine.root, "--git-dir", machine.wiki.git.directory, "fsck")
    return said


@pytest.mark.parametrize("adopted", [None, {"b.md": "B\n"}])
@pytest.mark.parametrize(
    ("name", "is_lost"),
    [
        ("refs/heads/main", False),
        ("HEAD", False),
        (f"HEAD:{PAGE}", False),
        (f"HEAD~1:{PAGE}", True),
        ("HEAD^{commit}", True),
        ("HEAD^{tree}", True),
    ],
)
def test_damage_is_named_and_repaired(tmp_path, name, is_lost, adopted):
    machine = Machine(tmp_path / "a", None, adopted)
    work(machine)
    empty(machine.wiki, name)
    additions.add(machine.memory, "Meanwhile", "Saved all the same", scope="global")
    assert ("nothing lost" not in repaired(machine)) == is_lost
    assert history.history(machine.memory, "A")[-1].summary == "Add A"
    assert history.history(machine.memory, "Meanwhile")[0].summary == "Add Meanwhile"
    assert history.record_outside_edits(machine.wiki) == 0


@pytest.mark.parametrize("name", ["refs/heads/main", "HEAD", "HEAD^{commit}"])
def test_damage_does_not_pass_for_an_empty_history(memory, name):
    empty(memory.wiki, name)
    with pytest.raises(GitError, match="doctor --fix"):
        history.history(memory)


@pytest.mark.slow
@pytest.mark.parametrize("name", [f"HEAD~1:{PAGE}", "HEAD^{commit}", "refs/remotes/origin/main"])
def test_sync_brings_back_what_was_pushed(tmp_path, name):
    remote = bare(tmp_path / "remote.git")
    a, b = Machine(tmp_path / "a", remote), Machine(tmp_path / "b", remote)
    converge(a, b)
    work(a)
    converge(a, b)
    ids = {change.id for change in history.history(a.memory, "A")}
    empty(a.wiki, name)
    repaired(a)
    assert converge(a, b) == []
    assert ids <= {change.id for change in history.history(a.memory, "A")}
