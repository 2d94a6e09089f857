from lorewell.memory.core.index_jobs import embed_all
from support import write


def test_notes_get_their_vectors_before_newer_sessions(hybrid):
    index, encoder = hybrid.wiki.index, hybrid.encoder()
    embed_all(hybrid)
    for path in ("global/notes/note.md", "global/sessions/session.md"):
        write(hybrid.wiki.root, {path: f"The text of {path}."})
        hybrid.wiki.refresh()
    index.embed(encoder, 1)
    assert index.page_vector(encoder, "global/notes/note.md") is not None
    assert index.page_vector(encoder, "global/sessions/session.md") is None
    assert embed_all(hybrid) and len(set(index.embedded(encoder))) == 1
