"""The web wiki's lists of pages: home, folders, search, and the pages that are retired."""

from dataclasses import replace
from typing import Any

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from lorewell.memory.admin import projects
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import queries, reader
from lorewell.memory.search.linked import Linked
from lorewell.memory.search.reach import EVERYTHING, Reach, superseded
from lorewell.memory.sessions import summaries
from lorewell.memory.sessions.summaries import Summary
from lorewell.memory.text.times import day_heading
from lorewell.web.site import navigation
from lorewell.web.site.frame import PER_PAGE, Frame, offset_of
from lorewell.web.site.rendering import Renderer, extract
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import Entry

_RECENT = 15
_SESSIONS = replace(EVERYTHING, types=("session",), unfiled=False)


class ListViews:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._memory_for = frame.hosted.memory_for

    def home(self, request: Request) -> Response:
        memory = self._memory_for(request)
        recent = self._frame.last_changes.catch_up().latest(memory, _RECENT)
        return self._frame.show(
            "home", memory, projects=projects.list_projects(memory), pages=recent
        )

    def folder(self, request: Request) -> Response:
        memory = self._memory_for(request)
        path = request.path_params["path"].strip("/")
        if (folder := navigation.folder_tree(memory, "").find(path)) is None or not path:
            raise NotFound("There is no such folder. Search for what you need.")
        scope = memory.scopes.by_folder.get(path)
        guidance = None
        if scope and memory.can_see(scope.file):
            page = reader.read(memory, scope.file)
            guidance = Renderer(Linked(memory), self._frame.url).body(page.path, page.body).html
        listed = self._listed(request, memory, Reach(folder=path), "folders", path)
        return self._frame.show("folder", memory, path, folder=folder, guidance=guidance, **listed)

    def search(self, request: Request) -> Response:
        memory = self._memory_for(request)
        offset = offset_of(request)
        query, tag = (request.query_params.get(name, "").strip() for name in ("q", "tag"))
        project = memory.caller.project
        is_wide = "project" not in request.query_params or not project
        reach = Reach(project=project, shared=is_wide, unfiled=is_wide, tags=(tag,) if tag else ())
        results = queries.search(memory, query, reach, PER_PAGE + 1, offset) if query else None
        if results:
            found = [(hit.entry, extract(hit.extract, results.tokens)) for hit in results.hits]
        else:
            entries = queries.list_pages(memory, reach, PER_PAGE + 1, offset, "path")
            found = [(entry, Markup()) for entry in entries]
        later = self._frame.url(
            "search", q=query, tag=tag, project=project, offset=offset + PER_PAGE
        )
        return self._frame.show(
            "search",
            memory,
            query=query,
            tag=tag,
            project=project,
            projects=projects.list_projects(memory),
            hits=found[:PER_PAGE],
            excluded=results.excluded if results else (),
            loosened=results and results.loosened,
            more=len(found) > PER_PAGE and later,
        )

    def sessions(self, request: Request) -> Response:
        memory = self._memory_for(request)
        offset = offset_of(request)
        pages = queries.list_pages(memory, _SESSIONS, PER_PAGE + 1, offset)
        bodies = memory.lookup.bodies(page.path for page in pages)
        days: dict[str, list[tuple[Entry, Summary, str]]] = {}
        for page in pages[:PER_PAGE]:
            scope = memory.scopes.place(page.path).scope
            row = (
                page,
                summaries.of_page(page, bodies.get(page.path, "")),
                scope.label if scope else "",
            )
            days.setdefault(day_heading(page.updated, memory.now()), []).append(row)
        more = len(pages) > PER_PAGE and self._frame.url("sessions", offset=offset + PER_PAGE)
        return self._frame.show("sessions", memory, days=days.items(), more=more)

    def archive(self, request: Request) -> Response:
        memory = self._memory_for(request)
        listed = self._listed(request, memory, replace(EVERYTHING, archive=True), "archive")
        return self._frame.show("archive", memory, **listed)

    def superseded(self, request: Request) -> Response:
        memory = self._memory_for(request)
        listed = self._listed(
            request, memory, replace(EVERYTHING, only=superseded(memory)), "superseded"
        )
        return self._frame.show("superseded", memory, **listed)

    def _listed(
        self, request: Request, memory: Memory, reach: Reach, kind: str, path: str = ""
    ) -> dict[str, Any]:
        offset = offset_of(request)
        pages = queries.list_pages(memory, reach, PER_PAGE + 1, offset, "path")
        more = len(pages) > PER_PAGE and self._frame.url(kind, path, offset=offset + PER_PAGE)
        return {"pages": pages[:PER_PAGE], "more": more}
