"""What stays on a machine stays there, by every route."""

import pytest

from lorewell.memory.admin import projects
from lorewell.memory.changes import history, inbox, undoing
from lorewell.memory.core.index_jobs import file_problems
from lorewell.memory.pages import additions, merges, page_moves, removal, updates
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.ignoring import git_rules
from support import git, repository, write
from support.disks import bound_by_modes
from support.machines import Machine, objects_in

SECRET = "what I told nobody"
SESSION = f"---\ntype: session\ncaptured: 4\n---\n{SECRET}\n"
PROVISIONAL = f"---\nprovisional: true\n---\n{SECRET}\n"
LEARNED = "global/learned/told-nobody.md"


def assert_nothing_left(machine):
    machine.sync()
    stored = objects_in(machine.wiki.git.directory) + objects_in(machine.remote)
    assert "nobody" not in stored and "diary" not in stored


@pytest.fixture
def vault(tmp_path, remote):
    files = {".gitignore": "/personal/\n", "personal/diary.md": SECRET, "plan.md": "Plan\n"}
    return Machine(tmp_path / "vault", remote, files)


def test_an_ignored_page_is_searched_edited_and_undone_but_never_enters_git(vault):
    updates.edit(vault.memory, "diary", append="More")
    removal.delete(vault.memory, ["diary"])
    assert_nothing_left(vault)
    for _ in range(2):
        undoing.undo(vault.memory)
    assert vault.read("personal/diary.md") == SECRET
    assert_nothing_left(vault)
    assert git(vault.remote, "ls-tree", "-r", "--name-only", "main") == "plan.md\n"


def test_an_ignored_page_stays_local_when_it_is_moved_out(vault):
    assert page_moves.move(vault.memory, ["personal"], "old").kept_local == ["old/diary.md"]
    assert vault.read("old/diary.md").startswith("---\nsync: false\n---\n")
    assert_nothing_left(vault)
    undoing.undo(vault.memory)
    assert vault.read("personal/diary.md") == SECRET


def test_a_local_page_is_not_merged_into_a_shared_one(pair):
    pair[0].write({LEARNED: PROVISIONAL, "global/plan.md": "Plan\n"})
    with pytest.raises(Invalid, match="stays on this machine"):
        merges.merge(pair[0].memory, ["plan", LEARNED])


def test_a_proposal_is_as_local_as_the_page_that_it_quotes(vault):
    write(vault.wiki.home, {"config.toml": 'approval = "review"\n'})
    vault.write({"plan.md": f"---\nsync: false\n---\n{SECRET}\n"})
    updates.edit(vault.memory.acting(kind="agent"), "plan", append="More")
    assert_nothing_left(vault)
    inbox.keep(vault.memory, inbox.list_proposals(vault.memory)[0].id)
    assert_nothing_left(vault)


@pytest.mark.slow
def test_the_ignore_setting_keeps_a_folder_out_of_the_index_too(sharing):
    a, b = sharing({"old/one.md": "One\n"})
    write(a.wiki.home, {"config.toml": 'ignore = ["old/", "*.draft.md"]\n'})
    a.write({"old/diary.md": SECRET, "x.draft.md": SECRET})
    assert a.memory.lookup.folders() == ["global"]
    assert_nothing_left(a)
    b.sync()
    assert b.read("old/one.md") == "One\n"


@pytest.mark.slow
def test_another_machine_cannot_change_or_delete_an_ignored_page(sharing):
    a, b = sharing({"personal/one.md": "One\n", "personal/two.md": "Two\n"})
    a.write({".gitignore": "personal/"})
    b.write({"personal/one.md": "Changed\n"})
    removal.delete(b.memory, ["two"])
    b.sync()
    a.sync()
    assert (a.read("personal/one.md"), a.read("personal/two.md")) == ("One\n", "Two\n")


def test_patterns_mean_what_they_mean_to_git(tmp_path):
    rules = {
        ".gitignore": "\ufeffpersonal/\r\n/top.md\n*.tmp.md\n!keep.tmp.md\n\\#x.md\n[\n!\nb/**/c\n",
        "a/.gitignore": "*\n!*/\n!ok.md\n",
        "personal/.gitignore": "!diary.md\n",
        "d/.gitignore": "!*.tmp.md\nsub/*\n!sub/ok.md\ntrail.md  \n",
    }
    names = ("diary.md", "top.md", "x.tmp.md", "keep.tmp.md", "#x.md", "ok.md", "trail.md")
    folders = ("", "personal/", "d/personal/", "a/", "a/e/", "d/", "d/sub/", "d/sub/f/", "b/e/c/")
    paths = [folder + name for folder in folders for name in names]
    root = repository(tmp_path / "r")
    write(root, rules | dict.fromkeys(paths, ""))
    ignored = set(git(root, "check-ignore", "--", *paths).splitlines())
    assert set(filter(git_rules(root, None).matches, paths)) == ignored


@pytest.mark.parametrize("how", ["rename", "move", "by hand"])
def test_other_files_and_session_pages_stay_local_when_their_project_moves(pair, how):
    a, _ = pair
    additions.add(a.memory, "Prices", "In cents", project="shop")
    files = {"prod.env": SECRET, "sessions/one.md": SESSION, "_handoffs/auto-1.md": SECRET}
    if how != "by hand":
        files["sessions/two.md"] = f"---\ntype: session\n---\n{SECRET}"
    write(a.root / "projects/shop", files)
    before = a.files()
    if how == "by hand":
        (a.root / "projects/shop").rename(a.root / "shop")
    elif how == "move":
        page_moves.move(a.memory, ["projects/shop"], "shop")
    else:
        projects.rename_project(a.memory, "shop", "store")
    assert_nothing_left(a)
    assert "prod.env" not in objects_in(a.remote) and "In cents" in objects_in(a.remote)
    if how != "by hand":
        undoing.undo(a.memory)
        assert a.files() == before
        assert_nothing_left(a)


@pytest.mark.parametrize("header", ["", "---\ntype: session\nsession: 12\n---\n"])
def test_a_vaults_own_sessions_sync(sharing, header):
    _, b = sharing({"projects/dnd/sessions/12.md": f"{header}The dragon woke\n"})
    assert "dragon" in b.read("projects/dnd/sessions/12.md")


@pytest.mark.parametrize(
    "header",
    [
        "---\nprovisional: true\n---\n",
        '\ufeff---\r\nProvisional: "Yes"\r\n---\r\n',
        "---\ntitle: Broken: header\nprovisional: true # still\n---\n",
        "---\nsync: false\n---\n",
    ],
)
def test_a_header_keeps_a_page_local_wherever_it_lies(pair, header):
    a, _ = pair
    write(a.wiki.home, {"config.toml": "[sync]\nsessions = true\n"})
    a.write({LEARNED: header + SECRET})
    assert a.wiki.is_local(LEARNED)
    removal.archive(a.memory, [LEARNED])
    assert_nothing_left(a)


@pytest.mark.slow
@pytest.mark.parametrize("home_path", [LEARNED, "global/rules/kept.md"])
def test_a_provisional_page_that_is_kept_shares_only_its_new_text(sharing, home_path):
    a, b = sharing({})
    with a.memory.change("Learn", recorded=False, reviewed=False) as draft:
        draft.write(LEARNED, PROVISIONAL)
    with a.memory.change("Keep what I told nobody") as draft:
        if home_path != LEARNED:
            draft.move({LEARNED: home_path})
        draft.write(home_path, "Use pnpm\n")
    a.sync()
    b.sync()
    assert b.read(home_path) == "Use pnpm\n"
    assert history.history(a.memory)[0].summary == "Keep what I told nobody"
    undoing.undo(a.memory)
    a.sync()
    b.sync()
    assert a.read(LEARNED) == PROVISIONAL and list(b.files()) == ["global/_global.md"]
    assert SECRET not in objects_in(a.wiki.git.directory)


@pytest.mark.slow
def test_a_page_that_arrives_moves_a_provisional_namesake_aside(sharing):
    a, b = sharing({})
    a.write({LEARNED: "Kept here\n"})
    b.write({LEARNED: PROVISIONAL})
    a.sync()
    b.sync()
    assert b.read(LEARNED) == "Kept here\n" and PROVISIONAL.encode() in b.files().values()
    b.sync()
    assert SECRET not in objects_in(b.remote)


def test_an_unreadable_folder_is_named_and_the_rest_goes_on(sharing):
    a, b = sharing({"closed/one.md": "One\n", "open.md": "old\n"})
    a.write({"open.md": "new\n"})
    (a.root / "closed").chmod(0)
    try:
        with bound_by_modes():
            a.sync()
            assert [problem.path for problem in file_problems(a.memory)] == ["closed/"]
    finally:
        (a.root / "closed").chmod(0o755)
    b.sync()
    assert (b.read("open.md"), b.read("closed/one.md")) == ("new\n", "One\n")
