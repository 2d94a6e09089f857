import pytest

from lorewell.memory.admin import personas
from lorewell.memory.changes.undoing import undo
from lorewell.memory.pages import merges
from lorewell.memory.search import queries, reader, similar
from lorewell.memory.search.reach import Reach
from lorewell.memory.upkeep import lint, statistics
from lorewell_indexer.errors import Conflict, NotFound
from support import tree
from support.upkeep import add, agent, cli, cli_json, header, recalled, tool

BODY = "The quokka gateway retries failed payments three times."


@pytest.fixture
def critic(memory):
    return agent(memory, persona="critic")


@pytest.fixture
def secret(memory, critic):
    add(memory, "Shared", f"{BODY} See [[private-verdict]].")
    return add(critic, "Private verdict", f"{BODY} See [[shared]].", tags=["zebra"])


@pytest.mark.parametrize("persona", ["", "poet"])
@pytest.mark.parametrize("searcher", ["memory", "hybrid"])
def test_isolation(request, memory, secret, persona, searcher):
    other = agent(request.getfixturevalue(searcher), persona=persona)
    hits = queries.search(other, "quokka private verdict", Reach(all=True)).hits
    assert [hit.entry.title for hit in hits] == ["Shared"]
    for ref in (secret, header(memory, secret)["id"], "Private verdict", "[[private-verdict]]"):
        with pytest.raises(NotFound):
            reader.read(other, ref)
        with pytest.raises(NotFound):
            tool(other, "memory_feedback", ref=ref, verdict="wrong")
    shown = reader.show(other, "shared")
    assert shown.links == shown.backlinks == []
    assert similar.similar(other, "shared", reach=Reach(all=True)) == []
    assert similar.neighbours(other, shown.page.path) == []
    reports = lint.lint(other), statistics.statistics(other), merges.suggestions(other)
    assert "critic" not in str(reports)
    assert "zebra" not in str(reports)


def test_a_persona_sees_its_own_and_shared_pages_unless_told_not_to(memory, critic, secret):
    assert secret.startswith("personas/critic/projects/shop/")
    assert reader.show(critic, "shared").backlinks == [secret]
    assert [found.entry.title for found in similar.similar(critic, secret)] == ["Shared"]
    add(memory, "Theirs", project="blog")
    assert secret not in recalled(critic.acting(project="blog"))
    cli("persona", "set", "critic", "--no-shared")
    assert recalled(critic.next_request()) == {secret}
    assert similar.similar(critic.next_request(), secret) == []


def test_the_environment_beats_the_marker_which_beats_the_setting(memory, repo):
    cli("persona", "add", "By Setting", "--guidance", "Be brief.")
    with pytest.raises(Conflict):
        personas.add(memory, "by-setting")
    cli("persona", "use", "by setting")
    assert memory.next_request().persona == "by-setting"
    (repo / ".lorewell.toml").write_text('persona = "marked"\n')
    assert memory.next_request().persona == "by-setting"
    cli("project", "approve")
    assert memory.next_request().persona == "marked"
    assert memory.acting(persona="given").persona == "given"


def test_deleting_removes_its_pages_undoably(memory, critic, secret):
    session = add(critic, "Monday", type="session")
    cli("persona", "use", "critic")
    assert cli_json("persona")["personas"] == [
        {"name": "critic", "pages": 2, "shared": True, "current": True}
    ]
    before = tree(memory.wiki.root)
    assert cli_json("persona", "delete", "critic", "--yes") == {"deleted": [secret, session]}
    owner = memory.next_request()
    assert (owner.persona, owner.scopes.personas) == ("", [])
    assert not [path for path in tree(memory.wiki.root) if path.startswith("personas/")]
    assert recalled(agent(owner), all=True, archive=True) == set()
    undo(owner)
    assert tree(memory.wiki.root) == before
