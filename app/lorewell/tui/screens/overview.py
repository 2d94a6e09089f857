"""What memory did this week, the wiki in figures, and whether the index and hooks are well."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import VerticalScroll

from lorewell.memory.core.memory import Memory
from lorewell.tui.screens.figures import DAYS, figures
from lorewell.tui.screens.health import hook_health, index_health
from lorewell.tui.screens.this_week import this_week
from lorewell.tui.view import View
from lorewell.tui.widgets.reader import Document, Reader

_POLL_SECONDS = 2


class Overview(View):
    AUTO_FOCUS = "#week"
    DEFAULT_CSS = """
    Overview #figures {
        layout: grid; grid-size: 2; grid-columns: 1fr; grid-rows: auto auto auto 7 1fr;
    }
    Overview Reader { height: 100%; }
    Overview #types, Overview #projects { min-height: 8; }
    Overview #week, Overview #totals, Overview #pulse { column-span: 2; height: auto; }
    Overview.-short #figures { grid-rows: auto auto auto 7 19; }
    Overview.-narrow #figures { grid-rows: auto auto auto auto auto 19; }
    Overview.-narrow #index, Overview.-narrow #hooks { column-span: 2; height: auto; }
    """
    PANES: ClassVar = {
        "week": "This week",
        "totals": "Pages",
        "pulse": f"The last {DAYS} days",
        "index": "Index",
        "hooks": "Hooks",
        "types": "By type",
        "projects": "By scope",
    }

    def body(self) -> ComposeResult:
        with VerticalScroll(id="figures"):
            for name, title in self.PANES.items():
                pane = Reader(id=name, classes="pane")
                pane.border_title = title
                pane.can_focus = name == "week"
                yield pane

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, lambda: self._check_health() if self.is_active else None)

    def reload(self) -> None:
        self._check_health()
        self.app.jobs.load(self, lambda m: {"week": this_week(m)}, self._show, "week")
        self.app.jobs.load(self, figures, self._show, "figures")

    def _check_health(self) -> None:
        runtime = self.app.runtime
        indexing = self.app.progress.get("indexing")
        watcher = (
            runtime.watcher.state.replace("starting", "watching") if runtime else "reading the wiki"
        )

        def check(memory: Memory) -> dict[str, Document]:
            return {"index": index_health(memory, watcher, indexing), "hooks": hook_health(memory)}

        self.app.jobs.load(self, check, self._show, "health")

    def _show(self, documents: Mapping[str, Document]) -> None:
        for name, document in documents.items():
            self.query_one(f"#{name}", Reader).show(document, keep_place=True)
