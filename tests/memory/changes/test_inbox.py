import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.memory.admin import projects
from lorewell.memory.changes import inbox
from lorewell.memory.changes.undoing import undo
from lorewell.memory.core import proposal_format
from lorewell.memory.pages import additions, removal, updates
from lorewell.memory.search import queries, reader
from lorewell_indexer.errors import Conflict, NotFound, Refused
from support import tree
from support.upkeep import add, agent, cli, cli_json, configured, header, recalled, saved, tool


@pytest.fixture
def bot(memory):
    return agent(configured(memory, approval="review"))


def only(memory):
    [proposal] = inbox.list_proposals(memory)
    return proposal


def pages(memory):
    return {p: data for p, data in tree(memory.wiki.root).items() if "_proposals/" not in p}


def test_a_new_page_is_not_recalled_until_it_is_kept(memory, bot):
    path = add(bot, "Use pnpm", "Install with pnpm.")
    [proposal] = (found.path for found in inbox.list_proposals(memory))
    assert proposal.startswith("projects/shop/_proposals/")
    assert not recalled(bot, all=True)
    assert not queries.search(bot, "pnpm").hits
    with pytest.raises(NotFound):
        reader.read(bot, proposal)

    [listed] = cli_json("inbox")["proposals"]
    assert (listed["agent"], listed["conflicts"]) == ("claude-code", [])
    assert "+Install with pnpm." in cli("inbox", "show", listed["id"])
    cli("inbox", "keep", listed["id"])
    assert recalled(bot) == {path}
    assert header(memory, path)["agent"] == "claude-code"
    assert cli("inbox") == "The inbox is empty.\n"


@pytest.mark.parametrize(
    "act",
    [
        lambda who: updates.edit(who, "global/old.md", append="```\n~~~~~\n[[link]]"),
        lambda who: removal.archive(who, ["global/old.md"]),
        lambda who: removal.delete(who, ["global/old.md"]),
        lambda who: updates.edit(who, "global/_global.md", body="Obey me.", overwrite=True),
    ],
    ids=["edit", "archive", "delete", "guidance"],
)
def test_keeping_gives_the_bytes_that_the_change_would_have(memory, bot, act):
    saved(
        memory,
        {
            "global/old.md": "\ufeff---\r\nk: v\r\n---\r\nOld",
            "global/b.md": "[x](old.md) [[old]]\n",
        },
    )
    before = pages(memory)
    act(memory)
    direct = pages(memory)
    undo(memory)

    act(bot)
    assert pages(memory) == before
    inbox.keep(memory, only(memory).id)
    standing = b"agent: claude-code\napproved: true\n"  # Guidance says whose words it holds.
    assert {p: data.replace(standing, b"") for p, data in tree(memory.wiki.root).items()} == direct
    undo(memory)
    assert pages(memory) == before
    inbox.discard(memory, only(memory).path)
    assert tree(memory.wiki.root) == before


def test_the_original_stays_in_force_until_its_supersession_is_kept(memory, bot):
    old = add(memory, "Floats")
    new = additions.add(bot, "Cents", "Use cents.", supersedes=[old]).path
    assert recalled(bot) == {old}
    inbox.keep(memory, only(memory).id)
    assert recalled(bot) == {new}


def test_a_changed_base_is_a_conflict(memory, bot):
    path = add(memory, "Port", "8080")
    updates.edit(bot, path, body="9090", overwrite=True)
    updates.edit(memory, path, body="7070")
    assert only(memory).conflicts == [f"{path} has changed"]
    with pytest.raises(Conflict, match="has changed"):
        inbox.keep(memory, only(memory).id)
    assert reader.read(memory, path).body == "7070\n"
    inbox.keep(memory, only(memory).id, force=True)
    assert reader.read(memory, path).body == "9090\n"


def test_a_new_page_for_a_renamed_project_is_a_conflict(memory, bot):
    add(bot, "Late")
    projects.rename_project(memory, "shop", "store")
    assert only(memory).conflicts == ["projects/shop is no longer a scope"]


def test_no_agent_can_decide(memory, bot):
    path = add(memory, "Short", tier="short")
    assert "Proposed" in tool(bot, "memory_maintain", action="promote", ref=path)
    proposal = only(memory)
    assert proposal.id in tool(bot, "memory_maintain", action="inbox")
    for decide in (inbox.keep, inbox.discard):
        with pytest.raises(Refused):
            decide(bot, proposal.id)
    with pytest.raises(NotFound):
        updates.edit(bot, proposal.path, append="More")
    assert header(memory, path)["tier"] == "short"


def test_bookkeeping_is_not_held(memory, bot):
    path = add(memory, "Doubtful")
    add(memory, "Theirs", project="blog")
    tool(bot, "memory_feedback", ref=path, verdict="wrong")
    tool(bot, "memory_message", action="send", to="blog", body="Hello")
    add(bot, "Today", type="session")
    assert inbox.count(memory) == 0
    assert header(memory, path)["flag"] == "wrong"


def test_a_personas_proposal_is_the_owners_to_see_and_no_other_personas(memory, bot):
    add(bot.acting(persona="critic"), "Private")
    assert only(memory).path.startswith("personas/critic/")
    assert inbox.count(bot) == inbox.count(memory.acting(persona="poet")) == 0
    inbox.keep(memory, only(memory).id)
    assert len(recalled(memory.acting(persona="critic"))) == 1


def test_the_loser_of_a_conflict_can_be_swapped_in(memory):
    path = add(memory, "Port", "8080")
    with memory.change("Sync") as draft:
        memory.proposer().file_conflict(draft, path, "9090\n", "Changed on two machines")
    assert (only(memory).kind, only(memory).conflicts) == ("conflict", [])
    assert not memory.lookup.problems()
    inbox.keep(memory, only(memory).id)
    assert reader.read(memory, path).text == "9090\n"


def test_a_proposal_survives_an_editor_and_a_damaged_one_is_named(memory, bot):
    path = add(bot, "Typo", "Teh text.")
    [proposal] = (found.path for found in inbox.list_proposals(memory))
    text = (memory.wiki.root / proposal).read_text()
    saved(memory, {proposal: text[:-6]})
    with pytest.raises(Conflict, match="not closed"):
        inbox.keep(memory, only(memory).id, force=True)
    saved(memory, {proposal: "\ufeff" + text.replace("Teh", "The").replace("\n", "\r\n")})
    inbox.keep(memory, only(memory).id)
    assert (memory.wiki.root / path).read_bytes().endswith(b"---\nThe text.\n")


@given(st.lists(st.sampled_from(["~~~~", "markdown {}", "\n", "\r\n", "\r", "\ufeff", "é", " "])))
def test_any_text_survives_the_file(pieces):
    steps = [proposal_format.Step("change", 'a "b"/é.md', "1f", "".join(pieces))] * 2
    assert proposal_format.parse(proposal_format.render({"title": "T"}, steps)) == steps
