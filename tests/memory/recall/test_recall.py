import pytest

from lorewell.memory.core.index_jobs import embed_all
from lorewell.memory.pages import additions
from lorewell.memory.sessions import injection_log
from support import write
from support.agents import Agent, add

DEPLOY = "How do we deploy the storefront to staging with make release?"


@pytest.fixture
def pages(memory):
    add(memory, "Deploying the storefront", "Deploy the storefront to staging with make release.")
    add(memory, "Prices", "Store integer cents.", files=["src/pricing/**"])
    add(memory, "Stale dev server", "On `EADDRINUSE`, run make stop.", type="gotcha")
    add(memory, "Lock file", 'CI says "frozen lockfile cannot be updated": run pnpm i.')
    add(memory, "Indexes", "Postgres indexes are built concurrently.")


def test_a_prompt_recalls_its_page_once_until_compaction(memory, pages):
    agent = Agent(memory)
    text = agent.prompt(DEPLOY)
    assert "projects/shop/notes/deploying-the-storefront.md" in text and "cents" not in text
    agent.stop()
    assert agent.prompt(DEPLOY) == ""
    assert agent.send("PreCompact") == ""
    assert agent.prompt(DEPLOY) == text == Agent(memory).prompt(DEPLOY)


def test_a_page_in_the_briefing_is_not_repeated_but_a_subagent_gets_it(memory, pages, repo):
    agent = Agent(memory)
    assert "integer cents" in agent.start()
    assert agent.tool("Read", repo / "src/pricing/a.py") == ""
    assert "integer cents" in agent.tool("Read", repo / "src/pricing/a.py", agent_id="sub")


def test_a_chance_overlap_of_words_is_not_enough_in_a_large_wiki(memory):
    add(memory, "API v1 is frozen for the mobile app", "Its routes stay as they are.")
    filler = {f"projects/shop/notes/{n}.md": f"Filler number {n}" for n in range(1000)}
    write(memory.wiki.root, filler)
    memory.wiki.refresh()
    assert "routes stay" not in Agent(memory).prompt("Why does the mobile menu stay open?")
    assert "frozen" in Agent(memory).prompt("Can I change a route in API v1?")


def test_an_unrelated_prompt_gets_nothing_and_a_reworded_one_its_page(hybrid, pages):
    embed_all(hybrid)
    agent = Agent(hybrid)
    assert agent.prompt("What is the best flour for baking sourdough bread?") == ""
    assert "make release" in agent.prompt("ship the storefront to the staging environment")


def test_a_superseded_fact_is_not_recalled(memory, repo):
    add(memory, "Use npm", "Install with npm.", files=["package.json"])
    additions.add(
        memory, "Use pnpm", "With pnpm.", fields={"files": ["package.json"]}, supersedes=["Use npm"]
    )
    text = Agent(memory).tool("Edit", repo / "package.json")
    assert "Use pnpm" in text and "Use npm" not in text


def test_a_named_page_is_always_given(memory, pages):
    other = add(memory, "Theirs", "From the blog.", project="blog")
    write(memory.wiki.home, {"config.toml": "[recall]\nprompts = false"})
    agent = Agent(memory)
    agent.start()
    for _ in range(2):
        text = agent.prompt(f"Compare [[prices|those]] with {other.id}.")
        assert "integer cents" in text and "From the blog." in text
    assert agent.prompt("What of [[no such page]]?") == ""


def test_a_prompt_cannot_name_another_personas_page(memory):
    secret = add(memory.acting(persona="coach"), "Private", "x")
    assert Agent(memory).prompt(f"{secret.id} [[Private]]") == ""


def test_at_most_three_pages_the_most_exact_first(memory, repo):
    for name, glob in enumerate(["src/**", "*.py", "src/a/b.py", "src/a/*", "docs/**"]):
        add(memory, f"Page {name}", "x", files=[glob])
    text = Agent(memory).tool("Read", repo / "src/a/b.py")
    assert text.count("## ") == 3 and text.index("Page 2") < text.index("Page 3")


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("src/pricing", "src/pricing/deep/Tax.py", True),
        ("./src/*.{ts,tsx}", "src/App.tsx", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("src\\Cart.py", "src/Cart.py", True),
        ("src/pricing", "src/pricing-old/a.py", False),
        ("*.py", "../other/a.py", False),
    ],
)
def test_globs(memory, repo, glob, path, matches):
    add(memory, "About", "x", files=[glob])
    assert bool(Agent(memory).tool("Read", path)) == matches


def test_codex_reads_with_the_shell_and_edits_with_patches(memory, pages, repo):
    write(repo, {"src/pricing/tax.py": ""})
    assert "cents" in Agent(memory, "codex").run("cd src && sed -n '1,40p' pricing/tax.py | head")
    patch = "*** Begin Patch\n*** Update File: src/pricing/tax.py\n@@\n+x\n*** End Patch"
    given = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    assert "cents" in Agent(memory, "codex").send("PostToolUse", **given)


def test_another_projects_globs_do_not_apply(memory, repo):
    add(memory, "Theirs", "x", project="blog", files=["**"])
    assert Agent(memory).tool("Read", repo / "a.py") == ""


def test_an_error_recalls_the_page_that_describes_it(memory, pages):
    agent = Agent(memory)
    assert agent.fail("cat x", "cat: x: No such file or directory") == ""
    assert "make stop" in agent.fail("pnpm dev", "Error: listen EADDRINUSE: :::3000")
    noise = "resolving packages\n" * 5000
    assert "pnpm i" in agent.fail("ci", f"{noise}ERROR: Frozen lockfile cannot be updated\n{noise}")


def test_a_failure_is_told_from_its_output_where_the_host_gives_no_status(memory, pages):
    agent, error = Agent(memory, "codex"), "Error: listen EADDRINUSE: :::3000"
    assert agent.run('grep -E "a|b" server.log', error) == ""
    assert Agent(memory).run("pnpm dev", error) == ""
    assert "make stop" in agent.run("pnpm dev", error)
    result = {
        "llmContent": f"<untrusted_context>\nOutput: {error}\nExit Code: 1\n</untrusted_context>"
    }
    given = {"tool_name": "run_shell_command", "tool_input": {"command": "pnpm dev"}}
    assert "make stop" in Agent(memory, "gemini").send("AfterTool", **given, tool_response=result)


def test_each_page_is_logged_with_its_reason(memory, pages, repo):
    agent = Agent(memory)
    agent.prompt(DEPLOY)
    agent.tool("Read", repo / "src/pricing/a.py")
    agent.fail("pnpm dev", "EADDRINUSE")
    log = injection_log.list_injections(memory, agent.session)[::-1]
    assert [(item.title, item.reason) for item in log] == [
        (
            "Deploying the storefront",
            "it shares deploy, storefront, staging, release with the prompt",
        ),
        ("Prices", "it is about src/pricing/**"),
        ("Stale dev server", "it quotes “EADDRINUSE”"),
    ]


def test_a_second_delivery_gets_the_same_answer_and_an_unheard_one_is_said_again(memory, pages):
    agent = Agent(memory)
    first = agent.answer_to("UserPromptSubmit", "key", prompt=DEPLOY)
    assert agent.answer_to("UserPromptSubmit", "key", prompt=DEPLOY).output == first.output != b""
    assert len(injection_log.list_injections(memory)) == 1
    first.unheard()
    assert "make release" in agent.prompt(DEPLOY)


def test_each_kind_of_recall_can_be_turned_off(memory, pages, repo):
    write(memory.wiki.home, {"config.toml": "[recall]\nprompts=false\nfiles=false\nerrors=false"})
    agent = Agent(memory)
    assert agent.prompt(DEPLOY) == agent.fail("pnpm dev", "EADDRINUSE") == ""
    assert agent.tool("Read", repo / "src/pricing/a.py") == ""


def test_the_reminder_comes_every_so_many_prompts(memory):
    write(memory.wiki.home, {"config.toml": "remind_every = 2"})
    agent = Agent(memory)
    assert ["memory_write" in agent.prompt(f"step {n}") for n in range(4)] == [False, True] * 2
