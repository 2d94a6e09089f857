from lorewell.memory.pages import additions, updates
from lorewell.memory.search import queries, reader
from lorewell.memory.search.reach import Reach
from support import write


def tagged(memory, tag):
    return [entry.tags for entry in queries.list_pages(memory, Reach(tags=(tag,)))]


def test_a_nested_inline_tag_is_found_under_its_parent(memory):
    write(memory.wiki.root, {"a.md": "Call Ann. #Todo/home"})
    memory.wiki.refresh()
    assert tagged(memory, "todo") == tagged(memory, "#todo/home") == [["Todo/home"]]
    assert tagged(memory, "home") == []


def test_a_tag_is_written_as_obsidian_accepts_it_and_found_as_it_was_given(memory):
    additions.add(memory, "Runtime", "Text", fields={"tags": "node.js, two words"})
    assert tagged(memory, "node.js") == [["node-js", "two-words"]]


def test_retagging_leaves_the_owners_spellings(memory):
    write(memory.wiki.root, {"a.md": "---\ntags: [v1.2]\n---\n"})
    updates.retag(memory, ["a.md"], ["v1.3"], [])
    assert reader.read(memory, "a.md").tags == ["v1.2", "v1-3"]
