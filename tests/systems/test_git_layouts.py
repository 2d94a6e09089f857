"""Repositories whose files are not the plain ones, and gits that are old or new."""

import re
import shutil
import subprocess

import pytest

from lorewell.memory.changes import erasure, health, history, undoing
from lorewell.memory.core.identity import identify
from lorewell.memory.mail.handoffs import is_other_branch
from lorewell.memory.pages import additions, updates
from lorewell.memory.search import reader
from lorewell.memory.sync.syncing import sync
from support import git, repository, run_json, write

VERSION = tuple(map(int, re.findall(rb"\d+", subprocess.check_output(["git", "version"]))[:2]))
needs_reftable = pytest.mark.skipif(VERSION < (2, 48), reason="git 2.48 converts to reftable")
LAYOUTS = {
    "packed": ("pack-refs", "--all"),
    "linked": ("-c", "core.preferSymlinkRefs=true", "symbolic-ref", "HEAD", "refs/heads/main"),
    "reftable": ("refs", "migrate", "--ref-format=reftable"),
}


def tip(folder):
    return git(folder, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize(
    "layout", ["packed", "linked", pytest.param("reftable", marks=needs_reftable)]
)
def test_every_layout_is_read_as_git_reads_it(repo, home, layout):
    git(repo, "branch", "other")
    git(repo, *LAYOUTS[layout])
    first, here = tip(repo), identify(str(repo))
    assert (here.head(), here.remote) == (("main", first), "example.com/acme/shop")
    assert is_other_branch(here, "other") and not is_other_branch(here, "gone")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Second: one")
    assert here.head() == ("main", tip(repo)) and here.past_heads() == {first, tip(repo)}
    assert here.git.moves()[-1][::2] == (tip(repo), "commit: Second: one")
    git(repo, "worktree", "add", "-q", str(home / "side"), "other")
    assert identify(str(home / "side")).head() == ("other", first)
    git(repo, "switch", "-q", "--detach")
    assert here.head() == ("", tip(repo))


def test_a_branch_that_is_another_name_for_one(repo):
    git(repo, "symbolic-ref", "refs/heads/master", "refs/heads/main")
    git(repo, "symbolic-ref", "HEAD", "refs/heads/master")
    assert identify(str(repo)).head() == ("main", tip(repo))


@pytest.mark.parametrize(
    "config",
    [
        "[include]\n\tpath = remotes\n",
        "[remote.origin]\n\turl = git@example.com:acme/shop.git\n",
        '[Remote "origin"]\n\tURL = git@example.com:acme/shop.git\n',
        '[remote "origin"]\n\t# moved [2026]\n\turl = git@example.com:acme/shop.git ; ours\n',
    ],
)
def test_a_remote_however_it_is_configured(home, config):
    folder = repository(home / "clone")
    write(folder, {".git/remotes": '[remote "origin"]\nurl = git@example.com:acme/shop.git\n'})
    write(folder, {".git/config": (folder / ".git/config").read_text() + config})
    assert identify(str(folder)).remote == "example.com/acme/shop"


@needs_reftable
def test_a_page_goes_stale_in_a_reftable_repository(memory, repo):
    git(repo, *LAYOUTS["reftable"])
    write(repo, {"cart.py": "RATE = 1\n"})
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Add the cart")
    path = run_json("add", "--title", "Rate", "--files", "cart.py", "The rate is 1.")["path"]
    assert tip(repo).startswith(reader.read(memory, path).fields["commit"])
    git(repo, "rm", "-q", "cart.py")
    git(repo, "commit", "-qm", "Drop the cart")
    assert [(p["path"], p["rule"]) for p in run_json("lint")["problems"]] == [(path, "stale")]


@needs_reftable
def test_a_reftable_wiki_has_history_sync_and_erasure(memory, home):
    root = memory.wiki.root
    git(root, *LAYOUTS["reftable"])
    git(home, "init", "-q", "--bare", "-b", "main", "remote.git")
    additions.add(memory, "Walrus", "The word is tusk.")
    additions.add(memory, "Kept", "First.")
    updates.edit(memory, "Kept", body="Second.")
    undoing.undo(memory)
    assert reader.read(memory, "Kept").body == "First.\n"
    erasure.erase(memory, "Walrus")
    assert b"tusk" not in memory.wiki.git.run("cat-file", "--batch-all-objects", "--batch")
    assert "Walrus" not in git(root, "reflog", "--all") and memory.wiki.git.has_reftable()
    sync(memory, str(home / "remote.git"))
    assert tip(home / "remote.git") == tip(root) and health.problems(memory) == []


def test_history_needs_nothing_newer_than_the_oldest_git(memory):
    """`make test-systems` runs this on git 2.34, whose `cat-file` has no `-z`."""
    additions.add(memory, "Prices", "Cents.")
    updates.edit(memory, "Prices", body="Floats.")
    assert len(history.history(memory, "Prices")) == 2
    undoing.undo(memory)
    assert reader.read(memory, "Prices").body == "Cents.\n"


def test_a_git_below_the_floor_is_named(memory, home, monkeypatch):
    script = (
        f'case "$*" in *" version") echo git version 2.25.1;; *) {shutil.which("git")} "$@";; esac'
    )
    write(home, {"bin/git": f"#!/bin/sh\n{script}\n"})
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    (problem,) = health.problems(memory)
    assert "2.25 is too old" in problem.message and problem.advice == "Install git 2.34 or newer."
