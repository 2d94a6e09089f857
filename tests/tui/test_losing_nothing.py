"""Keys, text and selections, under a slow link, a closed terminal and a moving disk."""

import pytest
from textual.events import Paste

from lorewell.memory.changes import history
from support import tree, write

PAGE = "decisions/prices-are-cents.md"


@pytest.mark.slow
def test_a_burst_of_keys_applies_in_order_even_into_dialogs(shop, play):
    @play
    async def steps(ui):
        await ui.burst("=walrus", *["backspace"] * 6, "=mammoth")
        assert ui.app.view.search.value == "mammoth"
        await ui.burst(
            "escape", "=remainder", "ctrl+space", "e", "ctrl+e", "= Onn", "backspace", "=ce."
        )
        assert len(ui.app.screen_stack) == 2
        await ui.burst("ctrl+s", "escape", "ctrl+space", "t", "=q3", "enter", "escape", "=uv")
        assert ui.listed == ["Use uv"]

    text = (shop / "gotchas/coupon-rounding.md").read_text()
    assert "remainder. Once." in text and "q3" in text


@pytest.mark.slow
def test_a_draft_outlives_the_app_and_meets_a_later_change(shop, wiki, play):
    file = shop / PAGE

    @play
    async def cut_off(ui):
        await ui.burst("ctrl+space", "e", "=Mine. ")

    file.write_text(file.read_text().replace("type: decision", "type: rule"))

    @play
    async def again(ui):
        assert "unsaved draft" in ui.text and len(ui.app.screen_stack) == 1
        await ui.burst("ctrl+d", "ctrl+s", "m", "escape", "ctrl+n", "=Later", "enter", "=Half a")
        assert "Mine. Store" in file.read_text() and "type: rule" in file.read_text()

    @play
    async def once_more(ui):
        await ui.burst("ctrl+d", "= thought", "ctrl+s", "escape")
        assert "unsaved draft" not in ui.text

    assert "Half a thought" in (shop / "notes/later.md").read_text()
    assert tree(wiki.home / "drafts") == {}


@pytest.mark.slow
def test_the_editor_follows_a_rename_and_warns_of_a_broken_header(wiki, play):
    write(wiki.root, {"plan.md": "---\nowner: me\n---\n" + "A line.\n" * 9})
    history.record_outside_edits(wiki)

    @play
    async def steps(ui):
        await ui.burst("ctrl+space", "e", "X")
        (wiki.root / "plan.md").rename(wiki.root / "roadmap.md")
        await ui.burst("ctrl+s", "up", "up", "end", "=: you", "ctrl+s")
        assert "has a problem" in ui.text and "line 2" in ui.complaints[0]

    assert not (wiki.root / "plan.md").exists()
    assert (wiki.root / "roadmap.md").read_text().startswith("---\nowner: me: you\n---\nXA line")


def test_an_editor_that_returns_at_once_keeps_its_copy(shop, wiki, monkeypatch, play):
    monkeypatch.setenv("EDITOR", "true")

    @play
    async def steps(ui):
        await ui.press("ctrl+o")
        assert "--wait" in ui.text

    assert [f.name for f in (wiki.home / "drafts").glob("*/*.md")] == ["prices-are-cents.md"]


@pytest.mark.slow
def test_select_all_takes_unloaded_pages_and_hidden_ones_are_named(wiki, play):
    write(wiki.root, {f"in/{n}.md": f"# Note {n}\n" for n in range(28)} | {"z.md": "A zebra\n"})

    @play
    async def steps(ui):
        await ui.burst("=note", "shift+f8", "ctrl+r", "=out", "enter", "enter")
        assert len(tree(wiki.root / "out")) == 28
        await ui.burst("ctrl+s", "ctrl+s", "enter", "=zebra", "enter", "f8")
        assert "2 selected pages out of sight" in ui.text and ui.text.count("  Note ") == 2
        await ui.press("t")

    assert list(tree(wiki.root / "_archive")) == ["z.md"]


@pytest.mark.slow
def test_a_vault_that_is_moved_away_gets_a_banner_and_no_write(shop, wiki, play):
    away = wiki.root.with_name("away")

    @play
    async def steps(ui):
        await ui.burst("ctrl+space", "e", "X")
        wiki.root.rename(away)
        await ui.burst("ctrl+s")
        assert "is missing" in ui.complaints[0] and "XStore" in ui.text
        await ui.burst("escape", "d", "ctrl+n", "=Lost", "enter", "escape", "f5", "q")
        await ui.sees("Nothing is written until it is back")
        assert not wiki.root.exists()
        away.rename(wiki.root)
        await ui.until(lambda: not ui.app.trouble)


@pytest.mark.slow
def test_a_paste_is_searched_whole_and_screens_are_left_by_habit(shop, play):
    @play
    async def steps(ui):
        ui.app.post_message(Paste("Traceback:\r\n  File x\nValueError: remainder"))
        await ui.burst("f3", "q", "f4", "escape", "f5", "escape", "f6", "q", "f7", "escape")
        assert ui.app.current_mode == "library" and ui.listed == ["Coupon rounding"]
        await ui.burst(*["ctrl+c"] * 3)
        assert ui.complaints == ["^q quits."]
