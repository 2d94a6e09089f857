"""A comparison that builds on the last one finds what a fresh one does."""

import random

import pytest

from lorewell.memory.changes import history
from lorewell.memory.core.outside_edits import OutsideEdits
from lorewell.memory.pages import updates
from support import write

SESSION = "---\ntype: session\ncaptured: true\n---\n"


@pytest.mark.parametrize("seed", range(2))
def test_it_follows_edits_commits_and_rules(memory, seed):
    wiki, chance = memory.wiki, random.Random(seed)
    paths = ["a.md", "b [1].md", "drafts/c.md", "drafts/ü.md", "global/sessions/s.md"]
    headers = ["", "", "---\nsync: false\n---\n", SESSION]
    for step in range(40):
        path = chance.choice(paths)
        match chance.randrange(7):
            case 0 | 1 | 2:
                write(wiki.root, {path: f"{chance.choice(headers)}Step {step}\n"})
            case 3:
                (wiki.root / path).unlink(missing_ok=True)
            case 4:
                write(wiki.root, {".gitignore": chance.choice(["", "drafts/\n"])})
            case 5:
                write(wiki.home, {"config.toml": f"sync.sessions = {str(step % 2 == 0).lower()}\n"})
            case 6:
                history.catch_up(wiki, accepts_loss=True)
        assert wiki.outside_edits() == OutsideEdits(wiki.index, wiki.git, wiki.git_rules)()


def test_a_commit_that_is_taken_back_makes_its_page_an_edit_again(memory):
    wiki = memory.wiki
    for text in ("one\n", "two\n"):
        write(wiki.root, {"plan.md": text})
        history.record_outside_edits(wiki)
    assert wiki.outside_edits() == {}
    wiki.git.run("update-ref", "HEAD", "HEAD^")
    assert wiki.outside_edits() == {"plan.md": (b"one\n", b"two\n")}


@pytest.fixture
def large(memory):
    """A watched wiki that is slow to scan, and whose watcher is behind."""
    write(memory.wiki.root, {"plan.md": "one\n"})
    history.history(memory)
    memory.wiki.background.is_running, memory.wiki.index.scan_seconds = True, 5.0
    return memory.wiki


def test_a_save_to_a_rewritten_page_scans_no_large_wiki(memory, large):
    write(large.root, {"plan.md": "Quite another text\n", "unheard.md": "New\n"})
    updates.edit(memory, "plan", append="two")
    assert [change.kind for change in history.history(memory, limit=2)] == ["person", "outside"]
    assert not large.lookup.entry("unheard.md")
    assert history.record_outside_edits(large) == 1


def test_half_of_a_move_is_not_taken_for_a_deletion(memory, large):
    (large.root / "plan.md").rename(large.root / "aims.md")
    large.index.refresh(["plan.md"])
    assert history.history(memory)[0].summary == "Move plan.md to aims.md outside Lorewell"
