import pytest

from lorewell.memory.pages import additions, relations, removal, updates
from support import tree, write
from support.tui import drive

RECENT = ["Prices are cents", "Deploy steps", "Coupon rounding", "Use uv"]


def test_it_starts_on_recent_pages_and_typing_searches(shop, play):
    before = tree(shop)

    @play
    async def steps(ui):
        assert ui.listed == RECENT and "Store integers" in ui.text
        await ui.type("remaind")
        assert ui.listed == ["Coupon rounding"]
        row = ui.app.view.results._row(ui.app.view.results.current, 60)[2]
        assert [row.plain[s.start : s.end] for s in row.spans if "bold" in s.style] == ["remainder"]
        assert "Ranked" in ui.text and "Backlinks  Prices are cents" in ui.text
        await ui.press("enter")
        assert ui.app.focused.id == "page"
        await ui.type("deploy")
        assert ui.listed == ["Deploy steps"]
        await ui.press("escape")
        assert ui.listed == RECENT

    assert tree(shop) == before


def test_the_list_says_when_it_ignored_quotes(shop, play):
    @play
    async def steps(ui):
        await ui.type('remainder "zzz qqq"')
        assert ui.listed == ["Coupon rounding"] and "1 found without the quotes" in ui.text


def test_enter_waits_for_the_hits_of_what_was_typed(shop, play):
    @play
    async def steps(ui):
        await ui.type("remainder\n")
        assert (ui.app.focused.id, ui.app.view.pane.page.title) == ("page", "Coupon rounding")


def test_a_query_wider_than_the_field_keeps_its_end_in_view(shop, play):
    @play
    async def steps(ui):
        await ui.type("opening " + "padding " * 22 + "ending")
        assert "ending" in ui.text and "opening" not in ui.text
        await ui.press("home")
        assert "opening" in ui.text


@pytest.mark.slow
def test_filters_narrow_and_complete(shop, memory, clock, play):
    updates.edit(memory, "use-uv", fields={"pinned": "true"})
    for title, fields in (("Old", {"expires": "2001-01-01"}), ("Doubted", {"flag": "stale"})):
        additions.add(memory, title, "Text.", fields=fields, project="other")
    additions.add(memory, "Floats", "Text.")
    relations.link(memory, "prices-are-cents", "floats", "supersedes")
    removal.archive(memory, ["deploy-steps"])
    clock.advance(days=3)

    @play
    async def steps(ui):
        await ui.type("ty")
        await ui.press("tab", "g", "tab")
        assert ui.app.view.search.value == "type:gotcha "
        assert ui.listed == ["Coupon rounding"]
        for typed, titles in {
            "tag:mon": ["Prices are cents"],
            "TAG:#Money integers": ["Prices are cents"],
            "project:other": ["Doubted"],
            "is:pinned": ["Use uv"],
            "is:expired": ["Old"],
            "is:stale": ["Doubted"],
            "is:superseded": ["Floats"],
            "is:archived": ["Deploy steps"],
            "path:gotchas": ["Coupon rounding"],
            "project:shop -integers": ["Coupon rounding"],
            "is:unused": [],
            "since:1d": [],
            "since:4d type:decision": ["Prices are cents"],
            "since:soon": [],
        }.items():
            await ui.press("escape")
            await ui.type(typed)
            assert ui.listed == titles, typed
        assert "is not a date" in ui.text


@pytest.mark.slow
def test_the_tree_counts_and_narrows_and_the_view_is_restored(shop, memory, play):
    write(memory.wiki.root, {"notes/loose.md": "# Loose\n"})
    additions.add(memory.acting(persona="critic"), "Be blunt", "Text.", scope="persona")

    @play
    async def steps(ui):
        counts = {"/".join(b.trail): b.count for b in ui.app.view.scopes.items}
        assert counts == {
            "All pages": 6,
            "Global": 1,
            "Projects": 3,
            "Projects/shop": 3,
            "Personas": 1,
            "Personas/critic": 1,
            "Unfiled/notes": 1,
            "Archive": 0,
        }
        await ui.click("  notes  ")
        assert ui.listed == ["Loose"]
        await ui.press("up", "up", "up", "enter", "down", "down", "ctrl+q")

    @play
    async def again(ui):
        assert ui.listed == ["shop", *RECENT[:3]]
        assert ui.app.view.pane.page.title == "Deploy steps"


def test_links_are_followed_by_key_and_mouse_with_back_and_forward(shop, play):
    @play
    async def steps(ui):
        pane = ui.app.view.pane
        await ui.press("enter", "right", "right", "enter")
        assert pane.page.title == "Coupon rounding"
        await ui.press("alt+left")
        assert pane.page.title == "Prices are cents"
        await ui.press("alt+right")
        assert pane.page.title == "Coupon rounding"
        await ui.press("backspace")
        await ui.click("gotchas/coupon-rounding.")
        assert pane.page.title == "Coupon rounding"


def test_a_file_saved_outside_shows_with_no_key_pressed(shop, play):
    @play
    async def steps(ui):
        await ui.type("zeppelin")
        assert ui.listed == []
        write(shop, {"notes/air.md": "# Airships\nA zeppelin is rigid.\n"})
        await ui.sees("is rigid")
        write(shop, {"notes/air.md": "# Airships\nA zeppelin floats.\n"})
        await ui.until(lambda: ui.text.count("zeppelin floats") == 2)
        (shop / "notes/air.md").unlink()
        await ui.until(lambda: not ui.listed)


@pytest.mark.slow
def test_long_lists_and_pages_load_in_part(memory, play):
    long = "".join(f"## Part {n}\n\n- an item\n\n```py\nx = {n}\n```\n\n" for n in range(600))
    pages = {f"n/{n}.md": f"---\ncreated: 2020-01-01\n---\n# Note {n}\n" for n in range(90)}
    write(memory.wiki.root, pages | {"long.md": f"[[#Part 300]]\n\n{long}Last words\n"})

    @play
    async def steps(ui):
        assert len(ui.listed) == 20 and len(ui.app.view.pane.reader.lines) < 200
        await ui.press("enter", "right", "enter")
        assert "x = 300" in ui.text
        await ui.press("end")
        assert "Last words" in ui.text
        await ui.press("escape", *["pagedown"] * 11)
        assert len(ui.listed) == 91


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_page_text_is_never_markup_or_an_escape(memory, play, size):
    odd = "[/api] list[int] [@click=app.quit]x[/] \x1b]0;title\x07\x1b[31mred &#x202e; \u202eend"
    page = f"---\ntags: ['[/b]']\ntype: '[/x]'\n---\n# {odd}\n\n{odd}\n\n|a|\n|-|\n|{odd}|\n"
    write(memory.wiki.root, {"[/b]/[bold].md": page})

    async def steps(ui):
        for keys in ("enter", "ctrl+e", "escape ctrl+r", "escape ctrl+space", "escape f5"):
            await ui.press(*keys.split())
            assert "[/api] list[int]" in ui.text
            assert not set(ui.text) & set("\x1b\x07\u202e")
        await ui.press("f6", "f4", "f2", "ctrl+space", "h", "escape", "ctrl+space", "p")
        assert "Pinned “[/api] list[int]" in ui.text

    play(steps, size=size)


def test_a_page_that_nests_without_limit_is_shown_as_text(memory, play):
    write(memory.wiki.root, {"stars.md": f"Before {'*' * 3000}a{'*' * 3000}"})

    @play
    async def steps(ui):
        assert ui.app.view.pane.reader.lines[2].plain.startswith("Before")


def test_search_by_meaning_begins_once_the_model_is_loaded(shop, hybrid):
    async def steps(ui):
        encoder = hybrid.encoder()
        await ui.until(lambda: len(set(hybrid.wiki.index.embedded(encoder))) == 1)
        await ui.type("discount voucher")
        assert "Coupon rounding" in ui.listed[:2]
        assert "hybrid search" in ui.text and "meaning +" in ui.text

    drive(hybrid.wiki, hybrid.caller, steps)
