import re
from pathlib import Path

import pytest
import typer.main

from lorewell.cli import shortcuts
from lorewell.cli.application import COMMANDS, build_app
from release.surface import add_lines, present, released
from support import run

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_nothing_that_was_released_has_gone():
    assert released() - present() == set()


def test_what_is_new_was_added_on_purpose():
    assert present() - released() == set(), "Run `python tests/release/surface.py`."


def test_regenerating_the_list_only_adds_to_it(tmp_path):
    (file := tmp_path / "surface.txt").write_text("command gone\ncommand kept\n")
    add_lines(file, {"command kept", "command added"})
    assert file.read_text() == "command added\ncommand gone\ncommand kept\n"


@pytest.mark.slow
def test_every_command_is_in_a_section_and_in_the_manual():
    assert set(typer.main.get_command(build_app()).commands) == set(COMMANDS)
    manual = run("man").stdout
    assert [name for name in COMMANDS if f".SS \\&{name} " not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_links_to_real_files_and_names_real_commands(page):
    text = page.read_text()
    targets = re.findall(r"(?<!`\[text)\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([\w./]*)#([^)]+)\)", text):
        assert anchor in anchors(page.parent / target if target else page), f"{target}#{anchor}"
    assert set(re.findall(r"(?:^|`)lorewell ([a-z]+)\b", text, re.MULTILINE)) <= set(COMMANDS)


@pytest.mark.parametrize(
    "arguments",
    ["a b", "--json a --all -n 3", "--explain --limit 20 -- --no-verify --all", "a -- b"],
)
def test_a_plain_search_is_read_as_the_parser_would(arguments):
    words = arguments.split()
    parsed = typer.main.get_command(build_app()).commands["search"].make_context("search", [*words])
    plain = shortcuts.plain_options("search", words)
    given = {key: value for key, value in parsed.params.items() if value}
    assert {"limit": 10} | plain == given | {"words": list(given["words"])}


@pytest.mark.parametrize("arguments", ["", "--help", "--limit x a", "--type rule a", "-n"])
def test_any_other_search_is_left_to_the_parser(arguments):
    assert shortcuts.plain_options("search", arguments.split()) is None
