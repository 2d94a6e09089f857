"""The keys of a screen that has a `PageReader`."""

from typing import TYPE_CHECKING

from lorewell.tui.view import View

if TYPE_CHECKING:
    from lorewell.tui.widgets.page_reader import PageReader

TURN_ACTIONS = ("next_turn", "previous_turn", "folds")


class ReadingKeys(View):
    @property
    def page_reader(self) -> "PageReader":
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in TURN_ACTIONS:
            return self.page_reader.reading.talk is not None
        if action == "remember":
            return bool(self.page_reader.reading.body)
        return super().check_action(action, parameters)

    def action_next_turn(self) -> None:
        self.page_reader.focus()
        self.page_reader.step(1)

    def action_previous_turn(self) -> None:
        self.page_reader.focus()
        self.page_reader.step(-1)

    def action_folds(self) -> None:
        self.page_reader.toggle_folds()

    def action_remember(self) -> None:
        from lorewell.tui.shaping import make_page

        picked = self.page_reader.picked()
        reading = self.page_reader.reading
        self.app.jobs.start(
            self.app, lambda: make_page(self.app, picked, reading.path, reading.project)
        )
