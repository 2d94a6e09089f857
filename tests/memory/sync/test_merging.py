"""What two machines' changes become."""

import pytest

from lorewell.memory.admin import projects
from lorewell.memory.changes import inbox
from lorewell.memory.changes.history import history
from lorewell.memory.mail import handoffs
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell.memory.sync.text_merge import merge_page
from support import git, repository, write
from support.machines import converge

PATH = "global/notes/plan.md"
HEADER = "---\nid: p1\ntitle: Plan\ntags: [a]\nupdated: 2026-01-01\n---\n"
PAGE = HEADER + "one\ntwo\nthree\nfour\nfive\n"


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


MERGES = {
    "far apart": (("one", "1"), ("five", "5"), ("one", "1", "five", "5")),
    "neighbours": (("one", "1"), ("two", "2"), ("one", "1", "two", "2")),
    "both append": (("five", "five\nx"), ("five", "five\ny"), ("five", "five\ny\nx")),
    "updated": (
        ("01-01", "03-01", "one", "1"),
        ("01-01", "02-01", "five", "5"),
        ("01-01", "03-01", "one", "1", "five", "5"),
    ),
    "lists": (("[a]", "[a, b]"), ("[a]", "[c]"), ("[a]", "[c, b]")),
    "typed lists": (("[a]", "a, b"), ("[a]", "[a, c]"), ("[a]", "[a, c, b]")),
    "one key added twice": (
        ("id:", "pinned: true\nid:"),
        ("-01\n", "-01\npinned: true\n"),
        ("-01\n", "-01\npinned: true\n"),
    ),
    "a comment stays": (
        ("Plan", "Plan  # why", "01-01", "02-01"),
        ("01-01", "03-01"),
        ("Plan", "Plan  # why", "01-01", "03-01"),
    ),
    "line ends": (("\n", "\r\n"), ("two", "2"), ("two", "2", "\n", "\r\n")),
    "a BOM": (("---\nid", "\ufeff---\nid"), ("p1", "p1 "), ("---\nid: p1", "\ufeff---\nid: p1 ")),
    "no last newline": (("five\n", "5"), ("four", "4"), ("four", "4", "five", "5")),
}


@pytest.mark.parametrize("case", MERGES)
def test_changes_to_one_page_merge(wiki, case):
    ours, theirs, wanted = (changed(PAGE, *pairs).encode() for pairs in MERGES[case])
    assert merge_page(wiki.git, PAGE.encode(), ours, theirs, False) == wanted


@pytest.mark.parametrize("old", ["two", "Plan"])
def test_two_changes_to_one_thing_do_not(wiki, old):
    ours, theirs = (changed(PAGE, old, new).encode() for new in ("mine", "yours"))
    assert merge_page(wiki.git, PAGE.encode(), ours, theirs, False) is None


@pytest.mark.slow
def test_a_conflict_keeps_both_pages_and_the_inbox_settles_it(sharing):
    a, b = sharing({PATH: PAGE})
    a.replace(PATH, "two", "from a")
    b.replace(PATH, "two", "from b")
    (conflict,) = converge(a, b)
    assert "from a" in a.read(PATH) and "from b" in a.read(conflict.copy)
    assert not any(b"<<<<" in data for data in a.files().values())
    assert a.memory.lookup.problems() == {} and a.memory.lookup.having(["id"], "p1") == [PATH]
    assert git(b.root, "status", "--porcelain") == ""
    (proposal,) = inbox.list_proposals(a.memory)
    assert (proposal.kind, proposal.conflicts) == ("conflict", [])
    inbox.keep(a.memory, proposal.id)
    assert converge(a, b) == []
    assert b.files().keys() == {PATH, "global/_global.md"}
    assert b.read(PATH) == changed(PAGE, "two", "from b")


@pytest.mark.slow
@pytest.mark.parametrize("mover_first", [True, False])
@pytest.mark.parametrize("by_hand", [True, False])
def test_an_edit_and_a_new_link_follow_a_move(sharing, mover_first, by_hand):
    a, b = sharing({PATH: PAGE.replace("id: p1\n", "")})
    if by_hand:
        (a.root / PATH).rename(a.root / "global/scheme.md")
    else:
        page_moves.move(a.memory, [PATH], "global/scheme.md")
    b.replace(PATH, "two", "2")
    b.write({"global/index.md": "See [[plan]].\n"})
    assert converge(*((a, b) if mover_first else (b, a))) == []
    assert PATH not in a.files() and "\n2\n" in a.read("global/scheme.md")
    assert a.read("global/index.md") == "See [[scheme]].\n"


@pytest.mark.slow
@pytest.mark.parametrize("deleter_first", [True, False])
def test_an_edit_beats_a_delete(sharing, deleter_first):
    a, b = sharing({PATH: PAGE, "global/old.md": "Unwanted\n"})
    removal.delete(a.memory, [PATH, "global/old.md"])
    updates.edit(b.memory, PATH, append="six")
    converge(*((a, b) if deleter_first else (b, a)))
    assert "six" in a.read(PATH) and "global/old.md" not in a.files()


@pytest.mark.slow
def test_a_new_page_at_an_old_path_is_not_the_old_page(sharing):
    a, b = sharing({PATH: PAGE})
    page_moves.move(a.memory, [PATH], "global/moved.md")
    a.write({PATH: changed(PAGE, "p1", "p2")})
    b.replace(PATH, "two", "2")
    assert converge(a, b) == []
    assert "\n2\n" in a.read("global/moved.md") and "two" in a.read(PATH)


@pytest.mark.slow
def test_pages_that_took_one_name_are_both_kept_unless_they_agree(pair):
    for machine, text in zip(pair, ("Use make", "Use just"), strict=True):
        additions.add(machine.memory, "Build", text, scope="global")
        additions.add(machine.memory, "Style", "Tabs", scope="global")
    pair[0].write({"Case.md": "upper\n"})
    pair[1].write({"case.md": "lower\n"})
    assert len(converge(*pair)) == 2
    files = pair[0].files()
    assert b"make" in files["global/notes/build.md"] and b"just" in files["global/notes/build-2.md"]
    assert [path for path in files if "style" in path] == ["global/notes/style.md"]
    assert "case.md" not in files and b"lower\n" in files.values()


def add_in(machine, folder, remote, title):
    repo = repository(machine.folder / folder, remote)
    additions.add(machine.within(repo), title, f"About {title}")
    return repo


@pytest.mark.slow
def test_one_repository_is_one_project_whatever_each_machine_called_it(pair):
    a, b = pair
    here = add_in(a, "src/shop", "git@example.com:acme/shop.git", "Alpha")
    there = add_in(b, "other/place", "https://example.com/acme/shop", "Beta")
    projects.rename_project(b.memory, "shop", "store")
    updates.edit(a.memory, "projects/shop/_project.md", append="Run the tests.")
    updates.edit(b.memory, "projects/store/_project.md", append="Use tabs.")
    assert converge(a, b) == []
    assert [(p.name, p.pages) for p in projects.list_projects(a.memory)] == [("shop", 2)]
    assert a.within(here).project == b.within(there).project
    assert a.read("projects/shop/_project.md").endswith("Run the tests.\n\nUse tabs.\n")


@pytest.mark.slow
def test_two_repositories_of_one_name_stay_two_projects(pair):
    a, b = pair
    here = add_in(a, "api", "git@example.com:acme/api.git", "Alpha")
    there = add_in(b, "api", "git@example.com:zeta/api.git", "Beta")
    assert converge(a, b) == []
    assert (b.within(here).project.project, a.within(there).project.project) == ("api", "zeta-api")
    assert {"projects/api/notes/alpha.md", "projects/zeta-api/notes/beta.md"} < a.files().keys()


@pytest.mark.slow
def test_the_marked_parts_of_one_repository_stay_apart(pair):
    for machine, parts in zip(pair, (("front", "docs"), ("back", "docs")), strict=True):
        repo = repository(machine.folder / "mono", "git@example.com:acme/mono.git")
        for part in parts:
            write(repo, {f"{part}/.lorewell.toml": f'project = "{part}"\n'})
            additions.add(machine.within(repo / part), f"By {machine.folder.name}", "Text")
    assert converge(*pair) == []
    found = [(p.name, p.pages) for p in projects.list_projects(pair[0].memory)]
    assert found == [("back", 1), ("docs", 2), ("front", 1)]


@pytest.mark.slow
def test_folders_do_not_tell_projects_apart(pair):
    a, b = pair
    folders = [add_in(a, "x/tool", None, "Alpha"), add_in(b, "y/tool", None, "Beta")]
    assert converge(a, b) == []
    (project,) = projects.list_projects(a.memory)
    assert (project.pages, project.folders) == (2, list(map(str, folders)))


@pytest.mark.slow
def test_a_new_page_follows_its_renamed_project(pair):
    a, b = pair
    additions.add(a.memory, "Alpha", "First", project="shop")
    converge(a, b)
    projects.rename_project(a.memory, "shop", "store")
    additions.add(b.memory, "Beta", "Second", project="shop")
    converge(a, b)
    assert [(p.name, p.pages) for p in projects.list_projects(b.memory)] == [("store", 2)]


@pytest.mark.slow
def test_a_handoff_claimed_on_two_machines_records_the_first_to_sync(pair):
    left = handoffs.begin(pair[0].memory, "Half done")
    converge(*pair)
    for machine, session in zip(pair, ("first", "second"), strict=True):
        handoffs.accept(machine.memory.acting(session=session), left.id)
    assert converge(*pair) == []
    assert [h.claimed_by for h in handoffs.list_handoffs(pair[1].memory, True, True)] == ["first"]


def test_change_ids_survive(pair):
    made = set()
    for machine, title in zip(pair, ("Alpha", "Beta"), strict=True):
        made.add(additions.add(machine.memory, title, "Text", scope="global").outcome.change)
    converge(*pair)
    assert all(made < {change.id for change in history(machine.memory)} for machine in pair)
