"""Writers who wait side by side are committed together, each as a change of its own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lorewell.memory.changes import history, undoing
from lorewell.memory.pages import updates
from lorewell.memory.search.queries import search
from lorewell_indexer.errors import Conflict
from lorewell_indexer.wiki_history.git import GitError
from support import eventually, git, write
from support.agents import add

NAMES = ["walrus", "narwhal", "puffin", "otter"]


@pytest.fixture
def imports(memory, monkeypatch):
    """Each run of `git fast-import`."""
    add(memory, "Log", "start")
    runs, run = [], memory.wiki.git.run

    def counting(*arguments, **options):
        runs.extend(word for word in arguments[:1] if word == "fast-import")
        return run(*arguments, **options)

    monkeypatch.setattr(memory.wiki.git, "run", counting)
    return runs


def side_by_side(memory, works):
    store = memory.wiki.store
    with ThreadPoolExecutor(len(works)) as pool, store.lock():
        futures = []
        for work in works:
            futures.append(pool.submit(work, memory.next_request()))
            eventually(lambda: store.waiting_writers == len(futures))
    return futures


def test_one_run_of_git_makes_a_change_for_each(memory, imports):
    works = [lambda own, name=name: add(own, name, f"About the {name}.") for name in NAMES]
    added = [future.result() for future in side_by_side(memory, works)]
    assert len(imports) == 1 and git(memory.wiki.root, "status", "--porcelain") == ""
    assert {c.id for c in history.history(memory, limit=4)} == {a.outcome.change for a in added}
    assert [search(memory, name).hits[0].entry.title for name in NAMES] == NAMES
    undoing.undo(memory, added[1].outcome.change)
    assert [(memory.wiki.root / a.path).exists() for a in added] == [True, False, True, True]


def test_a_last_writer_who_fails_still_commits_the_others(memory, imports):
    def refused(own):
        with own.change("Nothing"):
            raise Conflict("No.")

    works = [lambda own, name=name: updates.edit(own, "Log", append=name) for name in NAMES]
    assert isinstance(side_by_side(memory, [*works, refused])[-1].exception(), Conflict)
    assert not memory.wiki.store.queued()
    assert [change.kind for change in history.history(memory, "Log")] == ["person"] * 5


def test_a_queue_keeps_an_outside_edit_apart_and_is_not_committed_twice(memory, monkeypatch):
    path, store = add(memory, "Log", "start").path, memory.wiki.store

    def failing(_):
        raise GitError("away")

    with monkeypatch.context() as patch:
        patch.setattr(memory.wiki.history, "record", failing)
        updates.edit(memory, path, append="first")
        write(memory.wiki.root, {path: (memory.wiki.root / path).read_text() + "by hand\n"})
        updates.edit(memory, path, append="second")
        updates.edit(memory, path, append="third")
    entries = {entry: entry.read_bytes() for entry in store.queued()}
    history.record_outside_edits(memory.wiki)
    for entry, data in list(entries.items())[1:]:  # As if it had died while clearing them.
        entry.write_bytes(data)
    kinds = [change.kind for change in history.history(memory, path)]
    assert kinds == ["person", "person", "outside", "person", "person"]
