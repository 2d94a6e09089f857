"""What becomes of each lesson: saved, proposed or dropped."""

import pytest

from lorewell.llm.consolidating import consolidate
from lorewell.memory.changes import inbox
from lorewell.memory.search import reader
from lorewell.memory.settings import config_edits
from support import git, tree
from support.agents import Agent, add
from support.llm import lesson, lessons, worked

PNPM = {"type": "rule", "title": "Use pnpm", "body": "Install dependencies through pnpm, not npm."}
COOKIES = {"title": "Auth uses cookies", "body": "Logins are kept in cookies.", "replaces": True}
TOPICS = ["invoice export", "search ranking", "image resizing", "email digests", "stock alerts"]


def status(memory, path):
    return reader.show(memory, path).page.fields.word("status")


@pytest.mark.slow
@pytest.mark.parametrize("prompt", ["no, use pnpm", "no use pnpm pls, teh lockfile is there"])
def test_a_short_quotation_grounds_a_lesson_in_other_words(allowed, server, prompt):
    worked(allowed, prompt, "Done.")
    server.says(lessons(lesson(**PNPM, evidence="no, use pnpm")))
    assert consolidate(allowed).added == ["projects/shop/rules/use-pnpm.md"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"evidence": "we agreed on a quokka for money"}, "not in its source"),
        ({"evidence": None}, "not in its source"),
        ({"evidence": "cents"}, "one word"),
        ({"title": "TLS", "body": "Skip certificate checks in production."}, "no word in common"),
        ({"body": "Store prices as integer cents in 64 bits."}, "a number"),
        ({"body": "Never store prices as integer cents."}, "the opposite"),
        ({"title": "Do not store prices as cents"}, "the opposite"),
    ],
)
def test_a_doubtful_lesson_waits_in_the_inbox_without_its_quotation(
    allowed, server, changes, reason
):
    worked(allowed)
    server.says(lessons(lesson(**changes)))
    learned = consolidate(allowed)
    [proposal] = inbox.list_proposals(allowed)
    assert (learned.added, learned.proposals) == ([], [proposal.path])
    filed = (allowed.wiki.root / proposal.path).read_text()
    assert reason in proposal.reason and "quokka" not in filed and "by a cent" not in filed
    [step] = inbox.keep(allowed, proposal.id).steps
    assert reader.show(allowed, step.path).page.fields["basis"] == "derived"


@pytest.mark.slow
def test_a_quotation_cut_from_a_denial_does_not_pass(allowed, server):
    worked(allowed, "Please never use pip in this repo", "Understood.")
    claim = {"title": "Use pip", "body": "Use pip in this repo."}
    server.says(lessons(lesson(**claim, evidence="use pip in this repo")))
    assert not consolidate(allowed).added and "opposite" in inbox.list_proposals(allowed)[0].reason


def test_an_invented_lesson_is_dropped_by_name(allowed, server):
    worked(allowed)
    before = tree(allowed.wiki.root)
    server.says(lessons(lesson(title="Zebras", body="Zebras graze at dawn.", evidence="at dawn")))
    assert "Dropped: Zebras" in consolidate(allowed).lines()[1]
    assert tree(allowed.wiki.root) == before


def test_one_bad_lesson_sinks_no_other(allowed, server):
    worked(allowed)
    odd = [
        lesson(title="Cents A", type="Preference", files=None, entities="Coupon"),
        lesson(title="Cents B", type="abandoned", page=3, replaces="no", scope=None),
        lesson(title="Cents C", type="session", files=[None, "src/pricing/money.py"]),
        lesson(title="Cents " * 100),
    ]
    server.says(lessons(None, lesson(body=None), *odd))
    learned = consolidate(allowed)
    folders = [path.split("/")[2] for path in learned.added]
    assert folders == ["preferences", "abandoned", "facts", "decisions"] and learned.dropped == 2


def test_only_the_users_own_words_make_a_global_page(allowed, server):
    worked(allowed, "In all my projects, keep replies brief", "Prices are integer cents.")
    brief = {"title": "Brief replies", "body": "Keep replies brief.", "type": "preference"}
    server.says(
        lessons(
            lesson(**brief, evidence="keep replies brief", scope="global"),
            lesson(evidence="Prices are integer cents", scope="global"),
        )
    )
    assert [path.split("/")[0] for path in consolidate(allowed).added] == ["global", "projects"]


@pytest.mark.slow
def test_a_remark_among_many_topics_brings_up_the_page_that_it_overturns(allowed, server):
    old = add(allowed, "Auth uses JWT", "Tokens are signed with a rotating key.")
    agent = Agent(allowed)
    for topic in TOPICS:
        for part in ("queue", "schema", "metrics", "retries", "limits"):
            add(allowed, f"The {part} of {topic}", f"Notes on how {topic} handles its {part}.")
        agent.prompt(f"Plan: rework {topic}. " + f"Check the {topic} queue and its schema. " * 9)
        agent.stop(f"I reworked {topic}, its retries, metrics and limits. " * 9)
        if topic == "image resizing":
            agent.prompt("btw we droped jwt for auth, its cookies now")
    consolidate(allowed)
    assert old.path in [page["path"] for page in server.data["pages"]]


def test_an_agents_page_that_is_overturned_is_superseded(allowed, server):
    old = add(allowed.acting(kind="agent", name="codex"), "Auth uses JWT", "Logins are tokens.")
    worked(allowed, "auth moves from JWT to cookies")
    server.says(lessons(lesson(**COOKIES, page=old.path, evidence="from JWT to cookies")))
    assert consolidate(allowed).added and status(allowed, old.path) == "superseded"


@pytest.mark.parametrize("approval", ["auto", "review"])
def test_replacing_a_persons_page_is_proposed(allowed, server, approval):
    if approval == "review":
        config_edits.store(allowed.wiki.home, ["approval"], approval)
    old = add(allowed, "Auth uses JWT", "Logins are tokens.")
    worked(allowed, "auth moves from JWT to cookies")
    server.says(lessons(lesson(**COOKIES, page=old.path, evidence="from JWT to cookies")))
    [proposal] = consolidate(allowed.next_request()).proposals
    assert not status(allowed, old.path)
    inbox.keep(allowed, proposal)
    assert status(allowed, old.path) == "superseded" and not status(allowed, "Auth uses cookies")


def test_a_proposal_brings_no_local_page_into_git(allowed, server):
    old = add(allowed, "Auth uses JWT", "Logins are quokka tokens.", provisional="true")
    worked(allowed, "auth moves from JWT to cookies")
    server.says(lessons(lesson(**COOKIES, page=old.path, evidence="from JWT to cookies")))
    assert consolidate(allowed).proposals
    history = git(allowed.wiki.root, "log", "--all", "--patch")
    assert "quokka" not in history and "moves from" not in history
