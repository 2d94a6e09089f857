"""Memory follows the checkout, and a marker's mistakes are named."""

import shutil

import pytest

from lorewell.cli.doctor import examine, mend
from lorewell.memory.admin import switches
from lorewell.memory.admin.neighbours import neighbours_notice
from lorewell.memory.core.identity import identify
from support import git, repository, run, write
from support.agents import Agent, add, call
from support.upkeep import commit

RENAMED = "git@example.com:acme/store.git"


def said(status):
    return "\n".join(check.message for check in examine() if check.status == status)


@pytest.mark.parametrize("marker", ["", 'project = "shop"'])
def test_memory_follows_a_changed_remote_and_then_reaches_other_clones(memory, repo, home, marker):
    write(repo, {".lorewell.toml": marker})
    add(memory, "Prices are cents", "Always.")
    commit(repo, {"later.py": ""})
    git(repo, "remote", "set-url", "origin", RENAMED)
    shutil.rmtree(memory.wiki.local)  # Local state plays no part.
    assert "Prices are cents" in Agent(memory).start()
    assert add(memory, "Next", "Text.").path.startswith("projects/shop/")
    clone = repository(home / "other/store", RENAMED)
    assert memory.acting(cwd=str(clone)).project.project == "shop"


def test_doctor_names_a_changed_remote_and_adds_it(memory, repo):
    add(memory, "Prices are cents", "Always.")
    git(repo, "remote", "set-url", "origin", RENAMED)
    assert "new remote, example.com/acme/store" in said("warning")
    assert len(mend()[0]) == 1 and "new remote" not in said("warning")


def test_memory_outlasts_a_removed_remote(memory, repo):
    add(memory, "Prices are cents", "Always.")
    git(repo, "remote", "remove", "origin")
    assert memory.next_request().project.project == "shop"


def test_another_repository_in_the_same_folder_or_a_fork_elsewhere_is_its_own(memory, repo, home):
    add(memory, "Prices are cents", "Always.")
    git(home, "clone", "-q", repo, fork := home / "fork")
    git(fork, "remote", "set-url", "origin", RENAMED)
    assert memory.acting(cwd=str(fork)).project is None
    shutil.rmtree(repo / ".git")
    git(repo, "init", "-q")
    git(repo, "remote", "add", "origin", RENAMED)
    commit(repo, {"other.py": ""})
    assert memory.next_request().project is None


@pytest.mark.parametrize(
    ("folder", "way"),
    [("code", "shop"), ("", "code/shop"), ("code/new", "../shop"), ("code/shop/vendor/lib", "..")],
)
def test_a_folder_with_no_project_is_told_of_those_near_it(memory, home, folder, way):
    add(memory, "Prices are cents", "Always.")
    if folder.count("/"):
        repository(home / folder)
    there = memory.acting(cwd=str(home / folder))
    assert f"Projects near it do: shop ({way})." in neighbours_notice(there)
    assert f"shop ({way})" in call(there, "memory_search", query="prices")
    assert f"shop ({way})" in call(there, "memory_briefing")
    switches.switch_project(memory, "off", "shop")
    assert neighbours_notice(there.next_request()) == ""


def test_a_known_or_a_distant_folder_gets_no_notice(memory, home):
    add(memory, "Prices are cents", "Always.")
    distant = repository(home / "work/client/site")
    assert neighbours_notice(memory) == neighbours_notice(memory.acting(cwd=str(distant))) == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('projet = "shop"', "no key projet (did you mean project?)"),
        ('ignore_paths = ["a"]', "(did you mean capture.ignore_paths?)"),
        ("[captur]\nenabled = false", "(did you mean capture?)"),
        ('colour = "red"', "no key colour."),
        ('project = ["shop"]', "project must be a name in quotes"),
    ],
)
def test_a_markers_mistake_is_named(memory, repo, text, cause):
    write(repo, {".lorewell.toml": text})
    assert cause in said("problem")


def test_a_marker_is_read_in_any_letter_case(repo):
    write(repo, {".lorewell.toml": '\ufeffProject = 2048\r\nWORKSPACE = " acme "\r\n'})
    marker = identify(str(repo)).marker
    assert (marker.text("project"), marker.text("workspace")) == ("2048", "acme")
    assert marker.mistakes() == []


@pytest.mark.slow
def test_init_says_which_wiki_was_left_and_how_to_go_back(wiki, home):
    assert f"To go back: `lorewell init {wiki.root}`" in run("init", home / "second").stderr
    assert run("init", home / "second").stderr == ""
