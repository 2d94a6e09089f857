import pytest

from lorewell.mcp.upkeep_tools import TOOLS
from lorewell.memory.changes.undoing import undo
from lorewell.memory.pages import merges, updates
from lorewell.memory.search import keywords, reader, similar
from lorewell.memory.upkeep import lint
from lorewell_indexer.errors import Conflict, Invalid
from support import tree
from support.upkeep import add, agent, cli, cli_json, configured, header, recalled, saved, tool


@pytest.fixture
def notes(memory):
    bodies = {
        "Cents": "Store prices as integer cents, because coupon totals drift with floats.",
        "Coupons": "Coupon totals are rounded once, at the end of the checkout.",
        "Car": "The automobile would not start because its battery was flat.",
        "Vehicle": "A dead accumulator kept my motor from turning over.",
    }
    return {title: add(memory, title, body) for title, body in bodies.items()}


def test_similar_by_keywords(notes):
    [page] = cli_json("similar", "cents")["pages"]
    assert (page["path"], page["by"]) == (notes["Coupons"], "keywords")
    assert cli("similar", "car") == "No page is like it.\n"


def test_similar_by_meaning_needs_no_shared_word(hybrid, notes):
    best = similar.similar(hybrid, "car")[0]
    assert (best.entry.path, best.by, best.duplicate) == (notes["Vehicle"], "meaning", False)


def test_the_model_finds_a_paraphrase_that_words_alone_miss(memory, hybrid):
    first = add(
        memory,
        "Run migrations before deploying",
        "Run the database migrations before you deploy the API to production.",
    )
    second = add(
        memory,
        "Migrate before a deploy",
        "Database migrations have to be applied ahead of each production deploy of the API.",
    )
    assert not any(r.duplicate for r in similar.neighbours(memory, second))
    assert [(r.entry.path, r.duplicate) for r in similar.neighbours(hybrid, second)[:1]] == [
        (first, True)
    ]
    assert lint.summary(lint.lint(hybrid)) == {"near-duplicate": 1}


def test_keywords_distinguish_and_obey_the_stop_list(memory):
    for name in ("Alpha", "Beta"):
        add(memory, name, "The service handles requests.")
    add(memory, "Webhooks", "The service retries webhooks. Retries back off.")
    assert cli_json("keywords", "webhooks", "-n", "2") == {"keywords": ["webhooks", "retries"]}
    words = keywords.keywords(configured(memory, lint__stop_words="Webhook, retry"), "webhooks")
    assert words[-1] == "service"
    assert not {"webhooks", "retries", "the"} & set(words)


def test_merge_keeps_every_text_and_the_longest_life_and_is_undoable(memory):
    first = add(memory, "One", "First.", tags=["a"], tier="short")
    second = "projects/shop/deep/er/two.md"
    saved(
        memory,
        {
            second: "---\ntags: b, a\npinned: yes\npriority: 9\n---\n# Two\n[it](./three.md).\n",
            "projects/shop/deep/er/three.md": "Third.",
        },
    )
    before = tree(memory.wiki.root)
    assert cli_json("merge", first, second, "--title", "Both")["title"] == "Both"
    shown = reader.show(memory, first)
    assert shown.page.body == "First.\n\n## Two\n\n[it](../deep/er/three.md).\n"
    assert (shown.page.tags, shown.page.pinned) == (["a", "b"], True)
    assert (shown.page.fields.get("tier"), shown.page.fields["priority"]) == (None, "9")
    assert header(memory, second)["status"] == "merged"
    assert second not in recalled(memory)
    undo(memory)
    assert tree(memory.wiki.root) == before


def test_merge_rechecks_revisions(memory, notes):
    refs = [notes["Car"], notes["Vehicle"]]

    def merge(revisions):
        arguments = {"refs": refs, "revisions": revisions, "body": "Flat battery."}
        return tool(agent(memory), "memory_maintain", action="merge", **arguments)

    seen = [entry.revision for entry in memory.lookup.entries(refs)]
    latest = updates.edit(memory, refs[1], append="Twice.").revision
    before = tree(memory.wiki.root)
    with pytest.raises(Invalid, match="revision"):
        merge(None)
    with pytest.raises(Conflict, match="has changed"):
        merge(seen)
    assert tree(memory.wiki.root) == before
    merge([seen[0], latest])
    assert reader.read(memory, refs[0]).body == "Flat battery.\n"


def test_no_reader_loses_a_page_to_one_that_it_cannot_get(memory):
    here, everywhere = add(memory, "Here"), add(memory, "Everywhere", scope="global")
    saved(memory, {"mine.md": "Mine"})
    for pages in ([here, everywhere], [here, "mine"], [here, here]):
        with pytest.raises(Invalid):
            merges.merge(memory, pages)
    cli("resolve", everywhere, here)
    assert recalled(memory, unfiled=False) == {everywhere}


def test_merges_are_suggested_by_project_and_tag(memory):
    copies = {add(memory, name, "Deploy the checkout service with the script.") for name in "abc"}
    tagged = {add(memory, name, name, tags=["CI"]) for name in ("Lint", "Cache", "Runner")}
    add(memory, "Theirs", project="blog", tags=["ci"])
    found = cli_json("merge", "--suggest")["suggestions"]
    assert [(s["reason"], set(s["revisions"])) for s in found] == [
        ("near duplicates", copies),
        ("tagged ci", tagged),
    ]
    assert len(merges.suggestions(memory, tag="ci")) == 1
    assert merges.suggestions(memory, project="blog") == []


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("stats", '"pages": 4'),
        ("recent", "Vehicle"),
        ("similar", "coupons.md"),
        ("keywords", "cents"),
        ("suggest", "0 merges"),
        ("sweep", "0 to sweep"),
        ("lint", "0 found"),
    ],
)
def test_reports_work_on_a_read_only_connection(memory, notes, action, expected):
    onlooker = agent(memory, read_only=True)
    assert expected in tool(onlooker, "memory_maintain", action=action, ref="cents")


def test_the_tools_cost_an_agent_little():
    listed = (each.listing.model_dump_json(by_alias=True, exclude_none=True) for each in TOOLS)
    assert sum(map(len, listed)) <= 3300
