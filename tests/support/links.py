from lorewell.memory.pages.page_moves import relinker_for
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.paths import is_page
from support import tree


def link_targets(memory):
    """For each page, the file that each of its links leads to, or None."""
    memory.wiki.refresh()
    files = {path: data for path, data in tree(memory.wiki.root).items() if "/." not in f"/{path}"}
    resolve = relinker_for(memory, {}, set(files)).before.resolve
    return {
        path: [resolve(path, link.target, link.wiki) for link in find_links(data.decode())]
        for path, data in files.items()
        if is_page(path)
    }


def assert_same_targets(before, after, moves):
    """A link that led nowhere is free to find a page."""
    for path, targets in before.items():
        now = after[moves.get(path, path)]
        assert len(now) == len(targets), path
        kept = [(moves.get(old, old), new) for old, new in zip(targets, now, strict=True) if old]
        assert all(wanted == new for wanted, new in kept), (path, kept)
