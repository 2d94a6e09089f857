"""ai-memory's tools for pages. Its paths start at the project; `_global` is the global scope."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Literal

from pydantic import Field

from lorewell.advice import advisor_for
from lorewell.mcp.arguments import Names, in_project
from lorewell.mcp.compat.answers import (
    WHOLE_CHARS,
    answer,
    bounded,
    changed,
    notes,
    remarks_on,
)
from lorewell.mcp.tool import Tool
from lorewell.memory.admin.switches import is_on
from lorewell.memory.core import page_types
from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import additions, feedback, removal, updates
from lorewell.memory.search import refs, retrieval
from lorewell.memory.search.reach import Reach, filter_for
from lorewell.memory.sessions import session_store
from lorewell.memory.text.agent_text import shortened
from lorewell_indexer.errors import Conflict, Invalid, NotFound, Refused
from lorewell_indexer.wiki.fields import Value
from lorewell_indexer.wiki.page import parse_page
from lorewell_indexer.wiki.paths import checked, fold, is_page, is_under, parent, slug, stem

GLOBAL = "_global"
SharedScope = Literal["global", "profile"]  # Both are read in every project.
_TIERS = {"working": "mid", "episodic": "long", "semantic": "long", "procedural": "long"}
_TYPES = {page_types.type_folder(kind): kind for kind in page_types.TYPES}
_TYPES |= {"_rules": "rule", "runbooks": "procedure", "concepts": "fact"}


def memory_query(
    memory: Memory,
    query: str,
    limit: int = 10,
    everywhere: Annotated[bool, Field(alias="global")] = False,
    scopes: Annotated[list[dict[str, str]], Field(max_length=25)] | None = None,
    kind: str = "",
    tag: str = "",
    explain: bool = False,
    include_expired: bool = False,
    include_superseded: bool = False,
    project: str = "",
) -> str:
    """Search this project and global pages, those of each {project} in `scopes`, or with `global`
    every project."""
    if scopes and (everywhere or project or not all(each.get("project") for each in scopes)):
        raise Invalid("Each of `scopes` names a `project`, and then no other argument does.")
    reach = Reach(
        all=everywhere,
        include_expired=include_expired,
        include_superseded=include_superseded,
        types=(kind,) if kind else (),
        tags=(tag,) if tag else (),
    )
    if scopes:
        reach = replace(reach, all=True, only=_pages_of(memory, [s["project"] for s in scopes]))
    results = retrieval.search(
        within(memory, project), query, reach, bounded(limit), advisor=advisor_for(memory)
    )
    return notes(**results.as_json(explain))


def memory_write_page(
    memory: Memory,
    path: str,
    body: str,
    title: str = "",
    kind: str | None = None,
    abstract: str | None = None,
    tier: Literal["working", "episodic", "semantic", "procedural"] | None = None,
    tags: Names | None = None,
    entities: Names | None = None,
    pinned: bool | None = None,
    expires_at: str | None = None,
    session_id: str = "",
    expected_page_id: str = "",
    create_only: bool = False,
    scope: SharedScope | None = None,
    project: str = "",
) -> str:
    """Write a page, such as decisions/money.md. `expected_page_id` is the `page_id` last read."""
    project = _chosen(project, scope)
    memory = within(memory, project, True)
    given = parse_page(checked(path), body.encode())
    if session_id:
        memory = memory.acting(session=session_store.find_session(memory, session_id).id)
    named: dict[str, Value | None] = {"type": kind, "description": abstract, "tags": tags}
    named |= {"entities": entities, "expires": expires_at, "tier": tier and _TIERS[tier]}
    named["pinned"] = None if pinned is None else str(pinned).lower()
    fields = {key: value or None for key, value in named.items() if value is not None}
    with memory.change(f"Write {path}") as draft:
        if existing := _located(memory, path, project):
            if create_only:
                raise Conflict(f"{existing} already exists. Leave out `create_only` to replace it.")
            fields |= {"title": title} if title else {}
            saved = updates.edit(
                memory,
                existing,
                fields=fields,
                body=body,
                revision=expected_page_id,
                overwrite=True,
            )
        elif expected_page_id:
            raise NotFound(f"There is no page {path}. Leave out `expected_page_id` to make it.")
        else:
            # The alias lets the same path find the page again, wherever it is moved.
            fields["aliases"] = [_alias(path)]
            if not kind and "type" not in given.fields:
                fields["type"] = _TYPES.get(parent(path), "note")
            saved = additions.add(
                memory,
                title or given.title,
                body,
                fields=fields,
                scope="global" if project == GLOBAL else "",
                keeps_heading=True,
                at=path if is_page(path) else f"{path}.md",
            )
        draft.note.summary = f"Write {saved.path}"
    remarks = remarks_on(memory, saved, "remove that one with memory_delete_page")
    return changed(saved.outcome, page_id=saved.revision, path=saved.path, **remarks)


def memory_read_page(
    memory: Memory,
    path: str = "",
    query: str = "",
    max_chars: Annotated[int, Field(gt=0)] = WHOLE_CHARS,
    scope: SharedScope | None = None,
    project: str = "",
) -> str:
    """Read the page at `path`, or else the best one for `query`."""
    project = _chosen(project, scope)
    memory = within(memory, project)
    if query and not path:
        reach = Reach(folder="global" if project == GLOBAL else None)
        if not (hits := retrieval.search(memory, query, reach, 1, counts=False).hits):
            raise NotFound("No page matches. Try other words.")
        path = hits[0].entry.path
    shown = retrieval.read(memory, _located(memory, path, project) or path)
    page = shown.page
    about = {"links": shown.links, "backlinks": shown.backlinks, "cautions": shown.cautions}
    body = shortened(page.body, max_chars, " … [cut]")
    return notes(page_id=page.revision, path=page.path, title=page.title, body=body, **about)


def memory_delete_page(
    memory: Memory,
    path: str,
    expected_page_id: str = "",
    scope: SharedScope | None = None,
    project: str = "",
) -> str:
    """Forget a page. It goes to the archive."""
    project = _chosen(project, scope)
    memory = within(memory, project)
    if not (found := _located(memory, path, project)):
        raise NotFound(f"There is no page {path} here. Search for it to get its path.")
    plan = removal.archive(memory, [found], revision=expected_page_id)
    return changed(plan.outcome, deleted=True, path=found)


def memory_feedback(
    memory: Memory,
    path: str,
    signal: Literal["helpful", "not_helpful", "stale", "wrong"],
    reason: str = "",
    project: str = "",
) -> str:
    """Say how a page served you."""
    memory = within(memory, project)
    ref = _located(memory, path, project) or path
    return answer(**asdict(feedback.give(memory, ref, signal, reason)))


def within(memory: Memory, project: str, may_be_new: bool = False) -> Memory:
    return in_project(memory, "" if project == GLOBAL else project, may_be_new)


def familiar(function: Callable[..., str], *already_met: str, read_only: bool = False) -> Tool:
    """A project's name is unique here, so its `workspace` adds nothing to it."""
    return Tool(function, read_only, already_met=("workspace", *already_met))


def _chosen(project: str, scope: SharedScope | None) -> str:
    if scope and project not in ("", GLOBAL):
        raise Invalid("Give either `scope` or `project`.")
    return GLOBAL if scope else project


def _pages_of(memory: Memory, projects: list[str]) -> frozenset[str]:
    found: set[str] = set()
    for project in projects:
        if not is_on(there := within(memory, project)):
            raise Refused(f"The user has turned memory off for {project}. Go on without it.")
        reach = Reach(folder="global" if project == GLOBAL else None)
        reach = replace(reach, include_expired=True, include_superseded=True)
        found.update(memory.lookup.revisions(filter_for(there, reach)))
    return frozenset(found)


def _alias(path: str) -> str:
    return f"{parent(path)}/{stem(path)}".lstrip("/")


def _located(memory: Memory, path: str, project: str) -> str:
    """The page that a path means: one of the wiki's own, or else one inside the project."""
    if refs.find(memory, path) == path:
        return path
    scope = memory.project if project != GLOBAL else None
    if scope is None and project != GLOBAL and memory.identity and memory.identity.checkout:
        return ""
    folder = scope.folder if scope else "global"
    inside = _alias(checked(path))
    found = [entry.path for entry in memory.lookup.entries([f"{folder}/{inside}.md"])]
    found += memory.lookup.having(["alias"], inside)
    # An imported page keeps its old path in `origin`.
    for entry in memory.lookup.entries(memory.lookup.having(["name"], slug(stem(path)))):
        is_import = fold(entry.fields.text("origin")).endswith(fold(f"/{inside}.md"))
        is_there = parent(entry.path) == f"{folder}/{parent(inside)}"
        if is_import or is_there:
            found.append(entry.path)
    return next((p for p in found if is_under(p, folder) and memory.can_see(p)), "")


TOOLS = (
    *(familiar(tool, read_only=True) for tool in (memory_query, memory_read_page)),
    *(familiar(tool) for tool in (memory_write_page, memory_delete_page, memory_feedback)),
)
