"""Lints for broken links, and for the contradictions that pages declare."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.relations import link_text
from lorewell.memory.search.reader import reaches_wiki
from lorewell.memory.upkeep.lint.findings import Finding, Fix
from lorewell_indexer.index.folder import walk
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.mounts import is_mounted, mount_of
from lorewell_indexer.wiki.page import Entry
from lorewell_indexer.wiki.paths import is_page, slug, stem
from lorewell_indexer.wiki.resolver import over_files, relative_target


def check_links(memory: Memory, entries: Sequence[Entry], live: set[str]) -> Iterator[Finding]:
    """Report broken links and declared contradictions.

    `live` are the pages that are still recalled.
    """
    scopes = memory.scopes
    root = memory.wiki.root
    places = ((path, scopes.place(path)) for path, _ in walk(root, pages_only=False))
    files = {path for path, place in places if memory.can_see(path) and not place.special}
    if memory.caller.is_local:  # A link to a page that was shared holds in that checkout.
        mounted = frozenset(filter(is_mounted, scopes.folders))
        files.update(memory.lookup.revisions(Filter(mounted)))
    names = [
        (name, path)
        for key in ("alias", "id", "title", "block")
        for name, path in memory.lookup.facts(key)
        if path in files
    ]
    resolver = over_files(files, names, scopes.qualifiers)
    resolve = replace(resolver, reaches_wiki=partial(reaches_wiki, memory)).resolve
    by_slug = defaultdict(list)
    for path in files:
        if is_page(path) and not scopes.place(path).archived and not is_mounted(path):
            by_slug[slug(stem(path))].append(path)
    declared = set()
    # Session pages quote prompts, whose links were never meant for the wiki.
    sources = (entry.path for entry in entries if entry.type != "session")
    for path, links in memory.lookup.link_targets(sources).items():
        broken = {}
        for target, wiki, key in links:
            found = resolve(path, target, wiki)
            if found is None:
                if wiki or not _is_beside(memory, path, target):
                    broken[target] = wiki
            elif key == "contradicts" and {path, found} <= live and (found, path) not in declared:
                declared.add((path, found))
        for target, wiki in broken.items():
            meant = by_slug.get(slug(stem(target)), []) if any(map(str.isalnum, target)) else []
            fix = None
            if wiki and len(meant) == 1 and scopes.place(path).is_filed:
                fix = Fix(f"link to {meant[0]}", partial(_retarget, memory, path, target, meant[0]))
            yield Finding(path, "broken-link", f"The link to {target} leads nowhere.", fix=fix)
    for path, other in declared:
        message = f"It contradicts {other}. Settle it with `lorewell resolve WINNER LOSER`."
        yield Finding(path, "contradiction", message, other)


def _is_beside(memory: Memory, path: str, target: str) -> bool:
    """Whether a relative link's target exists. A team page's must be within its checkout."""
    beside = relative_target(path, target)
    return mount_of(beside) == mount_of(path) and os.path.lexists(memory.wiki.file(beside))


def _retarget(memory: Memory, path: str, target: str, meant: str, draft: Draft) -> None:
    text = draft.text(path)
    written = link_text(memory, draft, path, meant)[2:-2]
    for link in reversed(find_links(text, draft.page(path).dialect)):
        if link.wiki and link.target == target:
            quoted = written.replace("'", "''") if link.quote == "'" else written
            text = text[: link.start] + quoted + text[link.end :]
    draft.write(path, text)
