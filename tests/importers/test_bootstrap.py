import pytest

from lorewell.importers.bootstrap import bootstrap
from lorewell.importers.repository import gather
from lorewell.memory.pages import updates
from lorewell_indexer.errors import Invalid
from support import git, tree, write
from support.agents import Agent, call
from support.imports import page, reasons


def commit(repo, message, files):
    write(repo, files)
    git(repo, "add", ".")
    git(repo, "commit", "-qm", message)


def revert(repo, why=""):
    git(repo, "revert", "--no-edit", "HEAD")
    git(repo, "commit", "--amend", "-qm", git(repo, "log", "-1", "--format=%B") + why)


@pytest.fixture
def project(repo):
    files = {
        "README.md": "\ufeff# Shop\r\n\r\nSells hats. See [the guide](docs/guide.md).\r\n",
        "AGENTS.md": "Use pnpm.\n\n<!-- lorewell:begin -->\nOurs.\n<!-- lorewell:end -->\n",
        "CLAUDE.md": "Use pnpm.\n",
        "docs/guide.md": "# Guide\n\nStart here.\n\n"
        + "Words. " * 400
        + "\n\n## Deploying\n\nLater.",
        "docs/adr/0001-cents.md": "# Prices are cents\n\nBecause floats drift.",
        "docs/private/pay.md": "Salaries.",
        ".lorewell.toml": '[capture]\nignore_paths = ["docs/private/**"]',
    }
    commit(repo, "Add salaries and more", files)
    commit(repo, "Cache the cart\n\nIt saves a request.", {"src/cart.ts": "cache"})
    revert(repo, "Two tabs overwrote each other.")
    commit(repo, "Add search", {"src/search.ts": "a"})
    revert(repo)
    revert(repo)
    return repo


def test_it_seeds_the_project_once(memory, project):
    before, report = tree(project), bootstrap(memory)
    assert sorted(page(memory, path).title for path in report.added) == [
        "AGENTS.md",
        "Abandoned: Cache the cart",
        "Decision records",
        "Guide (docs/guide.md)",
        "Recent history of shop",
        "Shop (README.md)",
    ]
    assert "ignore_paths" in reasons(report) and "repeats" in reasons(report)
    abandoned = page(memory, "Abandoned: Cache the cart")
    assert abandoned.fields["files"] == ["src/cart.ts"] and abandoned.type == "abandoned"
    assert "Two tabs overwrote" in abandoned.body and "It saves a request." in abandoned.body
    assert page(memory, "Guide (docs/guide.md)").body.endswith("`docs/guide.md`: Deploying.\n")
    assert "Prices are cents: `docs/adr/0001-cents.md`" in page(memory, "Decision records").body
    everything = str(tree(memory.wiki.root)).lower()
    assert not any(text in everything for text in ("salaries", "floats drift", "ours.", "]("))
    assert bootstrap(memory.next_request()).unchanged == 6 and tree(project) == before


def test_the_budget_holds_and_a_repository_is_needed(memory, project, home):
    gathered = gather(memory, 100)
    assert [part.key for part in gathered.parts][:2] == ["README.md", "AGENTS.md"]
    assert sum(len(part.text) for part in gathered.parts) <= 100
    with pytest.raises(Invalid, match="not in a git repository"):
        gather(memory.acting(cwd=str(home)))


def test_references_are_found_by_search_and_never_pushed(memory, project):
    write(project, {"docs/errors.md": "# Errors\n\nECONNRESET means that the proxy hung up."})
    bootstrap(memory)
    agent = Agent(memory, "gemini")
    told = agent.start() + agent.send("BeforeAgent", prompt="Why ECONNRESET, the proxy hung up?")
    assert "Abandoned: Cache the cart" in told and "references/" not in told
    assert "docs/errors.md" not in told + Agent(memory).fail("curl x", "Error: ECONNRESET")
    assert "the proxy hung up" in call(memory, "memory_search", query="ECONNRESET")


@pytest.mark.parametrize(
    ("own", "is_given"),
    [(None, True), ("Be brief.\n", True), ("@AGENTS.md\n", False), ("Use pnpm.\r\n", False)],
)
def test_a_host_gets_no_copy_of_what_it_loads(memory, repo, own, is_given):
    commit(repo, "Add rules", {"AGENTS.md": "Use pnpm.\n"} | ({"CLAUDE.md": own} if own else {}))
    bootstrap(memory)
    claudes, codexs = Agent(memory).start(), Agent(memory, "codex").start()
    assert ("Use pnpm." in claudes) == is_given and "Be brief." not in claudes
    assert "Use pnpm." not in codexs and ("Be brief." in codexs) == (own == "Be brief.\n")


def test_a_copy_follows_its_file(memory, repo):
    commit(repo, "Add rules", {"AGENTS.md": "Use pnpm.\n", "README.md": "Sells hats.\n"})
    bootstrap(memory)
    write(repo, {"AGENTS.md": "Use yarn.\n", "README.md": "Sells caps.\n", "docs/new.md": "New."})
    assert "Copied from AGENTS.md, which has changed" in call(memory, "memory_search", query="pnpm")
    told = Agent(memory).start()
    assert "Use yarn." in told and "pnpm" not in told
    found = call(memory, "memory_search", query="sells")
    assert "Sells caps." in found and "Copied" not in found
    assert not memory.lookup.having(["title"], "docs/new.md")
    (repo / "AGENTS.md").unlink()
    assert "yarn" not in Agent(memory).start()


def test_an_edited_copy_is_not_overwritten(memory, repo):
    commit(repo, "Add rules", {"AGENTS.md": "Use pnpm.\n"})
    bootstrap(memory)
    updates.edit(memory, path := page(memory, "AGENTS.md").path, append="My own remark.")
    write(repo, {"AGENTS.md": "Use yarn.\n"})
    assert "pnpm" not in Agent(memory).start() and "My own remark." in page(memory, path).body
