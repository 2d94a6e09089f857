import pytest

from support import write

FILLER = "".join(f"Filler sentence number {n}, which says little.\n\n" for n in range(60))
MANUAL = f"""# Manual

## Setup

{FILLER}## Tuning

The flux capacitor wants a warm start. See [[Other]].

```sh
make  tune
```

{FILLER}## Ending

A warm
start again.
"""


@pytest.mark.slow
def test_a_hit_opens_at_its_match_and_back_restores_the_place(wiki, play):
    write(wiki.root, {"manual.md": MANUAL, "Other.md": "Elsewhere.\n"})

    async def steps(ui):
        await ui.burst("=capacitor", "enter")
        assert "flux capacitor" in ui.text and "Library" not in ui.text
        await ui.burst("up", "up", "right")
        before = [line[:70] for line in ui.lines]
        await ui.burst("enter")
        assert "Elsewhere" in ui.text
        await ui.burst("backspace")
        assert [line[:70] for line in ui.lines[:-1]] == before[:-1]
        await ui.burst("ctrl+w")
        assert "Details" in ui.text and "Tuning" in ui.text
        await ui.burst("ctrl+w", "ctrl+e", "=Note: ", "ctrl+s")
        assert "Note: The flux" in ui.text
        await ui.burst("escape", "escape", "escape", "=again", "enter", "ctrl+w")
        assert "start again" in ui.text

    play(steps, size=(80, 24))


@pytest.mark.slow
def test_find_outline_and_copy(wiki, play):
    write(wiki.root, {"docs/manual.md": MANUAL})

    @play
    async def steps(ui):
        await ui.burst("enter", "/", "=WARM start")
        assert "1 of 2" in ui.text and "flux" in ui.text
        await ui.burst("enter")
        assert "2 of 2" in ui.text and "start again" in ui.text
        await ui.burst("=x")
        assert "not found" in ui.text
        await ui.burst("escape", "#", "=tun", "enter")
        assert "Tuning" in ui.lines[5]
        for typed, copied in {
            "": "make  tune",
            "wikilink": "[[manual]]",
            "heading": "[[manual#Tuning]]",
            "path": "docs/manual.md",
            "body": MANUAL.strip(),
        }.items():
            await ui.burst("ctrl+x", f"={typed}", "enter")
            assert ui.app.clipboard == copied
        y = next(y for y, line in enumerate(ui.lines) if "flux" in line)
        x = ui.lines[y].index("flux")
        await ui.pilot.mouse_down(offset=(x, y))
        await ui.pilot.hover(offset=(x + 13, y))
        await ui.pilot.mouse_up(offset=(x + 13, y))
        await ui.press("ctrl+c")
        assert ui.app.clipboard == "flux capacitor"


def test_a_page_of_properties_shows_them_and_their_links_lead_on(wiki, play):
    film = '\ufeff---\r\nDirector:\r\n  - "[[Ann Lee]]"\r\nimdbId: tt01\r\nseen:\r\n---\r\n'
    write(wiki.root, {"Film.md": film, "Ann Lee.md": "---\ncreated: 2020-01-01\n---\nBorn.\n"})

    @play
    async def steps(ui):
        for shown in ("Director  Ann Lee", "imdbId    tt01", "seen      –", "Ann Lee · tt01"):
            assert shown in ui.text
        await ui.burst("enter", "right", "enter")
        assert ui.app.view.pane.path == "Ann Lee.md"


def test_the_editor_continues_lists_and_completes_headings(wiki, play):
    write(wiki.root, {"a.md": "---\ncreated: 2020-01-01\n---\n## Why | not\n", "b.md": "## Own\n"})

    @play
    async def steps(ui):
        await ui.burst(
            "ctrl+space", "e", "down", "=- [x] a", "enter", "tab", "=b", "enter", "enter"
        )
        await ui.burst("=9. [[a#wh", "enter", "enter", "=[[#", "tab", "ctrl+s")

    typed = "- [x] a\n  - [ ] b\n9. [[a#Why not]]\n10. [[#Own]]"
    assert (wiki.root / "b.md").read_text() == f"## Own\n{typed}"
