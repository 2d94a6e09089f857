"""What the main screens share: the bars around them, and the keys that work on all."""

from typing import TYPE_CHECKING, ClassVar

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.events import Key, Paste
from textual.screen import Screen

from lorewell.tui.keys import bindings
from lorewell.tui.widgets.bars import SCREENS, Banner, KeyBar, NavBar, Notice
from lorewell.tui.widgets.reader import Reader

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_WIDE = 120
_TALL = 32


class View(Screen[None]):
    app: "LorewellApp"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL, "-tall")]  # noqa: RUF012
    HELP_GROUPS: ClassVar[tuple[str, ...]] = ()
    BINDINGS: ClassVar = [
        *bindings("help", "palette", "undo", "draft", priority=True),
        *bindings(*(name for name in SCREENS if name != "code"), priority=True),
        *bindings("code", "home"),  # Without priority, a key that the user has bound comes first.
    ]

    def __init__(self) -> None:
        width, height = self.app.size  # Set later, these would restyle every widget.
        across = "-wide" if width >= _WIDE else "-narrow"
        down = "-tall" if height >= _TALL else "-short"
        super().__init__(classes=f"{across} {down}")

    def compose(self) -> ComposeResult:
        yield NavBar()
        yield Banner()
        yield from self.body()
        yield Notice()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def reload(self) -> None:
        """Load what the screen shows. Called when it is shown, and when the wiki changes."""

    def before_key(self, event: Key | Paste) -> None:
        """Called before a key is sent to the focus, and so before any later key is."""

    def on_screen_resume(self) -> None:
        self.refresh_bars()
        self.reload()

    def refresh_bars(self) -> None:
        self.query(NavBar).refresh()
        for banner in self.query(Banner):
            if (is_needed := bool(self.app.trouble or self.app.drafts)) or banner.display:
                banner.display = is_needed
                banner.refresh(layout=True)

    def announce(self, text: str, undoable: bool) -> None:
        self.query_one(Notice).announce(text, undoable)

    def on_reader_followed(self, message: Reader.Followed) -> None:
        if message.kind == "page" and message.target:
            self.app.show_page(message.target)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "home":
            return self.app.current_mode != "library"
        return action != "draft" or bool(self.app.drafts)

    def action_copy_text(self) -> None:
        if not (selected := self.get_selected_text()):
            raise SkipAction
        self.app.copy(selected, "the selection")

    def action_home(self) -> None:
        self.app.switch_mode("library")

    def action_draft(self) -> None:
        from lorewell.tui.editor.screen import resume

        self.app.jobs.start(self.app, lambda: resume(self.app, self.app.drafts[0]))

    def action_undo(self) -> None:
        if self.app.undoable:
            change = self.app.undoable.pop()
            self.app.jobs.start(self.app, lambda: self.app.undo(change))
        else:
            self.app.tell("Nothing to undo from this run. History can undo any change.")

    def action_help(self) -> None:
        from lorewell.tui.dialogs.help import Help

        self.app.push_screen(Help(self.HELP_GROUPS))

    def action_palette(self) -> None:
        from lorewell.tui.palette import run_command

        self.app.jobs.start(self.app, lambda: run_command(self))
