"""The agent hosts on this machine, and whether each is connected."""

from functools import partial

from lorewell.hosts import installer
from lorewell.memory.core.memory import Memory
from lorewell.tui.setting_up import connect_agents
from lorewell.tui.settings.section import Section, Setting
from lorewell.tui.text import GOOD, MUTED, WARN, plain


class Agents(Section):
    TITLE = "Agents"

    def settings(self, memory: Memory) -> list[Setting]:
        hosts = [] if self.app.demo else [h for h in installer.detect() if h.found or h.connected]
        found = [
            Setting(
                host.title,
                plain("✓ connected", GOOD) if host.connected else plain("connect", WARN),
                partial(connect_agents, self.app, host.name, not host.connected),
                "" if host.tested else "untested",
            )
            for host in hosts
        ]
        state = plain("not in the demo" if self.app.demo else "none found", MUTED)
        return found or [Setting("Connect agents", state, partial(connect_agents, self.app))]
