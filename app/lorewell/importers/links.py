"""Makes the links between a store's records lead to the pages that they become."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from lorewell.importers.records import Record
from lorewell.memory.core.memory import Memory
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.paths import fold, parent, stem
from lorewell_indexer.wiki.relink import wikilink
from lorewell_indexer.wiki.resolver import over_files


class Links:
    """Points imported links at pages. `places` gives the page for each path in the store."""

    def __init__(
        self, memory: Memory, records: Sequence[Record], places: Mapping[str, str]
    ) -> None:
        self._places = places
        names = [(fold(n), r.path) for r in records for n in (r.title, *r.names) if n]
        # Where a store has a folder for each project, `[[project:page]]` names it.
        tops = {r.path.partition("/")[0] for r in records if "/" in r.path}
        self._before = over_files([r.path for r in records], names, {fold(t): t for t in tops})
        new = defaultdict(list)
        for path in places.values():
            new[fold(stem(path))].append(path)
        saved = memory.lookup.resolver({})
        self._after = replace(saved, named=lambda n: list({*saved.named(n), *new.get(n, ())}))

    def rewritten(self, record: Record, text: str) -> str:
        here = self._places[record.path]
        pieces = []
        done = 0
        for link in find_links(text):
            old = self._before.resolve(record.path, link.target, link.wiki) or ""
            if old not in self._places or link.start < done:
                continue
            new = self._places[old]
            if link.wiki:
                written = wikilink(self._after, here, new)[2:-2]
            else:
                written = quote(posixpath.relpath(f"/{new}", f"/{parent(here)}"))
            pieces += [text[done : link.start], written]
            done = link.end
        return "".join(pieces) + text[done:]


def mark_superseded(records: Sequence[Record]) -> None:
    """Mark each superseded page as such: stores say so only on its successor."""
    by_name = {name: record for record in records for name in record.names}
    for winner in records:
        named = winner.fields.get("supersedes")
        for link in named if isinstance(named, list) else ():
            if (loser := by_name.get(str(link).strip("[]"))) and loser is not winner:
                loser.fields["status"] = "superseded"
                loser.fields["superseded_by"] = [f"[[{winner.path}]]"]
