"""Rule files and decision records mean what they mean to their own tools."""

import re

import pytest

from lorewell.importers.bootstrap import bootstrap
from lorewell.memory.core.team_pages.reading import team_page
from lorewell.memory.team import checking
from lorewell.memory.text.redaction import Redactor
from support import write
from support.agents import Agent, call
from support.imports import page
from support.pasts import commit
from support.teams import team_files


@pytest.mark.parametrize(
    ("path", "header", "applies", "files"),
    [
        (".cursor/rules/a.mdc", "alwaysApply: true\nglobs: *.ts", "always", []),
        (".cursor/rules/a.mdc", "alwaysApply: false\nglobs: *.ts", "on files", ["*.ts"]),
        (".cursor/rules/a.mdc", "description: For: migrations\nglobs:", "if relevant", []),
        (".cursor/rules/a.mdc", "description:\nglobs:\nalwaysApply: false", "on request", []),
        (
            "web/.cursor/rules/a.mdc",
            "globs: *.ts, src/**",
            "on files",
            ["web/**/*.ts", "web/src/**"],
        ),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", "on files", ["web/**"]),
        (".claude/rules/deep/a.md", "title: A", "always", []),
        (".claude/rules/a.md", "paths:\n  - src/**/*.ts", "on files", ["src/**/*.ts"]),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', "always", []),
        (".github/instructions/a.instructions.md", 'applyTo: "*.py"', "on files", ["./*.py"]),
        (".github/instructions/a.instructions.md", "name: A", "on request", []),
    ],
)
def test_when_a_rule_applies_and_where_its_globs_start(path, header, applies, files):
    fields = team_page(f".team/shop/{path}", f"---\n{header}\n---\nText.\n".encode()).fields
    assert (fields.text("applies"), fields.each("files")) == (applies, files)


def test_a_briefing_gives_what_always_applies_and_lets_the_rest_wait(memory, repo):
    rules = {
        "a-manual": "alwaysApply: false",
        "b-sql": "globs: *.sql",
        "c-asked": "description: Releasing to the app store",
        "z-core": "alwaysApply: true",
    }
    write(
        repo, {f".cursor/rules/{n}.mdc": f"---\n{h}\n---\nBody of {n}.\n" for n, h in rules.items()}
    )
    team_files(repo, {"one.md": "---\ntype: rule\n---\nBody of one."}, marker(".cursor/rules"))
    told = Agent(memory).start()
    assert told.index("Body of z-core") < told.index("Body of one") and "a-manual" not in told
    assert "- b-sql" in told and "- c-asked" in told and told.count("Body of") == 2
    assert "Body of a-manual" in call(memory, "memory_read", ref="a-manual")
    assert "z-core" not in Agent(memory, "cursor").start()  # It reads them itself.


def marker(folder):
    return f'[team]\nfolder = "docs/memory"\nread = ["{folder}"]\n'


RECORDS = {
    "0000-template": "# Title of one\n\n## Status\n\nAccepted\n",
    "README": "# All records\n",
    "0001-old": "# Use Mongo\n\n| Status | Superseded by 9 |\n|---|---|\n| Date | 2020-01-02 |\n",
    "0002-no": "# Use Redis\n\n| Status | Date | By |\n|-|-|-|\n| Rejected | 2020-02-02 | us |\n",
    "0003-gone": "# Use Bower\n\n* Status: ~~accepted~~ deprecated\n",
    "0004-maybe": "---\nstatus: proposed\n---\n# Use Kafka\n",
    "0009-yes": "# Use Postgres\n\n| | |\n|---|---|\n| **Status** | Accepted |\n",
    "0010-last": "# Use cents\n\n## Status\n\nProposed in May, accepted in June\n",
}


def test_only_records_in_force_are_briefed_the_newest_first(memory, repo):
    write(repo, {f"docs/adr/{name}.md": text for name, text in RECORDS.items()})
    team_files(repo, {}, marker("docs/adr"))
    told = Agent(memory).start()
    assert re.findall(r"^(?:##|-) (.*?)(?: \(.*|(?<!Status))$", told, re.MULTILINE) == [
        "Use cents",
        "Use Postgres",
    ]
    assert "Not in force: it is rejected" in call(memory, "memory_search", query="redis")


def test_bootstrap_reads_them_the_same_way_and_says_what_each_module_is_for(memory, repo):
    files = {f"docs/adr/{name}.md": text for name, text in RECORDS.items()}
    files[".cursor/rules/sql.mdc"] = "---\nglobs: *.sql\n---\nName every index.\n"
    files["shop/cart/__init__.py"] = '# Ours\n"""Adds up an order. It knows no tax."""\n'
    files["core/src/lib.rs"] = "//! Parses\n//! price lists.\nuse std::io;\n"
    files["api/doc.go"] = "// Copyright us\n\n// Package api serves orders.\npackage api\n"
    commit(repo, "Start", files)
    bootstrap(memory.next_request())
    assert page(memory, "Decision records").body.count("- Use") == 2
    assert page(memory, "What each module is for").body.splitlines() == [
        "- `api`: Package api serves orders.",
        "- `core/src`: Parses price lists.",
        "- `shop/cart`: Adds up an order.",
    ]
    assert "Name every index" not in Agent(memory).start()
    assert "Name every index" in Agent(memory).tool("Read", repo / "db/a.sql")


def test_what_is_a_link_to_a_forge_passes_the_check(repo):
    text = "![](plan.png?raw=true) [the code](/src/a.py#L3) [rule](mdc:src/a.py) [[ -f x ]]\n"
    write(repo, {"docs/adr/0001-a.md": text, "docs/adr/plan.png": "", "src/a.py": ""})
    team_files(repo, {"one.md": "![](../adr/plan.png?raw=true) [[nowhere]]"}, marker("docs/adr"))
    [problem] = checking.check(str(repo), Redactor()).problems
    assert "nowhere" in problem.message
