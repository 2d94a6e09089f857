"""Tags and pins several pages as one change."""

from collections.abc import Sequence

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import updates
from lorewell.memory.pages.headers import clean_fields
from lorewell.memory.search import refs
from lorewell_indexer.wiki.paths import fold


def retag(memory: Memory, pages: Sequence[str], add: Sequence[str], remove: Sequence[str]) -> bool:
    """Say whether any tag changed. Each page keeps its other tags, in their order."""
    unwanted = {fold(tag) for tag in remove}
    added = clean_fields(memory, {"tags": list(add)})["tags"] or []
    with memory.change(f"Retag {_named(pages)}") as draft:
        for path in (refs.resolve(memory, ref) for ref in pages):
            fields = draft.page(path).fields
            tags = [tag for tag in fields.tags if fold(tag) not in unwanted]
            tags += [tag for tag in added if fold(tag) not in map(fold, tags)]
            if tags != fields.tags:
                key = "tag" if "tag" in fields and not fields.each("tags") else "tags"
                updates.set_header(draft, path, {key: tags or None})
        return bool(draft.changes())


def pin(memory: Memory, pages: Sequence[str], pinned: bool) -> None:
    with memory.change(f"{'Pin' if pinned else 'Unpin'} {_named(pages)}") as draft:
        for path in (refs.resolve(memory, ref) for ref in pages):
            if draft.page(path).pinned != pinned:
                updates.edit(memory, path, fields={"pinned": "true" if pinned else None})


def _named(pages: Sequence[str]) -> str:
    return pages[0] if len(pages) == 1 else f"{len(pages)} pages"
