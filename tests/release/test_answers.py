"""Today's code still gives the JSON keys, and takes the MCP arguments, that releases did."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = set((HERE / "answers.txt").read_text().splitlines())


def play():
    command = [sys.executable, HERE / "answers.py"]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines())


def required(facts):
    return {fact for fact in facts if fact.endswith(" is required")}


@pytest.mark.slow
def test_released_keys_and_arguments_still_hold():
    present = play()
    # A required argument may become optional.
    assert sorted(RECORDED - required(RECORDED) - present) == []
    newly_required = required(present) - RECORDED
    assert [fact for fact in newly_required if f"{fact.split(':')[0]}: exists" in RECORDED] == []
