import pytest

from support import tree
from support.teams import page, team_files


@pytest.mark.slow
def test_the_team_is_a_scope_to_browse_and_move_to(shop, repo, play):
    team_files(repo, {"notes/oncall.md": page("On call", "Page the lead.", updated="2020-01-01")})

    @play
    async def steps(ui):
        await ui.press("ctrl+r")
        await ui.type("team\n")
        assert "Teammates cannot follow" in ui.text
        await ui.press("enter")
        assert "docs/memory/decisions/prices-are-cents.md" in tree(repo)
        await ui.click("Team")
        assert "On call" in ui.text and "Deploy steps" not in ui.text
        team_files(repo, {"new.md": page("From a checkout")})
        await ui.sees("From a checkout")
        await ui.click("On call")
        await ui.sees("Page the lead.")
        await ui.press("ctrl+r")
        await ui.type("projects/shop\n")
        await ui.press("enter")
        assert (shop / "notes/oncall.md").exists()
