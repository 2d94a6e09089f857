"""Whether agents get and keep memory, and whether their changes wait for approval."""

from functools import partial

from lorewell.memory.admin import switches
from lorewell.memory.core.memory import Memory
from lorewell.memory.settings import config_edits
from lorewell.memory.text.data_files import table_beside
from lorewell.tui.setting_up import store
from lorewell.tui.settings.section import Section, Setting, on_or_off
from lorewell.tui.text import MUTED, WARN, plain

_SWITCHES: dict[str, list[str]] = table_beside(__file__)


class Switches(Section):
    TITLE = "Memory"

    def settings(self, memory: Memory) -> list[Setting]:
        now = config_edits.all_settings(memory.wiki.home)
        waits = memory.config.approval == "review"
        approval = Setting(
            "Approval",
            plain("review", WARN) if waits else plain("auto"),
            partial(store, self.app, "approval", "auto" if waits else "review"),
            "agents' changes wait" if waits else "agents change pages freely",
        )
        first, *others = (
            Setting(name, on_or_off(now[key]), partial(store, self.app, key, not now[key]), note)
            for key, (name, note) in _SWITCHES.items()
        )
        return [first, approval, *others]


class Projects(Section):
    TITLE = "Memory in each project"
    EMPTY = "None yet. A project begins with the first page saved in it."
    DEFAULT_CSS = "Projects { max-height: 14; min-height: 3; }"

    def settings(self, memory: Memory) -> list[Setting]:
        found = []
        for project in memory.scopes.projects:
            position = switches.position_of(project)
            value = on_or_off(switches.is_on_in(memory, project))
            value = plain("as above", MUTED) + " " + value if position == "follow" else value
            following = {"follow": "off", "off": "on", "on": "follow"}[position]
            change = partial(self.app.change, partial(_switch, project.project, following))
            found.append(Setting(project.project, value, change))
        return found


def _switch(project: str, position: str, memory: Memory) -> str:
    switches.switch_project(memory, position, project)
    state = "follows the main switch" if position == "follow" else f"is {position}"
    return f"Memory in {project} {state}"
