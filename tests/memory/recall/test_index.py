"""The briefing's index, pointers, and what the person is shown."""

import json
import re

from lorewell.memory.sessions import injection_log
from lorewell.memory.validity import usage
from support.agents import Agent, add, call
from support.upkeep import configured, saved

DEPLOY = "Deploy the storefront to staging with `make release`, and only from the main branch."
FILLER = "The layout of the quarterly slides was discussed at length by everyone present. "


def fill(memory, count):
    kinds = ("reference", "fact", "rule")
    text = "---\ntitle: Subject {0} of many\ntype: {1}\ntags: [area{2}]\n---\n{3}"
    add(memory, "First", "x")
    saved(
        memory,
        {
            f"projects/shop/p{n}.md": text.format(n, kinds[n % 3], n % 2, FILLER * 3)
            for n in range(count)
        },
    )


def line(session, event, **fields):
    return json.loads(session.answer_to(event, **fields).output).get("systemMessage")


def test_every_page_of_a_small_wiki_is_named_and_can_be_read_by_that(memory):
    fill(memory, 60)
    for scope in ("global", ""):
        add(memory, "Twin", FILLER * 5, scope, type="reference", priority="1")
    briefing = Agent(memory).start()
    entries, _, index = briefing.partition("## More pages")
    assert len(briefing) <= 6000 and "left out" not in briefing and " · just now" in entries
    assert all(f"Subject {number} of many" in briefing for number in range(60))
    assert "(reference, " not in entries and index.index("Facts:") < index.index("References:")
    for title, path in re.findall(r"^- (.+?)(?: \((\S+\.md)\))?$", index, re.MULTILINE):
        assert f"## {title} (" in call(memory, "memory_read", ref=path or title)


def test_a_large_wiki_gives_its_rules_and_then_subjects_with_counts(memory):
    fill(memory, 600)
    briefing = Agent(memory).start()
    left = int(re.search(r"(\d+) more pages left out", briefing)[1])
    assert len(briefing) <= 6000 and "Rules:" in briefing and "References:" not in briefing
    assert left + briefing.count("of many") == 601 and re.search(r"area0 \(\d+\)", briefing)


def test_weak_evidence_gives_a_pointer_to_a_page_not_heard_of(memory):
    fill(memory, 12)
    add(memory, "Releasing", DEPLOY + FILLER * 8, priority="1", type="reference")
    add(memory, "Rota", "Whoever is on call may deploy.")
    session, weak = Agent(memory), "is the storefront staging deploy any good lately"
    told = session.prompt(weak)
    assert "May bear on this, see memory_read: Releasing (" in told and "make release" not in told
    assert session.prompt(weak) == ""
    assert "make release" in session.prompt("deploy the storefront to staging with make release")
    briefed = Agent(configured(memory, briefing__max_chars="1800"))
    assert "- Releasing" in briefed.start() and briefed.prompt(weak) == ""


def test_a_long_prompt_is_judged_by_its_parts_and_a_follow_up_in_context(memory):
    add(memory, "Deploy the storefront to staging", DEPLOY)
    ask = "Then deploy the storefront to staging from the main branch with make release."
    around = "\n\n".join(f"{FILLER * 3} Part {number}." for number in range(6))
    assert DEPLOY in Agent(memory).prompt(f"{around}\n\n{ask}\n\n{around.upper()}")
    words = ["storefront", "main", "make", "staging", "release", "branch", "deploy"]
    assert Agent(memory).prompt("\n\n".join(f"{FILLER * 3} {word}" for word in words)) == ""
    session = Agent(memory)
    session.prompt("Tidy the slides")
    session.stop("Tidied.\n\nShall I deploy the storefront to staging from the main branch?")
    assert DEPLOY in session.prompt("yes")


def test_a_page_that_is_not_to_be_answered_from_is_found_but_never_pushed(memory, repo):
    add(
        memory,
        "Deploy the storefront",
        DEPLOY,
        tags="Do-Not-Answer-From",
        files="a.py",
        pinned="true",
    )
    session = Agent(memory)
    assert session.start() + session.prompt(DEPLOY) + session.tool("Read", repo / "a.py") == ""
    assert DEPLOY in call(memory, "memory_search", query="storefront")


def test_being_given_is_no_use_and_the_log_says_what_matched(memory):
    path = add(memory, "Deploy the storefront to staging", DEPLOY).path
    session = Agent(memory)
    assert DEPLOY in session.prompt("How do we deploy the storefront to staging?")
    assert usage.uses(memory, memory.lookup.entries([path]))[path].count == 0
    [given] = injection_log.list_injections(memory, session.session)
    assert given.reason == "it shares deploy, storefront, staging with the prompt"


def test_an_id_in_a_to_do_list_recalls_its_page(memory):
    page = add(memory, "Releasing", DEPLOY)
    given = {"tool_name": "TodoWrite", "tool_input": {"todos": [{"content": f"Follow {page.id}"}]}}
    session = Agent(memory)
    assert DEPLOY in session.send("PostToolUse", **given) and not session.send(
        "PostToolUse", **given
    )


def test_another_packages_rule_does_not_come_first(memory, repo, clock):
    for folder in ("apps/web", ".", "services/api"):
        add(memory.acting(cwd=str(repo / folder)), f"Rule of {folder}", "x", type="rule")
        clock.advance(days=10)
    briefing = Agent(memory, cwd=repo / "apps/web").start()
    assert briefing.index("Rule of services") > max(
        map(briefing.index, ("Rule of apps", "Rule of ."))
    )


def test_the_line_does_not_count_the_session_behind_a_handoff(memory):
    add(memory, "Deploy the storefront to staging", DEPLOY)
    Agent(memory, "codex").work("Port the coupon code.")
    said = line(Agent(memory), "SessionStart")
    assert said == "Lorewell gave the agent 1 page, a handoff from codex."


def test_the_person_sees_a_line_unless_that_is_off(memory):
    add(memory, "Deploy the storefront to staging", DEPLOY)
    assert line(Agent(memory), "SessionStart") == "Lorewell gave the agent 1 page."
    session = Agent(memory)
    assert (
        line(session, "UserPromptSubmit", prompt=DEPLOY)
        == "Lorewell recalled “Deploy the storefront to staging”."
    )
    session.prompt("Never use pip here.")
    session.stop()
    assert "learned “Never use pip here.”" in line(session, "UserPromptSubmit", prompt="go on")
    assert "1 learned page" in line(Agent(memory), "SessionStart")
    assert line(Agent(configured(memory, announce="false")), "SessionStart") is None


def test_the_routine_of_any_project_recalls_nothing(memory):
    fill(memory, 12)
    add(memory, "Commit titles", "Each commit and PR names its ticket, such as SHOP-12.")
    assert Agent(memory).prompt("commit this, push and open a PR") == ""
    assert "SHOP-12" in Agent(memory).prompt("commit this; the ticket is SHOP-40, for the title")


def test_the_index_takes_no_room_from_a_pinned_page(memory):
    fill(memory, 60)
    add(memory, "Pinned", FILLER * 8 + "Its end.", pinned="true")
    briefing = Agent(configured(memory, briefing__max_chars="1100")).start()
    assert "Its end." in briefing and "more pages left out" in briefing
