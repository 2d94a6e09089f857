"""The settings sections for the embedding model and the look of the app."""

from dataclasses import replace
from functools import partial

from textual.content import Content

from lorewell.memory.core.memory import Memory
from lorewell.tui import setting_up
from lorewell.tui.settings.section import Section, Setting, on_or_off
from lorewell.tui.text import GOOD, WARN, bar, plain

_MODEL = "Model"


class Search(Section):
    TITLE = "Search"

    def settings(self, memory: Memory) -> list[Setting]:
        model = memory.model
        keyword_only = memory.config.keyword_only
        state = plain("✓ present", GOOD) if model.present() else plain("download", WARN)
        note = "off for this run" if memory.caller.keyword_only else "needs the model"
        return [
            Setting(
                "Search by meaning",
                on_or_off(not keyword_only),
                partial(self._set, not keyword_only),
                note,
            ),
            Setting(_MODEL, state, partial(setting_up.fetch_model, self.app), model.spec.name),
        ]

    async def _set(self, keyword_only: bool) -> None:
        await setting_up.store(self.app, "keyword_only", keyword_only)
        self.app.refresh_status(use_model=True)

    def row(self, setting: Setting, width: int) -> list[Content]:
        if setting.name == _MODEL and (progress := self.app.progress.get(setting_up.DOWNLOAD)):
            done, total = progress
            amount = f" {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total else " connecting…"
            setting = replace(setting, value=bar(done / (total or 1), 16) + amount)
        return super().row(setting, width)


class Appearance(Section):
    TITLE = "Appearance"

    def settings(self, memory: Memory) -> list[Setting]:
        name = plain(memory.config.tui.theme or self.app.preferences.theme, "$accent")
        return [Setting("Theme", name, partial(setting_up.choose_theme, self.app))]
