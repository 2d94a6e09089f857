import re

import pytest

from lorewell.hosts import checks, installer, tool_sets
from lorewell.hosts.launch import TOOL_SETS
from lorewell.mcp.tools import tools_named
from support import tree
from support.agents import Agent, add


def absent_tools(text, tool_set):
    named = set(re.findall(r"memory_\w+", text))
    assert named
    return named - {tool.name for tool in tools_named(tool_set)}


@pytest.mark.parametrize("tool_set", TOOL_SETS)
def test_an_install_names_only_the_tools_that_it_offers(home, wiki, tool_set):
    installer.connect(["claude"])
    installer.connect(["claude"], installer.Choices(tools=tool_set))
    texts = [file.read_text() for file in (home / ".claude").rglob("*.md")]
    assert len(texts) == 8 and not absent_tools("".join(texts), tool_set)
    assert sum(text.startswith("---\nname: lorewell-") for text in texts) == 7
    assert f"LOREWELL_TOOLS={tool_set}" in (home / ".claude/settings.json").read_text()
    assert not [check for check in checks.host_checks(None) if "out of date" in check.message]
    installer.disconnect(["claude"])
    assert not (home / ".claude").exists() or tree(home / ".claude") == {}


@pytest.mark.parametrize("tool_set", TOOL_SETS)
def test_a_briefing_names_that_sets_tools(memory, tool_set):
    add(memory, "Long", "Some words. " * 100)
    told = Agent(memory.acting(environment={tool_sets.SETTING: tool_set})).start()
    assert not absent_tools(told, tool_set)
