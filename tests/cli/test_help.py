import re

import pytest

from support.upkeep import cli


@pytest.mark.parametrize("command", [["search"], ["project"], ["project", "list"]])
def test_a_flag_is_shown_without_a_value(command):
    shown = cli(*command, "-h")
    assert "--help" in shown and "bool" not in shown


def test_an_option_still_shows_its_value():
    assert "<int>" in cli("search", "--help")


def test_the_help_fits_one_screen_and_says_where_the_rest_is():
    lines = cli("--help").splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    assert re.findall(r"^  (\w+)", "\n".join(lines), re.MULTILINE)[:2] == ["search", "why"]
    assert "`lorewell man`" in lines[-1]
