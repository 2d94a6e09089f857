import pytest
from typer.testing import CliRunner

from contradictions import labelled
from lorewell.cli.application import build_app
from lorewell.memory.pages import merges, relations, updates
from lorewell.memory.recall import recall
from lorewell.memory.search import retrieval
from lorewell.memory.search.contradictions.wording import Statement, disagreement
from lorewell.memory.search.reach import Reach
from lorewell.memory.upkeep import lint
from lorewell_indexer.errors import NotFound
from support.agents import Agent, call
from support.upkeep import add, cli_json, header, saved

REVERSALS = [
    ("Always run ruff before committing", "Do not run ruff before committing", "ruff"),
    ("Use uv", "Install packages with pip", "uv pip"),
    ("Line length is 88", "Line length is 100", "line length 88"),
]
SUBJECTS = """Sign commits, Use tabs, Pin dependencies, Keep functions short, Name things plainly,
Review migrations, Write changelogs, Avoid globals, Log errors, Quote shell variables, Sort imports,
Encrypt backups, Validate input, Close cursors, Tag releases, Cache thumbnails, Escape HTML,
Rotate keys"""


def rule(memory, title, **fields):
    return add(memory, title, f"{title}.", type="rule", **fields)


def marks(memory, path):
    return [mark for mark in retrieval.read(memory, path).cautions if "by an agent" not in mark]


def test_the_pairs_that_the_rules_were_made_on():
    judged = [
        (
            kind,
            one[0],
            found.kind if (found := disagreement(Statement(*one), Statement(*other))) else "none",
        )
        for kind, one, other in labelled("tuning")
    ]
    wrong = [title for kind, title, found in judged if (kind == "none") != (found == "none")]
    assert wrong == ["Squash merge pull requests"]


@pytest.mark.parametrize(("before", "after", "query"), REVERSALS)
def test_a_reversal_is_named_flagged_and_marked_until_settled(memory, clock, before, after, query):
    old = rule(memory, before, priority="9")
    clock.advance(days=2)
    receipt = call(memory, "memory_write", title=after, body=f"{after}.", type="rule")
    assert f"Possible contradiction: {before} ({old}" in receipt and "`supersedes`" in receipt
    (finding,) = lint.lint(memory)
    assert (finding.rule, finding.other) == ("likely-contradiction", old)
    new = finding.path
    hits = retrieval.search(memory, query, Reach(), 5).hits
    assert [hit.entry.path for hit in hits] == [new, old]
    assert f"may overrule the older {old}" in hits[0].cautions[0]
    assert f"overruled by the newer {new}" in hits[1].cautions[0]
    assert "Contradiction" in call(memory, "memory_read", ref=old)
    assert "contradiction" not in call(memory, "memory_write", ref=new, supersedes=[old])
    assert lint.lint(memory) == [] and marks(memory, new) == []


def test_hooks_give_the_newer_first_and_mark_both(memory, clock):
    old = rule(memory, "Always run ruff before committing", pinned="true", files=["a.py"])
    clock.advance(days=2)
    new = rule(memory, "Do not run ruff before committing", files=["*.py"])
    recalled = recall.presented(memory, recall.for_files(memory, [f"{memory.caller.cwd}/a.py"]))
    for text in (Agent(memory).start(), recalled.text):
        assert text.index("## Do not run") < text.index("## Always run")
        assert f"overrule the older {old}" in text and f"by the newer {new}" in text


def test_the_index_marks_them_too(memory):
    for title in ("Line length is 88", "Line length is 100"):
        add(memory, title, "Agreed.", type="fact", priority="1")
    for subject in " ".join(SUBJECTS.split()).split(", "):
        add(memory, subject, f"{subject}, " * 30, type="rule")
    told = Agent(memory).start()
    assert "- Line length is 88 [contradicted]" in told and told.count("[contradicted]") == 2


def test_the_command_line_names_the_old_page_and_what_to_run(memory):
    old = rule(memory, "Line length is 88")
    done = CliRunner().invoke(build_app(), ["remember", "Line length is 100"])
    assert "one says 100 and the other 88" in done.stderr
    command = next(line for line in done.stderr.splitlines() if "lorewell resolve" in line)
    assert command.endswith(old)
    cli_json(*command.partition("lorewell ")[2].split())
    assert cli_json("list")["pages"][0]["title"] == "Line length is 100"
    (near,) = cli_json("add", "--title", "Line length is 120", "As agreed.")["nearby"]
    assert (near["title"], near["relation"]) == ("Line length is 100", "possible contradiction")


def test_a_projects_page_is_not_offered_a_global_one_to_replace(memory):
    rule(memory, "Use uv", scope="global")
    told = CliRunner().invoke(build_app(), ["remember", "Use pip"]).stderr
    assert "Others read it too" in told and "lorewell link" in told and "resolve" not in told
    assert CliRunner().invoke(build_app(), ["link", "Use pip", "Use uv"]).stderr == ""


def test_a_receipt_names_the_nearest_rules_and_decisions_only(memory):
    near = add(memory, "Sessions live in cookies", "Login sets a signed cookie.", type="decision")
    add(memory, "Login is slow", "The cookie check takes a second.", type="gotcha")
    rule(memory, "Never deploy on Fridays")
    receipt = call(
        memory, "memory_write", title="Login hands out JWTs", body="Login returns a signed JWT."
    )
    assert f"Nearby decision: Sessions live in cookies ({near}" in receipt
    assert "Fridays" not in receipt and "slow" not in receipt and "both hold" not in receipt
    assert "supersedes" not in call(memory, "memory_write", title="Hats", body="Felt, mostly.")


def test_pages_that_both_hold_are_linked_and_left_alone(memory):
    one, other = rule(memory, "Use Node 20"), rule(memory, "Use Node 22")
    assert marks(memory, one)
    relations.link(memory, other, one)
    assert marks(memory, one) == marks(memory, other) == lint.lint(memory) == []


def test_a_declared_contradiction_is_marked_whatever_its_words(memory, clock):
    old = rule(memory, "Ship on green")
    clock.advance(days=1)
    call(memory, "memory_write", title="Wait for QA", body="They sign off.", contradicts=[old])
    assert "newer projects/shop/notes/wait-for-qa.md (a link says so)" in marks(memory, old)[0]
    merges.resolve(memory, "Wait for QA", old)
    assert marks(memory, "Wait for QA") == []


def test_an_edit_by_hand_counts_at_once_and_the_later_edit_is_the_newer(memory, clock):
    first = rule(memory, "Formatting")
    clock.advance(days=1)
    second = rule(memory, "Keep lines to 88 characters")
    clock.advance(days=1)
    updates.edit(memory, first, body="Keep lines to 100 characters.")
    assert f"older {second}" in marks(memory, first)[0]
    saved(memory, {first: "\ufeff---\r\nType: Rule\r\n---\r\nKEEP LINES TO 88 CHARACTERS.\r\n"})
    assert marks(memory, second) == []


def test_pages_that_no_agent_reads_together_do_not_dispute(memory):
    ours = rule(memory, "Use pnpm")
    add(memory, "Use yarn", "Use yarn.", project="blog", type="rule")
    assert marks(memory, ours) == lint.lint(memory) == []
    add(memory, "Use npm", "Use npm.", scope="global", type="rule")
    assert len(marks(memory, ours)) == 1 and len(lint.lint(memory)) == 2


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["{shared}", "{title}. {shared}", "{shared} Retro {n} agreed."])
def test_rules_that_share_a_sentence_are_not_alike(memory, shape):
    shared = "The whole team agreed on this at the spring review, and nobody may change it alone."
    for n, title in enumerate(" ".join(SUBJECTS.split()).split(", ")):
        body = shape.format(shared=shared, title=title, n=n)
        receipt = call(memory, "memory_write", title=title, body=body, type="rule")
    assert lint.lint(memory) == [] and "duplicate" not in receipt and "contradiction" not in receipt


def test_a_numbered_series_is_no_reversal(memory):
    for n in range(5):
        add(memory, f"Invoice batch {n}", f"Invoice batch {n} was exported.")
    assert lint.lint(memory) == []


def test_the_default_tools_set_every_field_and_link(memory):
    base, other = rule(memory, "Sign commits"), rule(memory, "Tag releases")
    given = {"entities": ["git"], "refs": ["SHOP-1"], "commands": ["git push --force", "jq .a,.b"]}
    links = {"related": ["Sign commits"], "derived_from": other}
    call(memory, "memory_write", title="Pushing", body="Ask.", tier="mid", **given, **links)
    fields = header(memory, page := "projects/shop/notes/pushing.md")
    assert {key: fields[key] for key in given} == given and fields["tier"] == "mid"
    assert sorted(retrieval.read(memory, page).links) == [base, other]
    call(memory, "memory_write", ref=page, related=[], contradicts=[base])
    assert "related" not in header(memory, page)
    assert header(memory, page)["contradicts"] == ["[[sign-commits]]"]
    with pytest.raises(NotFound):
        call(memory, "memory_write", title="Lost", body="Text.", related=["No such page"])
    assert not memory.lookup.having(["title"], "Lost")


def test_a_very_long_page_gets_advice(memory):
    assert "Split it" in call(memory, "memory_write", title="All", body="Some words. " * 600)
    assert "Split it" not in call(memory, "memory_write", title="Some", body="More text. " * 300)
