"""What `install` offers on a terminal."""

import contextlib
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN, run, run_json, write
from support.teams import rules_in
from support.transcripts import transcript

TRANSCRIPT = Path(__file__).parents[1] / "data/transcripts/claude.jsonl"


@pytest.fixture(autouse=True)
def past(wiki, home, repo, monkeypatch):
    """One past session, and a stand-in for `claude` that is never run."""
    text = TRANSCRIPT.read_text().replace("/home/dev/shop-web", str(repo))
    text = text.replace("How do we deploy the shop?", "From now on, deploy the shop from main.")
    text = text.replace('"sdk-cli"', '"cli"').replace('"sdk"', '"typed"')  # A script teaches none.
    settings = '{"autoMemoryEnabled": false}'
    write(home, {".claude/projects/shop/a.jsonl": text, ".claude/settings.json": settings})
    write(home, {"bin/claude": "#!/bin/sh\nexit 1\n"})
    (home / "bin/claude").chmod(0o700)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LOREWELL_KEYWORD_ONLY", "1")


def install(*answers, flags=()):
    """The screen. A question too many meets the end of input, and fails."""
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{answer}\n" for answer in answers).encode() + b"\x04")
    command = [BIN / "lorewell", "install", "claude", *flags]
    screen = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    assert child.returncode == 0, screen.decode()
    return screen.decode()


def outcome(wiki):
    status = run_json("llm", "status")
    imported = list(wiki.root.rglob("sessions/*.md"))
    return len(imported), status["origin"], status["allowed_projects"]


@pytest.mark.slow
def test_a_yes_imports_and_allows_after_the_disclosure(wiki):
    screen = install("y", "y", "y", "y", "")
    assert screen.index("sessions at compact; sessions at end") < screen.index("Allow this for")
    assert "shop  1 session" in screen and "deploy the shop" in run("inbox").stdout
    assert outcome(wiki) == (1, "claude", ["shop"])
    assert "?" not in install()


@pytest.mark.slow
def test_the_default_is_no_and_stores_no_setting(wiki):
    assert "Nothing will be sent" in install("y", "", "y", "")
    assert outcome(wiki) == (0, None, [])


@pytest.mark.slow
def test_outside_a_project_those_of_the_past_sessions_are_offered(wiki, home, monkeypatch):
    monkeypatch.chdir(home)
    install("y", "y", "y", "y", "")
    assert outcome(wiki) == (1, "claude", ["shop"])


@pytest.mark.slow
def test_a_script_is_asked_nothing_and_agrees_to_nothing(wiki):
    assert "?" not in install(flags=["--yes"])
    run("uninstall", "claude", "--yes")
    run("install", "claude", "--yes", input="y\ny\ny\n")
    assert outcome(wiki) == (0, None, [])


@pytest.mark.slow
def test_one_command_sets_up_and_ends_with_what_it_found(home, repo, monkeypatch):
    shutil.rmtree(home / "wiki")
    shutil.rmtree(home / ".lorewell")
    monkeypatch.delenv("LOREWELL_KEYWORD_ONLY")
    write(repo, {"src/cart.py": ""})
    transcript(home, "conductor/workspaces/shop/davao", files=["src/cart.py"])
    screen = install("y", "n", "y", "1=blog", "1=shop", "", "n", "y")
    for said in ("Created the wiki", "from Hugging Face?", "1. blog, by your word", "2 sessions"):
        assert said in screen
    assert "From now on, deploy the shop from main. (shop)" in screen
    assert (
        "lorewell why src/cart.py" in screen
        and "Fix the totals" in run("why", "src/cart.py").stdout
    )
    assert "deploy the shop from main" in rules_in(run("briefing").stdout)
    assert not (home / ".lorewell/models").exists()
