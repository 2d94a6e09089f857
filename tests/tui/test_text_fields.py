"""Keys in a text field edit its text, by whole characters."""

import pytest

from support import tree, write

PRICES = "decisions/prices-are-cents.md"
CHARACTERS = ["⚠️", "👩‍💻", "🇯🇵", "e\u0301", "नि", "漢"]


def test_the_shells_keys_edit_the_query_and_no_page(shop, wiki, play):
    before = tree(wiki.root)

    @play
    async def steps(ui):
        for keys, left in [
            ("=store =_cents ctrl+w", ""),
            ("ctrl+y ctrl+t", "store_censt"),
            ("ctrl+a ctrl+f ctrl+d ctrl+e ctrl+b ctrl+k", "sore_cens"),
            ("ctrl+u ctrl+k ctrl+e ctrl+f ctrl+t", ""),
        ]:
            await ui.burst(*keys.split())
            assert ui.app.view.search.value == left and len(ui.app.screen_stack) == 1

    assert tree(wiki.root) == before


def test_a_key_that_the_user_bound_stays_theirs(shop, wiki, play):
    write(wiki.home, {"config.toml": '[tui.keys]\npin = "ctrl+b"\narchive = "f12"\n'})

    @play
    async def steps(ui):
        await ui.burst("=cents", "ctrl+y", "ctrl+b")
        assert "pinned: true" in (shop / PRICES).read_text()
        await ui.burst("f12")

    assert not (shop / PRICES).exists()


@pytest.mark.slow
def test_a_character_goes_whole(shop, play):
    (shop / PRICES).write_text(f"a{''.join(CHARACTERS)}b\n")

    @play
    async def steps(ui):
        search = ui.app.view.search
        for character in CHARACTERS:
            search.value = f"a{character}{character}"
            await ui.burst("end", "left", "delete", "backspace")
            assert search.value == "a"
        await ui.burst("ctrl+u", "=path:prices", "enter", "ctrl+e", "right", "right", "delete")
        await ui.burst("end", "left", "backspace", "left", "backspace", "ctrl+s")

    assert "a⚠️🇯🇵निb\n" in (shop / PRICES).read_text()


def test_the_editor_finds_and_replaces(shop, play):
    (shop / PRICES).write_text("Cafe, cafe\u0301, cafe and cafe.\ncafe \\1\n")

    @play
    async def steps(ui):
        await ui.burst("=path:prices", "enter", "ctrl+e", "ctrl+f", "=cafe", "enter")
        assert "2 of 4" in ui.text
        await ui.burst("ctrl+r", "=\\1", "enter")
        assert ui.app.screen.area.text.startswith("Cafe, cafe\u0301, \\1 and cafe.")
        await ui.burst("ctrl+r", "escape")
        assert ui.app.screen.area.text == "\\1, cafe\u0301, \\1 and \\1.\n\\1 \\1\n"
        await ui.burst("ctrl+z")
        assert ui.app.screen.area.text == "Cafe, cafe\u0301, \\1 and cafe.\ncafe \\1\n"
