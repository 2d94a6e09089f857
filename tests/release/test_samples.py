"""What each release stored still opens, whole."""

import json
import subprocess
from pathlib import Path

import pytest

from lorewell import __version__
from lorewell.memory.admin import tokens
from lorewell.memory.admin.wikis import open_wiki
from support import run, run_json, tree
from support.teams import rules_in

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*.tar.gz"))


def test_this_version_has_a_sample():
    assert f"{__version__}.tar.gz" in [sample.name for sample in SAMPLES]


@pytest.mark.slow
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_released_wiki_and_home_open(sample, home, repo):
    subprocess.run(["tar", "-xzf", sample, "--no-same-owner", "-C", home], check=True)
    facts, root = json.loads((home / "sample.json").read_text()), home / "lorewell"
    stored = tree(root)
    run("init", root, "--moved-from", facts["wiki"])

    assert [hit["title"] for hit in run_json("search", "prices")["hits"]] == ["Prices are cents"]
    assert "global/rules/spaces.md" in run_json("show", "prices-are-cents")["links"]
    assert "Be brief" not in run("list", "--all").stdout
    assert "Be brief" in run("--persona", "reviewer", "list").stdout
    assert "Old host" in run("archive").stdout
    assert "Ports" in run("inbox").stdout
    assert "Fix the coupon rounding" in run("session", "show", "monday").stdout
    assert "Use integer cents." in run("briefing").stdout
    assert "Refunds are next." in run("handoff", "list").stdout
    assert run_json("llm", "status")["allowed_projects"] == ["shop"]
    assert tokens.find(open_wiki(), tokens.digest_of(facts["token"])).name == "laptop"
    assert run_json("status")["problems"] == []
    if sample.name != "0.1.0.tar.gz":
        assert "Never use pip here." in run("inbox").stdout
        push = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
        event = {"hook_event_name": "PreToolUse", "session_id": "new", "cwd": str(repo), **push}
        held = run("claude", program="lorewell-hook", input=json.dumps(event)).stdout
        assert '"deny"' in held and "Others build on main." in held
    if sample.name not in ("0.1.0.tar.gz", "0.2.0.tar.gz"):
        briefing = run("briefing").stdout
        assert "Change the schema" in rules_in(briefing)
        assert "Never log plain" in briefing and "Never log plain" not in rules_in(briefing)
        assert "Log in JSON" in run("inbox").stdout
        assert "She is ill" in run("show", "ann").stdout and "She is ill" not in briefing
        assert "round the total once" in run("session", "show", "monday").stdout
    assert tree(root) == stored

    assert run_json("undo")["undone"]["summary"].startswith("Move")
    assert run_json("message", "pop", "--project", "api")["message"]["body"].startswith(
        "Please add"
    )
