"""Each screen as text, on the demo at a fixed time. Renew with `pytest --snapshot-update`."""

import math
import os
import re

import pytest

from lorewell.tui.demo.story import tell_story
from support import write
from support.tui import NOON, drive

SCREENS = {
    "memory": "down down down down down",
    "menu": "ctrl+space",
    "library": "escape =cents",
    "reading": "enter",
    "help": "?",
    "palette": "escape ctrl+p",
    "form": "escape ctrl+f",
    "picker": "escape ctrl+r =infra",
    "editor": "escape ctrl+e =[[tax",
    "replace": "escape ctrl+r =cent tab =penny",
    "sessions": "escape escape d f3",
    "conversation": "down down down enter ] ] ]",
    "make a page": "+",
    "simulator": "escape w =midnight",
    "review": "escape f4 down",
    "history": "f5 down down down down",
    "overview": "f6",
    "settings": "f7",
    "code": "f10 / =coupons enter",
}
# Ids are random, and scores are the ranking tests' concern.
_RANDOM = re.compile(r"(?<=\d{8}-)[a-z\d]{6}\b|\b[\da-f]{12}\b|\b\d\.\d\d\b")


def unreadable(ui):
    """Text snapshots cannot tell that words have the colour of their background."""
    strips = ui.app.screen._compositor.render_strips()
    words = (s for strip in strips for s in strip if any(map(str.isalnum, s.text)))
    return [
        segment.text
        for segment in words
        if not segment.style.color
        or math.dist(segment.style.color.get_truecolor(), segment.style.bgcolor.get_truecolor())
        < 30
    ]


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
def test_screens(home, snapshot, size):
    async def steps(ui):
        for name, keys in SCREENS.items():
            for key in keys.split():
                await (ui.type(key[1:]) if key[0] == "=" else ui.press(key))
            assert unreadable(ui) == [], name
            assert _RANDOM.sub(lambda found: "x" * len(found[0]), ui.text) == snapshot(name=name)

    drive(*tell_story(home.resolve() / "demo", NOON), steps, size, demo=True)


VAULT = {
    "Films/Heat.md": '---\ndirector: "[[Mann]]"\nyear: 1995\nseen:\n---\n## Plot\n\nA heist.\n\n'
    "### Ending\n\nA second heist.\n\n```sh\nplay heat\n```\n",
    "Films/Old/Thief.md": "Also by [Mann](../../People/Mann.md).\n",
    "People/Mann.md": "A director.\n",
}
VAULT_SCREENS = {
    "tree": "shift+f4 ctrl+l down down right",
    "rename": "down down shift+f6 =s enter",
    "find": "escape escape escape escape =heist enter / =heist",
    "outline": "escape #",
    "copy": "escape ctrl+x",
}


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (200, 30)], ids=["80x24", "200x30"])
def test_a_vault(wiki, clock, play, snapshot, size):
    write(wiki.root, VAULT)
    for path in VAULT:
        os.utime(wiki.root / path, (clock(), clock()))

    async def steps(ui):
        for name, keys in VAULT_SCREENS.items():
            await ui.burst(*keys.split())
            assert unreadable(ui) == [], name
            text = _RANDOM.sub(lambda found: "x" * len(found[0]), ui.text)
            assert re.sub(r"(?<=Full path).*", "", text) == snapshot(name=name)

    play(steps, size=size)


def test_welcome(home, monkeypatch, snapshot, play):
    monkeypatch.setenv("PATH", str(home))  # So that no agent host is found.

    async def steps(ui):
        assert ui.text == snapshot

    play(steps, size=(80, 24))
