import re

import pytest

from lorewell.memory.admin import profiles
from lorewell_indexer.errors import Conflict, Invalid, NotFound
from support import git, run, tree, write
from support.upkeep import cli, cli_json


def titles():
    return [hit["title"] for hit in cli_json("search", "--all", "quokka")["hits"]]


@pytest.mark.slow
def test_nothing_crosses_and_removing_leaves_the_folder(memory, home):
    cli("add", "--title", "Personal", "A quokka")
    cli("profile", "add", "Work")
    assert titles() == ["Personal"]
    cli("profile", "use", "work")
    assert titles() == []
    cli("add", "--title", "Work", "A quokka")
    assert titles() == ["Work"]
    listed = cli_json("profile", "list")["profiles"]
    assert [(p["name"], p["active"]) for p in listed] == [("default", False), ("work", True)]
    with pytest.raises(Conflict, match="active"):
        cli("profile", "remove", "work")

    cli("profile", "use", "default")
    assert titles() == ["Personal"]
    before = tree(home / "lorewell-work")
    cli("profile", "remove", "work")
    assert tree(home / "lorewell-work") == before
    with pytest.raises(NotFound, match="The profiles: default"):
        cli("profile", "use", "work")


def test_a_name_is_generated_and_a_vault_is_adopted_untouched(wiki, home):
    write(home / "vault", {"a.md": "Mine"})
    added = profiles.add(wiki.home, folder=home / "vault")
    assert re.fullmatch(r"[a-z]+-[a-z]+", added.name)
    assert [file.name for file in (home / "vault").iterdir()] == ["a.md"]


def test_profiles_cannot_share_a_name_or_a_folder(wiki, home):
    for folder in (wiki.root, wiki.root / "inner", home):
        with pytest.raises(Conflict, match="overlaps"):
            profiles.add(wiki.home, "other", folder)
    with pytest.raises(Conflict, match="already"):
        profiles.add(wiki.home, "Default")
    with pytest.raises(Invalid):
        profiles.add(wiki.home, "../up")


@pytest.mark.slow
def test_a_profile_from_a_remote_leaves_the_active_one(memory, home):
    git(home, "init", "-q", "--bare", "-b", "main", "team.git")
    cli("add", "--title", "Shared", "A quokka")
    cli("sync", "--remote", str(home / "team.git"))
    run("profile", "add", "team", "--remote", home / "missing.git", ok=False)
    assert not (home / "lorewell-team").exists()
    cli("profile", "add", "team", "--remote", str(home / "team.git"))
    listed = cli_json("profile", "list")["profiles"]
    assert [(p["name"], p["active"]) for p in listed] == [("default", True), ("team", False)]
    cli("profile", "use", "team")
    assert titles() == ["Shared"] and "Up to date" in cli("sync")
