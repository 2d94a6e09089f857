"""The commands that the service answers."""

import pytest
import typer

from lorewell.cli import shortcuts
from lorewell.cli.application import build_app
from support import eventually, run, run_json, write


@pytest.mark.parametrize(
    "line", ["add --title T --type rule --tag a --tag b --pin -", "add --title --json -- --global"]
)
def test_a_plain_add_is_read_as_the_parser_would(line):
    command, *words = line.split()
    parser = typer.main.get_command(build_app()).commands[command]
    given = parser.make_context(command, [*words]).params
    wanted = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v}
    assert shortcuts.plain_options(command, words) == wanted


@pytest.mark.parametrize(
    "line", ["add text", "add --title T", "add --title T a b", "show", "show -x"]
)
def test_a_command_that_is_amiss_is_left_to_the_parser(line):
    command, *words = line.split()
    assert shortcuts.plain_options(command, words) is None


@pytest.mark.slow
def test_the_service_answers_as_the_command_would_and_knows_an_agent(wiki, repo, monkeypatch):
    write(wiki.root, {".gitignore": "diary.md\n", "diary.md": "A walrus."})
    run("add", "--title", "Port", "80. <private>The walrus has the key.</private>")
    write(wiki.root, {"plan.md": "Open. <private>A secret.</private>\n"})
    alone = [run(*line).stdout for line in (["show", "plan"], ["show", "plan", "--json"])]
    monkeypatch.delenv("LOREWELL_SERVICE")
    run("search", "walrus")
    eventually(lambda: run_json("service", "status").get("watcher") == "watching")
    assert [run(*line).stdout for line in (["show", "plan"], ["show", "plan", "--json"])] == alone
    assert "diary.md" in run("search", "walrus").stdout
    assert "No page goes by" in run("show", "nothing", ok=False).stderr

    monkeypatch.setenv("CLAUDECODE", "1")
    assert "diary.md" not in run("search", "walrus").stdout
    assert "secret" not in run("show", "plan").stdout
    saved = run_json("add", "--title", "Tabs", "--type", "rule", "-", input="Use them.")
    assert "unconfirmed" in (wiki.root / saved["path"]).read_text()
