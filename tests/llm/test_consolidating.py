import json

import pytest

from lorewell.llm import consent, consolidating, distilling, queue
from lorewell.llm.consolidating import consolidate, improve
from lorewell.memory.changes import inbox, undoing
from lorewell.memory.search import reader
from lorewell.memory.settings import config_edits
from lorewell.memory.upkeep import lint
from lorewell_indexer.errors import Invalid
from support import run_json, tree, write
from support.agents import Agent, add, call
from support.llm import PROMPT, lesson, lessons, worked

PAGE = "projects/shop/decisions/prices-are-integer-cents.md"
STYLE = "projects/shop/_prompts/consolidation.md"


def text(memory, path):
    return (memory.wiki.root / path).read_text()


def test_a_lesson_becomes_a_derived_page_with_its_evidence(allowed, server):
    agent = worked(allowed)
    before = tree(allowed.wiki.root)
    extras = {"pinned": True, "basis": "human"}
    files = ["src/pricing/money.py", "src/pricing/**", "**", "/etc/passwd", "invented.py"]
    server.says(lessons(lesson(files=files, entities=["Coupon", "Mars"], **extras)))
    learned = consolidate(allowed)
    shown = reader.show(allowed, PAGE)
    fields = shown.page.fields
    assert learned.added == [PAGE] and not shown.page.pinned
    assert (fields["basis"], fields["agent"], fields["model"]) == (
        "derived",
        "lorewell-llm",
        "small",
    )
    assert (fields["files"], fields["entities"]) == (files[:2], ["Coupon"])
    assert fields["session"] == agent.session and "the prompt at" in fields["basis_note"]
    assert "/sessions/" in shown.links[0] and not lint.lint(allowed)
    undoing.undo(allowed, learned.changes[0])
    assert tree(allowed.wiki.root) == before


def test_links_and_html_in_an_answer_stay_text(allowed, server):
    worked(allowed)
    body = "Store prices as integer cents ![x](https://example.com/x) [[Other]] <img> `Vec<T>`"
    server.says(lessons(lesson(body=body, title="Cents [[Other]]")))
    saved = text(allowed, consolidate(allowed).added[0])
    assert "](" not in saved and "[[Other" not in saved and "\\<img> `Vec<T>`" in saved


@pytest.mark.parametrize("by_path", [True, False])
def test_a_page_that_exists_is_added_to_and_loses_nothing(allowed, server, by_path):
    title = "Money" if by_path else "Prices are integer cents"
    old = add(allowed, title, "Prices use cents. Ask Ana.", basis="human")
    worked(allowed)
    server.says(lessons(lesson(page=old.path if by_path else None)))
    learned = consolidate(allowed)
    assert (learned.added, learned.updated) == ([], [old.path])
    assert server.data["pages"][0]["path"] == old.path
    page = reader.show(allowed, old.path).page
    assert page.body.startswith("Prices use cents. Ask Ana.") and "Derived from [[" in page.body
    assert page.fields["files"] == ["src/pricing/money.py"]


def test_a_model_supersedes_its_own_page_and_does_not_repeat_it(allowed, server):
    worked(allowed)
    consolidate(allowed)
    assert consolidate(allowed, worked(allowed).session).dropped == 1
    server.says(lessons(lesson(page=PAGE, replaces=True, body="Prices are cents in money.py now.")))
    [new] = consolidate(allowed, worked(allowed).session).added
    assert new != PAGE and "status: superseded" in text(allowed, PAGE)


def test_a_pinned_page_is_left_and_the_conflict_recorded(allowed, server):
    pinned = add(allowed, "Money", "Prices are floats, not cents.", pinned="true")
    before = text(allowed, pinned.path)
    worked(allowed)
    server.says(lessons(lesson(page=pinned.path, replaces=True)))
    assert consolidate(allowed).conflicts == [pinned.path]
    [proposal] = inbox.list_proposals(allowed)
    assert text(allowed, pinned.path) == before and proposal.kind == "conflict"
    assert "integer cents" in inbox.diff(allowed, proposal.id)


def test_a_page_of_another_scope_is_never_changed(allowed, server):
    consent.allow(allowed, consent.GLOBAL)
    shared = add(allowed, "Money", "Prices are floats, not cents.", scope="global")
    worked(allowed)
    server.says(lessons(lesson(page=shared.path)))
    learned = consolidate(allowed)
    assert (learned.added, learned.updated) == ([PAGE], [])


def test_results_wait_for_approval(allowed, server):
    config_edits.store(allowed.wiki.home, ["approval"], "review")
    worked(allowed)
    learned = consolidate(allowed.next_request())
    assert not learned.added and not (allowed.wiki.root / PAGE).exists()
    inbox.keep(allowed, learned.proposals[0])
    assert "basis: derived" in text(allowed, PAGE)


def test_each_event_is_sent_once(allowed, server):
    agent = Agent(allowed)
    for number in range(12):
        agent.prompt(f"{PROMPT} turn{number}x " + "and more " * 200)
    consolidate(allowed)
    assert not consolidate(allowed).sessions and len(server.requests) == 3
    agent.prompt("turn12x")
    consolidate(allowed)
    assert [server.heard.count(f"turn{n}x") for n in range(13)] == [1] * 13


@pytest.mark.parametrize(("owner", "step"), [(consolidating, "learn"), (queue, "advance")])
def test_a_crash_costs_no_second_call_or_page(allowed, server, monkeypatch, owner, step):
    def crash(*_):
        raise KeyboardInterrupt

    worked(allowed)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, crash)
        consolidate(allowed)
    consolidate(allowed)
    assert len(server.requests) == 1 and text(allowed, PAGE).count("Store prices") == 1


@pytest.mark.parametrize("saved", ["Be terse.\nUse French.", "\ufeffBe terse.\r\nUse French.\r\n"])
def test_the_style_file_is_data_beside_the_source(allowed, server, saved):
    write(allowed.wiki.root, {STYLE: saved})
    consolidate(allowed, worked(allowed).session)
    assert server.data["style"] == "Be terse.\nUse French."
    assert "French" not in server.requests[0]["messages"][0]["content"]
    consolidate(allowed, worked(allowed).session, "Be brief.")
    assert server.data["style"] == "Be brief."


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("expires", "sent"), [("2001-01-31", None), ("2999-01-31", "Be terse.")])
def test_a_style_is_sent_without_its_header_until_it_expires(
    allowed, server, line_end, expires, sent
):
    page = f"\ufeff---\nexpires: {expires}\n---\nBe terse.\n".replace("\n", line_end)
    write(allowed.wiki.root, {STYLE: page})
    consolidate(allowed, worked(allowed).session)
    assert server.data.get("style") == sent


@pytest.mark.slow
def test_again_reads_a_session_anew_and_repeats_no_page(allowed, server):
    worked(allowed)
    server.says({"lessons": []}, lessons(lesson(), lesson(title="Cents", evidence="not said")))
    assert not consolidate(allowed).added and not consolidate(allowed).sessions
    learned = consolidate(allowed, again=True)
    assert learned.added == [PAGE] and len(learned.proposals) == 1
    assert run_json("--keyword-only", "consolidate", "--again")["dropped"] == 2
    asked = len(server.requests)
    call(allowed, "memory_maintain", action="consolidate", apply=True, again=True)
    assert len(server.requests) > asked
    undoing.undo(allowed, learned.changes[0])
    assert consolidate(allowed, again=True).added == [PAGE]


def test_an_overlong_or_unreadable_style_is_refused_unsent(allowed, server):
    worked(allowed)
    with pytest.raises(Invalid, match="2,000"):
        consolidate(allowed, instructions="x" * 2001)
    for content in ("x" * 2001, "Sois bref, é".encode("utf-16"), "---\nexpires: soon\n---\nHi"):
        write(allowed.wiki.root, {STYLE: content})
        with pytest.raises(Invalid, match=STYLE):
            consolidate(allowed)
    assert not server.requests


def test_improve_reviews_finished_sessions_once(allowed, server):
    bad, good = worked(allowed), worked(allowed)
    Agent(allowed).prompt("Still at work")
    server.says("nonsense", lessons())
    learned = improve(allowed)
    assert (learned.sessions, learned.added) == ([good.session], [PAGE])
    assert bad.session[-8:] in learned.failures[0]
    assert not improve(allowed).sessions and len(server.requests) == 2
    assert consolidate(allowed, bad.session).sessions and not queue.unfinished(allowed)


def test_sources_are_distilled_once(allowed, server):
    sources = {"README.md": "A shop.", "docs/money.md": f"{PROMPT}, because floats drifted."}
    assert distilling.distil(allowed, sources).added == [PAGE]
    assert reader.show(allowed, PAGE).page.fields["refs"] == ["docs/money.md"]
    distilling.distil(allowed, sources | {"README.md": "A web shop."})
    assert "money.md" not in server.data["source"]
    distilling.distil(allowed, sources)
    assert len(server.requests) == 2


def test_with_no_provider_the_agent_is_handed_the_work(memory):
    page = add(memory, "Money", "Prices are floats, not cents.")
    add(memory, "Deploys", "Ship on Tuesdays.")
    worked(memory)
    handed = call(memory, "memory_maintain", action="consolidate", apply=True)
    assert PROMPT in handed and page.path in handed and page.revision in handed
    assert "memory_write" in handed and "Tuesdays" not in handed


def test_an_agent_can_ask_the_provider(allowed, server):
    worked(allowed)
    call(allowed, "memory_maintain", action="consolidate")
    assert not server.requests
    assert PAGE in call(allowed, "memory_maintain", action="consolidate", apply=True)
    assert "cents" in json.dumps(server.data)


@pytest.mark.slow
def test_bootstrap_distils_the_repository(allowed, server, repo):
    write(repo, {"README.md": f"# Shop\n\n{PROMPT}, because floats drifted.\n"})
    assert run_json("--keyword-only", "bootstrap", "--llm")["distilled"]["added"] == [PAGE]
