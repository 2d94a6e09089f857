import pytest

from lorewell.memory.pages import placement
from support import tree

PRICES, COUPON = "decisions/prices-are-cents.md", "gotchas/coupon-rounding.md"


@pytest.mark.slow
def test_moving_several_shows_the_links_that_change_and_undoes(shop, wiki, play):
    before = tree(wiki.root)

    @play
    async def steps(ui):
        await ui.press("down", "ctrl+s", "ctrl+s", "ctrl+r")
        await ui.type("attic\n")
        assert "1 link will change" in ui.text and tree(wiki.root) == before
        await ui.press("enter")
        assert set(tree(wiki.root / "attic")) == {"coupon-rounding.md", "deploy-steps.md"}
        assert "gotchas/" not in (shop / PRICES).read_text()
        assert "Moved 2 pages to attic, and updated 1 link" in ui.text
        await ui.click("Undo")

    assert tree(wiki.root) == before


@pytest.mark.slow
def test_the_picker_finds_a_scope_by_a_few_letters(shop, memory, wiki, play):
    with memory.change("Add a persona") as draft:
        placement.ensure_persona(memory, draft, "critic")

    @play
    async def steps(ui):
        for letters, folder in (("glb", "global"), ("crtc", "personas/critic")):
            await ui.press("ctrl+r")
            await ui.type(f"{letters}\n")
            await ui.press("enter")
            assert (wiki.root / folder / PRICES).exists() and not (shop / PRICES).exists()


@pytest.mark.slow
def test_the_cursor_follows_a_page_that_a_move_puts_elsewhere_in_the_list(shop, play):
    @play
    async def steps(ui):
        await ui.burst("shift+f2", "=path", "enter")
        results = ui.app.view.results
        assert results.current.entry.title == "Prices are cents"
        await ui.burst("ctrl+r", "=zoo", "enter", "enter")
        assert results.current.entry.path == "zoo/prices-are-cents.md"
        assert results.index == len(results.items) - 1


@pytest.mark.slow
def test_rename_retag_and_pin(shop, play):
    @play
    async def steps(ui):
        await ui.press("down", "down", "enter", "shift+f6")
        await ui.type("-rule\n")
        await ui.press("enter")
        assert "[[gotchas/coupon-rounding-rule]]" in (shop / PRICES).read_text()
        assert ui.app.view.pane.path.endswith("coupon-rounding-rule.md")
        await ui.press("escape", "shift+f8", "ctrl+space", "t")
        await ui.type("q3, #urgent\n")
        assert "tags: [money, q3, urgent]" in (shop / PRICES).read_text()
        await ui.press("pageup", "ctrl+space", "p")
        assert "pinned: true" in (shop / PRICES).read_text()
        await ui.press("ctrl+space", "p")

    assert "pinned" not in (shop / PRICES).read_text()
    assert "tags: [ops, q3, urgent]" in (shop / "procedures/deploy-steps.md").read_text()


@pytest.mark.slow
def test_archive_restore_and_delete(shop, wiki, play):
    before = tree(wiki.root)

    @play
    async def steps(ui):
        await ui.press("ctrl+space", "a")
        assert (wiki.root / "_archive/projects/shop" / PRICES).exists()
        await ui.click("Archive  ")
        await ui.press("f8")
        assert tree(wiki.root) == before
        await ui.press("home")
        await ui.type("remainder")
        await ui.press("shift+delete")
        assert "lead nowhere" in ui.text
        await ui.press("escape")
        assert (shop / COUPON).exists()
        await ui.press("shift+delete", "enter")
        assert not (shop / COUPON).exists()
        await ui.press("ctrl+z")

    assert tree(wiki.root) == before


@pytest.mark.slow
def test_merge(shop, play):
    @play
    async def steps(ui):
        await ui.press("f9")
        assert "Select two or more" in ui.complaints[0]
        await ui.press("ctrl+s", "down", "ctrl+s", "f9", "enter")
        assert "Coupon rounding" not in ui.listed

    assert "largest remainder" in (shop / PRICES).read_text()
    assert "status: merged" in (shop / COUPON).read_text()
