import re

from support.agents import add, call


def titles(text):
    return re.findall(r"^## (.+) \(", text, re.MULTILINE)


def test_weak_hits_wait_behind_the_cursor_unless_many_are_asked_for(memory):
    for number in range(4):
        add(memory, f"Warm cache {number}", "A warm cache answers at once.")
    for number in range(3):
        add(memory, f"Lunch {number}", "The soup is served warm on the roof at noon.")
    first = call(memory, "memory_search", query="warm cache")
    assert titles(first) == [f"Warm cache {number}" for number in range(4)]
    assert first.endswith('cursor "4".')
    rest = call(memory, "memory_search", query="warm cache", cursor="4")
    assert titles(rest) == [f"Lunch {number}" for number in range(3)] and "cursor" not in rest
    assert len(titles(call(memory, "memory_search", query="warm cache", limit=20))) == 7
    assert len(titles(call(memory, "memory_search"))) == 7


def test_many_hits_stop_at_the_budget(memory):
    for number in range(10):
        add(memory, f"Cache {number}", "The cache is warm. " * 50)
    text = call(memory, "memory_search", query="cache", limit=50)
    assert len(text) < 8500 and text.endswith(f'cursor "{len(titles(text))}".')
