"""Adds a page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lorewell.memory.core.memory import Memory
from lorewell.memory.core.scopes import PROMPTS, Place, Scope, is_scope_file
from lorewell.memory.core.team_pages.reading import LOCAL_KEYS
from lorewell.memory.pages.bodies import opening_heading, without_header, without_heading
from lorewell.memory.pages.headers import clean_title, new_id, provenance
from lorewell.memory.pages.placement import ScopeChoice, choose_scope, folder_for, free_path
from lorewell.memory.pages.relations import add_link, supersede
from lorewell.memory.pages.updates import Receipt, cleaned, receipt
from lorewell.memory.search import refs
from lorewell.memory.search.reach import superseded
from lorewell.memory.validity.expiry import expired
from lorewell_indexer.errors import Conflict, Invalid
from lorewell_indexer.storage.draft import Draft
from lorewell_indexer.wiki.edits import new_page
from lorewell_indexer.wiki.fields import Fields, Value
from lorewell_indexer.wiki.paths import check_portable, checked, fold, parent, slug, stem

# A file name this long may have lost the words that tell two titles apart.
_TELLING_SLUG_BYTES = 90


class Exists(Conflict):
    def __init__(self, path: str, revision: str) -> None:
        super().__init__(
            f"That page already exists: {path} (revision {revision}). Append to it, "
            "replace its body using that revision, supersede it, or choose another title."
        )
        self.path = path


def add(
    memory: Memory,
    title: str,
    body: str,
    *,
    fields: Mapping[str, Value | None] | None = None,
    scope: ScopeChoice = "",
    project: str = "",
    supersedes: Sequence[str] = (),
    links: Mapping[str, Sequence[str]] | None = None,
    reason: str = "",
    keeps_heading: bool = False,
    at: str = "",
) -> Receipt:
    """Write a new page, as one change.

    `fields` are the header's other keys: type, tags, files, expires, pinned and so on. `links`
    names, for each kind of typed link, the pages that it leads to. `at` is a path within the scope,
    in place of one made from the type and the title.

    With no title, the body's own header or first heading gives one. An agent's heading that only
    repeats the title is dropped, unless it `keeps_heading`."""
    content = without_header(memory, body, {"title": title, **(fields or {})}, Fields())
    title = str(content.fields.pop("title") or opening_heading(content.body))
    if memory.caller.kind == "agent" and not keeps_heading:
        content.body = without_heading(content.body, title)
    with memory.change(reason=reason) as draft:
        replaced = [refs.resolve(memory, ref) for ref in supersedes]
        home = choose_scope(memory, draft, scope, project)
        memory = memory.writing_to(home)
        title = clean_title(memory, title)
        content = cleaned(memory, content, Place(home))
        draft.describe(f"Add {title}")
        given = {key: value for key, value in content.fields.items() if value}
        if given.get("pinned") == "false":
            del given["pinned"]
        if at:
            path = _chosen_path(memory, draft, home, at)
        else:
            folder = folder_for(memory, home, str(given.get("type", "")))
            _refuse_twin(memory, draft, home, folder, title, replaced)
            path = free_path(memory, draft, folder, slug(title))
        stamps = provenance(memory)
        header = {"id": new_id(memory.now()), "title": title, "type": "note"} | given
        if given.get("files") and "commit" in stamps and home.project == _own_project(memory, home):
            header.setdefault("confirmed", stamps["commit"])
        if home.is_team:
            stamps = {key: value for key, value in stamps.items() if key not in LOCAL_KEYS}
        draft.write(path, new_page(header | stamps | given, content.body))
        for old in replaced:
            supersede(memory, draft, path, old)
        for key, others in (links or {}).items():
            for other in others:
                add_link(memory, draft, path, key, refs.resolve(memory, other))
        return replace(receipt(draft, path), remarks=content.remarks)


def _chosen_path(memory: Memory, draft: Draft, home: Scope, given: str) -> str:
    inside = memory.redact(checked(given)).removeprefix(f"{home.folder}/")
    path = f"{home.folder}/{inside}"
    for name in inside.split("/"):
        check_portable(name)
    place = memory.scopes.place(path)
    is_elsewhere = home.persona and not home.project and fold(inside).startswith("projects/")
    if place.special not in ("", PROMPTS) or is_scope_file(path) or is_elsewhere:
        raise Invalid(f"Lorewell keeps {inside} for its own use. Choose another path.")
    if draft.exists(path):
        raise Exists(path, draft.page(path).revision)
    return free_path(memory, draft, parent(path), stem(path))


def _own_project(memory: Memory, home: Scope) -> str:
    """The name of the caller's own project. Its commit says nothing about another's files."""
    if home.is_team:
        return home.project
    own = memory.project
    is_new = memory.scopes.project(home.project) is None
    return own.project if own else home.project if is_new else ""


def _refuse_twin(
    memory: Memory, draft: Draft, scope: Scope, folder: str, title: str, replaced: list[str]
) -> None:
    name = slug(title)
    tells = len(name.encode()) < _TELLING_SLUG_BYTES and (name != "page" or fold(title) == name)
    twins = memory.lookup.having(["title"], title)
    if tells:
        twins += [*memory.lookup.having(["name"], name, title), f"{folder}/{name}.md"]
    retired = {*replaced, *superseded(memory), *expired(memory), scope.file}
    for path in twins:
        here = path.startswith(f"{folder}/") or memory.scopes.place(path) == Place(scope)
        if here and path not in retired and draft.exists(path):
            entry = memory.lookup.entry(path) or draft.page(path)
            raise Exists(path, entry.revision)
