import random

import pytest

from lorewell.memory.changes.undoing import undo
from lorewell.memory.pages import merges, relations
from lorewell.memory.search import word_overlap
from lorewell.memory.search.contradictions import comparing
from lorewell.memory.upkeep import lint
from lorewell.memory.validity import usage
from support import tree
from support.upkeep import add, cli, cli_json, configured, header, saved

CENTS = "Store prices as integer cents in the checkout service, because coupon totals drift."


def found(memory):
    return {(finding.rule, finding.path) for finding in lint.lint(memory)}


def test_files_and_headers(memory):
    saved(
        memory,
        {
            "global/header.md": "---\ntitle: [open\n---\nText\n",
            "global/latin.md": "café".encode("latin-1"),
            "global/values.md": "---\nexpires: 01/02/2031\ntier: Medium\n---\n",
            "global/fine.md": "\ufeff---\r\nTier: LONG\r\nPinned: Yes\r\n---\r\n",
            "vault/own.md": "---\nstatus: draft\nexpires: soon\n---\n",
        },
    )
    before = tree(memory.wiki.root)
    problems = cli_json("lint")["problems"]
    assert [(p["rule"], p["path"]) for p in problems] == [
        ("unreadable", "global/latin.md"),
        ("broken-header", "global/header.md"),
        *[("bad-value", "global/values.md")] * 2,
    ]
    assert "not UTF-8" in problems[0]["message"]
    assert "day/month or month/day" in problems[2]["message"]
    assert cli("lint", "--summary").split()[-2:] == ["bad-value", "2"]
    assert tree(memory.wiki.root) == before


def test_only_links_that_lead_nowhere_are_broken(memory):
    good = "[[b]] [[Bee#Top|x]] ![[pic.png]] [p](img/pic.png) [d](img/) `[[code]]` [w](https://a.b)"
    saved(
        memory,
        {
            "a.md": good,
            "b.md": "---\naliases: Bee\n---\n[[nothing]] [[nothing]] [x](gone.md)",
            "img/pic.png": b"\x89",
        },
    )
    assert [(f.path, f.message) for f in lint.lint(memory)] == [
        ("b.md", "The link to gone.md leads nowhere."),
        ("b.md", "The link to nothing leads nowhere."),
    ]


def test_fix_mends_the_mechanical_in_one_change_and_leaves_unfiled_pages(memory):
    saved(
        memory,
        {
            "global/coupon-rounding.md": "---\nid: x1\ncreated: 2026-01-01\n---\nRound half up.\n",
            "global/copy.md": "---\r\nid: X1 # mine\r\n---\r\n[[Coupon Rounding#Why|see]]\r\n",
            "global/soon.md": "---\ncreated: 2126-01-01\nexpires: 2 weeks\n---\n",
            "vault/own.md": "---\nid: x1\n---\n[[Coupon Rounding]]\n",
        },
    )
    before = tree(memory.wiki.root)
    report = cli_json("lint", "--fix")
    assert {p["rule"] for p in report["fixed"]} == {"duplicate-id", "broken-link", "bad-value"}
    assert {p["path"] for p in report["problems"]} == {"vault/own.md"}
    copy = tree(memory.wiki.root)["global/copy.md"]
    assert copy.endswith(b" # mine\r\n---\r\n[[coupon-rounding#Why|see]]\r\n")
    assert header(memory, "global/soon.md")["expires"] == "2126-01-15T00:00:00Z"
    undo(memory)
    assert tree(memory.wiki.root) == before


def test_duplicates_count_only_where_one_reader_gets_both(memory, clock):
    add(memory, "Cents", CENTS)
    add(memory, "Cents", CENTS, project="blog")
    assert found(memory) == set()
    clock.advance(seconds=5)
    copy = add(memory, "Money", CENTS.replace("Store", "Keep"))
    assert found(memory) == {("near-duplicate", copy)}
    add(memory, "Everywhere", CENTS, scope="global")
    assert any("blog" in f.path + f.other for f in lint.lint(memory))


@pytest.mark.parametrize(
    ("one", "other", "clashes"),
    [
        ("Always run migrations during deploys.", "Never run migrations during deploys.", True),
        ("The staging database uses port 5432.", "The staging database uses port 6543.", True),
        (
            "Response caching is enabled in staging.",
            "Response caching is disabled in staging.",
            True,
        ),
        ("Run the linter before the unit tests.", "Run the linter after the unit tests.", True),
        (
            "Edge response caching is not enabled in staging.",
            "Edge response caching is disabled in staging.",
            False,
        ),
        ("The staging database uses port 5432.", "Never deploy the blog on Fridays.", False),
    ],
)
def test_likely_contradictions(memory, one, other, clashes):
    add(memory, "One", one)
    add(memory, "Other", other)
    assert ("likely-contradiction" in lint.summary(lint.lint(memory))) == clashes


def test_a_declared_contradiction_is_listed_until_it_is_resolved(memory):
    cents, floats = add(memory, "Cents", CENTS), add(memory, "Floats", "Never " + CENTS)
    relations.link(memory, cents, floats, "contradicts")
    relations.link(memory, floats, cents, "contradicts")
    assert lint.summary(lint.lint(memory)) == {"contradiction": 1}
    merges.resolve(memory, cents, floats)
    assert found(memory) == set()
    assert "contradicts" not in header(memory, cents)


def test_sizes_are_advice_and_configurable(memory):
    add(memory, "Fits", "x" * 1499)
    long = add(memory, "Long", "y" * 1500)
    assert found(memory) == {("overlong", long)}
    memory = configured(memory, lint__max_entry_chars="0", lint__max_scope_pages="1")
    assert found(memory) == {("overfull", "projects/shop/_project.md")}


def test_durable_rules_are_suggested_and_no_instruction_file_is_written(memory, repo, clock):
    rule, liked = add(memory, "Sign", type="rule"), add(memory, "Tabs", type="preference")
    add(memory, "For now", type="rule", expires="1y")
    assert found(memory) == set()
    for _ in range(10):
        usage.record_use(memory, [memory.lookup.entry(liked)])
    clock.advance(days=31)
    assert found(memory) == {("durable-rule", rule), ("durable-rule", liked)}
    assert lint.fix(memory, lint.lint(memory)) == []
    assert tree(repo) == {}
    old = "---\ntype: rule\ncreated: 2020-01-01\n---\n"
    saved(memory, {f"projects/shop/{number}.md": old for number in range(9)})
    assert len(found(memory)) == 5
    assert ("durable-rule", liked) in found(memory)


def test_planted_duplicates_are_found_without_comparing_all_pairs(memory, monkeypatch):
    chance = random.Random(5)
    words = ["".join(chance.choices("bcdfgklmnprtvz", k=6)) for _ in range(1500)]
    bodies = [chance.sample(words, 30) for _ in range(600)]
    files = {f"global/{n}.md": " ".join(body) for n, body in enumerate(bodies)}
    for n in range(0, 600, 30):
        files[f"global/copy-{n}.md"] = " ".join(bodies[n][3:] + chance.sample(words, 3))
    saved(memory, files)
    compared = []
    for module, name in ((word_overlap, "is_duplicate"), (comparing, "disagreement")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *pair, f=real: compared.append(1) or f(*pair))
    assert lint.summary(lint.lint(memory))["near-duplicate"] == 20
    assert len(compared) < 30 * len(files)
