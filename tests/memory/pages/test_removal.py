import subprocess

import pytest

from lorewell.memory.changes import erasure, history
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell.memory.search import queries, reader
from lorewell.memory.search.reach import Reach
from lorewell_indexer.errors import Invalid
from support import tree, write


def titles(entries):
    return sorted(entry.title for entry in entries)


def test_the_archive_is_out_of_sight_until_restored(memory):
    page = additions.add(memory, "Old", "apple", fields={"expires": "2001-01-01"})
    additions.add(memory, "Index", "[x](old.md)")
    removal.archive(memory, [page.path])
    assert queries.search(memory, "apple", Reach(all=True, include_expired=True)).hits == []
    assert titles(
        hit.entry for hit in queries.search(memory, "apple", Reach(archive=True)).hits
    ) == ["Old"]
    assert removal.archive_statistics(memory).by_scope == {"shop": 1}
    removal.restore(memory, [page.path])
    assert "expires" not in reader.read(memory, page.path).fields
    assert reader.read(memory, "Index").body == "[x](old.md)\n"


def test_archiving_a_second_page_of_one_path_keeps_both(memory):
    for body in ("one", "two"):
        removal.archive(memory, [additions.add(memory, "T", body).path])
    assert len(removal.archived(memory)) == 2
    assert removal.purge_archive(memory, older_than=86_400) == []
    assert len(removal.purge_archive(memory)) == 2
    assert removal.archived(memory) == []


def test_forget_selects_filed_pages_by_every_condition(memory):
    additions.add(memory, "Redis keys", "x", fields={"tier": "mid"})
    additions.add(memory, "Cache", "about REDIS", project="api")
    write(memory.wiki.root, {"vault/redis.md": "redis"})
    memory.wiki.refresh()
    assert titles(removal.to_forget(memory, "redis")) == ["Cache", "Redis keys"]
    assert titles(removal.to_forget(memory, "redis*")) == ["Redis keys"]
    assert titles(removal.to_forget(memory, "redis", project="api")) == ["Cache"]
    assert titles(removal.to_forget(memory, tier="mid")) == ["Redis keys"]
    with pytest.raises(Invalid):
        removal.to_forget(memory)


def test_a_scope_file_cannot_be_retired(memory):
    with pytest.raises(Invalid, match="scope"):
        removal.delete(memory, ["global/_global.md"])


@pytest.mark.parametrize("deleted_first", [False, True])
def test_erase_leaves_no_trace_on_this_machine(memory, home, deleted_first):
    secret, wiki = "zq81xkvault7734", memory.wiki
    kept = additions.add(memory, "Kept", "stays")
    additions.add(memory, "Door", f"The code is {secret} for now.")
    page_moves.move(memory, ["Door"], "global/gäte's.md")
    updates.edit(memory, "Door", body="Removed.")
    write(
        wiki.root,
        {"projects/shop/sessions/s.md": f"---\ntype: session\n---\nI typed {secret} here"},
    )
    wiki.state.database.rows("INSERT INTO injections (reason) VALUES (?)", [f"said {secret}"])
    if deleted_first:
        removal.delete(memory, ["Door"])
    ids = [change.id for change in history.history(memory)]

    erasure.erase(memory, "global/gäte's.md")

    files = [file for file in home.rglob("*") if file.is_file()]
    assert [file for file in files if secret.encode() in file.read_bytes()] == []
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    stored = subprocess.run(objects, cwd=wiki.root, capture_output=True, check=True).stdout
    assert secret.encode() not in stored and b"Door" not in stored
    assert [change.id for change in history.history(memory)] == ids
    assert tree(wiki.root)["projects/shop/sessions/s.md"].endswith(b"I typed (erased) here")
    assert [hit.entry.path for hit in queries.search(memory, "stays").hits] == [kept.path]
