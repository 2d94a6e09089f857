import json
import shutil

import pytest

from lorewell.hooks.handling import Request, handle
from lorewell.memory.admin import profiles
from lorewell.memory.mail import handoffs, messages
from lorewell.memory.pages import additions, updates
from lorewell.memory.settings import config_edits
from lorewell.memory.settings.config import load_config
from support import tree, write

PRICES = "decisions/prices-are-cents.md"


@pytest.mark.slow
def test_activity_shows_a_session_as_it_happens_and_withdraws_notes(shop, memory, repo, play):
    handoffs.begin(memory, "Finish the refunds")
    messages.send(memory, "shop", "Please bump the version")

    @play
    async def steps(ui):
        await ui.press("f3")
        assert "Finish the refunds" in ui.text and "Please bump the version" in ui.text
        await ui.press("x", "x")
        assert not messages.inbox(memory) and not handoffs.list_handoffs(memory)
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(repo)}
        event["prompt"] = "Explain [[coupon-rounding]] to me"
        handle(memory, Request("claude", "", "key", json.dumps(event).encode()))
        await ui.sees("● live")
        await ui.sees("by name  Coupon rounding")
        await ui.press("f6")
        assert "claude  ✓ no errors" in ui.text


@pytest.mark.slow
def test_what_an_agent_would_see_leaves_no_trace(shop, memory, wiki, play):
    handoffs.begin(memory, "Finish the refunds")
    additions.add(memory, "Zeppelin facts", "They float.", project="other")
    before = tree(wiki.root)

    @play
    async def steps(ui):
        await ui.press("f3", "w")
        assert "Project shop" in ui.text and "Finish the refunds" in ui.text
        assert "Zeppelin" not in ui.text
        await ui.press("shift+tab")
        await ui.type("-gone")
        assert "There is no folder" in ui.text

    assert tree(wiki.root) == before


@pytest.mark.slow
def test_proposals_are_kept_or_discarded(shop, memory, wiki, clock, play):
    config_edits.store(wiki.home, ["approval"], "review")
    agent = memory.acting(kind="agent", name="codex")
    updates.edit(agent, "prices-are-cents", body="Store whole cents.", overwrite=True)
    clock.advance(seconds=5)
    additions.add(agent, "Unwanted", "Noise.")

    @play
    async def steps(ui):
        assert "Review 2" in ui.text
        await ui.press("f4")
        assert "- Store integers" in ui.text and "+ Store whole cents" in ui.text
        await ui.press("k", "x")
        await ui.sees("lint finds nothing")

    assert "Store whole cents" in (shop / PRICES).read_text()
    assert not [path for path in tree(shop) if "unwanted" in path or "_proposals" in path]


@pytest.mark.slow
def test_each_finding_has_a_fix(shop, memory, play):
    updates.edit(memory, "deploy-steps", append="See [[coupon_rounding]].")
    updates.edit(memory, "use-uv", fields={"flag": "stale"})
    additions.add(memory, "Floats", "Use floats.", fields={"contradicts": "[[prices-are-cents]]"})

    @play
    async def steps(ui):
        await ui.press("f4", "f")
        assert "[[coupon-rounding]]" in (shop / "procedures/deploy-steps.md").read_text()
        await ui.press("f")
        await ui.type("cents\n")
        assert "status: superseded" in (shop / "notes/floats.md").read_text()
        await ui.press("f", "i")
        await ui.sees("lint finds nothing")

    assert "flag:" not in (memory.wiki.root / "global/notes/use-uv.md").read_text()


@pytest.mark.slow
def test_history_shows_before_and_after_and_undoes_an_older_change(shop, memory, play):
    before = (shop / PRICES).read_text()
    updates.edit(memory, "prices-are-cents", body="Store floats.")
    updates.edit(memory, "deploy-steps", append="Then wait.")

    @play
    async def steps(ui):
        await ui.press("f5", "down")
        assert "- Store integers" in ui.text and "+ Store floats" in ui.text
        await ui.press("u")
        assert "undone" in ui.text
        await ui.press("f2", "shift+f5")
        assert ui.app.view.path and "Changes to" in ui.text

    assert (shop / PRICES).read_text() == before
    assert "Then wait" in (shop / "procedures/deploy-steps.md").read_text()


@pytest.mark.slow
def test_history_asks_before_an_undo_removes_pages(memory, play):
    (page := memory.wiki.root / "mine.md").write_text("By hand")

    @play
    async def steps(ui):
        await ui.press("f5", "u")
        assert "Undoing this removes 1 page" in ui.text
        await ui.press("escape")
        assert page.exists()
        await ui.press("u", "enter")

    assert not page.exists()


@pytest.mark.slow
def test_settings_are_written_where_they_belong(shop, wiki, play):
    write(wiki.home, {"config.toml": "# mine\n"})
    other = profiles.add(wiki.home, "personal")

    async def steps(ui):
        await ui.press("f7", "enter", "down", "enter")
        await ui.click("Theme")
        await ui.type("light\n")
        assert ui.app.theme == "light"
        await ui.press("down", "enter")
        assert "memory: off" in (shop / "_project.md").read_text().replace('"', "")
        await ui.press("down", "down", "enter")
        await ui.until(lambda: ui.app._exit)

    assert play(steps).return_value == other.folder
    config = load_config(wiki.home)
    assert (config.enabled, config.approval, config.tui.theme) == (False, "review", "light")
    assert (wiki.home / "config.toml").read_text().count("# mine\n") == 1
    assert (wiki.home / "active-wiki").read_text().strip() == other.folder


@pytest.mark.slow
def test_the_welcome_connects_agents_and_gives_way_to_the_first_page(home, wiki, play):
    write(home, {".claude/settings.json": "{}"})

    @play
    async def steps(ui):
        assert "Welcome to Lorewell" in ui.text and "Claude Code" in ui.text
        await ui.press("down", "enter")
        assert "lorewell-hook" not in (home / ".claude/settings.json").read_text()
        await ui.press("enter")
        assert "lorewell-hook" in (home / ".claude/settings.json").read_text()
        write(wiki.root, {"first.md": "# The first page\n"})
        await ui.sees("1 page")
        assert "Welcome" not in ui.text


def test_the_welcome_opens_the_demo(play):
    async def steps(ui):
        await ui.press("enter")

    assert play(steps).return_value == "demo"


def test_a_model_that_cannot_be_fetched_is_told_of(wiki, home, play):
    write(wiki.home, {"config.toml": f'[model]\nfolder = "{home}/nowhere"\n'})

    @play
    async def steps(ui):
        await ui.click("Fetch the embedding model")
        await ui.until(lambda: ui.complaints)
        assert "lacks onnx/model.onnx" in ui.complaints[0] and not ui.app.progress


def test_a_wiki_that_vanishes_is_told_of(shop, wiki, play):
    @play
    async def steps(ui):
        shutil.rmtree(wiki.root)
        await ui.type("cents")
        assert "is missing" in ui.complaints[0]
