"""Erasure follows the page, takes all of it, and takes nothing else."""

import pytest

from lorewell.memory.changes import erasure, health, history, inbox, undoing
from lorewell.memory.core.state import State
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell_indexer.errors import LorewellError, NotFound
from lorewell_indexer.wiki_history import erasing
from support import git, run_json, tree, write
from support.machines import Machine, bare, converge, objects_in

SECRET = "the door opens to hunter2-9931"
PLAN = "global/notes/plan.md"


def add(memory, title, body):
    return additions.add(memory, title, body, scope="global").path


def assert_gone(wiki):
    assert SECRET not in objects_in(wiki.git.directory)
    files = (f for folder in (wiki.root, wiki.home) for f in folder.rglob("*") if f.is_file())
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == []
    git(wiki.root, "--git-dir", wiki.git.directory, "fsck", "--strict")


def changes_to(memory, ref):
    return [change.id for change in history.history(memory, ref)]


@pytest.mark.slow
@pytest.mark.parametrize("has_ids", [True, False])
def test_erasing_a_page_spares_the_one_that_had_its_name(tmp_path, has_ids):
    remote = bare(tmp_path / "remote.git")
    a, b = Machine(tmp_path / "a", remote), Machine(tmp_path / "b", remote)
    add(a.memory, "Plan", "First plan") if has_ids else a.write({PLAN: "First plan\n"})
    converge(a, b)
    updates.edit(b.memory, PLAN, append="From the other machine")
    b.sync()
    page_moves.move(a.memory, [PLAN], "old.md")
    before = changes_to(a.memory, "old")
    add(a.memory, "Plan", SECRET) if has_ids else a.write({PLAN: SECRET})
    assert erasure.erase(a.memory, PLAN).paths == [PLAN]
    assert changes_to(a.memory, "old") == before and len(before) == 2
    a.sync(erased="drop")
    assert converge(a, b) == []
    assert b.read("old.md").endswith("First plan\nFrom the other machine\n")
    assert_gone(a.wiki)
    with pytest.raises(NotFound, match=r"is now old\.md"):
        erasure.erase(a.memory, PLAN)


@pytest.mark.parametrize("noticed", ["at once", "on an edit", "with its name reused", "by git"])
def test_a_page_that_was_renamed_outside_is_erased_under_both_names(memory, noticed):
    root = memory.wiki.root
    write(root, {"one.md": f"{SECRET}\n"})
    history.history(memory)
    (root / "one.md").rename(root / "two.md")
    if noticed == "with its name reused":
        write(root, {"one.md": "Another page\n"})
    elif noticed == "by git":
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Rename")
    elif noticed == "at once":
        history.history(memory)
    memory.wiki.refresh()
    updates.edit(memory, "two", body="Removed")
    assert len(changes_to(memory, "two")) == 3
    assert erasure.erase(memory, "two").paths == ["one.md", "two.md"]
    assert_gone(memory.wiki)
    if noticed == "with its name reused":
        assert len(changes_to(memory, "one")) == 1 and git(root, "status", "--porcelain") == ""


def test_an_archived_page_is_erased_though_its_name_was_reused(memory):
    add(memory, "Plan", SECRET)
    removal.archive(memory, [PLAN])
    add(memory, "Plan", "Second plan")
    erasure.erase(memory, f"_archive/{PLAN}")
    assert_gone(memory.wiki)
    assert [change.summary for change in history.history(memory, PLAN)] == ["Add Plan"]


def test_another_kind_of_file_that_git_has_can_be_erased(memory):
    write(memory.wiki.root, {"prod.env": SECRET})
    git(memory.wiki.root, "add", "prod.env")
    git(memory.wiki.root, "commit", "-qm", "By hand")
    (memory.wiki.root / "prod.env").unlink()
    erasure.erase(memory, "prod.env")
    assert_gone(memory.wiki)


def test_a_pages_proposals_go_with_it(memory):
    write(memory.wiki.home, {"config.toml": 'approval = "review"\n'})
    agent = memory.acting(kind="agent")
    add(agent, "Plan", SECRET)
    inbox.keep(memory, inbox.list_proposals(memory)[0].id)
    updates.edit(agent, PLAN, append="More")
    add(agent, "Other", "Unrelated")
    assert len(erasure.erase(memory, PLAN).proposals) == 1
    assert_gone(memory.wiki)
    assert [proposal.title for proposal in inbox.list_proposals(memory)] == ["Add Other"]


def test_a_page_that_was_local_is_erased_from_the_attic_too(memory):
    write(memory.wiki.root, {"global/learned/a.md": f"---\nprovisional: true\n---\n{SECRET}\n"})
    memory.wiki.refresh()
    updates.edit(memory, "a", body="Use pnpm")
    with memory.change("Keep") as draft:
        draft.move({"global/learned/a.md": PLAN})
        draft.write(PLAN, "Use pnpm\n")
    assert len(changes_to(memory, PLAN)) == 2
    erasure.erase(memory, PLAN)
    assert_gone(memory.wiki)


def test_other_pages_of_a_move_keep_their_history_and_its_undo(memory):
    write(memory.wiki.root, {"a/secret.md": SECRET, "a/kept.md": "Kept\n"})
    moved = page_moves.move(memory, ["a"], "b").outcome.change
    erasure.erase(memory, "secret")
    assert "secret.md" not in objects_in(memory.wiki.git.directory)
    assert len(changes_to(memory, "kept")) == 2
    undoing.undo(memory, moved)
    assert tree(memory.wiki.root).keys() == {"a/kept.md", "global/_global.md"}


@pytest.mark.slow
def test_only_the_pages_own_traces_leave_sessions_and_the_preview_lists_them(memory):
    line = "Run it with python3.11 as in PROJ-1234"
    path = additions.add(memory, "Setup", f"{line}\nThen type zq81xkvault7734").path
    header = "---\ntype: session\ncaptured: 1\n---\n"
    sessions = {
        "projects/shop/sessions/own.md": f"{header}{line}, with python3.11",
        "projects/blog/sessions/other.md": f"{header}{line}, with python3.11",
        "projects/blog/sessions/pasted.md": f"{header}Try zq81xkvault7734",
    }
    write(memory.wiki.root, sessions | {"projects/blog/_project.md": ""})
    database = memory.wiki.state.database
    for project in ("shop", "blog"):
        database.rows("INSERT INTO sessions (id, project) VALUES (?, ?)", [project, project])
        database.rows(
            "INSERT INTO events (session, text) VALUES (?, ?)", [project, f"{project} {line}"]
        )
    planned = run_json("erase", path, "--dry-run")
    own, other, pasted = sessions
    assert (planned["sessions"], planned["events"]) == ([pasted, own], 1)
    assert erasure.erase(memory, path).repeated_in == planned["repeated_in"] == [other]
    bodies = [tree(memory.wiki.root)[page].decode().removeprefix(header) for page in sessions]
    assert bodies == ["(erased), with python3.11", f"{line}, with python3.11", "Try (erased)"]
    assert [row["session"] for row in database.rows("SELECT session FROM events")] == ["blog"]


def test_the_owners_stashes_branches_and_tags_lose_the_page_and_nothing_else(memory):
    root = memory.wiki.root
    kept = add(memory, "Kept", "Stays")
    add(memory, "Plan", SECRET)
    git(root, "tag", "-a", "v1", "-m", "One")
    git(root, "branch", "side")
    for text in ("first", "second"):
        write(root, {kept: text, PLAN: f"{SECRET} {text}"})
        git(root, "stash", *(("-m", "Mine") if text == "first" else ()))
    erasure.erase(memory, PLAN)
    assert_gone(memory.wiki)
    assert "Add Plan" not in objects_in(root / ".git") + git(root, "stash", "list")
    stashes = git(root, "stash", "list").splitlines()
    assert len(stashes) == 2 and stashes[1].endswith("Mine")
    assert git(root, "rev-parse", "v1^{}", "side").split() == [memory.wiki.git.head()] * 2
    git(root, "stash", "pop", "-q", "stash@{1}")
    assert tree(root)[kept] == b"first" and PLAN not in tree(root)


def test_text_that_another_page_holds_or_held_is_named(memory):
    for title in ("Plan", "Copy", "Former"):
        add(memory, title, SECRET)
    updates.edit(memory, "Former", body="Removed")
    erased = erasure.erase(memory, PLAN)
    assert erased.repeated_in == ["global/notes/copy.md"]
    assert erased.repeated_in_history == ["global/notes/former.md"]


def test_it_does_not_say_erased_while_git_holds_the_text(memory):
    add(memory, "Plan", SECRET)
    git(memory.wiki.root, "repack", "-adq")
    keep = next((memory.wiki.root / ".git/objects/pack").glob("*.pack")).with_suffix(".keep")
    keep.touch()
    with pytest.raises(LorewellError, match="not erased yet"):
        erasure.erase(memory, PLAN)
    keep.unlink()
    erasure.erase(memory, PLAN)
    assert_gone(memory.wiki)


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("owner", "step"), [(erasing, "move_refs"), (erasing, "prune"), (State, "purge")]
)
def test_an_interrupted_erasure_can_be_finished(memory, monkeypatch, owner, step):
    add(memory, "Plan", SECRET)

    def die(*_):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, step, die)
        erasure.erase(memory, PLAN)
    history.history(memory)
    add(memory, "Plan", "A new plan")
    assert "interrupted" in health.held(memory.wiki)
    (problem,) = health.problems(memory)
    assert problem.repair() == f"Erased {PLAN}."
    assert_gone(memory.wiki)
    assert len(changes_to(memory, PLAN)) == 1 and health.problems(memory) == []
