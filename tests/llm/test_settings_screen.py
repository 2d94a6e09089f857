import pytest

from lorewell.llm import status
from lorewell.tui.settings.llm import Llm
from support.agents import add
from support.tui import drive


@pytest.mark.slow
def test_the_settings_cover_setup_consent_the_cap_and_the_ledger(memory, server):
    add(memory, "Cents", "Store prices as integer cents.")
    server.says({"colour": "green"})

    async def choose(ui, name):
        section = ui.app.screen.query_one(Llm)
        section.focus()
        section.index = [item.name for item in section.items].index(name)
        await ui.settle()
        await ui.press("enter")

    async def steps(ui):
        await ui.press("f7")
        await choose(ui, "Provider")
        await ui.type(f"{server.url}/v1")
        await ui.press("shift+tab", "enter", "down", "enter", "tab", "enter")
        assert "needs a model" in ui.text
        await ui.press("tab")
        await ui.type("small\n")
        await choose(ui, "Send project shop")
        assert server.url in ui.text and not status.status(memory.next_request()).allowed
        await ui.press("a")
        assert status.status(memory.next_request()).allowed
        for name in ("Test", "Advisor", "Consolidate at session end", "Send project shop"):
            await choose(ui, name)
        await choose(ui, "Tokens today")
        await ui.type("0\n")
        await ui.sees("100 of 2,000,000")
        await ui.sees("100 ok")

    drive(memory.wiki, memory.caller, steps, size=(140, 50))
    config = memory.next_request().config.llm
    assert (config.model, config.advisor, config.consolidate_at) == ("small", "rank", ["end"])
    assert len(server.requests) == 1 and not status.status(memory.next_request()).allowed
