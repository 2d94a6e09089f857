"""Makes one page of several, and settles which of two pages is right."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.private_sections import with_sections_of
from lorewell.memory.core.scopes import is_scope_file
from lorewell.memory.pages import updates
from lorewell.memory.pages.headers import MAX_ENTITIES, clean_title
from lorewell.memory.pages.page_moves import all_files, relinker_for
from lorewell.memory.pages.relations import draft_resolver, supersede
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.search import refs
from lorewell.memory.search.duplicates import find_twins
from lorewell.memory.search.queries import list_pages
from lorewell.memory.search.reach import Reach, superseded
from lorewell.memory.validity import tiers
from lorewell_indexer.errors import Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.links import body_links
from lorewell_indexer.wiki.page import Entry, Page
from lorewell_indexer.wiki.paths import fold, parent

MAX_MERGED = 100
_MIN_TAGGED = 3
_MAX_TAGGED = 12


@dataclass(frozen=True)
class Suggestion:
    """Pages that could be one. Give `revisions` to `merge`."""

    scope: str
    reason: str
    revisions: dict[str, str]  # by path, oldest page first


def merge(
    memory: Memory,
    pages: Sequence[str],
    *,
    title: str = "",
    body: str | None = None,
    revisions: Mapping[str, str] | None = None,
    reason: str = "",
) -> Receipt:
    """Merge pages into the first. The others stay, marked as merged, and are no longer recalled.

    With no `body`, each one's text is added under its title. `revisions` are by reference."""
    if len(pages) > MAX_MERGED:
        raise Invalid(f"Merge {MAX_MERGED} pages at most at a time.")
    with memory.change(reason=reason) as draft:
        paths = list(dict.fromkeys(refs.resolve(memory, ref) for ref in pages))
        if len(paths) < 2:
            raise Invalid("Name at least two different pages to merge.")
        expected = {refs.resolve(memory, ref): seen for ref, seen in (revisions or {}).items()}
        check_live(memory, paths)
        if (local := next(filter(memory.wiki.is_local, paths), paths[0])) != paths[0]:
            raise Invalid(
                f"{local} stays on this machine, and {paths[0]} does not. "
                "Name the local page first, to merge into it."
            )
        first, *others = (
            updates.checked_page(draft, path, expected.get(path, "")) for path in paths
        )
        memory = memory.writing_to(memory.scopes.place(first.path).scope)
        if body is not None and not body.strip():
            raise Invalid("The merged body is empty. Leave it out to join the pages' own.")
        with updates.naming(first.path):
            if body is None:
                text = edits.append(first.text, _joined(memory, draft, first, others))
            else:
                text = edits.replace_body(first.text, updates.clean_body(memory, body, first.text))
                text = with_sections_of(first.text, text)  # A model may have written it.
            draft.write(first.path, updates.refreshed(memory, text))
        renamed = {"title": clean_title(memory, title)} if title else {}
        updates.set_header(draft, first.path, _inherited(memory, first, others) | renamed)
        for other in others:
            supersede(memory, draft, first.path, other.path, "merged")
        draft.describe(f"Merge {len(paths)} pages into {first.path}")
        return updates.receipt(draft, first.path)


def resolve(memory: Memory, winner: str, loser: str, reason: str = "") -> Receipt:
    """Settle a contradiction: the winner supersedes the loser, and `contradicts` links go."""
    with memory.change(reason=reason) as draft:
        paths = refs.resolve(memory, winner), refs.resolve(memory, loser)
        if paths[0] == paths[1]:
            raise Invalid("The winner and the loser are one page. Name two.")
        check_live(memory, paths)
        for path, other in (paths, paths[::-1]):
            _drop_contradiction(memory, draft, path, other)
        supersede(memory, draft, *paths)
        draft.describe(f"Resolve {paths[0]} over {paths[1]}")
        return updates.receipt(draft, paths[0])


def suggestions(memory: Memory, project: str = "", tag: str = "") -> list[Suggestion]:
    """Suggest merges in each scope: near duplicates, then small groups that share a tag."""
    reach = Reach(
        all=True, project=project, shared=not project, unfiled=False, tags=(tag,) if tag else ()
    )
    entries = [e for e in list_pages(memory, reach, order="created")[::-1] if e.type != "session"]
    labels = {e.path: scope.label for e in entries if (scope := memory.scopes.place(e.path).scope)}
    groups: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    firsts: dict[str, str] = {}
    for twins in find_twins(memory, entries):
        older = twins.older
        newer = twins.newer
        if labels[older.path] == labels[newer.path] and newer.path not in firsts:
            first = firsts[newer.path] = firsts.setdefault(older.path, older.path)
            group = groups[labels[first], "near duplicates", first]
            group += [newer] if group else [older, newer]
    tagged: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        for name in {fold(tag.lstrip("#"))} if tag else set(map(fold, entry.tags)):
            if entry.path not in firsts and not entry.pinned:
                tagged[labels[entry.path], f"tagged {name}", ""].append(entry)
    fewest, most = (2, MAX_MERGED) if tag else (_MIN_TAGGED, _MAX_TAGGED)
    groups |= {key: group for key, group in sorted(tagged.items()) if fewest <= len(group) <= most}
    return [
        Suggestion(scope, why, {entry.path: entry.revision for entry in group})
        for (scope, why, _), group in groups.items()
    ]


def check_live(memory: Memory, paths: Sequence[str]) -> None:
    """Raise unless all are live, and all who read the others can read the first in their place."""
    scopes = memory.scopes
    for path in paths:
        if not scopes.place(path).is_filed or is_scope_file(path):
            raise Invalid(f"{path} is not a live page in a scope. Move or restore it first.")
    if paths[0] in superseded(memory):
        raise Invalid(f"{paths[0]} has itself been replaced. Name the page that replaced it.")
    home = scopes.place(paths[0]).scope
    for path in paths[1:]:
        scope = scopes.place(path).scope
        assert home and scope
        if home.project not in ("", scope.project) or home.persona != scope.persona:
            raise Invalid(
                f"{paths[0]} ({home.label}) does not reach the same readers as {path} "
                f"({scope.label}). Move one of them first."
            )


def _joined(memory: Memory, draft: Draft, first: Page, others: Sequence[Page]) -> str:
    seen = {" ".join(first.body.split())}
    text = ""
    for other in others:
        if (words := " ".join(other.body.split())) not in seen:
            seen.add(words)
            body = other.body
            if parent(other.path) != parent(first.path) and body_links(body):
                moves = {other.path: f"{parent(first.path)}/{other.path.rpartition('/')[2]}"}
                relinker = relinker_for(memory, moves, all_files(memory, draft))
                body = relinker.relink(other.path, body)[0]
            body = body.strip().removeprefix(f"# {other.title}\n").strip()
            text += f"\n## {other.title}\n\n{body}\n"
    return text


def _inherited(memory: Memory, first: Page, others: Sequence[Page]) -> dict[str, Value | None]:
    """The header values that the merged page takes from its parts.

    It is found by all that they were, and lasts as long as the longest."""
    pages = [first, *others]
    rules = memory.config.lifetime
    fields: dict[str, Value | None] = {}
    for key in ("tags", "files", "refs", "entities"):
        lists = [page.fields.tags if key == "tags" else page.fields.each(key) for page in pages]
        items = list(dict.fromkeys(item for each in lists for item in each))
        if len(items) > len(lists[0]):
            fields[key] = items[:MAX_ENTITIES] if key == "entities" else items
    if any(page.pinned for page in others):
        fields["pinned"] = "true"
    highest = max(pages, key=lambda page: page.fields.number("priority", 5))
    longest = max(pages, key=lambda page: tiers.end_of(page, tiers.UNUSED, rules))
    for page, keys in ((highest, ["priority"]), (longest, ["tier", "expires", "kept_until"])):
        fields |= {key: page.fields.get(key) for key in keys}
    # A doubt about any part is a doubt about the whole.
    for key in ("flag", "check", "check_until", "confirmed"):
        fields[key] = next(filter(None, (page.fields.get(key) for page in pages)), None)
    return {key: value for key, value in fields.items() if value or first.fields.get(key)}


def _drop_contradiction(memory: Memory, draft: Draft, path: str, other: str) -> None:
    lead = draft_resolver(memory, draft).resolve
    items = draft.page(path).fields.each("contradicts")
    kept = [
        item
        for item in items
        if all(lead(path, link.target, link.wiki) != other for link in body_links(item))
    ]
    if kept != items:
        updates.set_header(draft, path, {"contradicts": kept or None})
