"""Drives the terminal app by real keys, from ordinary tests."""

import asyncio
import time

from textual.events import Key
from textual.keys import _character_to_key

from lorewell.tui.app import LorewellApp

NOON = 1_793_620_800  # 2026-11-02, in UTC


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    async def settle(self):
        """Until no job is running and nothing more is to be drawn."""
        deadline, calm = time.monotonic() + 60, 0
        while calm < 4:
            assert time.monotonic() < deadline, "the app never came to rest"
            await asyncio.sleep(0.005)
            if self.app.jobs.busy or self.app.typeahead.busy:
                calm = 0
            elif self.app._exit:
                return
            else:
                await self.pilot.pause(0.005)
                calm += 1
        assert not self.app.jobs.faults, self.app.jobs.faults

    async def press(self, *keys):
        for key in keys:
            is_character = len(key) == 1
            self.app.post_message(
                Key(_character_to_key(key), key) if is_character else Key(key, None)
            )
            await self.settle()

    async def burst(self, *keys):
        """All at once, as a slow link delivers them. `=abc` stands for those letters."""
        for key in keys:
            for one in key[1:] if key.startswith("=") else [key]:
                is_character = len(one) == 1
                self.app.post_message(
                    Key(_character_to_key(one), one) if is_character else Key(one, None)
                )
        await self.settle()

    async def type(self, text):
        for character in text:
            key = "enter" if character == "\n" else _character_to_key(character)
            self.app.post_message(Key(key, character))
        await self.settle()

    async def click(self, words, times=1):
        """On the first place where the screen shows these words."""
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        await self.pilot.click(offset=(line.index(words), y), times=times)
        await self.settle()

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"it never happened:\n{self.text}"
            await self.pilot.pause(0.05)

    async def sees(self, words):
        await self.until(lambda: words in self.text)

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def listed(self):
        return [row.entry.title for row in self.app.view.results.items]

    @property
    def complaints(self):
        return [notification.message for notification in self.app._notifications]


def drive(wiki, caller, steps, size=(120, 36), demo=False):
    """Run `async def steps(ui)` against the app. Returns the app."""

    async def run():
        app = LorewellApp(wiki, caller, demo)
        async with app.run_test(size=size) as pilot:
            driver = Driver(app, pilot)
            await driver.until(lambda: app.mode)
            await driver.settle()
            await steps(driver)
        assert not app.jobs.faults
        return app

    return asyncio.run(run())
