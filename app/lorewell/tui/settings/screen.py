"""The settings screen, which lays its sections out in two columns where there is room."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll

from lorewell.tui.settings.agents import Agents
from lorewell.tui.settings.llm import Llm, LlmCalls
from lorewell.tui.settings.memory import Projects, Switches
from lorewell.tui.settings.profiles import Profiles
from lorewell.tui.settings.search import Appearance, Search
from lorewell.tui.settings.section import Section
from lorewell.tui.view import View

SECTIONS: tuple[tuple[type[Section], ...], ...] = (
    (Switches, Search, Appearance, Projects),
    (Profiles, Agents, Llm, LlmCalls),
)


class Settings(View):
    AUTO_FOCUS = "Section"
    DEFAULT_CSS = """
    Settings.-wide > VerticalScroll { layout: horizontal; }
    Settings VerticalGroup { width: 1fr; }
    """

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for column in SECTIONS:
                yield VerticalGroup(*(section() for section in column))

    def reload(self) -> None:
        for section in self.query(Section):
            section.reload()

    def refresh_bars(self) -> None:
        super().refresh_bars()
        for section in self.query(Search):
            section.redraw()
