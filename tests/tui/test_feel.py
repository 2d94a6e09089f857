import pytest
from textual.color import Color

from lorewell.tui.keys import ACTIONS, PAGE_ACTIONS
from lorewell.tui.themes import load_themes
from support import run, run_json, tree, write


@pytest.mark.slow
def test_help_and_the_palette(shop, play):
    @play
    async def steps(ui):
        await ui.press("?")
        assert "Write a new page" in ui.text
        await ui.press("escape")
        await ui.type("why?")
        assert ui.app.view.search.value == "why?"
        await ui.press("ctrl+p")
        await ui.type("go hist\n")
        assert ui.app.current_mode == "history"
        await ui.click("Overview")
        assert "4 in force" in ui.text.replace("\xa0", " ")


@pytest.mark.slow
def test_keys_are_rebound_in_the_config(shop, wiki, play):
    write(wiki.home, {"config.toml": '[tui.keys]\nedit = "Ctrl+B"\nedti = "x"\n'})

    @play
    async def steps(ui):
        assert "^b Edit" in ui.text and "no action edti" in ui.complaints[0]
        await ui.press("ctrl+e")
        assert len(ui.app.screen_stack) == 1
        await ui.press("ctrl+b", "X", "ctrl+s")

    assert "XStore" in (shop / "decisions/prices-are-cents.md").read_text()


def test_a_users_theme_is_reloaded_on_save(shop, wiki, play):
    files = {"themes/mine.toml": '\ufeffbackground = "#102030"\r\n'}
    write(wiki.home, files | {"config.toml": 'tui.theme = "Mine"\n'})

    @play
    async def steps(ui):
        assert ui.app.screen.styles.background.r < 20
        write(wiki.home, {"themes/mine.toml": 'background = "#302010"\n'})
        await ui.until(lambda: ui.app.screen.styles.background.r > 40)
        write(wiki.home, {"themes/mine.toml": 'background = "mauvish"\n'})
        await ui.until(lambda: any("background must be a colour" in c for c in ui.complaints))


def test_every_theme_is_readable(tmp_path):
    def luminance(colour):
        parts = [((c + 0.055) / 1.055) ** 2.4 if c > 0.04045 else c / 12.92 for c in colour]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    themes, problems = load_themes(tmp_path)
    assert {"dark", "light", "high-contrast"} < set(themes) and not problems
    for theme in themes.values():
        inks = [getattr(theme, name) for name in ("foreground", "primary", "accent", "error")]
        for ink in (*inks, theme.warning, theme.success, theme.variables["muted"]):
            pair = [luminance(Color.parse(c).normalized) for c in (ink, theme.background)]
            assert max(pair) / min(pair) >= (7 if theme.name == "high-contrast" else 4.5)


def test_no_color_draws_no_colour(shop, monkeypatch, play):
    monkeypatch.setenv("NO_COLOR", "1")

    @play
    async def steps(ui):
        strips = ui.app.screen._compositor.render_strips()
        styles = [segment.style for strip in strips for segment in strip if segment.style]
        colours = [colour for style in styles for colour in (style.color, style.bgcolor) if colour]
        assert "Prices are cents" in ui.text and all(colour.is_default for colour in colours)


@pytest.mark.slow
def test_the_demo_leaves_nothing_behind(home, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    assert len(run_json("demo")["pages"]) >= 35
    assert tree(home) == {} and not list(home.iterdir()) and not list(scratch.iterdir())


def test_with_no_terminal_it_prints_the_status(shop):
    assert "keyword" in run().stdout


def test_each_action_in_the_menu_has_its_own_letter():
    letters = [action.letter for action in ACTIONS.values() if action.letter]
    assert len(set(letters)) == len(letters)
    assert all(ACTIONS[name].letter for name in PAGE_ACTIONS)
