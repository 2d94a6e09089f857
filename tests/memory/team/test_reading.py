"""A checkout's pages come through the same doors as the wiki's."""

import shutil

import pytest

from lorewell.importers.repository import gather
from lorewell.llm import consent
from lorewell.memory.core.index_jobs import embed_all
from lorewell.memory.core.team_pages.reading import team_page
from lorewell.memory.pages import updates
from lorewell.memory.recall import evidence
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.memory.validity import staleness
from lorewell_indexer.errors import Invalid
from support import git, write
from support.agents import Agent, add, call
from support.teams import FOLDER, page, shown, team_files, titles


@pytest.mark.parametrize(
    ("header", "globs"),
    [
        ("description: Rule: be brief\nglobs: *.ts,src/**/*.tsx\nalwaysApply: false", 2),
        ("description:\nglobs: **/*.{ts,tsx}\nalwaysApply: false", 1),
        ('description: Use: this\nglobs: ["*.ts", "*.tsx"]', 2),
        ("paths:\n  - **/*.ts\n  - src/**", 2),
        ('applyTo: "**/*.ts,**/*.tsx"', 2),
        ("globs: *.ts, ~/x/*, ../x", 1),
    ],
)
@pytest.mark.parametrize("form", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_other_tools_rules_are_read_as_they_are_written(header, globs, form):
    found = team_page(".cursor/rules/style.mdc", form(f"---\n{header}\n---\nBe brief.\n").encode())
    assert (found.problem, found.type, found.title, found.body) == (
        "",
        "rule",
        "style",
        "Be brief.\n",
    )
    assert len(found.fields.each("files")) == globs


def test_folders_that_a_team_already_has_stay_current_and_unchanged(memory, repo):
    old = "# 1. Use Mongo\n\nDate: 2020-01-02\n\n## Status\n\nSuperseded by [2](0002-pg.md)\n"
    new = "# 2. Use Postgres\n\n## Status\n\nAccepted\n\nSupersedes [1](0001-mongo.md)\n"
    rule = "---\nglobs: *.sql\n---\nName every index.\n"
    write(repo, {"docs/adr/0001-mongo.md": old, "docs/adr/0002-pg.md": new})
    write(repo, {".cursor/rules/sql.mdc": rule})
    team_files(repo, {}, "[Team]\nRead = 'docs/adr/, ./.cursor/rules'\n")
    assert titles(memory) == ["2. Use Postgres", "sql"]
    decision = shown(memory, "docs/adr/0002-pg.md")
    assert (decision.page.type, decision.links) == (
        "decision",
        [".team/shop/docs/adr/0001-mongo.md"],
    )
    assert "Name every index." in Agent(memory).tool("Read", repo / "db/a.sql")
    write(repo, {".cursor/rules/sql.mdc": rule.replace("every", "each")})
    assert "Name each index." in call(memory, "memory_read", ref="sql")
    with pytest.raises(Invalid, match="Edit the file itself"):
        updates.edit(memory.next_request(), "sql", append="More.")


def test_they_belong_to_this_checkouts_project_alone(memory, repo):
    add(memory, "Here", "Text.")
    add(memory, "There", "Text.", project="blog")
    team_files(repo, {"a.md": page("Ours")})
    assert "Ours" in titles(memory.acting(project="shop"))
    assert titles(memory.acting(project="blog")) == ["There"]
    assert queries.count_pages(memory.next_request(), Reach(folder="global")) == 0
    assert consent.project_of(memory.next_request(), f"{FOLDER}/a.md") == "shop"


def test_a_part_of_a_repository_may_have_its_own(memory, repo):
    team_files(repo, {"a.md": page("Whole")})
    team_files(repo / "api", {"a.md": page("Part", files="app.py")})
    write(repo, {"web/.lorewell.toml": 'project = "web"'})
    assert titles(memory.acting(cwd=str(repo / "api/docs"))) == ["Part"]
    assert titles(memory.acting(cwd=str(repo / "web"))) == ["Whole"]
    assert "Part" in Agent(memory, cwd=repo / "api").tool("Read", repo / "api/app.py")


def test_worktrees_do_not_weaken_recall_and_leave_the_index_when_removed(memory, repo, home):
    pages = {f"{n}.md": page(f"Note {n}", f"Subject{n} of the shop.") for n in range(12)}
    team_files(repo, pages | {"a.md": page("Webhook retries", "Stripe retries for three days.")})
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", "Notes")

    def strength():
        return evidence.candidates(memory.next_request(), "stripe webhook retries")[0].strength

    alone = strength()
    for number in range(4):
        git(repo, "worktree", "add", "-q", "--detach", tree := home / f"trees/{number}/shop")
        assert titles(memory.acting(cwd=str(tree)), "stripe") == ["Webhook retries"]
    assert strength() == pytest.approx(alone, rel=0.05)
    shutil.rmtree(home / "trees")
    team_files(repo, {"b.md": page("New")})
    assert set(memory.next_request().lookup.folders()) == {"global", FOLDER}


def test_they_are_found_by_meaning(hybrid, repo):
    team_files(repo, {"a.md": page("Automobiles", "The vehicle needs fuel."), "b.md": page("Soup")})
    embed_all(hybrid.next_request())
    assert titles(hybrid, "car petrol")[0] == "Automobiles"


def test_a_page_goes_stale_with_its_code(memory, repo):
    write(repo, {"a.py": "1"})
    team_files(repo, {})
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", "Code")
    add(memory, "About a", "Text.", scope="team", files=["a.py"])
    write(repo, {"a.py": "2"})
    git(repo, "commit", "-q", "-am", "Change")
    staleness.refresh(memory.next_request())
    assert "May be stale: a.py" in call(memory, "memory_read", ref="About a")


def test_a_manual_does_not_fill_the_briefing_nor_get_copied(memory, repo):
    template = "---\ncreated: {{date}}\n---\nA chapter.\n"
    write(repo, {f"docs/manual/{n:03}.md": template for n in range(100)})
    write(repo, {"docs/adr/0001-a.md": "# Use Postgres\nIt is dull.\n", "README.md": "# Shop\nHi."})
    team_files(repo, {}, '[team]\nread = ["docs/adr", "docs/manual"]\n')
    text = Agent(memory).start()
    assert text.count("A chapter.") == 3 and "It is dull." in text and "just now" not in text
    assert text.count("\n- ") == 60 and "37 more pages" in text
    assert [part.key for part in gather(memory.next_request()).parts if ".md" in part.key] == [
        "README.md"
    ]


def test_the_first_scan_of_a_wiki_takes_in_the_checkout_that_was_waiting(memory, repo):
    team_files(repo, {"a.md": page("Ours")})
    shutil.rmtree(memory.wiki.index.home)
    assert not memory.wiki.index.is_complete()
    assert memory.next_request().team and not memory.wiki.index.is_complete()
    memory.wiki.refresh()
    assert memory.wiki.lookup.entry(f"{FOLDER}/a.md")


def test_a_fresh_clone_is_not_news_to_catch_up_on(memory, repo):
    add(memory, "Mine", "Text.")
    dated = {"dated.md": page("Dated", updated="2020-01-01")}
    team_files(repo, {f"{n}.md": page(f"Undated {n}") for n in range(50)} | dated)
    text = call(memory, "memory_briefing")
    assert "Mine" in text and "Dated" in text and "Undated" not in text
