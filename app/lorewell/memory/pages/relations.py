"""Typed links between pages, and replacing one page with another."""

from dataclasses import replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages.updates import Receipt, receipt, set_header
from lorewell.memory.search import refs
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.links import find_links
from lorewell_indexer.wiki.mounts import is_mounted
from lorewell_indexer.wiki.paths import fold, is_page, stem
from lorewell_indexer.wiki.relink import wikilink
from lorewell_indexer.wiki.resolver import Resolver

RELATIONS = ("supersedes", "contradicts", "derived_from", "related")


def link(memory: Memory, ref: str, other: str, relation: str = "related") -> Receipt:
    """Add a typed link from one page to another. `supersedes` also marks the other as replaced."""
    if relation not in RELATIONS:
        raise Invalid(f"{relation!r} is not a kind of link. Use one of {', '.join(RELATIONS)}.")
    with memory.change(f"Link {ref} to {other} as {relation}") as draft:
        source = refs.resolve(memory, ref)
        target = refs.resolve(memory, other)
        if relation == "supersedes":
            supersede(memory, draft, source, target)
        else:
            add_link(memory, draft, source, relation, target)
        return receipt(draft, source)


def supersede(memory: Memory, draft: Draft, new: str, old: str, status: str = "superseded") -> None:
    """Keep the old page, mark it, and point each at the other. `status` may be `merged`."""
    if old in linked(memory, draft, new, "superseded_by"):
        raise Invalid(f"{old} already supersedes {new}. Undo that first.")
    add_link(memory, draft, new, "supersedes", old)
    add_link(memory, draft, old, "superseded_by", new)
    set_header(draft, old, {"status": status})


def add_link(memory: Memory, draft: Draft, source: str, key: str, target: str) -> None:
    if source == target:
        raise Invalid(f"{source} cannot be linked to itself. Name another page.")
    if is_mounted(source) and not is_mounted(target):
        raise Invalid(
            f"{source} is the team's and {target} is not, so teammates could not follow a link "
            "between them. Share or unshare one of them first."
        )
    if target not in linked(memory, draft, source, key):
        written = link_text(memory, draft, source, target)
        set_header(draft, source, {key: [*draft.page(source).fields.each(key), written]})


def linked(memory: Memory, draft: Draft, source: str, key: str) -> list[str]:
    """The pages that one header key links to."""
    resolve = draft_resolver(memory, draft).resolve
    links = (link for link in find_links(draft.text(source)) if link.key == key)
    return [path for link in links if (path := resolve(source, link.target, link.wiki))]


def link_text(memory: Memory, draft: Draft, source: str, target: str) -> str:
    """The shortest wikilink from one page to another."""
    return wikilink(draft_resolver(memory, draft), source, target)


def draft_resolver(memory: Memory, draft: Draft) -> Resolver:
    """Resolves links as they will be once the draft is saved."""
    saved = memory.lookup.resolver(memory.scopes.qualifiers)

    def named(name: str) -> list[str]:
        new = [path for path in draft.after if is_page(path) and fold(stem(path)) == name]
        known = [path for path in saved.named(name) if not is_mounted(path) or memory.can_see(path)]
        return [path for path in dict.fromkeys(known + new) if draft.exists(path)]

    return replace(saved, named=named)
