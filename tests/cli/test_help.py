import re

import pytest

from support.upkeep import cli


@pytest.mark.parametrize("command", [[], ["search"], ["project"], ["project", "list"]])
def test_a_flag_is_shown_without_a_value(command):
    shown = cli(*command, "-h")
    assert "--help" in shown and "bool" not in shown


def test_an_option_still_shows_its_value():
    assert "<int>" in cli("search", "--help")


def test_the_commands_of_daily_use_come_first():
    daily = cli("--help").partition("Every day")[2].partition("Setting up")[0]
    assert " ".join(re.findall(r"^│ (\w+)", daily, re.MULTILINE)) == (
        "search why remember add show edit move inbox briefing history undo"
    )
