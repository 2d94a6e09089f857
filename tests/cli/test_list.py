import pytest

from support import run, write
from support.upkeep import cli, cli_json


@pytest.mark.slow
def test_list_filters_by_tier_and_date(memory):
    def titles(*flags):
        return sorted(page["title"] for page in cli_json("list", *flags)["pages"])

    write(memory.wiki.root, {"Old.md": "---\nupdated: 2020-03-01\n---\nText."})
    cli("add", "--title", "Brief", "--tier", "short", "Text.")
    cli("add", "--title", "Plain", "Text.")
    assert (titles("--tier", "SHORT"), titles("--tier", "mid")) == (["Brief"], [])
    assert titles("--tier", "long") == ["Old", "Plain"]
    assert titles("--since", "7d") == ["Brief", "Plain"]
    assert titles("--tier", "long", "--until", "2020-03-01") == ["Old"]
    assert "soon" in run("list", "--since", "soon", ok=False).stderr
