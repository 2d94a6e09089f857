import pytest

from support import tree, write

VAULT = {
    "Home.md": "See [the plan](Inbox/Plan.md).\n",
    "Inbox/Plan.md": "![[map.png]]\n",
    "Inbox/map.png": b"\x89PNG",
    "Inbox/zoo.md": "Animals.\n",
}


@pytest.mark.slow
def test_folders_are_made_filled_renamed_moved_and_archived(wiki, play):
    write(wiki.root, VAULT)
    (wiki.root / "Inbox/Empty").mkdir()

    @play
    async def steps(ui):
        assert "Unfiled" not in ui.text
        await ui.burst("ctrl+l", "+", "=Work", "enter", "ctrl+n", "=Q3 goals", "enter")
        await ui.burst("=Ship.", "ctrl+s", "escape")
        assert (wiki.root / "Work/Q3 goals.md").read_text() == "Ship.\n"
        await ui.click("Inbox  ")
        await ui.burst("shift+f6", "=es", "enter")
        assert "1 link will change" in ui.text
        await ui.burst("enter", "ctrl+r", "=work", "enter", "enter")
        assert (wiki.root / "Work/Inboxes/Empty").is_dir() and not (wiki.root / "Inbox").exists()
        assert "(Work/Inboxes/Plan.md)" in (wiki.root / "Home.md").read_text()
        before = tree(wiki.root)
        await ui.burst("f8")
        assert "2 pages and 1 other file" in ui.text
        await ui.burst("enter")
        assert len(tree(wiki.root / "_archive/Work/Inboxes")) == 3
        await ui.burst("end", "right", "down", "f8", "enter")
        assert tree(wiki.root) == before


@pytest.mark.slow
def test_the_order_and_the_compact_list_are_kept(shop, play):
    @play
    async def steps(ui):
        await ui.burst("shift+f2", "=title", "enter", "shift+f4", "ctrl+q")

    @play
    async def again(ui):
        assert ui.listed == ["Prices are cents", "Coupon rounding", "Deploy steps", "Use uv"]
        assert "Coupon rounding" in ui.lines[9] and "Deploy steps" in ui.lines[10]
