import json

from hypothesis import given, settings
from hypothesis import strategies as st

from lorewell.hosts.jsonc import JsonDocument

TEXT = st.text('a"/*\\,}é\n', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.dictionaries(TEXT, VALUES, max_size=4), VALUES, st.sampled_from([None, 2, "\t"]))
def test_adding_then_removing_gives_back_the_text(data, value, indent):
    document = JsonDocument(text := json.dumps(data, indent=indent))
    document.put(("new key",), value)
    assert json.loads(document.text) == data | {"new key": value}
    document.remove(("new key",))
    assert document.text == text
    for key in list(data):
        document.remove((key,))
        del data[key]
        assert json.loads(document.text) == data


def test_a_removal_keeps_the_comments_around_it():
    document = JsonDocument('{\n  // first\n  "a": 1, "b": 2, // second\n  "c": 3 // third\n}')
    document.remove(("a",))
    document.remove(("c",))
    assert document.data == {"b": 2}
    assert all(word in document.text for word in ("first", "second", "third"))
