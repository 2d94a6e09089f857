"""A person's two answers to pages that have vanished: put them back, or accept the loss."""

from lorewell.memory.changes.history import catch_up
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.missing_pages import Held
from lorewell.memory.core.wiki import Wiki
from lorewell_indexer.errors import NotFound
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki_history.history import new_change_id
from lorewell_indexer.wiki_history.note import Note


def hold(wiki: Wiki, wait: float = 120) -> Held | None:
    """Check for missing pages. If the wiki is held, return why, with every missing page."""
    with wiki.store.lock(wait):
        try:
            wiki.missing_pages.examine()
        except Held as held:
            return held
    return None


def restore(memory: Memory) -> list[str]:
    """Write the missing pages again as history last saw them."""
    memory.check_writable()
    wiki = memory.wiki
    if (held := hold(wiki)) is None:
        return []
    with wiki.store.lock():
        note = Note(new_change_id(), "Restore missing pages", memory.actor, "person", memory.now())
        draft = Draft(wiki.root, note, recorded=False)
        committed = wiki.git.tree()
        if not committed.keys() >= set(held.pages):
            raise NotFound(
                "History does not have the missing pages. Put the folder back, or restore a backup."
            )
        contents = wiki.git.objects([committed[path] for path in held.pages])
        for path, data in zip(held.pages, contents, strict=True):
            draft.put(path, data)
        wiki.store.apply(draft)
        wiki.index.refresh()
        wiki.missing_pages.accept()
    return held.pages


def accept(memory: Memory) -> None:
    """Record the folder as it is. The next sync deletes the missing pages on other machines."""
    memory.check_writable()
    catch_up(memory.wiki, accepts_loss=True)
