"""The pages of the web wiki."""

from collections.abc import Callable
from importlib import resources
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from lorewell.memory.admin import projects
from lorewell.memory.core.memory import Memory
from lorewell.memory.search import queries, reader, retrieval
from lorewell.memory.search.linked import Linked
from lorewell.memory.search.reach import Reach, superseded
from lorewell.memory.text.times import local_day
from lorewell.memory.validity.expiry import expired
from lorewell.web.hosting import Hosted
from lorewell.web.sign_ins import COOKIE, SESSION_SECONDS
from lorewell.web.site import files, navigation, rendering
from lorewell.web.site.rendering import Renderer
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.paths import is_under, parent

_PER_PAGE = 30
_ASSETS = {"style.css": "text/css", "icon.svg": "image/svg+xml"}
_SHOWN_ELSEWHERE = ("title", "type", "tags", "description", "format")


class Site:
    def __init__(self, hosted: Hosted) -> None:
        self.hosted = hosted
        self.root = f"{hosted.settings.base_path}/web"
        self.templates = jinja2.Environment(
            loader=jinja2.PackageLoader("lorewell.web.site"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.globals |= {"root": self.root, "url": self.url, "is_under": is_under}
        self.templates.filters |= {"day": local_day, "parent": parent}

    def routes(self) -> list[Route]:
        return [
            *(Route(path, lambda _: RedirectResponse(f"{self.root}/")) for path in ("/", "/web")),
            *(Route(f"/web/{name}", _asset(name)) for name in _ASSETS),
            Route("/web/sign-in", self.sign_in, methods=["GET", "POST"]),
            Route("/web/sign-out", self.sign_out, methods=["POST"]),
            Route("/web/", self.home),
            Route("/web/search", self.search),
            Route("/web/folders/{path:path}", self.folder),
            Route("/web/pages/{ref:path}", self.page),
            Route("/web/files/{path:path}", self.file),
        ]

    def url(self, kind: str, path: str = "", **query: object) -> str:
        asked = urlencode({name: value for name, value in query.items() if value})
        address = f"{self.root}/{kind}/{quote(path)}" if path else f"{self.root}/{kind}"
        return f"{address}?{asked}" if asked else address

    def home(self, request: Request) -> Response:
        memory = self.hosted.memory_for(request)
        recent = queries.list_pages(memory, Reach(all=True), 15)
        return self._show("home", memory, "", projects=projects.list_projects(memory), pages=recent)

    def folder(self, request: Request) -> Response:
        memory, offset = self.hosted.memory_for(request), _offset(request)
        path = request.path_params["path"].strip("/")
        if (folder := navigation.folder_tree(memory, "").find(path)) is None or not path:
            raise NotFound("There is no such folder. Search for what you need.")
        pages = navigation.pages_under(memory, path, _PER_PAGE + 1, offset)
        scope, guidance = memory.scopes.by_folder.get(path), None
        if scope and memory.can_see(scope.file):
            page = reader.read(memory, scope.file)
            guidance = Renderer(Linked(memory), self.url).body(page.path, page.body).html
        more = len(pages) > _PER_PAGE and self.url("folders", path, offset=offset + _PER_PAGE)
        found = {"folder": folder, "pages": pages[:_PER_PAGE], "guidance": guidance, "more": more}
        return self._show("folder", memory, path, **found)

    def page(self, request: Request) -> Response:
        memory = self.hosted.memory_for(request)
        shown = retrieval.read(memory, request.path_params["ref"], counts=False)  # A person's.
        page, renderer = shown.page, Renderer(Linked(memory), self.url)
        facts = {
            key: [
                renderer.value(page.path, v) for v in ([value] if isinstance(value, str) else value)
            ]
            for key, value in page.fields.items()
            if value and (key not in _SHOWN_ELSEWHERE or "[[" in str(value))
        }
        states = {
            "pinned": page.pinned,
            "archived": shown.place.archived,
            "superseded": page.path in superseded(memory),
            "expired": page.path in expired(memory),
        }
        return self._show(
            "page",
            memory,
            parent(page.path),
            page=page,
            body=renderer.body(page.path, page.body, page.title),
            facts=facts,
            states=[state for state, holds in states.items() if holds],
            cautions=[line for line in shown.cautions if line.lower() not in states],
            backlinks=memory.lookup.entries(shown.backlinks),
        )

    def file(self, request: Request) -> Response:
        return files.attachment(self.hosted.memory_for(request), request.path_params["path"])

    def search(self, request: Request) -> Response:
        memory, offset = self.hosted.memory_for(request), _offset(request)
        query, tag = (request.query_params.get(name, "").strip() for name in ("q", "tag"))
        project = memory.caller.project
        reach = Reach(project=project, tags=(tag,) if tag else ())
        results = queries.search(memory, query, reach, _PER_PAGE + 1, offset) if query else None
        if results:
            found = [(h.entry, rendering.extract(h.extract, results.tokens)) for h in results.hits]
        else:
            entries = queries.list_pages(memory, reach, _PER_PAGE + 1, offset)
            found = [(entry, Markup()) for entry in entries]
        later = self.url("search", q=query, tag=tag, project=project, offset=offset + _PER_PAGE)
        return self._show(
            "search",
            memory,
            "",
            query=query,
            tag=tag,
            project=project,
            projects=projects.list_projects(memory),
            hits=found[:_PER_PAGE],
            loosened=results and results.loosened,
            more=len(found) > _PER_PAGE and later,
        )

    async def sign_in(self, request: Request) -> Response:
        sign_ins, wanted = self.hosted.sign_ins, ""
        if request.method == "POST":
            form = parse_qs((await request.body()).decode(errors="replace"))
            cookie, wanted = (
                sign_ins.with_token(form.get("token", [""])[0]),
                form.get("next", [""])[0],
            )
            problem = "That token is not valid here."
        elif code := request.query_params.get("code"):
            cookie, problem = sign_ins.with_code(code), "That link has been used or has expired."
        else:
            cookie, problem = None, ""
        if cookie is None:
            if request.method != "POST" and request.state.token:
                return RedirectResponse(f"{self.root}/", 303)
            return self._html("sign-in", 401 if problem else 200, problem=problem, next=wanted)
        is_ours = wanted.startswith(f"{self.root}/") and "/sign-" not in wanted
        response = RedirectResponse(wanted if is_ours else f"{self.root}/", 303)
        secure = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
        response.set_cookie(
            COOKIE, cookie, SESSION_SECONDS, path=self.root, secure=secure, httponly=True
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        self.hosted.sign_ins.end(request.cookies.get(COOKIE, ""))
        response = RedirectResponse(self.url("sign-in"), 303)
        response.delete_cookie(COOKIE, path=self.root)
        return response

    def refusal(
        self, request: Request, status: int, message: str, headers: dict[str, str]
    ) -> Response:
        if status == 401:
            path = request.scope["path"].removeprefix("/web/")
            query = request.scope["query_string"].decode(errors="replace")
            wanted = self.url(quote(path)) + (f"?{query}" if query else "")
            response = self._html("sign-in", status, problem="", next=wanted)
        else:
            response = self._html("problem", status, code=status, message=message)
        response.headers.update(headers)
        return response

    def _show(self, name: str, memory: Memory, here: str, **values: Any) -> Response:
        tree = navigation.folder_tree(memory, here)
        crumbs = [crumb for crumb in navigation.breadcrumbs(here) if tree.find(crumb.path)]
        frame = {"tree": tree, "here": here, "crumbs": crumbs, "reader": memory.caller.name}
        return self._html(name, 200, **frame, **values)

    def _html(self, name: str, status: int, **values: Any) -> Response:
        return HTMLResponse(self.templates.get_template(f"{name}.html").render(values), status)


def _asset(name: str) -> Callable[[Request], Response]:
    content = resources.files("lorewell.web.site").joinpath(name).read_bytes()
    return lambda _: Response(content, 200, {"Cache-Control": "max-age=600"}, _ASSETS[name])


def _offset(request: Request) -> int:
    text = request.query_params.get("offset", "")
    return int(text) if text.isdecimal() and len(text) < 8 else 0
