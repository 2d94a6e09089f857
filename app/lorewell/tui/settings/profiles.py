"""Switches between wikis. Each has a small picture that is drawn from its name."""

import hashlib
from functools import partial
from pathlib import Path

from textual.content import Content

from lorewell.memory.admin import profiles
from lorewell.memory.core.memory import Memory
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.jobs import WRITES
from lorewell.tui.setting_up import refuse_in_demo
from lorewell.tui.settings.section import Section, Setting
from lorewell.tui.text import BLANK, GOOD, MUTED, plain, short_path, spread

_COLOURS = ("$primary", "$secondary", "$accent", "$success", "$warning", "$error")
_ADD = "Add a profile"
_PLUS = [Content.styled(line, MUTED) for line in ("   ▄   ", " ▄▄█▄▄ ", "   █   ")]


def picture(name: str) -> list[Content]:
    """An avatar of seven by five pixels, mirrored, as three lines of half blocks."""
    digest = hashlib.sha256(name.encode(errors="replace")).digest()
    pixels = [[digest[4 * y + abs(x)] % 2 for x in range(-3, 4)] for y in range(5)]
    rows = [[0] * 7, *pixels]
    lines = (
        "".join(" ▄▀█"[2 * above + below] for above, below in zip(*rows[y : y + 2], strict=True))
        for y in (0, 2, 4)
    )
    return [Content.styled(line, _COLOURS[digest[-1] % len(_COLOURS)]) for line in lines]


class Profiles(Section):
    TITLE = "Profiles"
    LINES = 4
    gap = 1

    def settings(self, memory: Memory) -> list[Setting]:
        found = [
            Setting(
                profile.name,
                plain("● in use", GOOD) if Path(profile.folder) == memory.wiki.root else BLANK,
                partial(self._use, profile.name),
                short_path(profile.folder),
            )
            for profile in profiles.list_profiles(memory.wiki.home)
        ]
        return [
            *found,
            Setting(_ADD, BLANK, self._add, "A separate wiki, new or in a folder of yours"),
        ]

    def row(self, setting: Setting, width: int) -> list[Content]:
        top, middle, bottom = _PLUS if setting.name == _ADD else picture(setting.name)
        name = spread(middle + "  " + plain(setting.name, "bold"), setting.value, width)
        return [top, name, bottom + "  " + plain(setting.note, MUTED)]

    async def _use(self, name: str) -> None:
        profile = await self.app.jobs.run(lambda m: profiles.use(m.wiki.home, name), WRITES)
        if Path(profile.folder) != self.app.wiki.root:
            self.app.exit(profile.folder)

    async def _add(self) -> None:
        refuse_in_demo(self.app, "add one")

        async def submit(values: Values) -> None:
            folder = Path(values["folder"]).expanduser() if values["folder"] else None
            await self.app.jobs.run(
                lambda m: profiles.add(m.wiki.home, values["name"], folder), WRITES
            )

        fields = [
            Field("name", "Name"),
            Field("folder", "Folder", hint="Leave it empty for a new wiki"),
        ]
        await self.app.push_screen_wait(Form(_ADD, fields, submit, "Add"))
