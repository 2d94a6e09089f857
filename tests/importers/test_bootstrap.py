import pytest

from lorewell.importers.bootstrap import bootstrap
from lorewell.importers.repository import gather
from lorewell_indexer.errors import Invalid
from support import git, tree, write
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
    assert bootstrap(memory.acting()).unchanged == 6 and tree(project) == before


def test_the_budget_holds_and_a_repository_is_needed(memory, project, home):
    gathered = gather(memory, 100)
    assert [part.key for part in gathered.parts][:2] == ["README.md", "AGENTS.md"]
    assert sum(len(part.text) for part in gathered.parts) <= 100
    with pytest.raises(Invalid, match="not in a git repository"):
        gather(memory.acting(cwd=str(home)))
