"""Finding, reading and writing pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lorewell.advice import advisor_for
from lorewell.mcp.arguments import Names
from lorewell.memory.admin import projects
from lorewell.memory.pages import additions, removal, updates
from lorewell.memory.pages.updates import Receipt
from lorewell.memory.search import queries, retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.text.times import stamp_of
from lorewell.web.api.endpoint import Call, Endpoint, Limit, Offset, Project, paged
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Value


@dataclass(frozen=True)
class Hit:
    path: str
    title: str
    score: float
    snippet: str
    type: str
    cautions: list[str]
    team: bool  # always false here, as a server reads no checkout


@dataclass(frozen=True)
class Hits:
    mode: str
    hits: list[Hit]
    next: int | None
    loosened: bool  # no page has the quoted phrases, so they were taken as words


@dataclass(frozen=True)
class Listed:
    path: str
    title: str
    type: str
    tags: list[str]
    updated: str
    revision: str


@dataclass(frozen=True)
class Pages:
    pages: list[Listed]
    next: int | None


@dataclass(frozen=True)
class Page(Listed):
    fields: dict[str, Value]
    body: str
    links: list[str]
    backlinks: list[str]
    cautions: list[str]


@dataclass(frozen=True)
class Saved:
    id: str
    path: str
    revision: str
    change: str  # its id in the history
    proposal: str  # set if the change waits for review instead
    remarks: list[str]  # on input that may not do what was meant


@dataclass(frozen=True)
class Projects:
    projects: list[projects.Project]


def list_projects(call: Call) -> Projects:
    """List the projects."""
    return Projects(projects.list_projects(call.memory))


def search(
    call: Call,
    q: str,
    project: Project = "",
    type: Sequence[str] = (),
    tag: Sequence[str] = (),
    limit: Limit = 10,
    offset: Offset = 0,
) -> Hits:
    """Search one project and the shared pages or, naming none, all that the token may read."""
    reach = Reach(project=project, types=tuple(type), tags=tuple(tag))
    results = retrieval.search(
        call.memory, q, reach, limit, offset, advisor=advisor_for(call.memory)
    )
    hits = [Hit(**hit.as_json()) for hit in results.hits]
    return Hits(results.mode, hits, offset + limit if results.has_more else None, results.loosened)


def list_pages(
    call: Call,
    project: Project = "",
    type: Sequence[str] = (),
    tag: Sequence[str] = (),
    archived: bool = False,
    order: Literal["recent", "created", "path"] = "recent",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Pages:
    """List pages."""
    reach = Reach(project=project, types=tuple(type), tags=tuple(tag), archive=archived)
    entries = queries.list_pages(call.memory, reach, limit + 1, offset, order)
    listed = [
        Listed(e.path, e.title, e.type, e.tags, stamp_of(e.updated), e.revision) for e in entries
    ]
    return Pages(*paged(listed, limit, offset))


def read_page(call: Call, ref: str) -> Page:
    """Read a page by its path, id or unambiguous name. The ETag is its revision."""
    shown = retrieval.read(call.memory, ref)
    page = shown.page
    facts = (page.path, page.title, page.type, page.tags, stamp_of(page.updated), page.revision)
    return Page(
        *facts, dict(page.fields), page.body, shown.links, shown.backlinks, [*shown.cautions]
    )


def add_page(
    call: Call,
    title: str,
    body: str,
    project: Project = "",
    scope: Literal["project", "global"] = "project",
    type: str | None = None,
    tags: Names | None = None,
    fields: dict[str, Value] | None = None,
    supersedes: Names | None = None,
    reason: str = "",
) -> Saved:
    """Add a page to the named project, or with scope `global` to all. `fields` are header keys."""
    header = {"type": type, "tags": tags, **(fields or {})}
    saved = additions.add(
        call.memory,
        title,
        body,
        fields=header,
        scope=scope,
        supersedes=supersedes or (),
        reason=reason,
    )
    return _saved(saved)


def edit_page(
    call: Call,
    ref: str,
    body: str | None = None,
    section: str = "",
    append: str = "",
    fields: dict[str, Value | None] | None = None,
    reason: str = "",
) -> Saved:
    """Change a page. Replacing its body or a section needs If-Match. A null field is removed."""
    call.memory.check_writable()
    if body is None and not append and not fields:
        raise Invalid("Nothing to change. Give a body, text to append, or fields.")
    saved = updates.edit(
        call.memory,
        ref,
        fields=fields,
        body=body,
        section=section,
        append=append,
        revision=call.revision.strip("*"),
        overwrite=call.revision == "*",
        reason=reason,
    )
    return _saved(saved)


def archive_page(call: Call, ref: str, reason: str = "") -> Saved:
    """Move a page to the archive, from which its owner can restore it."""
    plan = removal.archive(call.memory, [ref], reason, call.revision.strip("*"))
    return Saved("", next(iter(plan.moves.values())), "", **vars(plan.outcome), remarks=[])


def _saved(saved: Receipt) -> Saved:
    return Saved(saved.id, saved.path, saved.revision, **vars(saved.outcome), remarks=saved.remarks)


ENDPOINTS = (
    Endpoint("GET", "/projects", list_projects),
    Endpoint("GET", "/search", search),
    Endpoint("GET", "/pages", list_pages),
    Endpoint("POST", "/pages", add_page, 201),
    Endpoint("GET", "/pages/{ref:path}", read_page),
    Endpoint("PATCH", "/pages/{ref:path}", edit_page, conditional=True),
    Endpoint("DELETE", "/pages/{ref:path}", archive_page, conditional=True),
)
