import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.memory.changes import history
from lorewell.tui.editor.lines import shown, written
from support import tree, write

PAGE = "decisions/prices-are-cents.md"


@pytest.mark.slow
def test_a_new_page_starts_from_its_template_and_completes_links(shop, play):
    @play
    async def steps(ui):
        await ui.press("ctrl+n")
        await ui.type("Deploy steps\n")
        assert "already exists" in ui.text
        await ui.type(" fail")
        await ui.press("tab", "enter", "home", *["down"] * 6, "enter", "ctrl+s")
        await ui.type("See [[coup")
        await ui.press("enter", "ctrl+s")
        await ui.type(" again")
        await ui.press("ctrl+s", "escape")
        assert ui.app.view.pane.page.title == "Deploy steps fail"

    text = (shop / "gotchas/deploy-steps-fail.md").read_text()
    assert text.count("---\n") == 2 and "type: gotcha\n" in text
    assert "**Symptom:** See [[coupon-rounding]] again\n\n**Cause:**" in text


@pytest.mark.slow
def test_an_edit_changes_only_what_was_typed_and_can_be_undone(wiki, play):
    original = "\ufeff---\r\ntitle:  'Odd'  # mine\r\n---\r\nOne\r\nTwo\x0c\u2028\nThree".encode()
    write(wiki.root, {"odd.md": original})

    @play
    async def steps(ui):
        await ui.press("ctrl+space", "e")
        await ui.type("Zero\n")
        await ui.press("ctrl+s", "escape")
        assert (wiki.root / "odd.md").read_bytes() == original.replace(b"One", b"Zero\r\nOne")
        await ui.press("ctrl+z")

    assert (wiki.root / "odd.md").read_bytes() == original


@given(*[st.text("ab\n\r\x0c", max_size=12), st.text("ab\n", max_size=12)])
def test_the_file_always_reads_back_as_what_the_editor_held(original, edited):
    assert written(original, shown(original)) == original
    assert shown(written(original, edited)) == edited


@pytest.mark.parametrize("leave", ["escape", "ctrl+q"])
@pytest.mark.parametrize(("answer", "is_saved"), [("s", True), ("d", False)])
def test_leaving_with_unsaved_text_asks_first(shop, play, leave, answer, is_saved):
    @play
    async def steps(ui):
        await ui.press("ctrl+space", "e", "X", leave)
        assert "Unsaved changes" in ui.text
        await ui.press("c")
        assert "XStore" in ui.text
        await ui.press(leave, answer)
        await ui.until(lambda: ui.app._exit or len(ui.app.screen_stack) == 1)

    assert ("XStore" in (shop / PAGE).read_text()) == is_saved


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["b", "y"])
def test_a_clash_shows_both_versions_and_loses_neither(shop, memory, play, answer):
    file = shop / PAGE

    @play
    async def steps(ui):
        await ui.press("ctrl+space", "e")
        await ui.type("Mine. ")
        file.write_text(file.read_text().replace("Store", "Theirs. Store"))
        await ui.press("ctrl+s")
        assert "Mine. Store" in ui.text and "Theirs. Store" in ui.text
        await ui.press(answer, "escape")
        assert len(ui.app.screen_stack) == 1

    if answer == "b":
        assert "Theirs" in file.read_text()
        assert "Mine" in file.with_stem("prices-are-cents-mine").read_text()
    else:
        assert "Mine" in file.read_text()
        assert "Theirs" in history.files_changed(memory, history.history(memory)[0].id)[0].before


@pytest.mark.slow
def test_edits_to_different_lines_merge_and_a_deleted_page_is_saved_again(shop, play):
    file = shop / PAGE

    @play
    async def steps(ui):
        await ui.press("ctrl+space", "e", "X")
        file.write_text(file.read_text().replace("type: decision", "type: rule"))
        await ui.press("ctrl+s", "m")
        assert "type: rule" in file.read_text() and "XStore" in file.read_text()
        file.unlink()
        await ui.press("Y", "ctrl+s", "enter")

    assert "type: rule" in file.read_text() and "XYStore" in file.read_text()


@pytest.mark.slow
def test_the_form_writes_only_changed_keys_and_keeps_bad_input_on_screen(shop, play):
    before = (shop / PAGE).read_text()

    @play
    async def steps(ui):
        await ui.press("ctrl+space", "h", *["tab"] * 8)
        await ui.type("77\n")
        assert "priority must be from 1 to 10" in ui.text
        await ui.press("escape")
        assert "without saving" in ui.text
        await ui.press("c", "backspace", "enter")

    assert (shop / PAGE).read_text().replace("priority: 7\n", "") == before
    assert "priority: 7\n" in (shop / PAGE).read_text()


def test_the_users_editor_and_obsidian_are_a_key_away(shop, home, monkeypatch, play):
    script = f'#!/bin/sh\necho "$1" > {home}/opened\n'
    write(home, {"bin/xdg-open": script, "bin/open": script})
    for program in (home / "bin").iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("EDITOR", "echo Appended >>")
    before = tree(shop)

    @play
    async def steps(ui):
        await ui.press("ctrl+o")
        assert (shop / PAGE).read_text().endswith("Appended\n")
        await ui.press("ctrl+z", "ctrl+g")

    assert tree(shop) == before
    address = (home / "opened").read_text()
    assert address.startswith("obsidian://open?path=%2F")
    assert address.endswith("%2Fdecisions%2Fprices-are-cents.md\n")
