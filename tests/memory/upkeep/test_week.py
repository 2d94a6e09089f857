from lorewell.memory.pages import additions
from lorewell.memory.sessions.injection_log import Given, log_given
from lorewell.memory.upkeep.week import week


def test_the_week_counts_only_its_own_days(memory, clock):
    def give(session, title, trigger):
        given = [Given(memory.lookup.entry(paths[title]), trigger, "")]
        log_given(memory.acting(session=session), given, f"{session} {title} {trigger}")

    paths = {t: additions.add(memory, t, "Text.").path for t in ("Once", "Often", "Guard", "Idle")}
    give("old", "Once", "prompt")
    clock.advance(days=8)
    additions.add(memory, "Mine", "Text.")
    additions.add(memory.acting(kind="agent", name="codex"), "Theirs", "Text.")
    for step in ("a Often error", "b Often file", "b Guard guard", "b Idle listed"):
        give(*step.split())
    found = week(memory)
    assert [(entry.title, times) for entry, times in found.recalled] == [("Often", 2)]
    assert (found.sessions, found.by_trigger) == (2, {"error": 1, "file": 1})
    named = ([item.title for item in items] for items in (found.saved, found.held, found.unused))
    assert list(named) == [["Theirs"], ["Guard"], ["Idle"]]
