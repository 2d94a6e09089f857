"""The one-line bars: screens at the top; the latest notice and the current keys at the bottom."""

from typing import TYPE_CHECKING

from textual.content import Content
from textual.events import Click
from textual.style import Style
from textual.timer import Timer
from textual.widget import Widget

from lorewell.tui.keys import ACTIONS, spelled
from lorewell.tui.text import BLANK, GOOD, MUTED, WARN, joined, plain, spread

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

# The action that leads to each screen, and the screen's name.
SCREENS = {
    "library": "Library",
    "activity": "Sessions",
    "review": "Review",
    "history": "History",
    "overview": "Overview",
    "settings": "Settings",
    "code": "Code",
}
_ALWAYS = ("help", "palette", "quit")
_NOTICE_SECONDS = 12


class Bar(Widget):
    """A line whose parts made by `button` run their action when clicked."""

    app: "LorewellApp"
    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; background: $surface; text-wrap: nowrap; }"

    @staticmethod
    def button(label: Content, action: str) -> Content:
        return label.stylize(Style.from_meta({"run": action}))

    async def on_click(self, event: Click) -> None:
        if action := event.style.meta.get("run"):
            active = self.screen.active_bindings.values()
            owner = next((b.node for b in active if b.binding.action == action), self.screen)
            await self.app.run_action(action, owner)


class NavBar(Bar):
    def render(self) -> Content:
        app = self.app
        width = self.size.width
        tabs = BLANK.join(self._tab(name, with_key=True) for name in SCREENS)
        state = plain(app.mode and f"{app.mode} search", MUTED)
        for work, (done, total) in app.progress.items():
            state = plain(f"{work} {done / total:.0%}" if total else f"{work}…", WARN)
        demo = plain("demo" if app.demo else "", WARN)
        state = joined([demo, plain(app.caller.persona), state]) + " "
        name = Content.styled(" ◆ Lorewell ", "bold $secondary")
        if (name + tabs + state).cell_length < width:
            return spread(name + tabs, state, width)
        if app.progress:
            return spread(BLANK.join(self._tab(n, with_key=False) for n in SCREENS), state, width)
        if tabs.cell_length > width:
            return BLANK.join(self._tab(name, with_key=True, end="") for name in SCREENS)
        return tabs

    def _tab(self, name: str, with_key: bool, end: str = " ") -> Content:
        key = f"{self.app.preferences.key(name)} " if with_key else ""
        count = f" {self.app.waiting}" if name == "review" and self.app.waiting else ""
        if name == self.app.current_mode:
            return Content.styled(f" {key}{SCREENS[name]}{count}{end}", "bold reverse $primary")
        label = Content.assemble(" ", (key, MUTED), SCREENS[name], (count, f"bold {WARN}"), end)
        return self.button(label, ACTIONS[name].runs)


class KeyBar(Bar):
    """Shows as many of the current keys as fit."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        keys: dict[str, Content] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled and binding.id and binding.id not in keys:
                key = (spelled(binding.key), "bold $primary")
                label = Content.assemble(" ", key, f" {binding.description} ")
                keys[binding.id] = self.button(label, binding.action)
        if self.screen is self.app.view:  # A text field keeps `?` from the list of live keys.
            label = Content.assemble(
                " ", (self.app.preferences.key("help"), "bold $primary"), " Help "
            )
            keys["help"] = self.button(label, "help")
        always = [keys.pop(name) for name in _ALWAYS if name in keys]
        width = self.size.width
        left = BLANK
        if sum(label.cell_length for label in (*keys.values(), *always)) > width:
            always = always[:1] + always[2:]
        right = BLANK.join(always)
        for label in keys.values():
            if left.cell_length + label.cell_length + right.cell_length < width:
                left += label
        return spread(left, right, width)


class Banner(Bar):
    """What stays until it is dealt with: trouble with the wiki's folder, or a draft."""

    DEFAULT_CSS = """
    Banner { display: none; height: auto; text-wrap: wrap; padding: 0 1; background: $warning 22%; }
    """

    def render(self) -> Content:
        app = self.app
        if app.trouble or not app.drafts:
            return plain(app.trouble, "bold")
        label = Content.styled(f" {app.preferences.key('draft')} Open it ", f"bold reverse {WARN}")
        words = plain(f"An unsaved draft was kept: {app.drafts[0].name}")
        return spread(words, self.button(label, "draft"), self.size.width)


class Notice(Bar):
    DEFAULT_CSS = "Notice { display: none; background: $success 18%; }"
    text = ""
    undoable = False
    _timer: Timer | None = None

    def announce(self, text: str, undoable: bool) -> None:
        self.text = text
        self.undoable = undoable
        self.display = True
        self.refresh()
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_NOTICE_SECONDS, lambda: setattr(self, "display", False))

    def render(self) -> Content:
        label = Content.styled(f" {self.app.preferences.key('undo')} Undo ", f"bold reverse {GOOD}")
        undo = self.button(label, "undo") if self.undoable else BLANK
        return spread(" " + plain(self.text), undo, self.size.width)
