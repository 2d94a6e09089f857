"""Shorthand for the upkeep tests."""

import json

from typer.testing import CliRunner

from lorewell.cli.application import build_app
from lorewell.mcp.upkeep_tools import TOOLS
from lorewell.memory.pages import additions
from lorewell.memory.search import queries
from lorewell.memory.search.reach import Reach
from lorewell.memory.settings import config_edits
from support import git, write


def add(memory, title, body="Some text.", scope="", project="", **fields):
    return additions.add(memory, title, body, fields=fields, scope=scope, project=project).path


def recalled(memory, **reach):
    return {entry.path for entry in queries.list_pages(memory.next_request(), Reach(**reach))}


def header(memory, path):
    return memory.lookup.entry(path).fields


def configured(memory, **values):
    """The same caller, under these settings. Two underscores stand for a dot."""
    for key, value in values.items():
        config_edits.set_text(memory.wiki.home, key.replace("__", "."), value)
    return memory.next_request()


def saved(memory, files):
    """As an editor would."""
    write(memory.wiki.root, files)
    memory.wiki.refresh()


def commit(repo, files):
    write(repo, files)
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Work")


def agent(memory, **changes):
    return memory.acting(kind="agent", name="claude-code", **changes)


def tool(memory, name, **arguments):
    return next(each for each in TOOLS if each.name == name).call(memory, arguments)


def cli(*arguments):
    """Run a command in this process. A LorewellError is raised as it is."""
    done = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json"))
