import pytest

from support.upkeep import cli


@pytest.mark.parametrize("command", [[], ["search"], ["project"], ["project", "list"]])
def test_a_flag_is_shown_without_a_value(command):
    shown = cli(*command, "-h")
    assert "--help" in shown and "bool" not in shown


def test_an_option_still_shows_its_value():
    assert "<int>" in cli("search", "--help")
