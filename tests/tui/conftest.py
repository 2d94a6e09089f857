import pytest

from lorewell.memory.pages import additions
from support.tui import drive


@pytest.fixture
def shop(memory, clock):
    """Three pages in the project, newest last, and one global page before them."""
    with memory.change("Fill the wiki"):
        additions.add(memory, "Use uv", "Never pip.", scope="global")
        for title, body, fields in (
            ("Coupon rounding", "Split by largest remainder.", {"type": "gotcha"}),
            ("Deploy steps", "Run make deploy.", {"type": "procedure", "tags": "ops"}),
            (
                "Prices are cents",
                "Store integers. See [[gotchas/coupon-rounding]].",
                {"type": "decision", "tags": "money"},
            ),
        ):
            clock.advance(seconds=1)
            additions.add(memory, title, body, fields=fields)
    return memory.wiki.root / "projects/shop"


@pytest.fixture
def play(memory):
    """A decorator that runs its `async def steps(ui)` against the app, there and then."""
    return lambda steps, **options: drive(memory.wiki, memory.caller, steps, **options)
