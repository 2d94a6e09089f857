"""Other sync tools' placeholders and copies, and local files that a sync must take along."""

import json
import shutil

import pytest

from lorewell.cli import doctor
from lorewell.memory.admin import projects
from lorewell.memory.changes import inbox, missing
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.pages import additions, page_moves, updates
from lorewell.memory.sync.transport import Unreachable
from lorewell.memory.sync.working_tree import RemoteLoss
from lorewell_indexer.errors import Invalid, Refused
from support import git, repository
from support.agents import Agent
from support.machines import Machine, converge, download, evict, objects_in
from support.teams import page

PAGES = {f"notes/{number}.md": f"Page {number}\n" for number in range(12)}
SECTION = "<private>Ann is ill</private>"
LINES = "One\n\nTwo\n\nThree\n"


@pytest.mark.parametrize("count", [1, 12])
def test_a_page_that_icloud_evicted_is_not_deleted(sharing, count, monkeypatch):
    a, b = sharing(PAGES)
    away = {path: evict(a, path) for path in list(PAGES)[:count]}
    a.write({"new.md": "New\n"})
    a.sync()
    b.sync()
    assert b.files().keys() >= {*PAGES, "new.md"}
    with pytest.raises(Invalid, match="iCloud"), a.memory.change() as draft:
        draft.write("notes/0.md", "Another page")
    monkeypatch.setenv("LOREWELL_HOME", str(a.wiki.home))
    assert any("in iCloud" in check.message for check in doctor.examine())
    b.write({"notes/0.md": "Changed\n"})
    b.sync()
    with pytest.raises(Invalid, match="Download it"):
        a.sync()
    for path, data in away.items():
        download(a, path, data)
    converge(a, b)
    assert a.read("notes/0.md") == "Changed\n"


def test_pages_cut_to_nothing_are_a_loss_on_both_machines(sharing):
    a, b = sharing(PAGES)
    a.write(dict.fromkeys(PAGES, ""))
    with pytest.raises(Held):
        a.sync()
    missing.restore(a.memory)
    assert a.read("notes/3.md") == "Page 3\n"
    a.write(dict.fromkeys(PAGES, ""))
    missing.accept(a.memory)
    a.sync()
    with pytest.raises(RemoteLoss, match="12 pages"):
        b.sync()
    assert b.read("notes/3.md") == "Page 3\n"


@pytest.mark.parametrize(
    "mark", [".sync-conflict-20260314-101500-ABCDEFG", " (Ann's conflicted copy 2026-03-14)"]
)
def test_a_conflict_copy_waits_in_the_inbox_and_is_not_briefed(pair, mark):
    a, rule = pair[0], "global/rules/tabs"
    versions = {"": "Use spaces.", mark: "Use tabs."}
    a.write(
        {f"{rule}{end}.md": page("Indent", text, type="rule") for end, text in versions.items()}
    )
    told = Agent(a.memory).start()
    assert "Use spaces." in told and "Use tabs." not in told
    [waiting] = inbox.list_proposals(a.memory)
    assert waiting.kind == "conflict" and "+Use tabs." in inbox.diff(a.memory, waiting.id)
    inbox.keep(a.memory, waiting.id)
    assert "Use tabs." in a.read(f"{rule}.md") and f"{rule}{mark}.md" not in a.files()


def test_a_private_section_stays_through_anothers_edit_and_move(sharing):
    a, b = sharing({"plan.md": LINES})
    a.replace("plan.md", "One\n", f"One {SECTION}\n")
    b.replace("plan.md", "Three", "Third")
    page_moves.move(b.memory, ["plan.md"], "plans/next.md")
    b.sync()
    a.sync()
    assert a.read("plans/next.md") == f"One {SECTION}\n\nTwo\n\nThird\n"
    assert "plan.md" not in a.files()
    b.replace("plans/next.md", "One", "First")
    b.sync()
    a.sync()
    assert SECTION in a.read("plans/next.md")
    assert sum(b"First" in data for data in a.files().values()) == 1
    a.sync()
    assert "Ann" not in objects_in(a.remote)


def test_a_projects_local_files_follow_its_rename(pair, tmp_path):
    a, b = pair
    repo = repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    cents = additions.add(a.within(repo), "Cents", "Prices are cents.").path
    worker = Agent(a.within(repo))
    worker.start()
    worker.prompt("From now on, always use pnpm in this repository.")
    worker.edit(repo / "cart.py", "pass\n")
    worker.stop("The cart is half done.")
    worker.end()
    canvas = json.dumps({"nodes": [{"id": "1", "type": "file", "file": cents}]})
    mine = {"board.canvas": canvas, "mine.md": f"---\nsync: false\n---\n[Cents]({cents})\n"}
    a.write(mine | {".gitignore": "projects/shop/own/\n", "projects/shop/own/x.md": "Quokka\n"})
    a.sync()
    b.sync()
    projects.rename_project(b.memory, "shop", "store")
    b.sync()
    a.sync()
    assert not [path for path in a.files() if path.startswith("projects/shop/")]
    assert all("projects/store/notes/cents.md" in a.read(path) for path in mine)
    told = Agent(a.within(repo)).start()
    assert "pnpm" in told and "Handoff from" in told
    a.sync()
    assert not any(word in objects_in(a.remote) for word in ("pnpm", "Quokka"))


def test_a_local_pages_links_follow_a_move(sharing):
    a, b = sharing({"plan.md": LINES})
    a.write({"mine.md": f"See [[plan]]. {SECTION[:-10]} [the plan](plan.md)</private>\n"})
    page_moves.move(b.memory, ["plan.md"], "plans/next.md")
    b.sync()
    a.sync()
    assert "[[next]]" in a.read("mine.md") and "(plans/next.md)" in a.read("mine.md")


@pytest.mark.parametrize("is_adopted", [True, False])
def test_a_wiki_that_git_is_to_encrypt_is_not_pushed_in_plain(
    tmp_path, remote, is_adopted, monkeypatch
):
    a = Machine(tmp_path / "a", remote, {"one.md": "One\n"} if is_adopted else None)
    a.write({".gitattributes": "*.md filter=git-crypt diff=git-crypt\n", "two.md": "Quokka\n"})
    with pytest.raises(Refused, match="filter 'git-crypt'"):
        a.sync()
    assert "Quokka" not in objects_in(remote)
    monkeypatch.setenv("LOREWELL_HOME", str(a.wiki.home))
    assert "problem" in [c.status for c in doctor.examine() if "git-crypt" in c.message]


def test_a_sha_256_remote_is_named_as_the_cause(pair, remote):
    shutil.rmtree(remote)
    git(remote.parent, "init", "-q", "--bare", "--object-format=sha256", remote.name)
    with pytest.raises(Unreachable, match="SHA-256"):
        pair[0].sync()


def test_a_section_that_is_taken_out_lets_the_page_sync_again(sharing):
    a, b = sharing({"plan.md": LINES})
    a.replace("plan.md", "One\n", f"First {SECTION}\n")
    a.sync()
    updates.edit(b.memory, "plan.md", append="Four")
    b.sync()
    a.sync()
    a.replace("plan.md", f" {SECTION}", "")
    converge(a, b)
    assert "First\n" in b.read("plan.md") and "Four" in b.read("plan.md")
