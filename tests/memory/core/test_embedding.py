from lorewell.background.threads import Runtime
from lorewell.memory.core.index_jobs import embed_all
from support import write


def test_notes_get_their_vectors_before_newer_sessions(hybrid):
    index, encoder = hybrid.wiki.index, hybrid.encoder()
    embed_all(hybrid)
    for path in ("global/notes/note.md", "global/sessions/session.md"):
        write(hybrid.wiki.root, {path: f"The text of {path}."})
        hybrid.wiki.refresh()
    index.embed(encoder, wait=0, most=1)
    assert index.page_vector(encoder, "global/notes/note.md") is not None
    assert index.page_vector(encoder, "global/sessions/session.md") is None
    assert embed_all(hybrid) and len(set(index.embedded(encoder))) == 1


def test_a_request_ends_the_embedders_batch_and_what_was_done_is_kept(hybrid):
    index, encoder, runtime = hybrid.wiki.index, hybrid.encoder(), Runtime(hybrid.wiki)
    embed_all(hybrid)
    write(hybrid.wiki.root, {f"global/notes/{n}.md": f"Note number {n}." for n in range(3)})
    hybrid.wiki.refresh()
    runtime.note_caller(hybrid.caller)
    done, total = index.embedded(encoder)
    with runtime.serving():
        runtime._embed()
    assert index.embedded(encoder) == (done + 1, total)
    runtime._embed()
    assert index.embedded(encoder) == (total, total)
