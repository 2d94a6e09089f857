import itertools
import random

import pytest

from lorewell.memory.core.derived import Derived
from lorewell.memory.recall.records import session_source
from lorewell.memory.sessions.session_pages import CHANGED
from support.agents import add
from support.upkeep import saved


def test_a_value_of_notes_outlasts_a_turn_but_no_change_to_a_note(memory):
    path, counter = add(memory, "Note", "x").path, itertools.count()

    def values():
        memory.wiki.refresh()
        return [memory.wiki.derived(key, counter.__next__, of_notes=key) for key in (True, False)]

    assert values() == values() == [0, 1]
    saved(memory, {"projects/shop/sessions/one.md": "A turn"})
    assert values() == [0, 2]
    (memory.wiki.root / path).unlink()
    assert values() == [3, 4]
    memory.wiki.index.rebuild()
    assert values() == [5, 6]


def test_following_sessions_gives_what_starting_afresh_would(memory):
    add(memory, "Note", "x")
    chance, names = random.Random(1), ["a.py", "src/B.py", "src/c.py", "d.md"]
    saved(memory, {"projects/shop/sessions/first.md": "x"})
    for _ in range(12):
        path = f"projects/shop/sessions/{chance.randrange(4)}.md"
        if files := chance.sample(names, chance.randrange(4)):
            saved(memory, {path: f"---\n{CHANGED}: [{', '.join(files)}]\n---\n"})
        else:
            (memory.wiki.root / path).unlink(missing_ok=True)
            memory.wiki.refresh()
        kept, asked = memory.wiki.derived, frozenset(name.lower() for name in names[:3])
        followed = session_source(memory).files
        memory.wiki.derived = Derived(memory.wiki.index)
        assert followed.likeness(asked) == pytest.approx(
            session_source(memory).files.likeness(asked)
        )
        memory.wiki.derived = kept
