import pytest

from lorewell.memory.admin import switches
from lorewell.memory.settings import config_edits
from lorewell.memory.settings.config import config_file, load_config, parse_config
from lorewell_indexer.errors import Invalid
from support import run
from support.upkeep import add, cli, cli_json, recalled, saved


@pytest.fixture
def file(wiki):
    return config_file(wiki.home)


def test_setting_keeps_comments_and_line_ends(file):
    file.write_bytes(b'\xef\xbb\xbf# Mine\r\n[lifetime]\r\nmid = "7d" # a week\r\n')
    cli("config", "set", "lifetime.mid", "2w")
    cli("config", "set", "approval", "Review")
    text = file.read_bytes()
    assert b'mid = "2w" # a week\r\n' in text
    assert b"# Mine\r\n" in text
    assert text.count(b"\n") == text.count(b"\r\n")
    assert cli("config", "get", "approval") == "review\n"
    assert cli_json("config", "get", "lifetime")["value"]["mid"] == "2w"
    cli("config", "unset", "lifetime.mid")
    assert cli_json("config")["lifetime.mid"] == "7d"


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("enabled", "No", False),
        ("remind-every", " 12", 12),
        ("lifetime.short", "0", "0"),
        ("lint.stop_words", "a, b", ["a", "b"]),
        ("lint.stop_words", '["a, b"]', ["a, b"]),
        ("redaction.patterns", "[a-z]x{2,3}", ["[a-z]x{2,3}"]),
        ("tui.keys.page.Open", "f2", "f2"),
        ("llm.command", 'say "hi"\n[x]', 'say "hi"\n[x]'),
    ],
)
def test_values_are_read_as_typed(wiki, key, typed, value):
    assert config_edits.set_text(wiki.home, key, typed) == value


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("aproval", "review", "no setting aproval. Did you mean approval"),
        ("lifetime.medium", "1d", "no setting lifetime.medium"),
        ("lifetime.mid", "7", "lifetime.mid must be a duration"),
        ("approval", "maybe", "one of auto, review"),
        ("remind_every", "-1", "whole number"),
        ("enabled", "", "true or false"),
        ("redaction.patterns", "(", "pattern"),
    ],
)
def test_bad_settings_are_refused_by_name(wiki, file, key, typed, message):
    with pytest.raises(Invalid, match=message):
        config_edits.set_text(wiki.home, key, typed)
    assert not file.exists()


def test_an_unknown_key_in_the_file_is_named_and_can_be_removed(wiki, file):
    file.write_text("[lint]\nmax_chars = 3\n")
    assert "lint.max_chars" in run("config", ok=False).stderr
    cli("config", "unset", "lint.max_chars")
    assert load_config(wiki.home).lint.max_entry_chars == 1500


def test_a_linked_file_stays_linked(wiki, file, home):
    (home / "dotfile").write_text("")
    file.symlink_to(home / "dotfile")
    cli("off")
    assert (home / "dotfile").read_text() == "enabled = false\n"


def test_every_setting_is_explained_by_the_program():
    assert config_edits.meanings().keys() == config_edits.defaults().keys()
    cli("config", "set", "tui.keys.pin", "ctrl+b")
    assert "# Record sessions.\ncapture.enabled = true\n" in cli("config")
    assert "capture.keep_days = 90" in cli("man")


def test_a_project_follows_or_overrides_the_global_switch(memory):
    page = add(memory, "Kept")
    add(memory, "Theirs", project="blog")

    def state():
        now = memory.next_request()
        return [switches.is_on(now.acting(project=name)) for name in ("shop", "blog")]

    steps = [
        (["off", "--here"], [False, True]),
        (["off"], [False, False]),
        (["on", "--project", "blog"], [False, True]),
        (["on"], [False, True]),
        (["on", "--follow"], [True, True]),
    ]
    for command, expected in steps:
        cli(*command)
        assert state() == expected
        assert recalled(memory) == {page}
    saved(memory, {"projects/blog/_project.md": "---\nMemory: OFF\n---\n"})
    assert state() == [True, False]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("max_chars = 1", "briefing.max_chars"),
        ("[briefing]\nMax-Chars = 1", "briefing.max_chars"),
        ("[sync]\nkeyword_only = true", "keyword_only"),
    ],
)
def test_a_misplaced_or_respelled_setting_is_named(text, meant):
    with pytest.raises(Invalid, match=rf"did you mean {meant}\?"):
        parse_config(text, "config.toml")


def test_a_number_or_a_switch_may_be_in_quotes():
    config = parse_config('enabled = "False"\n[briefing]\nmax_chars = "5000"', "config.toml")
    assert (config.enabled, config.briefing.max_chars) == (False, 5000)
