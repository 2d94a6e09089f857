"""What an empty wiki shows in place of its pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from lorewell.memory.core.memory import Memory
from lorewell.tui import setting_up
from lorewell.tui.text import GOOD, MUTED, plain, short_path, spread
from lorewell.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_GREETING = Content.assemble(
    ("◆ Welcome to Lorewell\n", "bold $secondary"),
    "What your agents learn is kept here, as Markdown that you can read and correct. "
    "The wiki is empty so far.",
)


@dataclass(frozen=True)
class Offer:
    title: str
    note: str
    act: Callable[[], Awaitable[object]]
    is_done: bool = False


class Welcome(Vertical):
    app: "LorewellApp"
    DEFAULT_CSS = """
    Welcome { align: center middle; }
    Welcome > Static { width: 70; max-width: 100%; padding: 0 2 1 2; }
    Welcome > Rows { width: 70; max-width: 100%; height: auto; max-height: 14; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Offer] = Rows(
            _row, lambda o: o.title, lines=2, one_click=True, classes="pane -led"
        )
        self.rows.can_focus = False

    def compose(self) -> ComposeResult:
        yield Static(_GREETING)
        yield self.rows

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        self.app.jobs.load(self, partial(_offers, self.app), self.rows.show, "welcome")

    def on_rows_chosen(self) -> None:
        if self.rows.current:
            self.app.jobs.start(self.app, self.rows.current.act)


def _offers(app: "LorewellApp", memory: Memory) -> list[Offer]:
    from lorewell.hosts import installer
    from lorewell.importers.discovery import found_stores

    write = Offer(
        "Write the first page",
        "A decision, a rule, a gotcha…",
        partial(app.run_action, "screen.new"),
    )
    if app.demo:
        return [write]
    hosts = [host for host in installer.detect() if host.found]
    names = ", ".join(host.title for host in hosts)
    return [
        Offer(
            "Open the demo",
            "Forty sample pages in a throwaway wiki",
            partial(setting_up.open_demo, app),
        ),
        Offer(
            "Connect your agents",
            f"Found: {names}" if hosts else "None was found yet on this machine",
            partial(setting_up.connect_agents, app),
            bool(hosts) and all(host.connected for host in hosts),
        ),
        Offer(
            "Fetch the embedding model",
            "One download adds search by meaning; keywords work without it",
            partial(setting_up.fetch_model, app),
            memory.model.present(),
        ),
        *(
            Offer(
                f"Import {store.title}",
                short_path(store.path),
                partial(setting_up.import_store, app, store),
            )
            for store in found_stores()
        ),
        write,
    ]


def _row(offer: Offer, width: int) -> list[Content]:
    done = plain("✓ done" if offer.is_done else "", GOOD)
    return [spread(plain(offer.title, "bold"), done, width), plain(offer.note, MUTED)]
