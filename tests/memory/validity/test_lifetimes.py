import shutil

import pytest

from lorewell.background.jobs import JOBS
from lorewell.background.schedule import Schedule
from lorewell.memory.admin import switches
from lorewell.memory.changes.undoing import undo
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.pages import feedback, removal, updates
from lorewell.memory.search import queries, reader
from lorewell.memory.upkeep.sweeper import Swept, promote, sweep
from lorewell.memory.validity import usage
from lorewell_indexer.errors import Invalid
from support import tree
from support.upkeep import add, cli, cli_json, configured, header, recalled, saved


def use(memory, path, times=1):
    for _ in range(times):
        usage.record_use(memory, [memory.lookup.entry(path)])


def elsewhere(memory, home):
    """The same pages on a machine that has used none of them."""
    shutil.copytree(memory.wiki.root, home / "clone")
    wiki = Wiki(home / "clone", home / "other-home", memory.wiki.clock)
    wiki.refresh()
    return begin_request(wiki, memory.caller)


@pytest.mark.parametrize(("tier", "hours"), [("short", 6), ("mid", 7 * 24)])
def test_a_page_lives_expires_is_swept_and_comes_back(memory, clock, tier, hours):
    path = add(memory, "Staging is down", tier=tier)
    clock.advance(hours=hours, seconds=-5)
    assert path in recalled(memory)
    clock.advance(seconds=10)
    assert path not in recalled(memory)
    assert not queries.search(memory, "staging").hits
    assert path in recalled(memory, include_expired=True)

    before = tree(memory.wiki.root)
    assert sweep(memory, dry_run=True).expired == [path]
    assert tree(memory.wiki.root) == before
    assert sweep(memory).expired == [path]
    assert recalled(memory, archive=True) == {f"_archive/{path}"}

    removal.restore(memory, [path])
    clock.advance(hours=hours - 1)
    assert sweep(memory) == Swept()
    assert path in recalled(memory)


def test_a_long_page_lives_for_ever_unless_configured(memory, clock):
    long, short = add(memory, "Long"), add(memory, "Short", tier="short")
    clock.advance(days=36_500)
    assert recalled(memory) == {long}
    memory = configured(memory, lifetime__long="1y", lifetime__short="0")
    assert recalled(memory) == {short}
    assert sweep(memory).expired == [long]
    assert memory.project is not None


@pytest.mark.parametrize(("tier", "life", "extension"), [("short", 6, 1), ("mid", 168, 24)])
def test_use_extends_without_rewriting_the_page(memory, clock, tier, life, extension):
    path = add(memory, "Busy", tier=tier)
    before = tree(memory.wiki.root)
    use(memory, path, 2)
    clock.advance(hours=life + 2 * extension, seconds=-5)
    assert path in recalled(memory)
    clock.advance(seconds=10)
    use(memory, path, 9)
    assert path not in recalled(memory)
    assert tree(memory.wiki.root) == before


def test_five_uses_promote_and_upkeep_tells_other_machines(memory, clock, home):
    promoted, extended = add(memory, "Five", tier="mid"), add(memory, "Four", tier="mid")
    use(memory, promoted, 5)
    use(memory, extended, 4)
    clock.advance(days=10)
    assert sweep(memory) == Swept(promoted=[promoted], extended=[extended])
    assert sweep(memory) == Swept()
    other = elsewhere(memory, home)
    assert recalled(other) == {promoted, extended}
    clock.advance(days=2)
    assert recalled(other) == recalled(memory) == {promoted}


def test_every_ten_uses_raise_the_priority(memory):
    entry = memory.lookup.entry(add(memory, "Popular", priority="8"))
    seen = []
    for times in (9, 1, 10, 10):
        use(memory, entry.path, times)
        seen.append(usage.effective_priority(entry, usage.uses(memory, [entry])[entry.path]))
    assert seen == [8, 9, 10, 10]


def test_expires_outranks_pinning_and_use(memory, clock):
    dated = add(memory, "Freeze", pinned="true", expires="2d", tier="mid")
    pinned = add(memory, "Pinned", pinned="true", tier="short")
    use(memory, dated, 6)
    clock.advance(days=3)
    assert sweep(memory) == Swept(expired=[dated])
    assert recalled(memory) == {pinned}
    removal.restore(memory, [dated])
    assert "expires" not in header(memory, dated)


def test_unfiled_and_unreadable_pages_are_never_touched(memory, clock):
    saved(
        memory,
        {
            "vault/a.md": "---\nexpires: 2001-01-01\ntier: short\n---\nMine\n",
            "vault/b.md": "---\ntype: session\ncreated: 2001-01-01\n---\nMine\n",
            "global/c.md": "---\npinned: true\ntier: [short\n---\nBroken\n",
        },
    )
    memory = configured(memory, lifetime__long="1d")
    clock.advance(days=999)
    assert sweep(memory) == Swept()
    assert len(recalled(memory)) == 3


def test_a_sweep_rewrites_no_link_in_an_unfiled_or_pinned_page(memory):
    add(memory, "Gone", scope="global", expires="2001-01-01")
    link = "[[global/notes/gone]]"
    kept = {"mine.md": link, "global/pinned.md": f"---\npinned: true\n---\n{link}"}
    saved(memory, kept | {"global/plain.md": "[it](notes/gone.md)"})
    sweep(memory)
    assert {path: reader.read(memory, path).text for path in kept} == kept
    for path in (*kept, "global/plain.md"):
        assert reader.show(memory, path).links == ["_archive/global/notes/gone.md"]


def test_a_header_saved_on_windows_expires_and_keeps_its_bytes(memory, clock):
    text = "\ufeff---\r\nTier: Short # for now\r\nCreated: 1 March 2020\r\n---\r\nText\r\n"
    saved(memory, {"global/a.md": text})
    assert sweep(memory).expired == ["global/a.md"]
    assert (memory.wiki.root / "_archive/global/a.md").read_bytes() == text.encode()


def test_session_pages_fade_by_use_and_feedback(memory, clock):
    idle, read, liked, useless, pinned = (
        add(memory, name, type="session", pinned=str(name == "e")) for name in "abcde"
    )
    feedback.give(memory, liked, "helpful")
    feedback.give(memory, useless, "not_helpful")
    clock.advance(days=61)
    use(memory, read)
    assert sweep(memory).faded == [useless]
    clock.advance(days=20)
    assert sweep(memory).faded == [idle]
    removal.restore(memory, [idle])
    clock.advance(days=20)
    assert sweep(memory).faded == [liked]
    assert recalled(memory) == {idle, read, pinned}


def test_a_sweep_is_one_undoable_change_across_personas(memory, clock):
    add(memory.acting(persona="critic"), "Private", tier="short")
    add(memory, "Shared", tier="short")
    add(memory, "Lasting", "See [[projects/shop/notes/shared]].")
    use(memory, add(memory, "Rising", tier="mid"), 5)
    before = tree(memory.wiki.root)
    clock.advance(days=1)
    assert len(sweep(memory).expired) == 2
    undo(memory)
    assert tree(memory.wiki.root) == before
    assert not sweep(memory, dry_run=True).promoted


def test_the_service_sweeps_daily_except_where_memory_is_off(memory, clock):
    path = add(memory, "Old", expires="2001-01-01")
    paused = add(memory, "Paused", project="blog", tier="short")
    switches.switch_project(memory, "off", "blog")
    schedule = Schedule(memory.wiki)
    schedule.run_due(JOBS)
    clock.advance(hours=23)
    schedule.run_due(JOBS)
    assert memory.lookup.entry(path)
    clock.advance(hours=2)
    schedule.run_due(JOBS)
    assert not memory.lookup.entry(path)
    assert memory.lookup.entry(paused)


def test_promoting_by_hand_and_editing_give_a_new_life(memory, clock):
    dated, old, edited = (
        add(memory, "A", expires="1h"),
        add(memory, "B"),
        add(memory, "C", tier="mid"),
    )
    clock.advance(days=30)
    promote(memory, dated)
    promote(memory, old, "Short")
    updates.edit(memory, edited, append="Still so.")
    assert recalled(memory) == {dated, old, edited}
    clock.advance(days=8)
    assert recalled(memory) == {dated}
    with pytest.raises(Invalid, match="short, mid, long"):
        promote(memory, dated, "eternal")


def test_feedback_moves_rank_and_retention(memory, clock):
    first = add(memory, "Deploy A", "Deploy with the script.", tier="short")
    second = add(memory, "Deploy Z", "Deploy with the script.", tier="short")

    def best():
        return queries.search(memory, "deploy script").hits[0].entry.path

    feedback.give(memory, second, "helpful")
    assert best() == second
    feedback.give(memory, first, "helpful")
    assert feedback.give(memory, second, "Wrong", "It was removed").flagged
    assert best() == first
    assert header(memory, second)["flag"] == "wrong"
    clock.advance(hours=6.5)
    assert recalled(memory) == {first}


def test_feedback_never_writes_to_an_unfiled_page(memory):
    saved(memory, {"mine.md": "Mine\n"})
    given = feedback.give(memory, "mine", "stale")
    assert (given.flagged, given.salience) == (False, 0.25)
    assert reader.read(memory, "mine").text == "Mine\n"


def test_the_commands(memory):
    gone, kept = (
        add(memory, "Gone", expires="2001-01-01"),
        add(memory, "Kept", expires="2001-01-01"),
    )
    assert cli_json("promote", "kept")["path"] == kept
    assert "Would archive 1 page" in cli("sweep", "--dry-run")
    assert cli_json("sweep")["archived"] == [gone]
    assert cli_json("feedback", "kept", "not-helpful")["salience"] == 0.75
    stats = cli_json("stats")
    assert (stats["pages"], stats["archived"], stats["by_tier"]) == (1, 1, {"long": 1})
    assert "shop 1" in cli("stats")
    assert [page["path"] for page in cli_json("recent", "--since", "1d")["pages"]] == [kept]
