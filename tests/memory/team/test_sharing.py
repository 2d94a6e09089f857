"""Setting up, sharing and editing: each is deliberate, whole and undoable."""

import socket
from pathlib import Path

import pytest

from lorewell.memory.changes import inbox, undoing
from lorewell.memory.changes.history import history
from lorewell.memory.pages import page_moves, relations, removal, updates
from lorewell.memory.team import setting_up, sharing
from lorewell.memory.upkeep import lint, sweeper
from lorewell_indexer.errors import Conflict, Invalid, LorewellError
from support import git, tree, write
from support.agents import TOKEN, Agent, add, call, session_pages
from support.machines import objects_in
from support.teams import FOLDER, page, rules_in, shown, team_files, titles, told


@pytest.fixture
def team(memory, repo):
    team_files(repo, {})
    return memory.next_request()


def share(memory, *refs):
    return sharing.share(memory.next_request(), refs)


def test_init_keeps_what_the_marker_says_and_can_be_undone(memory, repo):
    marker = b'\xef\xbb\xbf# Ours\r\nproject = "shop"  # so\r\n'
    write(repo, {".lorewell.toml": marker, "docs/adr/1.md": "# One", ".gitignore": "notes/\n"})
    done = setting_up.init(memory.acting(cwd=str(repo / "docs")), "notes")
    assert (done.folder, done.found) == ("docs/notes", ["docs/adr"]) and "ignores" in done.warnings[
        0
    ]
    setting_up.init(memory.next_request(), read=["docs/adr"])
    written = (repo / ".lorewell.toml").read_bytes()
    assert written.startswith(marker) and written.endswith(b'read = ["docs/adr"]\r\n')
    assert titles(memory) == ["One"]
    assert not setting_up.init(memory.next_request(), read=["docs/adr"]).outcome.change
    undoing.undo(memory.next_request())
    undoing.undo(memory.next_request())
    assert (repo / ".lorewell.toml").read_bytes() == marker


@pytest.mark.parametrize("folder", ["..", "/tmp/x", ".", ".git/notes", "file/notes", "a:b"])
def test_init_refuses_a_folder_that_cannot_travel(memory, repo, folder):
    write(repo, {"file": ""})
    with pytest.raises(Invalid):
        setting_up.init(memory.next_request(), folder)
    assert list(tree(repo)) == ["file"]


def test_a_shared_page_tells_nothing_of_the_person_or_the_machine(team, repo, home, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "anns-laptop.local")
    agent = team.acting(kind="agent", name="codex", session="0199-session-id")
    body = f"Run {repo}/bin/x from {home}/tmp on anns-laptop, as in 0199-session-id."
    own = add(agent, "Release", body, description="Soon")
    file = team.wiki.root / own.path
    text = file.read_text().replace("Soon", f"{TOKEN} is the key")
    file.write_text(private := f"{text}{TOKEN}\n<private>My manager</private>\n")
    with pytest.raises(Invalid, match="private section"):
        share(team, own.path)
    assert file.read_text() == private
    file.write_text(f"{text}{TOKEN}\n")
    plan = share(team, own.path)
    shared = shown(team, own.id).page
    for detail in (str(home), "anns-laptop", "0199-session", TOKEN, "example.com"):
        assert detail not in shared.text
    assert "Run bin/x from ~/tmp" in shared.body and not shared.problem
    assert "4 secret" in plan.warnings[0]
    undoing.undo(team.next_request())
    assert TOKEN in file.read_text() and list(tree(repo)) == [".lorewell.toml"]


def test_links_hold_for_the_sharer_and_lost_ones_are_named(team, repo):
    write(
        team.wiki.root,
        {
            "global/notes/a.md": page("A", "[[b]], [c](../facts/c.md), [[nothing]]"),
            "global/notes/b.md": page("B", "[a](a.md), [[global/notes/a]]"),
            "global/facts/c.md": page("C", "[a](../notes/a.md)"),
            "elsewhere/a.md": page("Namesake"),
        },
    )
    team.wiki.refresh()

    def graph():
        return {t: [shown(team, p).page.title for p in shown(team, t).links] for t in "BC"} | {
            "A": [shown(team, p).page.title for p in shown(team, shown(team, "B").links[0]).links]
        }

    before = graph()
    plan = share(team, "global/notes/a.md", "B")
    assert graph() == before == {"A": ["B", "C"], "B": ["A"], "C": ["A"]}
    assert [("c.md" in w, "nothing" in w) for w in plan.warnings] == [(True, False), (False, True)]
    assert not any(b".team" in data for data in (tree(repo) | tree(team.wiki.root)).values())
    plan = sharing.unshare(team.next_request(), [f"{FOLDER}/notes/a.md"])
    assert graph() == before and list(plan.moves.values()) == ["global/notes/a.md"]
    assert "no longer follow" in plan.warnings[0]


def test_the_sharers_rule_stays_theirs_and_an_agents_stays_a_note(team):
    add(team, "Use tabs", "Mine.", type="rule", pinned="true")
    add(team.acting(kind="agent", name="codex"), "Use spaces", "An agent's.", type="rule")
    share(team, "Use tabs", "Use spaces")
    updates.edit(team.next_request(), "Use tabs", append="Edited.")
    assert "Edited." in rules_in(told(team)) and "agent's" not in rules_in(told(team))
    assert shown(team, "Use tabs").page.pinned
    call(team, "memory_write", ref="Use tabs", append="By an agent.", scope="team")
    assert rules_in(told(team)) == ""


def test_what_must_stay_is_refused(team, repo):
    Agent(team).work("Please look into the flaky checkout test")
    private = add(team, "Private", "Text.", sync="false")
    [session] = session_pages(team)
    for ref in (str(session), private.path, "projects/shop/_project.md"):
        with pytest.raises(Invalid):
            share(team, ref)
    team_files(repo, {"notes/taken.md": page("Theirs")})
    with pytest.raises(Conflict, match="taken"):
        share(team, add(team, "Free", "Text.").path, add(team, "Taken", "Text.").path)
    assert len(tree(repo)) == 2


def test_an_agent_writes_there_only_by_naming_the_scope(team, repo):
    team_files(repo, {"a.md": page("A")})
    before = tree(repo)
    call(team, "memory_write", title="Mine", body="Text.")
    for tool, arguments in (
        ("memory_write", {"ref": "A", "append": "More."}),
        ("memory_write", {"title": "New", "body": "Text.", "supersedes": ["A"]}),
        ("memory_forget", {"ref": "A"}),
    ):
        with pytest.raises(LorewellError, match="team's"):
            call(team, tool, **arguments)
    assert tree(repo) == before
    call(team, "memory_write", title="Ours", body=f"In {repo}/src, {TOKEN}", scope="team")
    text = (repo / "docs/memory/notes/ours.md").read_text()
    assert "In src, [REDACTED" in text and "host:" not in text and "folder:" not in text


def test_with_review_on_an_agents_page_waits_outside_the_repository(team, repo):
    write(team.wiki.home, {"config.toml": 'approval = "review"\n'})
    assert "Proposed" in call(team, "memory_write", title="Ours", body="Text.", scope="team")
    assert list(tree(repo)) == [".lorewell.toml"]
    [proposal] = inbox.list_proposals(team.next_request())
    inbox.keep(team.next_request(), proposal.id)
    assert "docs/memory/notes/ours.md" in tree(repo)


def test_use_and_upkeep_change_no_file(team, repo, clock):
    pages = {"a.md": page("Old", expires="2001-01-01"), "c.md": page("Due", check_until="7d")}
    team_files(repo, pages | {"b.md": page("Cache keys", "See [[Old_]].", tier="mid")})
    before = tree(repo)
    for verdict in ("helpful",) * 6 + ("wrong",):
        call(team, "memory_read", ref="Cache keys")
        call(team, "memory_feedback", ref="Cache keys", verdict=verdict)
    Agent(team).work("From now on always check the cache keys first")
    clock.advance(days=400)
    sweeper.sweep(team.next_request())
    lint.fix(team.next_request(), findings := lint.lint(team.next_request()))
    assert {f.rule for f in findings if f.path.startswith(FOLDER)} == {"bad-value", "broken-link"}
    assert tree(repo) == before and "Cache keys" in titles(team) and "Old" not in titles(team)


def test_edits_are_undoable_and_stay_out_of_the_wikis_history(team, repo):
    team_files(repo, {"a.md": page("A", "Quince."), "b.md": page("B", "[a](a.md)")})
    before, git_before = tree(repo), tree(repo / ".git")
    updates.edit(team.next_request(), "A", append="Medlar.")
    page_moves.move(team.next_request(), ["A"], f"{FOLDER}/deep/z.md")
    assert "(deep/z.md)" in (repo / "docs/memory/b.md").read_text()
    assert len(history(team.next_request(), "A")) == 2
    removal.delete(team.next_request(), ["A", "B"])
    assert list(tree(repo)) == [".lorewell.toml"]
    stored = objects_in(team.wiki.root / ".git")
    assert not any(word in stored for word in ("Quince", "Medlar", ".team"))
    for _ in range(3):
        undoing.undo(team.acting(cwd=str(team.wiki.home)))
    assert (tree(repo), tree(repo / ".git")) == (before, git_before)
    assert git(team.wiki.root, "status", "--porcelain") == ""


def test_undo_does_not_overwrite_another_branchs_text(team, repo):
    team_files(repo, {"a.md": page("A")})
    updates.edit(team.next_request(), "A", append="Mine.")
    team_files(repo, {"a.md": page("A", "From a checkout.")})
    with pytest.raises(Conflict):
        undoing.undo(team.next_request())


def test_a_share_that_a_crash_cut_short_is_finished_by_the_next_process(team, repo, monkeypatch):
    own, replace = add(team, "Mine", "Text."), Path.replace

    def crash(staged, target):
        if target.is_relative_to(repo):
            raise KeyboardInterrupt
        return replace(staged, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", crash)
        share(team, own.path)
    type(team.wiki)(team.wiki.root, team.wiki.home).refresh()
    assert set(tree(repo)) == {".lorewell.toml", "docs/memory/notes/mine.md"}


def test_a_team_page_links_only_to_the_teams(team, repo):
    team_files(repo, {"a.md": page("A"), "b.md": page("B")})
    add(team, "Mine", "Text.")
    with pytest.raises(Invalid, match="could not follow"):
        relations.link(team.next_request(), "A", "Mine")
    relations.link(team.next_request(), "Mine", "B")
    relations.link(team.next_request(), "B", "A", "supersedes")
    assert titles(team) == ["B", "Mine"] and shown(team, "Mine").links == [f"{FOLDER}/b.md"]


@pytest.mark.parametrize("is_removed", [True, False])
def test_undo_brings_back_a_page_that_was_shared_on_an_abandoned_branch(team, repo, is_removed):
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Team")
    git(repo, "worktree", "add", "-q", "-b", "try", str(worktree := repo.with_name("try")))
    own = add(team, "Release", "Tag first.")
    before = (team.wiki.root / own.path).read_bytes()
    share(team.acting(cwd=str(worktree)), own.path)
    if is_removed:
        git(repo, "worktree", "remove", "--force", str(worktree))
    else:
        git(worktree, "clean", "-qfd")
    undoing.undo(team.next_request())
    assert (team.wiki.root / own.path).read_bytes() == before
