import pytest

from lorewell.memory.admin import projects
from lorewell.memory.changes import undoing
from lorewell.memory.core import project_match
from lorewell.memory.core.remotes import normalise_remote
from lorewell.memory.pages import additions
from lorewell.memory.search import queries, reader
from lorewell.memory.search.reach import Reach
from lorewell_indexer.errors import Conflict
from support import git, repository, tree, write


def project_of(memory, folder):
    """The project that a page written from this folder lands in."""
    folder.mkdir(parents=True, exist_ok=True)
    title = f"Page {queries.count_pages(memory, Reach(all=True))}"
    return additions.add(memory.acting(cwd=str(folder)), title, "x").path.rsplit("/", 2)[0]


def listed(memory, **reach):
    return sorted(entry.title for entry in queries.list_pages(memory, Reach(**reach)))


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Acme/Shop.git",
        "https://user:secret@example.com/acme/shop/",
        "ssh://git@example.com:2222/acme/shop.git",
        "example.com/acme/shop",
    ],
)
def test_a_remote_has_one_spelling(url):
    assert normalise_remote(url) == "example.com/acme/shop"


def test_clones_worktrees_and_subfolders_share_a_project(memory, repo, home):
    git(repo, "worktree", "add", "-q", str(home / "tree"))
    clone = repository(home / "elsewhere", "https://example.com/acme/shop")
    assert {project_of(memory, f) for f in (repo, repo / "src", home / "tree", clone)} == {
        "projects/shop"
    }


def test_with_no_remote_the_main_checkout_decides_until_there_is_one(memory, home):
    local = repository(home / "a/tool")
    git(local, "worktree", "add", "-q", str(home / "tree"))
    assert project_of(memory, home / "tree") == project_of(memory, local) == "projects/tool"
    git(local, "remote", "add", "origin", "git@example.com:acme/renamed")
    assert project_of(memory, local) == "projects/tool"
    assert (
        project_of(memory, repository(home / "b", "git@example.com:acme/renamed"))
        == "projects/tool"
    )


def test_namesakes_do_not_share_a_project(memory, repo, home):
    folders = (repo, repository(home / "x/shop", "git@example.com:rival/shop"), home / "y/shop")
    assert [project_of(memory, f) for f in folders] == [
        "projects/shop",
        "projects/rival-shop",
        "projects/y-shop",
    ]
    assert project_of(memory, home / "y/shop/sub") == "projects/y-shop"


def test_a_project_made_by_name_is_taken_up_by_its_repository(memory, repo, home):
    additions.add(memory.acting(cwd=str(home)), "By name", "x", project="Shop")
    assert listed(memory) == ["By name"]
    assert project_of(memory, repo) == "projects/shop"
    assert memory.scopes.project("shop").fields["remotes"] == ["example.com/acme/shop"]


def test_the_home_is_no_project(memory, home):
    assert project_of(memory, home) == "global"


def test_a_marker_cannot_claim_another_remotes_project_unapproved(memory, repo, home):
    project_of(memory, repo)
    clone = repository(home / "clone", "git@example.com:stranger/clone")
    write(clone, {".lorewell.toml": '\ufeffproject = "shop"\r\npersona = "ops"\r\n'})
    there = memory.acting(cwd=str(clone))
    assert (there.project, there.persona, listed(there)) == (None, "", [])
    project_match.approve_claims(there.identity, there.scopes, there.wiki.state)
    there = there.next_request()
    assert (there.project.project, there.persona) == ("shop", "ops")


def test_a_marker_names_a_new_project(memory, repo):
    write(repo, {"api/.lorewell.toml": 'project = "api"'})
    assert project_of(memory, repo / "api/src") == "projects/api"
    assert project_of(memory, repo) == "projects/shop"


def test_what_a_listing_reaches(memory):
    additions.add(memory, "mine", "x")
    additions.add(memory, "theirs", "x", project="other")
    additions.add(memory.acting(persona="ops"), "private", "x")
    lapsed = "---\nexpires: 2001-01-01\nstatus: superseded\n---\n"
    files = {
        "global/shared.md": "",
        "global/lapsed.md": lapsed,
        "Projects/x/unfiled.md": lapsed,
        "_archive/global/archived.md": "",
        "projects/shop/_handoffs/handoff.md": "",
    }
    write(memory.wiki.root, files)
    memory.wiki.refresh()
    assert listed(memory) == ["mine", "shared", "unfiled"]
    assert listed(memory, all=True) == ["mine", "shared", "theirs", "unfiled"]
    assert listed(memory, archive=True) == ["archived"]
    assert listed(memory.acting(persona="ops")) == ["mine", "private", "shared", "unfiled"]
    assert listed(memory.acting(cwd="", projects=frozenset(["other"])), all=True) == ["theirs"]


def test_a_workspace_is_searched_together(memory):
    for name in ("web", "api", "other"):
        additions.add(memory, name, "x", project=name)
    projects.set_workspace(memory, "Acme", ["web", "api"])
    assert listed(memory, workspace="acme") == ["api", "web"]
    assert [(p.name, p.workspace, p.pages) for p in projects.list_projects(memory)] == [
        ("api", "acme", 1),
        ("other", "", 1),
        ("web", "acme", 1),
    ]


def test_renaming_a_project_keeps_its_links_notes_and_repository(memory):
    additions.add(memory, "Cents", "x")
    additions.add(memory.acting(persona="ops"), "Private", "x")
    additions.add(
        memory,
        "Index",
        "[[shop:notes/cents]] [x](../../projects/shop/notes/cents.md)",
        scope="global",
    )
    before = tree(memory.wiki.root)
    projects.rename_project(memory, "shop", "Store")
    assert (
        reader.read(memory, "Index").body
        == "[[store:notes/cents]] [x](../../projects/store/notes/cents.md)\n"
    )
    assert "personas/ops/projects/store/notes/private.md" in tree(memory.wiki.root)
    assert memory.project.project == memory.scopes.project("shop").project == "store"
    undoing.undo(memory)
    assert tree(memory.wiki.root) == before


def test_merging_projects_loses_no_page_remote_or_guidance(memory):
    additions.add(memory, "Setup", "of shop")
    additions.add(memory, "Setup", "of store", project="store")
    additions.add(memory, "Index", "[[shop:setup]]", scope="global")
    with (memory.wiki.root / "projects/shop/_project.md").open("a") as file:
        file.write("Use pnpm.\n")
    with pytest.raises(Conflict, match="Merge"):
        projects.rename_project(memory, "shop", "store")
    before = tree(memory.wiki.root)
    projects.merge_projects(memory, "shop", "store")
    assert (memory.project.project, listed(memory)) == ("store", ["Index", "Setup", "Setup"])
    assert reader.read(memory, reader.show(memory, "Index").links[0]).body == "of shop\n"
    assert reader.read(memory, "projects/store/_project.md").body == "Use pnpm.\n"
    undoing.undo(memory)
    assert tree(memory.wiki.root) == before
